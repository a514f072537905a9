//! Markov chains on samples X whose score is above a level.

use std::sync::Arc;

use fearless_simd::prelude::*;
use intident_engine::{Chunk, LANES, Lanes, Mask, vectorized};

use super::score::{Cause, Scorer};
use crate::experiment::Cell;
use crate::random::Stream;
use crate::trial::regressors::RegressorSource;

/// The chains of one cause, in batches of eight. A batch is the samples' values, in chunks, and
/// then their scores.
pub(super) struct Population {
    pub cause: Cause,
    batches: Vec<Vec<Lanes>>,
    /// For each chain, a uniformly chosen one of its states that reached the next level.
    survivors: Vec<Vec<Lanes>>,
    /// For each chain, the number of those states.
    survivor_counts: Vec<u32>,
    /// The first row of the next move.
    next_row: usize,
}

impl Population {
    /// The states are arbitrary until a move redraws every row.
    pub fn new(cell: &Cell, cause: Cause, batch_count: usize) -> Self {
        let batches = vec![Lanes::zeros(cell.observations * cell.regressors + 1); batch_count];
        let survivor_counts = vec![0; batch_count * LANES];
        Self { cause, survivors: batches.clone(), batches, survivor_counts, next_row: 0 }
    }

    /// Restarts the chains from the survivors, in proportion to their counts, by systematic
    /// resampling. It does nothing if there are none.
    pub fn resample(&mut self, stream: &mut Stream) {
        let (total, chain_count) =
            (self.survivor_counts.iter().sum::<u32>(), self.survivor_counts.len());
        if total == 0 {
            return;
        }
        let offset = draw_uniforms(stream)[0];
        let (mut ancestor, mut cumulative_count) = (0, self.survivor_counts[0]);
        for chain in 0..chain_count {
            let position = (chain as f64 + offset) / chain_count as f64 * f64::from(total);
            while f64::from(cumulative_count) < position {
                ancestor += 1;
                cumulative_count += self.survivor_counts[ancestor];
            }
            let source = &self.survivors[ancestor / LANES];
            for (value, source) in self.batches[chain / LANES].iter_mut().zip(source) {
                value.0[chain % LANES] = source[ancestor % LANES];
            }
        }
    }
}

/// The settings of the chains at one level.
#[derive(Debug, Clone, Copy)]
pub(super) struct Stage {
    /// A move is accepted if its score is at least this.
    pub level: f64,
    /// A state survives if its score is at least this.
    pub next_level: f64,
    pub rows_per_move: usize,
    pub move_count: usize,
}

/// Moves chains. A move redraws some rows from their own distribution, and is accepted if the
/// score stays at the level, so it preserves the distribution of X given that score.
pub(super) struct Mover {
    cell: Cell,
    source: Arc<RegressorSource>,
    scorer: Scorer,
    /// The redrawn rows, and after their exchange the rows that they replaced.
    rows: Vec<Lanes>,
    scratch: Vec<Lanes>,
}

impl Mover {
    pub fn new(cell: &Cell, source: Arc<RegressorSource>) -> Self {
        let [rows, scratch] = [cell.observations * cell.regressors; 2].map(Lanes::zeros);
        Self {
            cell: cell.clone(),
            scorer: Scorer::new(cell, &source.origins),
            source,
            rows,
            scratch,
        }
    }

    /// Runs every chain through `stage`, and passes each state's scores to `observe`. Returns the
    /// fraction of the states that survive.
    pub fn advance(
        &mut self,
        population: &mut Population,
        stage: Stage,
        stream: &mut Stream,
        mut observe: impl FnMut(Lanes),
    ) -> f64 {
        let Population { cause, batches, survivors, survivor_counts, next_row } = population;
        survivor_counts.fill(0);
        let counts = survivor_counts.as_chunks_mut::<LANES>().0;
        for ((batch, survivors), counts) in batches.iter_mut().zip(survivors).zip(counts) {
            for index in 0..stage.move_count {
                let first_row = *next_row + index * stage.rows_per_move;
                let scores = self.apply_move(batch, *cause, first_row, stage, stream);
                observe(scores);
                // Reservoir sampling: the kth survivor replaces the stored one with probability 1/k.
                let uniforms = draw_uniforms(stream);
                let replaced = Mask::from_fn(|lane| {
                    let survives = scores[lane] >= stage.next_level;
                    counts[lane] += u32::from(survives);
                    survives && uniforms[lane] * f64::from(counts[lane]) < 1.0
                });
                copy_lanes(survivors, batch, replaced);
            }
        }
        *next_row += stage.move_count * stage.rows_per_move;
        let state_count = survivor_counts.len() * stage.move_count;
        f64::from(survivor_counts.iter().sum::<u32>()) / state_count as f64
    }

    /// Makes one move in each chain of `batch`, and returns the resulting scores.
    fn apply_move(
        &mut self,
        batch: &mut [Lanes],
        cause: Cause,
        first_row: usize,
        stage: Stage,
        stream: &mut Stream,
    ) -> Lanes {
        let (n, observation_count) = (self.cell.regressors, self.cell.observations);
        let (samples, scores) = batch.split_at_mut(n * observation_count);
        let rows = &mut self.rows[..n * stage.rows_per_move];
        self.source.draw(&self.cell, stream, 0, rows, &mut self.scratch);
        // Pairs each index in `samples` with its index in `rows`.
        let indexes = (0..stage.rows_per_move).flat_map(|offset| {
            let row = (first_row + offset) % observation_count;
            let chunk_start = row - row % Chunk::MAX_ROWS;
            let chunk_rows = Chunk::MAX_ROWS.min(observation_count - chunk_start);
            (0..n).map(move |k| {
                (
                    chunk_start * n + k * chunk_rows + row - chunk_start,
                    k * stage.rows_per_move + offset,
                )
            })
        });
        indexes.clone().for_each(|(index, row_index)| {
            std::mem::swap(&mut samples[index], &mut rows[row_index]);
        });
        let new_scores = self.scorer.compute_scores(samples, cause, draw_uniforms(stream));
        let accepted = Mask::from_fn(|lane| new_scores[lane] >= stage.level);
        vectorized!(simd => {
            let accepted = accepted.load(simd);
            for (index, row_index) in indexes {
                samples[index] = accepted.select(samples[index].load(simd), rows[row_index].load(simd)).into();
            }
        });
        copy_lanes(scores, &[new_scores], accepted);
        scores[0]
    }
}

fn draw_uniforms(stream: &mut Stream) -> Lanes {
    let mut uniforms = [Lanes::ZERO];
    stream.uniform(&mut uniforms, 0.0, 1.0);
    uniforms[0]
}

fn copy_lanes(target: &mut [Lanes], source: &[Lanes], lanes: Mask) {
    if lanes != Mask::NONE {
        vectorized!(simd => {
            let lanes = lanes.load(simd);
            for (target, source) in target.iter_mut().zip(source) {
                *target = lanes.select(source.load(simd), target.load(simd)).into();
            }
        });
    }
}
