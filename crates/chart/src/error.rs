//! The crate's error type.

/// An error from rendering a chart. Non-finite and out-of-range data values never cause one.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ChartError {
    /// The heat maps of one chart differ in `colour_map`, although they share colour bars.
    #[error("the heat maps of a chart must have the same `colour_map`")]
    ColourMapMismatch,
    /// An axis of a heat map is not categorical.
    #[error("the `x` and `y` axes of a heat map must both use `Scale::Categories`")]
    NonCategoricalAxis,
    /// The dimensions of a heat map's values differ from the category counts of its axes.
    #[error("heat map shape mismatch: expected {row_count} rows of {column_count} `values`")]
    HeatMapShape {
        /// The number of categories on the y axis.
        row_count: usize,
        /// The number of categories on the x axis.
        column_count: usize,
    },
    /// Parsing the generated SVG failed, with this message.
    #[error("cannot render the SVG: {0}")]
    Svg(String),
    /// Rasterising the SVG or encoding the PNG failed, with this message.
    #[error("cannot render the PNG: {0}")]
    Png(String),
}
