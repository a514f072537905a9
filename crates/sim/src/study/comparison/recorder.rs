//! What the comparison study records of each estimator.

use intident_engine::{Lanes, Mask};

use super::clipping::ClippedRecorder;
use super::conformance::ConformanceRecorder;
use crate::experiment::{Cell, EstimatorKind};
use crate::stats::{Histogram, Moments};
use crate::study::estimates::{BuiltInFits, compute_critical_value, write_paired_errors};
use crate::study::iterates::EXACT_VARIANCE;
use crate::tally::{BlockAccumulator, HistogramResolution, Series};
use crate::trial::{Batch, ERROR, ERROR_HISTOGRAM, Recorder};

/// One estimator's series. Each has an entry for every term.
pub(super) struct EstimatorSeries {
    pub error: Series<Moments>,
    pub histogram: Series<Histogram>,
    pub std_error: Series<Moments>,
    /// The intervals that contain the true value, and then those that exclude 0.
    pub events: Series<u64>,
    /// The paired errors and then the method's, in the trials in which both have an estimate.
    pub paired: Series<Moments>,
}

impl EstimatorSeries {
    pub fn of(estimator: EstimatorKind) -> Self {
        macro_rules! with_prefix {
            ($prefix:literal) => {
                Self {
                    error: Series::new(concat!($prefix, "_error")),
                    histogram: Series::new(concat!($prefix, "_error")),
                    std_error: Series::new(concat!($prefix, "_std_error")),
                    events: Series::new(concat!($prefix, "_events")),
                    paired: Series::new(concat!($prefix, "_paired")),
                }
            };
        }
        match estimator {
            EstimatorKind::Method => {
                Self { error: ERROR, histogram: ERROR_HISTOGRAM, ..with_prefix!("method") }
            }
            EstimatorKind::LeastSquares => with_prefix!("least_squares"),
            EstimatorKind::External => with_prefix!("external"),
        }
    }
}

pub(super) struct ComparisonRecorder {
    fits: BuiltInFits,
    clipped: ClippedRecorder,
    conformance: ConformanceRecorder,
    critical_value: f64,
    has_exact_variance: bool,
    paired: Vec<Lanes>,
    events: Vec<Mask>,
}

impl ComparisonRecorder {
    pub fn new(cell: &Cell) -> Self {
        Self {
            fits: BuiltInFits::new(cell),
            clipped: ClippedRecorder::new(cell),
            conformance: ConformanceRecorder::new(cell),
            critical_value: compute_critical_value(cell),
            has_exact_variance: crate::study::variance::has_exact_variance(cell),
            paired: Vec::new(),
            events: Vec::new(),
        }
    }
}

impl Recorder for ComparisonRecorder {
    fn record(&mut self, batch: &Batch, accumulator: &mut BlockAccumulator) {
        self.fits.update(batch, batch.included);
        if self.has_exact_variance {
            let variances = &self.fits.method.unit_variances;
            accumulator.add_moments(EXACT_VARIANCE, variances, batch.included);
        }
        for (estimator, estimates) in self.fits.list_estimates(batch) {
            let (series, errors) = (EstimatorSeries::of(estimator), &estimates.errors);
            // The runner records the method's errors.
            if estimator != EstimatorKind::Method {
                let (resolution, included) = (HistogramResolution::Coarse, estimates.with_value);
                accumulator.add_moments(series.error, errors, included);
                accumulator.add_histograms(series.histogram, resolution, errors, included);
                write_paired_errors(errors, batch.errors, &mut self.paired);
                self.paired.extend_from_slice(batch.errors);
                accumulator.add_moments(series.paired, &self.paired, included & batch.included);
            }
            let is_within = |(distance, &std_error): (&Lanes, &Lanes)| {
                let half_width = std_error * self.critical_value;
                Mask::from_fn(|lane| distance[lane].abs() <= half_width[lane])
            };
            let std_errors = &estimates.std_errors;
            self.events.clear();
            self.events.extend(errors.iter().zip(std_errors).map(is_within));
            self.events
                .extend(estimates.values.iter().zip(std_errors).map(|pair| !is_within(pair)));
            accumulator.add_counts(series.events, &self.events, estimates.with_std_error);
            accumulator.add_moments(series.std_error, std_errors, estimates.with_std_error);
        }
        if let Some(external) = batch.external {
            self.clipped.record(external, accumulator);
            self.conformance.record(batch, &self.fits.method, external, accumulator);
        }
    }
}
