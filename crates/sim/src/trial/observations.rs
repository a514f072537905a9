//! A cell's samples as a user sees them: for each observation, x₁ to xₙ and then F.

use std::sync::Arc;

use intident_engine::{Chunk, LANES};

use super::Response;
use super::regressors::RegressorSource;
use super::sampler::Sampler;
use crate::experiment::Cell;

/// Draws the same samples as the runner, with each column's origin added.
pub(super) struct ObservationSampler {
    sampler: Sampler,
    /// The origins of x₁ to xₙ and of F.
    origins: Vec<f64>,
    block_size: u64,
}

/// Writes the observations of one `lane` of `chunk` to the start of `rows`.
fn write_rows(chunk: Chunk, lane: usize, origins: &[f64], rows: &mut [f64]) {
    for (column, origin) in origins.iter().enumerate() {
        for (row, value) in rows.chunks_exact_mut(origins.len()).zip(chunk.column(column)) {
            row[column] = origin + value[lane % LANES];
        }
    }
}

impl ObservationSampler {
    pub fn new(cell: &Cell, source: Arc<RegressorSource>) -> Self {
        let slopes = cell.true_coefficients[1..].iter().zip(&source.origins);
        let signal_at_origin: f64 = slopes.map(|(slope, origin)| slope * origin).sum();
        let mut origins = source.origins.clone();
        origins.push(cell.true_coefficients[0] + signal_at_origin);
        let sampler = Sampler::new(cell, source, Response::SignalAndNoise);
        Self { sampler, origins, block_size: cell.block_size() }
    }

    pub fn seek_block(&mut self, block: u64) {
        self.sampler.seek_block(block);
    }

    /// Draws the next eight trials, and writes as many as `out` holds, one after another.
    pub fn draw_batch(&mut self, values_per_trial: usize, out: &mut [f64]) {
        let mut offset = 0;
        self.sampler.draw(|chunk, _| {
            for (lane, trial) in out.chunks_exact_mut(values_per_trial).enumerate() {
                write_rows(chunk, lane, &self.origins, &mut trial[offset..]);
            }
            offset += chunk.row_count() * self.origins.len();
            true
        });
    }

    /// Passes the observations of `trial` to `consume`, a few at a time, until it returns false.
    pub fn stream_trial(&mut self, trial: u64, mut consume: impl FnMut(&[f64]) -> bool) {
        self.seek_block(trial / self.block_size);
        let index_in_block = (trial % self.block_size) as usize;
        for _ in 0..index_in_block / LANES {
            self.sampler.draw(|_, _| true);
        }
        let mut rows = Vec::new();
        self.sampler.draw(|chunk, _| {
            rows.resize(chunk.row_count() * self.origins.len(), 0.0);
            write_rows(chunk, index_in_block % LANES, &self.origins, &mut rows);
            consume(&rows)
        });
    }
}
