//! The probability of non-convergence by subset simulation (multilevel splitting).
//!
//! It is a product of conditional probabilities, each that a score reaches one level given that it
//! reached the level before. A pilot run fixes the levels, so that the replicates are independent
//! and exactly unbiased, however slowly their chains mix.

mod chains;
mod score;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use chains::{Mover, Population, Stage};
use score::Cause;

use super::regressors::RegressorSource;
use crate::experiment::Cell;
use crate::random::{SeedKey, StreamKind};
use crate::stats::Moments;
use crate::tally::Series;

/// Each replicate's estimate of P(no convergence).
pub(crate) const FAILURE_PROBABILITY: Series<Moments> = Series::new("failure_probability");
/// The smallest probability that the levels are sure to reach.
pub(crate) const MIN_PROBABILITY: f64 = 1e-14;

/// The fraction of states that each level is chosen to keep.
const SURVIVAL_FRACTION: f64 = 0.2;
/// The batches of eight chains that a replicate divides among the causes.
const BATCH_COUNT: usize = 8;
/// The moves of each chain at each level.
const MOVE_COUNT: usize = 64;
const PILOT_MOVE_COUNT: usize = 16;
/// The block whose stream the pilot run uses. No replicate has this index.
const PILOT_BLOCK: u64 = u64::MAX;

/// The levels and the number of chains for one cause.
#[derive(Debug)]
pub(super) struct Schedule {
    cause: Cause,
    /// In increasing order, from −∞ to +∞.
    levels: Vec<f64>,
    batch_count: usize,
}

/// Runs the replicates of one cell.
pub(super) struct Splitter {
    cell: Cell,
    seed_key: SeedKey,
    mover: Mover,
}

impl Splitter {
    pub fn new(cell: &Cell, source: Arc<RegressorSource>) -> Self {
        let seed_key = SeedKey::new(cell.seed, &format!("splitting {}", cell.seed_key()));
        Self { cell: cell.clone(), seed_key, mover: Mover::new(cell, source) }
    }

    /// The stage between `levels[index]` and `next_level`.
    fn create_stage(
        &self,
        levels: &[f64],
        index: usize,
        next_level: f64,
        move_count: usize,
    ) -> Stage {
        // A level of probability p tilts each row by about ln(1/p)/N in log-likelihood. So redrawing
        // N/ln(1/p) rows has the same chance of acceptance at any N and any level.
        let depth = -(index as f64) * SURVIVAL_FRACTION.ln();
        let rows_per_move = (self.cell.observations as f64 / (1.0 + depth)).ceil() as usize;
        Stage { level: levels[index], next_level, rows_per_move, move_count }
    }

    /// Adds levels for all causes at once, until failures are frequent among the chains' states.
    /// Each cause then gets chains in proportion to its failures.
    pub fn run_pilot(&mut self) -> Vec<Schedule> {
        let mut stream = self.seed_key.stream(PILOT_BLOCK, StreamKind::Regressors);
        let mut populations =
            Cause::ALL.map(|cause| Population::new(&self.cell, cause, BATCH_COUNT));
        let mut levels = Cause::ALL.map(|_| vec![f64::NEG_INFINITY]);
        let mut failure_fractions = [0.0; Cause::ALL.len()];
        let max_index = (MIN_PROBABILITY / 10.0).log(SURVIVAL_FRACTION) as usize;
        for index in 0..=max_index {
            let mut scores = Cause::ALL.map(|_| Vec::new());
            for (k, population) in populations.iter_mut().enumerate() {
                let stage = self.create_stage(&levels[k], index, f64::INFINITY, PILOT_MOVE_COUNT);
                failure_fractions[k] =
                    self.mover
                        .advance(population, stage, &mut stream, |lanes| scores[k].extend(lanes.0));
            }
            if index == max_index
                || failure_fractions.iter().sum::<f64>() >= SURVIVAL_FRACTION / 2.0
            {
                break;
            }
            for ((population, levels), scores) in
                populations.iter_mut().zip(&mut levels).zip(&mut scores)
            {
                let rank = ((1.0 - SURVIVAL_FRACTION) * scores.len() as f64) as usize;
                let quantile = *scores.select_nth_unstable_by(rank, f64::total_cmp).1;
                levels.push(quantile.max(levels[index]));
                let stage = self.create_stage(levels, index, levels[index + 1], PILOT_MOVE_COUNT);
                self.mover.advance(population, stage, &mut stream, |_| {});
                population.resample(&mut stream);
            }
        }
        let total = failure_fractions.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        let create_schedule = |((cause, mut levels), fraction): ((Cause, Vec<f64>), f64)| {
            levels.push(f64::INFINITY);
            let share = if levels.len() > 2 { fraction / total } else { 1.0 };
            let batch_count = ((BATCH_COUNT as f64 * share).ceil() as usize).max(1);
            Schedule { cause, levels, batch_count }
        };
        Cause::ALL.into_iter().zip(levels).zip(failure_fractions).map(create_schedule).collect()
    }

    /// The estimate of the replicate `index`. Returns `None` if `stop` is set meanwhile.
    pub fn run_replicate(
        &mut self,
        schedules: &[Schedule],
        index: u64,
        stop: &AtomicBool,
    ) -> Option<f64> {
        let mut total = 0.0;
        for Schedule { cause, levels, batch_count } in schedules {
            // If there is only one stage, all causes see the same samples, so their total is at most 1.
            let mut stream = self.seed_key.stream(index, StreamKind::Regressors);
            let mut population = Population::new(&self.cell, *cause, *batch_count);
            let mut probability = 1.0;
            for (index, &next_level) in levels[1..].iter().enumerate() {
                if stop.load(Ordering::Relaxed) {
                    return None;
                }
                let stage = self.create_stage(levels, index, next_level, MOVE_COUNT);
                probability *= self.mover.advance(&mut population, stage, &mut stream, |_| {});
                if probability == 0.0 {
                    break;
                }
                population.resample(&mut stream);
            }
            total += probability;
        }
        Some(total)
    }
}
