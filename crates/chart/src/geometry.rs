//! Rectangles in canvas coordinates, and polyline clipping.

/// Canvas coordinates, as (x, y).
pub type Position = (f64, f64);

/// The widths reserved for labels on the left and right of a frame.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub struct Margins {
    pub left: f64,
    pub right: f64,
}

impl Margins {
    /// The maximum of both margins on each side, rounded up to an integer.
    pub fn union(self, other: Self) -> Self {
        Self { left: self.left.max(other.left).ceil(), right: self.right.max(other.right).ceil() }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Rect {
    pub left: f64,
    pub top: f64,
    pub width: f64,
    pub height: f64,
}

impl Rect {
    pub fn right(self) -> f64 {
        self.left + self.width
    }

    pub fn bottom(self) -> f64 {
        self.top + self.height
    }

    pub fn centre(self) -> Position {
        (self.x_at(0.5), self.y_at(0.5))
    }

    /// The x coordinate at `fraction` of the width, from the left edge.
    pub fn x_at(self, fraction: f64) -> f64 {
        self.left + fraction * self.width
    }

    /// The y coordinate at `fraction` of the height, from the bottom edge.
    pub fn y_at(self, fraction: f64) -> f64 {
        self.bottom() - fraction * self.height
    }

    /// A `width` × `height` rectangle with the same top edge and horizontal centre as `self`.
    pub fn top_centred(self, width: f64, height: f64) -> Self {
        let left = (self.x_at(0.5) - width / 2.0).floor();
        Self { left, width, height, ..self }
    }

    /// Whether the disc of `radius` about (`x`, `y`) is entirely inside the rectangle.
    pub fn contains_disc(self, (x, y): Position, radius: f64) -> bool {
        (self.left + radius..=self.right() - radius).contains(&x)
            && (self.top + radius..=self.bottom() - radius).contains(&y)
    }

    /// Clips `line` to the rectangle, and returns the resulting polylines.
    pub fn clip(self, line: &[Position]) -> Vec<Vec<Position>> {
        let mut polylines: Vec<Vec<Position>> = Vec::new();
        let mut is_connected = false;
        for &[from, to] in line.array_windows() {
            let Some((entry_fraction, exit_fraction)) = self.clip_segment(from, to) else {
                is_connected = false;
                continue;
            };
            let end = interpolate(from, to, exit_fraction);
            match polylines.last_mut() {
                Some(polyline) if is_connected => polyline.push(end),
                _ => polylines.push(vec![interpolate(from, to, entry_fraction), end]),
            }
            is_connected = exit_fraction == 1.0;
        }
        polylines
    }

    /// The fractions of a segment at which it enters and exits the rectangle (Liang–Barsky).
    fn clip_segment(self, from: Position, to: Position) -> Option<(f64, f64)> {
        let (mut entry_fraction, mut exit_fraction) = (0.0_f64, 1.0_f64);
        for (start, delta, low, high) in [
            (from.0, to.0 - from.0, self.left, self.right()),
            (from.1, to.1 - from.1, self.top, self.bottom()),
        ] {
            if delta != 0.0 {
                let (low_fraction, high_fraction) = ((low - start) / delta, (high - start) / delta);
                entry_fraction = entry_fraction.max(low_fraction.min(high_fraction));
                exit_fraction = exit_fraction.min(low_fraction.max(high_fraction));
            } else if !(low..=high).contains(&start) {
                return None;
            }
        }
        (entry_fraction <= exit_fraction).then_some((entry_fraction, exit_fraction))
    }
}

fn interpolate(from: Position, to: Position, fraction: f64) -> Position {
    (from.0 + fraction * (to.0 - from.0), from.1 + fraction * (to.1 - from.1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clip_splits_line_that_exits_and_reenters() {
        let frame = Rect { left: 0.0, top: 0.0, width: 8.0, height: 8.0 };
        assert_eq!(
            frame.clip(&[(0.0, 4.0), (4.0, 12.0), (8.0, 4.0)]),
            [[(0.0, 4.0), (2.0, 8.0)], [(6.0, 8.0), (8.0, 4.0)]]
        );
        assert!(frame.clip(&[(0.0, 9.0), (8.0, 9.0)]).is_empty());
    }
}
