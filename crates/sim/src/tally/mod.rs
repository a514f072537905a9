//! Mergeable summary statistics of trials. Every measure is derived from a cell's merged tally.

mod accumulator;
mod merge_tree;
mod series;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub(crate) use accumulator::{BlockAccumulator, HistogramResolution};
pub(crate) use merge_tree::BlockMergeTree;
pub(crate) use series::Series;

use crate::stats::{Histogram, Moments};

/// The maximum length of `failed_trials` and of `extreme_trials`.
const MAX_RECORDED_TRIALS: usize = 3;
/// The maximum length of `points`.
pub(crate) const MAX_SAMPLE_POINTS: usize = 1200;

/// The summary of some trials of one cell. Its size does not grow with their number.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    /// The number of trials. A failed trial is never redrawn.
    pub trials: u64,
    /// Trials in which a group was empty.
    pub empty_group: u64,
    /// Trials with no empty group, in which I − ε was singular.
    pub singular: u64,
    /// Trials in which the estimate existed, but the iteration did not reach it.
    pub diverged: u64,
    /// The indexes, from 0, of the first three trials that did not converge.
    pub failed_trials: Vec<u64>,
    /// The trials with the largest errors or, in a study without estimates, the smallest groups,
    /// each with the score that ranks it.
    pub extreme_trials: Vec<(u64, f64)>,
    /// Named series, with an entry for each term, pair or step.
    moments: BTreeMap<String, Vec<Moments>>,
    histograms: BTreeMap<String, Vec<Histogram>>,
    counts: BTreeMap<String, Vec<u64>>,
    /// A sample of points from the first trials, such as eigenvalues.
    pub points: Vec<[f32; 2]>,
    /// The first estimate of an external estimator that differs from the method's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) first_mismatch: Option<Mismatch>,
}

/// The two estimates of one term in one trial. `None` is a failed trial.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Mismatch {
    pub trial: u64,
    pub term: usize,
    pub external: Option<f64>,
    pub method: Option<f64>,
}

fn merge_series<T: Default>(
    target: &mut BTreeMap<String, Vec<T>>,
    source: BTreeMap<String, Vec<T>>,
    merge: impl Fn(&mut T, T),
) {
    for (name, series) in source {
        let existing = target.entry(name).or_default();
        existing.resize_with(series.len().max(existing.len()), T::default);
        existing.iter_mut().zip(series).for_each(|(existing, addend)| merge(existing, addend));
    }
}

/// Returns entry `index` of the series `name`, or the default if no trial contributed to it.
fn get_entry<T: Default + Clone>(series: &BTreeMap<String, Vec<T>>, name: &str, index: usize) -> T {
    series.get(name).and_then(|series| series.get(index)).cloned().unwrap_or_default()
}

impl Tally {
    /// Trials in which no group was empty.
    pub(crate) fn non_empty_groups(&self) -> u64 {
        self.trials.saturating_sub(self.empty_group)
    }

    /// Trials in which the estimate (12) existed.
    pub(crate) fn identified(&self) -> u64 {
        self.non_empty_groups().saturating_sub(self.singular)
    }

    /// Trials in which the iteration converged.
    pub fn converged(&self) -> u64 {
        self.identified().saturating_sub(self.diverged)
    }

    pub(crate) fn moments(&self, series: Series<Moments>, index: usize) -> Moments {
        get_entry(&self.moments, series.name, index)
    }

    pub(crate) fn histogram(&self, series: Series<Histogram>, index: usize) -> Histogram {
        get_entry(&self.histograms, series.name, index)
    }

    pub(crate) fn count(&self, series: Series<u64>, index: usize) -> u64 {
        get_entry(&self.counts, series.name, index)
    }

    /// Adds `later`, whose trial indexes must all exceed those of `self`.
    pub(crate) fn merge(&mut self, mut later: Self) {
        self.take_histograms(&mut later);
        self.trials += later.trials;
        self.empty_group += later.empty_group;
        self.singular += later.singular;
        self.diverged += later.diverged;
        self.failed_trials.extend(later.failed_trials);
        self.failed_trials.truncate(MAX_RECORDED_TRIALS);
        later.extreme_trials.into_iter().for_each(|trial| self.record_extreme_trial(trial));
        merge_series(&mut self.moments, later.moments, Moments::merge);
        merge_series(&mut self.counts, later.counts, |count, addend| *count += addend);
        self.first_mismatch = self.first_mismatch.or(later.first_mismatch);
        self.points.extend(later.points);
        self.points.truncate(MAX_SAMPLE_POINTS);
    }

    /// Moves the histograms of `other` into `self`. Their addition is exact, so its order is free.
    fn take_histograms(&mut self, other: &mut Self) {
        merge_series(&mut self.histograms, std::mem::take(&mut other.histograms), Histogram::merge);
    }

    /// Inserts `trial` into `extreme_trials` by descending `score`. A tie keeps the earlier trial first.
    fn record_extreme_trial(&mut self, (trial, score): (u64, f64)) {
        let rank = self.extreme_trials.partition_point(|&(_, other)| other >= score);
        self.extreme_trials.insert(rank, (trial, score));
        self.extreme_trials.truncate(MAX_RECORDED_TRIALS);
    }
}
