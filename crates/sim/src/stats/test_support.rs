//! Samples and assertions that the unit tests of several modules share.

use intident_engine::{Lanes, Mask, vectorized};

use super::{Histogram, Moments, PowerSums};

pub(crate) fn moments_of(values: &[f64]) -> Moments {
    let Some(&first) = values.first() else { return Moments::default() };
    let mut sums = PowerSums::new(first);
    vectorized!(simd => for &value in values {
        sums.add(simd, &Lanes::splat(value), Mask::first(1).load(simd));
    });
    sums.finish(values.len() as u64)
}

/// A histogram whose buckets have a relative width of at most 1/128.
pub(crate) fn histogram_of(values: &[f64]) -> Histogram {
    let lanes: Vec<_> = values.iter().map(|&value| Lanes::splat(value)).collect();
    Histogram::of(lanes.iter().map(|lanes| (lanes, Mask::first(1))), 7, &mut Vec::new())
}

/// Deterministic pseudo-random values, skewed to the right.
pub(crate) fn skewed(count: u32) -> Vec<f64> {
    (1..=count).map(|index| (1.5 * f64::from(index * index).sin()).exp() - 1.0).collect()
}

pub(crate) fn mean(values: &[f64], function: impl Fn(f64) -> f64) -> f64 {
    values.iter().map(|&value| function(value)).sum::<f64>() / values.len() as f64
}

#[track_caller]
pub(crate) fn assert_close(actual: f64, expected: f64) {
    assert!((actual - expected).abs() <= 1e-9 * expected.abs(), "{actual} is not {expected}");
}
