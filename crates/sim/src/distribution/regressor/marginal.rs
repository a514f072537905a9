//! Sampling and integration of one regressor's marginal distribution.

use std::sync::{Arc, LazyLock, OnceLock};

use fearless_simd::prelude::*;
use intident_engine::Lanes;
use intident_engine::theory::{Group, integrate};

use super::interpolation::CubicInterpolationTable;
use super::{BaseDistribution, RegressorDistributionKind};
use crate::random::Stream;
use crate::random::math::transform;
use crate::stats::{bisect, normal_cdf};

/// The limit on abs(z) in integrals. A log-normal's second moment needs nearly this range.
const Z_LIMIT: f64 = 14.0;

/// 2Φ(z) − 1, which maps a standard normal variate to a uniform one on (−1, 1).
static TO_UNIFORM: LazyLock<CubicInterpolationTable> =
    LazyLock::new(|| CubicInterpolationTable::new(|z| 2.0 * normal_cdf(z) - 1.0));

/// A distribution as an increasing function of a standard normal z. All values are centred.
#[derive(Debug, Clone)]
pub(crate) struct Marginal {
    pub distribution: RegressorDistributionKind,
    /// The interpolated quantile function, built lazily if there is no base distribution.
    table: Arc<OnceLock<CubicInterpolationTable>>,
    variance: Arc<OnceLock<f64>>,
}

impl Marginal {
    pub fn new(distribution: RegressorDistributionKind) -> Self {
        Self { distribution, table: Arc::default(), variance: Arc::default() }
    }

    fn table(&self) -> &CubicInterpolationTable {
        self.table.get_or_init(|| CubicInterpolationTable::new(|z| self.distribution.quantile(z)))
    }

    /// Fills `out` with independent centred draws.
    pub fn draw(&self, stream: &mut Stream, out: &mut [Lanes]) {
        match self.distribution.base_distribution() {
            Some(BaseDistribution::Uniform { radius }) => stream.uniform(out, -radius, radius),
            Some(BaseDistribution::Normal { sd }) => stream.normal(out, sd),
            None => {
                stream.normal(out, 1.0);
                return self.transform_normals(out);
            }
        }
        self.distribution.transform_base_draws(out);
    }

    /// Transforms standard normal `values` to this distribution, preserving their ranks.
    pub fn transform_normals(&self, values: &mut [Lanes]) {
        match self.distribution.base_distribution() {
            Some(BaseDistribution::Uniform { radius }) => {
                TO_UNIFORM.apply(values);
                transform!(values, |uniform| uniform.max(-1.0).min(1.0) * radius);
            }
            Some(BaseDistribution::Normal { sd }) => transform!(values, |z| z * sd),
            None => return self.table().apply(values),
        }
        self.distribution.transform_base_draws(values);
    }

    /// The centred quantile at probability Φ(`z`).
    pub fn at(&self, z: f64) -> f64 {
        if self.distribution.base_distribution().is_some() || self.distribution.is_discrete() {
            self.distribution.quantile(z)
        } else {
            self.table().at(z)
        }
    }

    /// Returns the intervals of z that map below `lower` and above `upper`.
    pub fn find_tails(&self, lower: f64, upper: f64) -> [(f64, f64); 2] {
        let find_first_z = |predicate: &dyn Fn(f64) -> bool| {
            bisect(-Z_LIMIT, Z_LIMIT, |z| predicate(self.distribution.quantile(z)))
        };
        [(-Z_LIMIT, find_first_z(&|x| x >= lower)), (find_first_z(&|x| x > upper), Z_LIMIT)]
    }

    /// Integrates `function(z)` times the normal density over `range`, by default all z, on panels
    /// no wider than `width`.
    pub fn integrate(
        &self,
        range: Option<(f64, f64)>,
        width: f64,
        function: impl Fn(f64) -> f64,
    ) -> f64 {
        let (from, to) = range.unwrap_or((-Z_LIMIT, Z_LIMIT));
        let breakpoints =
            self.distribution.breakpoints().into_iter().filter(|z| from < *z && *z < to);
        let edges: Vec<_> = std::iter::once(from).chain(breakpoints).chain([to]).collect();
        let integrate_segment = |&[start, end]: &[f64; 2]| {
            let panel_count = ((end - start) / width).ceil() as usize;
            integrate(start, end, panel_count, |z| function(z) * (-z * z / 2.0).exp())
        };
        edges.array_windows().map(integrate_segment).sum::<f64>() / std::f64::consts::TAU.sqrt()
    }

    /// The probability, mean and variance of the values over a `range` of z, by default all z.
    pub fn compute_group(&self, range: Option<(f64, f64)>) -> Group {
        let probability = self.integrate(range, 1.0, |_| 1.0);
        let mean = self.integrate(range, 1.0, |z| self.at(z)) / probability;
        let variance = self.integrate(range, 1.0, |z| (self.at(z) - mean).powi(2)) / probability;
        Group { probability, mean, variance }
    }

    pub fn variance(&self) -> f64 {
        *self.variance.get_or_init(|| self.compute_group(None).variance)
    }

    /// Whether the distribution is symmetric about its mean.
    pub fn is_symmetric(&self) -> bool {
        let is_symmetric_at = |z: f64| (self.at(z) + self.at(-z)).abs() <= 1e-6 * self.at(3.0);
        [0.37, 1.13, 2.41].into_iter().all(is_symmetric_at)
    }
}
