//! The declarative description of a chart, independent of its layout.

/// A title, a legend and a grid of panels.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Chart {
    /// The main title.
    pub title: String,
    /// Smaller text under the title. It may be long or empty.
    pub subtitle: String,
    /// The panels, in row-major order. Up to 12 fit in one chart.
    pub panels: Vec<Panel>,
    /// The legend, which all panels share.
    pub legend: Vec<LegendEntry>,
    /// The printed size.
    pub size: Size,
}

/// The printed size of a chart. A dimension that is `None` follows from the content.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub struct Size {
    /// The width of the image, in millimetres.
    pub width_mm: Option<f64>,
    /// The height of the image, in millimetres.
    pub height_mm: Option<f64>,
    /// The size of the labels, in points. The default is 9.
    pub font_size_pt: Option<f64>,
}

/// One item of the legend.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct LegendEntry {
    /// The text beside the key.
    pub label: String,
    /// The colour of the key.
    pub colour: Colour,
    /// The symbol of the key.
    pub key: LegendKey,
}

/// The symbol drawn beside a legend label.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum LegendKey {
    /// The filled marker of the entry's colour.
    #[default]
    Point,
    /// The outline of the marker of the entry's colour.
    HollowPoint,
    /// A short line.
    Line(DashPattern),
}

/// The colour of a mark.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Colour {
    /// An index, modulo 8, into a colour-blind-safe palette. Each colour has its own marker.
    Series(usize),
    /// Near black.
    #[default]
    Foreground,
    /// Grey.
    Grey,
}

/// The pattern of a line.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum DashPattern {
    /// Continuous.
    #[default]
    Solid,
    /// Dashes.
    Dashed,
    /// Dots.
    Dotted,
    /// Continuous, and half as thick.
    Thin,
}

/// One cell of a chart's grid.
#[derive(Debug, Clone, PartialEq)]
pub struct Panel {
    /// The text above the frame. It may be empty.
    pub title: String,
    /// The plot or heat map inside the frame.
    pub content: PanelContent,
}

/// The content of a panel.
#[derive(Debug, Clone, PartialEq)]
pub enum PanelContent {
    /// Marks against two axes.
    Plot(Plot),
    /// A matrix of colour-coded cells.
    HeatMap(HeatMap),
}

/// Marks against two axes, whose ranges are computed from the marks.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Plot {
    /// The horizontal axis.
    pub x: Axis,
    /// The vertical axis.
    pub y: Axis,
    /// The marks, in drawing order.
    pub marks: Vec<Mark>,
    /// A shorter plot underneath.
    pub subplot: Option<Subplot>,
    /// Whether the frame is square and both axes have the same length per unit.
    pub equal_aspect: bool,
}

/// A short subplot under the main plot that shares its x axis, for example to show ratios.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Subplot {
    /// The vertical axis.
    pub y: Axis,
    /// The marks, in drawing order.
    pub marks: Vec<Mark>,
}

/// One axis of a panel.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Axis {
    /// The name of the quantity.
    pub label: String,
    /// The mapping from values to positions.
    pub scale: Scale,
    /// The range of values.
    pub limits: Limits,
}

/// The range of values on a numeric axis.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub enum Limits {
    /// The extent of the panel's marks, with padding.
    #[default]
    Auto,
    /// This minimum and maximum, with padding.
    Padded(f64, f64),
    /// Exactly this minimum and maximum, if they are increasing and in the scale's domain.
    Fixed(f64, f64),
}

/// The mapping from values to positions along an axis.
#[derive(Debug, Clone, PartialEq, Default)]
pub enum Scale {
    /// Linear.
    #[default]
    Linear,
    /// Linear, with ticks at integers.
    Integer,
    /// Logarithmic. Non-positive values are omitted.
    Log,
    /// Linear, always from 0 to 1.
    Probability,
    /// Value `i` is category `i`.
    Categories(Vec<String>),
}

/// A graphical element of a plot.
#[derive(Debug, Clone, PartialEq)]
pub enum Mark {
    /// Markers with error bars.
    Points {
        /// The estimates.
        points: Vec<Point>,
        /// The colour, which also sets the marker's shape.
        colour: Colour,
        /// Whether the markers are outlines.
        is_hollow: bool,
    },
    /// A polyline. A non-finite point splits it, and an isolated point is drawn as a short dash.
    Line {
        /// The (x, y) pairs, in the order they are joined.
        points: Vec<(f64, f64)>,
        /// The colour.
        colour: Colour,
        /// The pattern.
        dash: DashPattern,
    },
    /// Small translucent dots, up to about 2,000 of them.
    Scatter {
        /// The (x, y) pairs.
        points: Vec<(f64, f64)>,
        /// The colour.
        colour: Colour,
    },
    /// A thin grey reference line at this y value, which the y range includes.
    HorizontalLine(f64),
    /// The thin grey line y = x, for axes with the same scale.
    Diagonal,
}

/// A marker and its error bar.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub struct Point {
    /// The horizontal value.
    pub x: f64,
    /// The vertical value.
    pub y: f64,
    /// The bounds of a vertical error bar, which is clipped to the frame.
    pub interval: Option<(f64, f64)>,
}

/// A matrix of colour-coded cells, with a colour bar at the end of each row of panels.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct HeatMap {
    /// The columns, as [`Scale::Categories`].
    pub x: Axis,
    /// The rows, as [`Scale::Categories`], the first at the top.
    pub y: Axis,
    /// The values by row, then column. A cell that is `None` or NaN is grey.
    pub values: Vec<Vec<Option<f64>>>,
    /// The mapping from values to colours.
    pub colour_map: ColourMap,
    /// The label of the colour bar.
    pub label: String,
}

/// The mapping from a heat map's values to colours. Values outside its range are clamped.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub enum ColourMap {
    /// Dark to light, from 0 to 1.
    #[default]
    Probability,
    /// Blue through white to red, from `-limit` to `limit`.
    Diverging {
        /// The maximum absolute value. 1 is used unless it is positive and finite.
        limit: f64,
    },
}
