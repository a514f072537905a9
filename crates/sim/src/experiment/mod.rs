//! The experiment's TOML types, their validation, and the cells of its grid.

mod bounds;
mod cell;
mod correlation;
mod design_table;
mod error;
mod estimator;
mod expect;
mod factor;
mod measure;
mod noise;
mod observations;
mod parameter_sweep;
mod parse;
mod per_regressor;
mod plot;
mod precision;
mod regressors;
mod resolve;
mod schema;
mod splitting;
mod study;
mod term;
mod validate;
mod validation_error;
mod values;

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use bounds::Bounds;
pub use cell::Cell;
pub(crate) use correlation::Correlation;
pub(crate) use design_table::{DesignTable, TableData};
pub use error::ExperimentError;
pub use estimator::EstimatorKind;
pub(crate) use expect::{Expect, Target};
pub use factor::Factor;
pub use measure::Measure;
pub use noise::Noise;
pub use observations::Observations;
pub use parse::read_text;
pub use plot::{AxisScale, PlotAxis, PlotOptions, Plots};
pub use precision::Precision;
pub use regressors::Regressors;
pub(crate) use regressors::Source;
use schema::limit_range;
pub use study::{Study, VarianceReduction};
pub use term::{ParseTermError, Prediction, Step, Term};

pub use values::{Count, Sweep, Tolerance, parse_count};

use crate::external::ExternalEstimator;
use crate::limits;
pub use crate::limits::ParameterError;
use crate::tally::Tally;

/// The valid values of ω. As ω tends to 0, the spectral radius tends to 1, and enters the margin
/// of `CONVERGENCE_LIMIT`.
pub const RELAXATION_RANGE: std::ops::RangeInclusive<f64> = 1e-4..=2.0;

