//! Intervals, and the critical values of the normal and Student distributions.

use std::sync::LazyLock;

use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::function::erf::erfc_inv;

use super::bisect;
use crate::format::format_significant;

/// A closed range of values, either end of which may be infinite.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize)]
pub struct Interval {
    /// The lower end.
    pub lower: f64,
    /// The upper end.
    pub upper: f64,
}

/// The position of one interval relative to another.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Containment {
    Inside,
    Outside,
    Overlapping,
}

impl Interval {
    pub(crate) const EVERYTHING: Self = Self { lower: f64::NEG_INFINITY, upper: f64::INFINITY };

    pub(crate) fn around(centre: f64, radius: f64) -> Self {
        Self { lower: centre - radius, upper: centre + radius }
    }

    pub(crate) fn is_finite(self) -> bool {
        self.lower.is_finite() && self.upper.is_finite()
    }

    pub(crate) fn containment(self, allowed: Self) -> Containment {
        if allowed.lower <= self.lower && self.upper <= allowed.upper {
            Containment::Inside
        } else if self.upper < allowed.lower || allowed.upper < self.lower {
            Containment::Outside
        } else {
            Containment::Overlapping
        }
    }

    /// The image under an increasing `function`.
    pub(super) fn map(self, function: impl Fn(f64) -> f64) -> Self {
        Self { lower: function(self.lower), upper: function(self.upper) }
    }

    pub(super) fn widen(self, margin: f64) -> Self {
        Self { lower: self.lower - margin, upper: self.upper + margin }
    }

    pub(super) fn subtract(self, other: Self) -> Self {
        Self { lower: self.lower - other.upper, upper: self.upper - other.lower }
    }

    /// The range of the quotient. It is unbounded unless `divisor` is finite and positive.
    pub(super) fn divide(self, divisor: Self) -> Self {
        if !(divisor.lower > 0.0 && divisor.is_finite()) {
            return Self::EVERYTHING;
        }
        Self {
            lower: (self.lower / divisor.lower).min(self.lower / divisor.upper),
            upper: (self.upper / divisor.lower).max(self.upper / divisor.upper),
        }
    }

    /// Wilson's score interval for a proportion, at the critical value `z`.
    pub(super) fn wilson(fraction: f64, trials: f64, z: f64) -> Self {
        let weight = z * z / trials;
        let radius = (weight * fraction * (1.0 - fraction) + weight * weight / 4.0).sqrt();
        let end = |offset: f64| (fraction + weight / 2.0 + offset) / (1.0 + weight);
        Self { lower: end(-radius).clamp(0.0, fraction), upper: end(radius).clamp(fraction, 1.0) }
    }
}

impl std::fmt::Display for Interval {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let [lower, upper] = [self.lower, self.upper].map(|end| format_significant(end, 5));
        write!(formatter, "[{lower}, {upper}]")
    }
}

/// The z that a standard normal variable exceeds in absolute value with probability `alpha`.
pub(crate) fn normal_critical(alpha: f64) -> f64 {
    std::f64::consts::SQRT_2 * erfc_inv(alpha)
}

/// The t that Student's t exceeds in absolute value with probability `alpha`. Above 1,000
/// `degrees_of_freedom` it is that of 1,000, which is slightly larger.
pub(super) fn student_critical(alpha: f64, degrees_of_freedom: f64) -> f64 {
    StudentsT::new(0.0, 1.0, degrees_of_freedom.min(1000.0)).map_or(f64::INFINITY, |student| {
        bisect(-20.0, 60.0, |log_t| 2.0 * student.sf(log_t.exp()) < alpha).exp()
    })
}

/// The 97.5% quantile of Student's t, for a whole number of `degrees_of_freedom`.
pub(crate) fn student_quantile(degrees_of_freedom: f64) -> f64 {
    // statrs is inaccurate, and then hangs, at millions of degrees of freedom. Fisher's series in
    // 1/`degrees_of_freedom` is accurate to 5e-8 from 90 on.
    static QUANTILES: LazyLock<Vec<f64>> =
        LazyLock::new(|| (1..90).map(|df| student_critical(0.05, df.into())).collect());
    if degrees_of_freedom < 90.0 {
        return QUANTILES[(degrees_of_freedom as usize).max(1) - 1];
    }
    let z = normal_critical(0.05);
    let square = z * z;
    let terms = [
        (square + 1.0) / 4.0,
        ((5.0 * square + 16.0) * square + 3.0) / 96.0,
        (((3.0 * square + 19.0) * square + 17.0) * square - 15.0) / 384.0,
    ];
    z * (1.0 + terms.iter().rev().fold(0.0, |sum, term| (sum + term) / degrees_of_freedom))
}
