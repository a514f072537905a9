//! The normal distribution function, and root finding.

use statrs::function::erf::erfc;

/// Φ, the standard normal distribution function.
pub(crate) fn normal_cdf(z: f64) -> f64 {
    erfc(-z / std::f64::consts::SQRT_2) / 2.0
}

/// The point of `low..high` at which the monotone `predicate` changes from false to true.
pub(crate) fn bisect(mut low: f64, mut high: f64, predicate: impl Fn(f64) -> bool) -> f64 {
    for _ in 0..56 {
        let middle = low.midpoint(high);
        *(if predicate(middle) { &mut high } else { &mut low }) = middle;
    }
    low.midpoint(high)
}