/// A Monte Carlo experiment. A list of values is a sweep, and the cells are the full grid.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Experiment {
    /// A heading for the report.
    pub title: Option<String>,
    /// What to measure.
    pub study: Study,
    /// The seed of every draw except those of a fixed design.
    #[serde(default = "one::<u64>")]
    pub seed: u64,
    /// The number of trials in each cell. The default is 100,000, or 64 under splitting.
    #[schemars(transform = limit_range(1, limits::MAX_TRIALS))]
    pub trials: Option<Count>,
    /// The target Monte Carlo standard error at which each cell stops, instead of `trials`.
    pub precision: Option<Precision>,
    /// n, the number of regressors. Required, unless x is a table.
    #[serde(default = "Sweep::<usize>::missing", skip_serializing_if = "Sweep::is_missing")]
    #[schemars(transform = limit_range(1, limits::MAX_REGRESSORS))]
    pub regressors: Sweep<usize>,
    /// N, the number of observations. Required, unless x is a table.
    #[schemars(transform = limit_range(1, limits::MAX_OBSERVATIONS))]
    pub observations: Option<Observations>,
    /// Each group spans 1/(t+1) of a regressor's bounds. At least 1.
    #[serde(default = "sweep_of_one")]
    #[schemars(transform = limit_range(1.0, limits::MAX_T))]
    pub t: Sweep<f64>,
    /// ω, the factor by which each step of the iteration is scaled. It does not change the limit.
    #[serde(default = "sweep_of_one", skip_serializing_if = "is_sweep_of_one")]
    #[schemars(transform = limit_range(*RELAXATION_RANGE.start(), *RELAXATION_RANGE.end()))]
    pub relaxation: Sweep<f64>,
    /// Whether each trial draws a new X. The default is "random", or "fixed" for a factorial.
    #[serde(default = "Sweep::<Design>::missing", skip_serializing_if = "Sweep::is_missing")]
    pub design: Sweep<Design>,
    /// The seed of a fixed design.
    #[serde(default = "one::<u64>")]
    pub design_seed: u64,
    /// The regressors' distribution, or a table of them.
    #[serde(default)]
    #[serde(deserialize_with = "parameter_sweep::deserialize_x")]
    #[serde(serialize_with = "parameter_sweep::serialize")]
    pub x: Sweep<Arc<Regressors>>,
    /// The noise added to F.
    #[serde(default)]
    #[serde(deserialize_with = "parameter_sweep::deserialize_noise")]
    #[serde(serialize_with = "parameter_sweep::serialize")]
    pub noise: Sweep<Noise>,
    /// Measurement error added to the observed x. F is computed from the true x.
    #[serde(default = "default_x_error")]
    #[serde(deserialize_with = "parameter_sweep::deserialize_x_error")]
    #[serde(serialize_with = "parameter_sweep::serialize")]
    pub x_error: Sweep<Noise>,
    /// The true b0.
    #[serde(default = "one::<f64>")]
    #[schemars(range(min = -1e15, max = 1e15))]
    pub intercept: f64,
    /// The true b1 to bn. The default is 1, 2, ..., n.
    #[schemars(inner(range(min = -1e15, max = 1e15)))]
    pub coefficients: Option<Vec<f64>>,
    /// The trials over which the moments of the method's estimates are computed. In the comparison
    /// study the default is "identified".
    #[serde(default)]
    pub given: Conditioning,
    /// The steps m of the iteration to measure, in addition to its limit.
    #[schemars(transform = limit_range(0, limits::MAX_STEP))]
    pub steps: Option<Sweep<usize>>,
    /// The relative distance from the limit at which the expectation study stops counting steps.
    #[serde(default = "default_tolerance")]
    #[schemars(range(min = 1e-15, max = 1))]
    pub tolerance: f64,
    /// The covariance and standardised studies measure the pairs among b0 to bK, for this K. The
    /// default is 100, since the results grow with its square.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(transform = limit_range(2, limits::MAX_REGRESSORS))]
    pub paired_regressors: Option<usize>,
    /// A way to reach the same Monte Carlo error in fewer trials.
    #[serde(default, skip_serializing_if = "VarianceReduction::is_none")]
    pub variance_reduction: VarianceReduction,
    /// Conditions for `check` to evaluate.
    #[serde(default)]
    pub(crate) expect: Vec<Expect>,
    /// Options for the study's plots, as `[plot]`, or more plots, as `[[plot]]`.
    #[serde(default)]
    pub plot: Plots,
    /// Stored with results, and not a key of an experiment's file.
    #[serde(skip_deserializing, skip_serializing_if = "std::ops::Not::not")]
    #[schemars(skip)]
    pub(crate) has_external_estimator: bool,
    #[serde(skip)]
    pub(crate) external_estimator: Option<Arc<dyn ExternalEstimator>>,
}

/// Whether X changes from trial to trial.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Design {
    /// Each trial draws its own X.
    Random,
    /// X is drawn once for each cell.
    Fixed,
}

/// The condition that selects the trials of an estimate.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Conditioning {
    /// The trials in which the iteration converges.
    #[default]
    Converged,
    /// The trials in which the estimate (12) exists.
    Identified,
    /// The trials in which no group is empty, so that ε exists.
    #[serde(skip_deserializing)]
    #[schemars(skip)]
    #[serde(rename = "filled")]
    NonEmptyGroups,
    /// Every trial.
    #[serde(skip_deserializing)]
    #[schemars(skip)]
    All,
}

impl Conditioning {
    /// The number of the `tally`'s trials that satisfy the condition.
    pub(crate) fn count_trials(self, tally: &Tally) -> u64 {
        match self {
            Self::Converged => tally.converged(),
            Self::Identified => tally.identified(),
            Self::NonEmptyGroups => tally.non_empty_groups(),
            Self::All => tally.trials,
        }
    }

    /// Its name in results.
    pub fn name(self) -> &'static str {
        match self {
            Self::Converged => "converged",
            Self::Identified => "identified",
            Self::NonEmptyGroups => "filled",
            Self::All => "all",
        }
    }

    /// The trials that it selects, as a noun phrase.
    pub fn description(self) -> &'static str {
        match self {
            Self::Converged => "the trials that converge",
            Self::Identified => "the trials in which the direct solution (12) exists",
            Self::NonEmptyGroups => "the trials with no empty group",
            Self::All => "all trials",
        }
    }
}

