//! The extent of a panel's data, and scales that panels share.

use crate::description::{Axis, Chart, ColourMap, Limits, Mark, PanelContent, Plot, Scale};

/// On a log axis, a line extends the range by at most this factor below the lowest point.
const MAX_LINE_RATIO: f64 = 100.0;

/// A minimum and a maximum, or `None` if there are no values.
pub type Extent = Option<(f64, f64)>;

fn merge_extents(extents: impl IntoIterator<Item = Extent>) -> Extent {
    extents.into_iter().flatten().reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
}

/// Returns the x and y extents of `marks`, including error bars and reference lines. Both are
/// `None` if no data are in the domain of the scales.
fn compute_extents(marks: &[Mark], x_scale: &Scale, y_scale: &Scale) -> [Extent; 2] {
    let (mut markers, mut vertices, mut reference_values) = (Vec::new(), Vec::new(), Vec::new());
    for mark in marks {
        match mark {
            Mark::Points { points, .. } => {
                for point in points {
                    markers.push((point.x, point.y));
                    let interval =
                        point.interval.filter(|(low, high)| !low.is_nan() && !high.is_nan());
                    markers.extend(
                        interval.iter().flat_map(|&(low, high)| [(point.x, low), (point.x, high)]),
                    );
                }
            }
            Mark::Scatter { points, .. } => markers.extend(points),
            Mark::Line { points, .. } => vertices.extend(points),
            Mark::HorizontalLine(value) => reference_values.push(*value),
            Mark::Diagonal => {}
        }
    }
    let is_valid = |&(x, y): &(f64, f64)| x_scale.is_in_domain(x) && y_scale.is_in_domain(y);
    markers.retain(is_valid);
    vertices.retain(is_valid);
    let floor = (markers.iter().map(|&(_, y)| y / MAX_LINE_RATIO).reduce(f64::min))
        .filter(|_| *y_scale == Scale::Log)
        .unwrap_or(f64::MIN);
    let data = markers.into_iter().chain(vertices.into_iter().map(|(x, y)| (x, y.max(floor))));
    let x = merge_extents(data.clone().map(|(x, _)| Some((x, x))));
    reference_values.retain(|&value| x.is_some() && y_scale.is_in_domain(value));
    [x, merge_extents(data.map(|(_, y)| y).chain(reference_values).map(|y| Some((y, y))))]
}

impl Plot {
    /// The extents on the x axis, the y axis and the subplot's y axis.
    pub(crate) fn compute_extents(&self) -> [Extent; 3] {
        let [x, y] = compute_extents(&self.marks, &self.x.scale, &self.y.scale);
        let [subplot_x, subplot_y] = (self.subplot.as_ref()).map_or_default(|subplot| {
            compute_extents(&subplot.marks, &self.x.scale, &subplot.y.scale)
        });
        [merge_extents([x, subplot_x]), y, subplot_y]
    }
}

impl PanelContent {
    /// Whether it has a value that its scales can show.
    pub fn has_data(&self) -> bool {
        match self {
            Self::Plot(plot) => plot.compute_extents()[1].is_some(),
            Self::HeatMap(map) => {
                map.values.iter().flatten().flatten().any(|value| !value.is_nan())
            }
        }
    }
}

impl Chart {
    /// Gives all plots the same ranges, except where `limits` are set, and all diverging heat maps
    /// the same colour map.
    pub fn share_scales(&mut self) {
        let (mut extents, mut max_limit) = ([None; 3], 0.0_f64);
        for panel in &self.panels {
            match &panel.content {
                PanelContent::Plot(plot) => {
                    let plot_extents = plot.compute_extents();
                    extents = std::array::from_fn(|i| merge_extents([extents[i], plot_extents[i]]));
                }
                PanelContent::HeatMap(map) => {
                    if let ColourMap::Diverging { limit } = map.colour_map {
                        max_limit = max_limit.max(limit);
                    }
                }
            }
        }
        for panel in &mut self.panels {
            match &mut panel.content {
                PanelContent::Plot(Plot { x, y, subplot, .. }) => {
                    let axes =
                        [x, y].into_iter().chain(subplot.as_mut().map(|subplot| &mut subplot.y));
                    for (Axis { limits, .. }, extent) in axes.zip(extents) {
                        if let (Limits::Auto, Some((low, high))) = (*limits, extent) {
                            *limits = Limits::Padded(low, high);
                        }
                    }
                }
                PanelContent::HeatMap(map) => {
                    if let ColourMap::Diverging { limit } = &mut map.colour_map {
                        *limit = max_limit;
                    }
                }
            }
        }
    }
}
