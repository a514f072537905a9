//! Parses a numeric table from delimited text, as spreadsheets and statistics programs export it.
//!
//! [`Table::parse`] detects the separator and the header from the first records, and parses the
//! data rows in parallel. It then includes, excludes or rejects each column by its field values.
//!
//! ```
//! use intident_table::{TableOptions, Table};
//!
//! let text = "site;loss;flow\nNorth;42;80,5\nSouth;37;NA\nEast;37,5;75\n";
//! let options = TableOptions { response: Some("loss"), ..TableOptions::default() };
//! let table = Table::parse(text.as_bytes(), &options)?;
//! assert_eq!(table.names, ["flow", "loss"]);
//! assert_eq!(table.columns, [[80.5, 75.0], [42.0, 37.5]]);
//! assert_eq!(table.incomplete_row_count, 1);
//! # Ok::<(), intident_table::TableError>(())
//! ```

mod column_profile;
mod decimal_inference;
mod decimal_mark;
mod error;
mod exclusion;
mod field_value;
mod header;
mod input;
mod layout;
mod limits;
mod missing_code;
mod options;
mod records;
mod rows;
mod selection;
mod sniff;
mod summary_row;
mod table;

pub use decimal_mark::DecimalMark;
pub use error::{FieldLocation, TableError};
pub use exclusion::{ExcludedColumn, ExclusionReason};
pub use input::read_bytes;
pub use options::TableOptions;
pub use table::Table;
