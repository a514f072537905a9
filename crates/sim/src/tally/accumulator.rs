//! Accumulates the trials of one block, one SIMD batch at a time.

use fearless_simd::{f64x8, prelude::*};
use intident_engine::{Lanes, Mask, Outcomes, vectorized};

use super::{MAX_RECORDED_TRIALS, Mismatch, Series, Tally};
use crate::stats::{Histogram, Moments, PowerSums, SATURATION_LIMIT};

/// The relative width of a histogram's buckets.
#[derive(Debug, Clone, Copy)]
pub(crate) enum HistogramResolution {
    /// At most 1/32, for a quantity that spans many orders of magnitude.
    Coarse = 5,
    /// At most 1/128.
    Fine = 7,
}

/// The running state of one series, and the number of trials added to it in this block.
#[derive(Debug)]
struct SeriesState<T> {
    name: &'static str,
    count: u64,
    state: T,
}

/// The values of a histogram series, buffered until `finish` puts them into buckets.
#[derive(Debug)]
struct HistogramBuffer {
    resolution: HistogramResolution,
    /// For each entry, its value in each batch.
    values: Vec<Vec<Lanes>>,
    included: Vec<Mask>,
}

/// Builds a block's `Tally`. A series is created on first use, and later blocks reuse its buffers.
#[derive(Debug, Default)]
pub(crate) struct BlockAccumulator {
    tally: Tally,
    moments: Vec<SeriesState<Vec<PowerSums>>>,
    histograms: Vec<SeriesState<HistogramBuffer>>,
    counts: Vec<SeriesState<Vec<u64>>>,
    scratch: Vec<u32>,
}

#[inline]
fn get_or_insert_series<'a, T>(
    series_list: &'a mut Vec<SeriesState<T>>,
    name: &'static str,
    create_state: impl FnOnce() -> T,
) -> &'a mut SeriesState<T> {
    // Fast path: `name` is almost always the same string literal, so compare pointers first.
    let index = series_list.iter().position(|series| std::ptr::eq(series.name, name));
    match index.or_else(|| series_list.iter().position(|series| series.name == name)) {
        Some(index) => &mut series_list[index],
        None => series_list.push_mut(SeriesState { name, count: 0, state: create_state() }),
    }
}

impl BlockAccumulator {
    /// Counts the `active` trials by outcome. Lane 0 is trial `first_trial`.
    #[inline(always)]
    pub fn add_outcomes(&mut self, first_trial: u64, active: Mask, outcomes: Outcomes) {
        let tally = &mut self.tally;
        tally.trials += active.count();
        let failed = active & !outcomes.converged;
        tally.empty_group += (failed & !outcomes.non_empty_groups).count();
        tally.singular += (failed & outcomes.non_empty_groups & !outcomes.identified).count();
        tally.diverged += (failed & outcomes.identified).count();
        let free_slot_count = MAX_RECORDED_TRIALS - tally.failed_trials.len();
        if free_slot_count > 0 {
            tally
                .failed_trials
                .extend(failed.lanes().take(free_slot_count).map(|lane| first_trial + lane as u64));
        }
    }

    /// Records the `included` trials with the highest `scores`. Lane 0 is trial `first_trial`.
    #[inline(always)]
    pub fn add_extremes<S: Simd>(&mut self, first_trial: u64, scores: f64x8<S>, included: Mask) {
        let min_score = self
            .tally
            .extreme_trials
            .get(MAX_RECORDED_TRIALS - 1)
            .map_or(f64::MIN, |trial| trial.1);
        for lane in (included & scores.simd_gt(min_score).into()).lanes() {
            self.tally.record_extreme_trial((
                first_trial + lane as u64,
                Lanes::from(scores)[lane].min(SATURATION_LIMIT),
            ));
        }
    }

    /// Adds the `included` lanes of each value to that entry's moments.
    pub fn add_moments(&mut self, series: Series<Moments>, values: &[Lanes], included: Mask) {
        vectorized!(simd => self.add_moments_inline(simd, series, values, included));
    }

