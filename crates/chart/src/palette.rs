//! Colours and marker shapes.

use std::f64::consts::TAU;

use plotters::style::RGBColor;

use crate::description::Colour;
use crate::geometry::Position;

pub const BACKGROUND: RGBColor = rgb(0xFFFFFF);
pub const FOREGROUND: RGBColor = rgb(0x1A1A1A);
pub const MUTED_FOREGROUND: RGBColor = rgb(0x555555);
pub const GREY: RGBColor = rgb(0x8C8C8C);
pub const GRID: RGBColor = rgb(0xE8E8E8);
pub const MISSING_VALUE: RGBColor = rgb(0xBDBDBD);

/// The Okabe–Ito palette, with black and yellow replaced by Paul Tol's indigo and wine.
const SERIES: [(RGBColor, Marker); 8] = [
    (rgb(0x0072B2), Marker::Circle),
    (rgb(0xD55E00), Marker::polygon(4, 4.3, 0.125)),
    (rgb(0x009E73), Marker::polygon(3, 4.8, 0.0)),
    (rgb(0xCC79A7), Marker::polygon(4, 4.5, 0.0)),
    (rgb(0xE69F00), Marker::polygon(3, 4.8, 0.5)),
    (rgb(0x56B4E9), Marker::polygon(3, 4.8, 0.25)),
    (rgb(0x332288), Marker::Star),
    (rgb(0x882255), Marker::polygon(3, 4.8, 0.75)),
];

const fn rgb(hex: u32) -> RGBColor {
    let [_, red, green, blue] = hex.to_be_bytes();
    RGBColor(red, green, blue)
}

impl Colour {
    pub(crate) fn rgb(self) -> RGBColor {
        match self {
            Self::Series(index) => SERIES[index % SERIES.len()].0,
            Self::Foreground => FOREGROUND,
            Self::Grey => GREY,
        }
    }

    pub(crate) fn marker(self) -> Marker {
        match self {
            Self::Series(index) => SERIES[index % SERIES.len()].1,
            Self::Foreground | Self::Grey => Marker::Circle,
        }
    }
}

/// The shape of a point. The radii give all shapes about the same visual weight.
#[derive(Clone, Copy)]
pub enum Marker {
    Circle,
    /// A regular polygon whose first vertex is `rotation` full turns clockwise from the top.
    Polygon {
        side_count: u32,
        radius: f64,
        rotation: f64,
    },
    Star,
}

impl Marker {
    pub const CIRCLE_RADIUS: f64 = 3.4;
    const STAR_RADII: [f64; 2] = [5.0, 2.3];

    const fn polygon(side_count: u32, radius: f64, rotation: f64) -> Self {
        Self::Polygon { side_count, radius, rotation }
    }

    /// The corners of the marker, or `None` for a circle.
    pub fn vertices(self, (x, y): Position) -> Option<Vec<Position>> {
        let vertex = |radius: f64, rotation: f64| {
            let (sine, cosine) = (TAU * rotation).sin_cos();
            (x + radius * sine, y - radius * cosine)
        };
        match self {
            Self::Circle => None,
            Self::Polygon { side_count, radius, rotation } => {
                let rotations =
                    (0..side_count).map(|i| rotation + f64::from(i) / f64::from(side_count));
                Some(rotations.map(|rotation| vertex(radius, rotation)).collect())
            }
            Self::Star => {
                let star = (0..10).map(|i| vertex(Self::STAR_RADII[i % 2], i as f64 / 10.0));
                Some(star.collect())
            }
        }
    }
}

/// Returns `FOREGROUND` or `BACKGROUND`, whichever has more contrast with `background`.
pub fn select_text_colour(background: RGBColor) -> RGBColor {
    const DARK_LUMA_THRESHOLD: f64 = 125.0;
    let RGBColor(red, green, blue) = background;
    let luma = 0.299 * f64::from(red) + 0.587 * f64::from(green) + 0.114 * f64::from(blue);
    if luma < DARK_LUMA_THRESHOLD { BACKGROUND } else { FOREGROUND }
}
