//! The cut points that divide a regressor's range into groups: equation (4).

use crate::lanes::Lanes;

/// A value within this relative distance of a cut is treated as equal to the cut.
const CUT_TOLERANCE: f64 = 8.0 * f64::EPSILON;

/// A regressor's range (α, β), which determines its cuts.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Bounds {
    /// The minimum and maximum of the sample.
    Sample,
    /// Known lower and upper bounds. A value outside them is assigned to the nearer group.
    Known(f64, f64),
}

/// The cuts of one regressor with bounds (α, β).
///
/// With δ = (β−α)/(t+1), the lower group is x < α+δ and the upper group is x > β−δ. A value on a
/// cut is in neither, so that a change of units or sign moves no observation between groups.
///
/// Values and cuts are relative to an `origin` near the data, so that a large offset, such as a
/// timestamp's, causes no loss of precision in the sums.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Cuts {
    /// Values below this are in the lower group.
    pub lower: Lanes,
    /// Values above this are in the upper group.
    pub upper: Lanes,
    /// τ = t·δ, the distance between the groups' centres.
    pub tau: Lanes,
    /// The absolute rounding error allowed for in the values.
    pub(crate) resolution: Lanes,
    pub(crate) origin: f64,
}

impl Cuts {
    /// The cuts for the bounds `origin + low` and `origin + high`.
    #[inline(always)]
    pub fn new(origin: f64, low: Lanes, high: Lanes, t: f64) -> Self {
        let delta = (high - low) / (t + 1.0);
        let magnitude =
            Lanes::from_fn(|lane| (origin + low[lane]).abs().max((origin + high[lane]).abs()));
        let resolution = magnitude * CUT_TOLERANCE;
        Self {
            lower: low + delta - resolution,
            upper: high - delta + resolution,
            tau: delta * t,
            resolution,
            origin,
        }
    }

    /// The same cuts in every lane, for the absolute bounds `low` and `high`.
    pub fn from_bounds(origin: f64, (low, high): (f64, f64), t: f64) -> Self {
        Self::new(origin, Lanes::splat(low - origin), Lanes::splat(high - origin), t)
    }
}
