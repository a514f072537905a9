//! A validated, centred sample, partitioned across the SIMD lanes.

use super::error::FitError;
use crate::chunk::Chunk;
use crate::cuts::{Bounds, Cuts};
use crate::group_sums::GroupSums;
use crate::lanes::{LANES, Lanes};

/// The limit on absolute values. Its inverse is the limit on a column's nonzero range. Within
/// both, squares and ratios neither overflow nor underflow.
const MAX_MAGNITUDE: f64 = 1e60;

#[derive(Debug, Clone)]
pub(super) struct Sample {
    /// The regressors and then the response, each centred on its computed mean.
    pub columns: Vec<Vec<f64>>,
    pub cuts: Vec<Cuts>,
    pub response_origin: f64,
}

impl Sample {
    pub fn new(
        regressors: &[impl AsRef<[f64]>],
        response: &[f64],
        t: f64,
        bounds: &[Bounds],
    ) -> Result<Self, FitError> {
        let (n, observation_count) = (regressors.len(), response.len());
        if n == 0 || bounds.len() != n {
            return Err(FitError::ShapeMismatch { regressor_count: n, bounds_count: bounds.len() });
        }
        for (regressor, values) in regressors.iter().enumerate() {
            let found = values.as_ref().len();
            if found != observation_count {
                return Err(FitError::LengthMismatch {
                    regressor,
                    found,
                    expected: observation_count,
                });
            }
        }
        if !(t >= 1.0 && t.is_finite()) {
            return Err(FitError::InvalidT(t));
        }
        if observation_count <= n {
            return Err(FitError::TooFewObservations { observation_count, regressor_count: n });
        }
        let mut sample = Self { columns: Vec::new(), cuts: Vec::new(), response_origin: 0.0 };
        for (k, values) in regressors.iter().map(AsRef::as_ref).chain([response]).enumerate() {
            let (min, max, sum) =
                values.iter().fold((f64::MAX, f64::MIN, 0.0), |(min, max, sum), &value| {
                    (
                        if value < min { value } else { min },
                        if value > max { value } else { max },
                        sum + value,
                    )
                });
            let is_range_too_small = min < max && max - min < 1.0 / MAX_MAGNITUDE;
            if sum.is_nan() || max.max(-min) > MAX_MAGNITUDE || is_range_too_small {
                return Err(FitError::OutOfRange { column: k });
            }
            let origin = (sum / observation_count as f64).clamp(min, max);
            sample.columns.push(values.iter().map(|value| value - origin).collect());
            match bounds.get(k) {
                None => sample.response_origin = origin,
                Some(_) if min == max => return Err(FitError::ConstantRegressor { regressor: k }),
                Some(Bounds::Sample) => sample.cuts.push(Cuts::from_bounds(origin, (min, max), t)),
                Some(&Bounds::Known(low, high))
                    if low < high && high.max(-low) <= MAX_MAGNITUDE =>
                {
                    sample.cuts.push(Cuts::from_bounds(origin, (low, high), t));
                }
                Some(Bounds::Known(..)) => return Err(FitError::InvalidBounds { regressor: k }),
            }
        }
        Ok(sample)
    }

    /// Passes every observation to `add_chunk` once. Each lane receives an eighth of them,
    /// `reduce_lanes` sums across the lanes, and the remainder is then broadcast to all lanes.
    pub fn accumulate<T>(
        &self,
        sums: &mut T,
        add_chunk: impl Fn(&mut T, Chunk),
        reduce_lanes: impl Fn(&mut T),
    ) {
        let (column_count, observation_count) = (self.columns.len(), self.columns[0].len());
        let partitioned_count = observation_count - observation_count % LANES;
        let chunk_length = Chunk::optimal_row_count(column_count - 1) * LANES;
        let mut values = Vec::new();
        for start in (0..partitioned_count).step_by(chunk_length) {
            let end = partitioned_count.min(start + chunk_length);
            values.clear();
            for column in &self.columns {
                values.extend(column[start..end].as_chunks().0.iter().map(|&lanes| Lanes(lanes)));
            }
            add_chunk(sums, Chunk::new(&values, (end - start) / LANES, column_count));
        }
        reduce_lanes(sums);
        values.clear();
        values.extend(
            self.columns
                .iter()
                .flat_map(|column| &column[partitioned_count..])
                .map(|&value| Lanes::splat(value)),
        );
        add_chunk(sums, Chunk::new(&values, observation_count - partitioned_count, column_count));
    }

    /// Adds every observation to `sums`.
    pub fn sum_groups(&self, mut sums: GroupSums) -> GroupSums {
        self.accumulate(
            &mut sums,
            |sums, chunk| sums.add_chunk(chunk, &self.cuts),
            GroupSums::reduce_lanes,
        );
        sums
    }

    /// The group sums with the overlap counts, which only G = W·Wᵀ requires.
    pub fn count_overlaps(&self) -> GroupSums {
        self.sum_groups(GroupSums::new(self.cuts.len(), true).with_overlaps())
    }

    /// The residuals of `slopes`, with the intercept (2).
    pub fn residuals(&self, slopes: &[Lanes]) -> Vec<f64> {
        let mut residuals = self.columns[slopes.len()].clone();
        for (column, slope) in self.columns.iter().zip(slopes) {
            let slope = slope[0];
            residuals.iter_mut().zip(column).for_each(|(residual, x)| *residual -= slope * x);
        }
        let mean = residuals.iter().sum::<f64>() / residuals.len() as f64;
        residuals.iter_mut().for_each(|residual| *residual -= mean);
        residuals
    }

    /// The dot product of each centred regressor with `values`.
    pub fn regressor_dot_products(&self, values: &[f64]) -> Vec<Lanes> {
        let dot = |column: &Vec<f64>| column.iter().zip(values).map(|(x, value)| x * value).sum();
        self.columns[..self.cuts.len()].iter().map(dot).map(Lanes::splat).collect()
    }
}
