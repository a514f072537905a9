//! The crate's error type.

use intident_chart::ChartError;

/// An error from rendering a report. Missing or non-finite estimates never cause one.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum ReportError {
    /// A chart could not be rendered.
    #[error("plot `{name}`: {source}")]
    Chart {
        /// The file stem of the chart.
        name: String,
        /// The underlying error.
        source: ChartError,
    },
}
