//! The first four moments of a quantity.

use fearless_simd::{f64x8, mask64x8, prelude::*};
use intident_engine::Lanes;
use serde::{Deserialize, Serialize};

/// A value of larger magnitude is recorded as this, so that sums of fourth powers stay finite. Only
/// a divergent iteration or a determinant reaches it, and its moments then have no value.
pub(crate) const SATURATION_LIMIT: f64 = 1e70;

/// A count, a mean, the sums of the second to fourth powers about it, and the extremes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Stored", into = "Stored")]
pub(crate) struct Moments {
    pub count: u64,
    pub mean: f64,
    sums: [f64; 3],
    min: f64,
    max: f64,
}

/// The fields as a JSON array, because results hold many thousands of these.
type Stored = (u64, f64, [f64; 3], f64, f64);

impl From<Stored> for Moments {
    fn from((count, mean, sums, min, max): Stored) -> Self {
        Self { count, mean, sums, min, max }
    }
}

impl From<Moments> for Stored {
    fn from(moments: Moments) -> Self {
        (moments.count, moments.mean, moments.sums, moments.min, moments.max)
    }
}

impl Moments {
    /// The mean of (x − `centre`)^`power`, for a power from 2 to 4.
    pub fn moment_about(&self, centre: f64, power: u32) -> f64 {
        let [second, third, fourth] = self.sums.map(|sum| sum / self.count as f64);
        let shift = self.mean - centre;
        match power {
            2 => second + shift * shift,
            3 => third + 3.0 * shift * second + shift.powi(3),
            _ => fourth + 4.0 * shift * third + 6.0 * shift * shift * second + shift.powi(4),
        }
    }

    /// The mean of (x − mean)^`power`, for a power from 2 to 4.
    pub fn central_moment(&self, power: u32) -> f64 {
        self.moment_about(self.mean, power)
    }

    /// The unbiased sample variance.
    pub fn variance(&self) -> f64 {
        self.sums[0] / (self.count as f64 - 1.0)
    }

    /// The moments of the values multiplied by `factor` ≥ 0.
    pub fn scale(&self, factor: f64) -> Self {
        let [second, third, fourth] = self.sums;
        Self {
            count: self.count,
            mean: self.mean * factor,
            sums: [second * factor.powi(2), third * factor.powi(3), fourth * factor.powi(4)],
            min: self.min * factor,
            max: if self.is_saturated() { self.max } else { self.max * factor },
        }
    }

    /// The moments of the values with symmetric signs. Their variance is the mean square about 0.
    pub fn symmetrise(&self) -> Self {
        let [second, fourth] =
            [2, 4].map(|power| self.count as f64 * self.moment_about(0.0, power));
        let max = self.max_magnitude();
        Self { count: self.count, mean: 0.0, sums: [second, 0.0, fourth], min: -max, max }
    }

    /// The mean and variance of the squared values. Their higher moments are unknown, and NaN.
    pub fn square(&self) -> Self {
        let [mean, mean_square] = [2, 4].map(|power| self.moment_about(0.0, power));
        let sum = self.count as f64 * (mean_square - mean * mean).max(0.0);
        let max = self.max_magnitude().powi(2);
        Self { count: self.count, mean, sums: [sum, f64::NAN, f64::NAN], min: 0.0, max }
    }

    /// The moments of `count` copies of `value`.
    pub fn repeat(value: f64, count: u64) -> Self {
        Self { count, mean: value, sums: [0.0; 3], min: value, max: value }
    }

    /// The largest absolute value.
    pub fn max_magnitude(&self) -> f64 {
        self.max.max(-self.min)
    }

    pub fn is_saturated(&self) -> bool {
        self.max >= SATURATION_LIMIT
    }

    /// The largest distance of a value from the mean.
    pub fn max_deviation(&self) -> f64 {
        (self.max - self.mean).max(self.mean - self.min)
    }

    /// Adds the values of `other`, by shifting both sets of sums to the pooled mean.
    pub fn merge(&mut self, other: Self) {
        if self.count == 0 || other.count == 0 {
            *self = if self.count == 0 { other } else { *self };
            return;
        }
        let count = self.count + other.count;
        let mean = self.mean + (other.mean - self.mean) * (other.count as f64 / count as f64);
        let sum = |power| {
            self.count as f64 * self.moment_about(mean, power)
                + other.count as f64 * other.moment_about(mean, power)
        };
        *self = Self {
            count,
            mean,
            sums: [2, 3, 4].map(sum),
            min: self.min.min(other.min),
            max: self.max.max(other.max),
        };
    }
}

/// Running sums of powers in each lane. They are taken about the block's first value, which is
/// close enough to the mean to limit cancellation.
#[derive(Debug, Clone, Copy)]
pub(crate) struct PowerSums {
    sums: [Lanes; 4],
    min: Lanes,
    max: Lanes,
    origin: f64,
}

impl PowerSums {
    pub fn new(first: f64) -> Self {
        let origin = if first.is_nan() {
            SATURATION_LIMIT
        } else {
            first.clamp(-SATURATION_LIMIT, SATURATION_LIMIT)
        };
        Self {
            sums: [Lanes::ZERO; 4],
            min: Lanes::splat(origin),
            max: Lanes::splat(origin),
            origin,
        }
    }

    #[inline(always)]
    pub fn add<S: Simd>(&mut self, simd: S, values: &Lanes, included: mask64x8<S>) {
        let values = values.load(simd);
        let bounded = values
            .abs()
            .simd_lt(SATURATION_LIMIT)
            .select(values, f64x8::splat(simd, SATURATION_LIMIT));
        let values = included.select(bounded, f64x8::splat(simd, self.origin));
        self.min = self.min.load(simd).min(values).into();
        self.max = self.max.load(simd).max(values).into();
        let first = values - self.origin;
        let second = first * first;
        self.sums[0] = (self.sums[0].load(simd) + first).into();
        self.sums[1] = (self.sums[1].load(simd) + second).into();
        self.sums[2] = second.mul_add(first, self.sums[2].load(simd)).into();
        self.sums[3] = second.mul_add(second, self.sums[3].load(simd)).into();
    }

    pub fn finish(&self, count: u64) -> Moments {
        let [first, second, third, fourth] = self.sums.map(|lanes| lanes.0.iter().sum::<f64>());
        let shift = first / count as f64;
        let sums = [
            (second - shift * first).max(0.0),
            third - 3.0 * shift * second + 2.0 * shift * shift * first,
            (fourth - 4.0 * shift * third + 6.0 * shift * shift * second
                - 3.0 * shift.powi(3) * first)
                .max(0.0),
        ];
        let min = self.min.0.into_iter().fold(SATURATION_LIMIT, f64::min);
        let max = self.max.0.into_iter().fold(-SATURATION_LIMIT, f64::max);
        Moments { count, mean: self.origin + shift, sums, min, max }
    }
}
