//! The cuts of a batch's regressors, from known bounds or from the samples' ranges.

use fearless_simd::prelude::*;
use intident_engine::{Bounds, Chunk, Cuts, Lanes, vectorized};

use crate::experiment::Cell;

/// The range of one regressor whose bounds come from the sample.
struct SampleRange {
    regressor: usize,
    origin: f64,
    min: Lanes,
    max: Lanes,
}

/// Keeps each regressor's cuts, and recomputes those that depend on the sample.
pub(super) struct CutFinder {
    pub cuts: Vec<Cuts>,
    ranges: Vec<SampleRange>,
    t: f64,
}

impl CutFinder {
    /// `origins` are the values from which the regressors' draws are measured.
    pub fn new(cell: &Cell, origins: &[f64]) -> Self {
        let (mut cuts, mut ranges) = (vec![Cuts::default(); cell.regressors], Vec::new());
        for (regressor, (cuts, &origin)) in cuts.iter_mut().zip(origins).enumerate() {
            match cell.x.bounds(regressor) {
                Bounds::Known(low, high) => *cuts = Cuts::from_bounds(origin, (low, high), cell.t),
                Bounds::Sample => {
                    ranges.push(SampleRange {
                        regressor,
                        origin,
                        min: Lanes::ZERO,
                        max: Lanes::ZERO,
                    });
                }
            }
        }
        Self { cuts, ranges, t: cell.t }
    }

    /// Whether any regressor's cuts depend on the sample.
    pub fn needs_ranges(&self) -> bool {
        !self.ranges.is_empty()
    }

    pub fn clear_ranges(&mut self) {
        for range in &mut self.ranges {
            (range.min, range.max) = (Lanes::splat(f64::MAX), Lanes::splat(f64::MIN));
        }
    }

    pub fn extend_ranges(&mut self, chunk: Chunk) {
        vectorized!(simd => for range in &mut self.ranges {
            let (mut min, mut max) = (range.min.load(simd), range.max.load(simd));
            for value in chunk.column(range.regressor) {
                (min, max) = (min.min(value.load(simd)), max.max(value.load(simd)));
            }
            (range.min, range.max) = (min.into(), max.into());
        });
    }

    /// Sets the cuts from the ranges since [`Self::clear_ranges`], and returns all cuts.
    pub fn update_cuts(&mut self) -> &[Cuts] {
        vectorized!(_ => for range in &self.ranges {
            self.cuts[range.regressor] = Cuts::new(range.origin, range.min, range.max, self.t);
        });
        &self.cuts
    }
}