fn one<T: From<u8>>() -> T {
    T::from(1)
}

fn sweep_of_one() -> Sweep<f64> {
    Sweep::one(1.0)
}

fn is_sweep_of_one(sweep: &Sweep<f64>) -> bool {
    *sweep == sweep_of_one()
}

fn default_x_error() -> Sweep<Noise> {
    Sweep::one(Noise::none())
}

fn default_tolerance() -> f64 {
    1e-6
}

impl Experiment {
    const DEFAULT_TRIALS: u64 = 100_000;
    const DEFAULT_PAIRED_REGRESSORS: usize = 100;
    const DEFAULT_REPLICATES: u64 = 64;

    /// An experiment of one cell, with every other key at its default. Its fields can then be
    /// changed; [`Self::validate`] checks them.
    pub fn new(study: Study, regressors: usize, observations: usize) -> Self {
        Self {
            title: None,
            study,
            seed: one(),
            trials: Some(Count(Self::DEFAULT_TRIALS)),
            precision: None,
            regressors: Sweep::one(regressors),
            observations: Some(Observations::Listed(vec![observations])),
            t: sweep_of_one(),
            relaxation: sweep_of_one(),
            design: Sweep::missing(),
            design_seed: one(),
            x: Sweep::default(),
            noise: Sweep::default(),
            x_error: default_x_error(),
            intercept: one(),
            coefficients: None,
            given: study.default_conditioning(),
            steps: None,
            tolerance: default_tolerance(),
            paired_regressors: None,
            variance_reduction: VarianceReduction::None,
            expect: Vec::new(),
            plot: Plots::default(),
            has_external_estimator: false,
            external_estimator: None,
        }
    }

    /// The number of trials in each cell, or `precision.max_trials` if `precision` is set.
    pub fn max_trials(&self) -> u64 {
        let max_trials = self.precision.as_ref().map(|precision| precision.max_trials);
        let default =
            if self.is_splitting() { Self::DEFAULT_REPLICATES } else { Self::DEFAULT_TRIALS };
        max_trials.or(self.trials).map_or(default, |count| count.0)
    }

    /// K, where the pairs among b₀ to bₖ are measured. Reading a file sets the key's default, so
    /// results that were stored without the key have every pair.
    fn count_paired_regressors(&self, regressors: usize) -> usize {
        let default =
            if self.study.has_pairs() { regressors } else { Self::DEFAULT_PAIRED_REGRESSORS };
        self.paired_regressors.unwrap_or(default).min(regressors)
    }

    /// An estimate of the number of rows in the results, for a grid of `cell_count` cells.
    pub(crate) fn estimate_row_count(&self, cell_count: usize) -> usize {
        let step_count = self.steps.as_deref().unwrap_or(self.study.default_steps()).len();
        let count_rows = |&n: &usize| {
            self.study.estimate_row_count(n, self.count_paired_regressors(n), step_count)
        };
        self.regressors.iter().map(count_rows).sum::<usize>() * (cell_count / self.regressors.len())
    }

    /// Whether a trial is a replicate of subset simulation, and not one sample.
    #[doc(hidden)]
    pub fn is_splitting(&self) -> bool {
        self.variance_reduction == VarianceReduction::Splitting
    }

    /// The measure that summaries show, and that `precision` and plots use by default.
    #[doc(hidden)]
    pub fn primary_measure(&self) -> Measure {
        if self.is_splitting() { Measure::PNotConverged } else { self.study.primary_measure() }
    }

    /// Sets the number of trials in each cell to `trials`, and clears `precision`.
    pub fn set_trials(&mut self, trials: u64) {
        (self.trials, self.precision) = (Some(Count(trials)), None);
    }

    /// The JSON Schema of an experiment's file.
    pub fn schema() -> String {
        let schema = schemars::generate::SchemaSettings::draft07()
            .into_generator()
            .into_root_schema_for::<Self>();
        format!("{:#}\n", schema.as_value())
    }

    /// A digest of all keys, which identifies the experiment.
    pub fn digest(&self) -> String {
        crate::digest::digest_json(self)
    }
}
