//! Limits on the size of the input.

/// The maximum input size: 4 GiB − 1, so that a line number fits in a `u32`.
pub(crate) const MAX_INPUT_BYTES: u64 = u32::MAX as u64;

/// The maximum number of fields in a record, which equals Excel's column limit.
pub(crate) const MAX_COLUMNS: usize = 16_384;