    /// [`Self::add_moments`] for a caller that has already selected the instruction set.
    #[inline(always)]
    pub fn add_moments_inline<S: Simd>(
        &mut self,
        simd: S,
        series: Series<Moments>,
        values: &[Lanes],
        included: Mask,
    ) {
        let (power_sums, included) =
            (self.count_moments(series, values, included), included.load(simd));
        for (sums, value) in power_sums.iter_mut().zip(values) {
            sums.add(simd, value, included);
        }
    }

    /// Counts the `included` trials, and returns the series' sums. They are taken about its first
    /// `values`, so for values that are the same in every trial, this is all of `add_moments`.
    #[inline(always)]
    pub fn count_moments(
        &mut self,
        series: Series<Moments>,
        values: &[Lanes],
        included: Mask,
    ) -> &mut [PowerSums] {
        let Some(first_lane) = included.lanes().next() else { return &mut [] };
        let series = get_or_insert_series(&mut self.moments, series.name, Vec::new);
        if series.count == 0 {
            series.state.clear();
            series.state.extend(values.iter().map(|value| PowerSums::new(value[first_lane])));
        }
        series.count += included.count();
        &mut series.state
    }

    /// Adds the `included` lanes of each value to that entry's histogram.
    pub fn add_histograms(
        &mut self,
        series: Series<Histogram>,
        resolution: HistogramResolution,
        values: &[Lanes],
        included: Mask,
    ) {
        let series = get_or_insert_series(&mut self.histograms, series.name, || HistogramBuffer {
            resolution,
            values: vec![Vec::new(); values.len()],
            included: Vec::new(),
        });
        series.count += included.count();
        series.state.values.iter_mut().zip(values).for_each(|(buffer, &value)| buffer.push(value));
        series.state.included.push(included);
    }

    /// Adds the `included` lanes of each event to that entry's count.
    pub fn add_counts(&mut self, series: Series<u64>, events: &[Mask], included: Mask) {
        let series = get_or_insert_series(&mut self.counts, series.name, || vec![0; events.len()]);
        series.count += included.count();
        series
            .state
            .iter_mut()
            .zip(events)
            .for_each(|(count, event)| *count += (*event & included).count());
    }

    /// Records `mismatch`, unless the block has an earlier one.
    pub fn add_mismatch(&mut self, mismatch: Mismatch) {
        self.tally.first_mismatch.get_or_insert(mismatch);
    }

    /// The block's sample points. `finish` keeps the first `MAX_SAMPLE_POINTS`.
    pub fn points_mut(&mut self) -> &mut Vec<[f32; 2]> {
        &mut self.tally.points
    }

    /// Returns the block's tally, and resets the accumulator for the next block.
    pub fn finish(&mut self) -> Tally {
        let mut tally = std::mem::take(&mut self.tally);
        tally.points.truncate(super::MAX_SAMPLE_POINTS);
        for series in self.moments.iter_mut().filter(|series| series.count > 0) {
            let count = std::mem::take(&mut series.count);
            tally.moments.insert(
                series.name.into(),
                series.state.iter().map(|sums| sums.finish(count)).collect(),
            );
        }
        for SeriesState { name, count, state: HistogramBuffer { resolution, values, included } } in
            &mut self.histograms
        {
            if std::mem::take(count) > 0 {
                let build_histogram = |values: &Vec<Lanes>| {
                    let values = values.iter().zip(included.iter().copied());
                    Histogram::of(values, *resolution as u8, &mut self.scratch)
                };
                tally
                    .histograms
                    .insert((*name).into(), values.iter().map(build_histogram).collect());
            }
            values.iter_mut().for_each(Vec::clear);
            included.clear();
        }
        for series in self.counts.iter_mut().filter(|series| series.count > 0) {
            series.count = 0;
            tally
                .counts
                .insert(series.name.into(), series.state.iter_mut().map(std::mem::take).collect());
        }
        tally
    }
}
