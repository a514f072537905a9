//! Regressors taken from a user's table.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::digest::digest;
use crate::limits::{self, ParameterError};
use intident_table::{DecimalMark, Table, TableOptions, read_bytes};

/// A table of regressors: as it is under a fixed design, and with rows resampled under a random one.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct DesignTable {
    /// The table's file, relative to the experiment's.
    #[serde(skip_serializing)]
    #[schemars(required)]
    pub table: Option<PathBuf>,
    /// The regressors. The default is every numeric column but the response.
    pub columns: Option<Vec<String>>,
    /// A column that is not a regressor. Rows in which it is missing are excluded, as in `fit`.
    response: Option<String>,
    /// The decimal mark, if the table is ambiguous.
    decimal: Option<DecimalMark>,
    /// Columns that are not regressors.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    exclude: Vec<String>,
    /// Numbers or words that denote a missing value. "none" declares that there is no other code.
    #[serde(skip_serializing_if = "Option::is_none")]
    missing: Option<MissingCodes>,
    /// The table's text encoding, such as "windows-1252". The default is UTF-8.
    #[serde(skip_serializing_if = "Option::is_none")]
    encoding: Option<String>,
    /// The row count. Results store it and `digest` instead of the path.
    #[schemars(skip)]
    pub rows: Option<usize>,
    #[schemars(skip)]
    pub digest: Option<String>,
    #[serde(skip)]
    pub data: Option<Arc<TableData>>,
}

/// A missing-value code, or a list of codes.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a number, a string or a list of them")]
enum MissingCodes {
    Number(f64),
    Text(String),
    List(Vec<MissingCodes>),
}

impl MissingCodes {
    fn to_strings(&self) -> Vec<String> {
        match self {
            Self::Number(number) => vec![number.to_string()],
            Self::Text(text) => vec![text.clone()],
            Self::List(codes) => codes.iter().flat_map(Self::to_strings).collect(),
        }
    }
}

/// A table's values.
#[derive(Debug)]
pub(crate) struct TableData {
    /// The values minus their column means, in row-major order.
    pub offsets: Vec<f64>,
    pub means: Vec<f64>,
    pub variances: Vec<f64>,
    sorted_columns: Vec<OnceLock<Vec<f64>>>,
}

impl TableData {
    pub fn rows(&self) -> usize {
        self.offsets.len() / self.means.len()
    }

    /// The values of column `k`, minus their mean.
    pub fn column(&self, k: usize) -> impl Iterator<Item = f64> {
        self.offsets[k..].iter().step_by(self.means.len()).copied()
    }

    /// [`Self::column`] in increasing order. It is sorted once, on first use.
    pub fn sorted_column(&self, k: usize) -> &[f64] {
        self.sorted_columns[k].get_or_init(|| {
            let mut values: Vec<_> = self.column(k).collect();
            values.sort_unstable_by(f64::total_cmp);
            values
        })
    }
}

impl DesignTable {
    /// Loads the values from `path`, and returns a note for each exclusion of rows or columns.
    pub fn load(&mut self, path: &Path) -> Result<Vec<String>, ParameterError> {
        let table_error = |cause| ParameterError::Table { path: path.into(), cause };
        let missing = self.missing.as_ref().map_or_default(MissingCodes::to_strings);
        let options = TableOptions {
            response: self.response.as_deref(),
            columns: self.columns.as_deref(),
            exclude: &self.exclude,
            missing: &missing,
            decimal_mark: self.decimal,
            encoding: self.encoding.as_deref(),
            // Stored results must replay from the table that they used, which the digest identifies.
            is_trusted: self.digest.is_some(),
        };
        let mut table = read_bytes(path)
            .and_then(|bytes| Table::parse(&bytes, &options))
            .map_err(|error| table_error(error.into()))?;
        if self.response.is_some() {
            table.names.pop();
            table.columns.pop();
        }
        limits::check_range("columns", table.columns.len(), 1..=limits::MAX_REGRESSORS)?;
        if let Some(k) =
            table.columns.iter().position(|column| column.iter().all(|value| *value == column[0]))
        {
            return Err(table_error(
                format!("the column {} is constant; list it in `exclude`", table.names[k]).into(),
            ));
        }
        let values = table.columns.iter().flatten();
        values.clone().try_for_each(|&value| limits::check_magnitude("table", value))?;
        let actual_digest =
            digest(values.flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>());
        if self.digest.as_ref().is_some_and(|recorded| *recorded != actual_digest) {
            return Err(table_error("its values differ from those that the results record".into()));
        }
        let rows = table.line_numbers.len();
        let means: Vec<_> =
            table.columns.iter().map(|column| column.iter().sum::<f64>() / rows as f64).collect();
        let columns = table.columns.iter().zip(&means);
        let offsets = (0..rows)
            .flat_map(|row| columns.clone().map(move |(column, mean)| column[row] - mean))
            .collect();
        let variance = |(column, mean): (&Vec<f64>, &f64)| {
            column.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / rows as f64
        };
        let variances = columns.map(variance).collect();
        let sorted_columns = vec![OnceLock::new(); means.len()];
        self.data = Some(Arc::new(TableData { offsets, means, variances, sorted_columns }));
        let notes = table.format_exclusions();
        (self.columns, self.rows, self.digest) =
            (Some(table.names), Some(rows), Some(actual_digest));
        Ok(notes.iter().map(|note| format!("{}: {note}", path.display())).collect())
    }
}
