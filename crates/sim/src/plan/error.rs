//! The errors of [`super::plan`].

use crate::experiment::ExperimentError;
use crate::format::format_thousands;
use crate::limits::MAX_TRIALS;

/// An invalid argument of [`super::plan`]. A target that no N meets is not an error: see
/// [`super::Plan::reason`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PlanError {
    /// The experiment is invalid.
    #[error(transparent)]
    Experiment(#[from] ExperimentError),
    /// The key has more than one value.
    #[error(
        "`{0}` is a sweep, but a plan is for one design; give one value, in the file or as an option"
    )]
    Sweep(&'static str),
    /// x is a factorial, which exists only at some N.
    #[error("`x` is a factorial, which cannot be drawn at every N; use `levels` with count = 2")]
    Factorial,
    /// x is a table whose values are not loaded.
    #[error("`x.table` is not loaded; read the experiment from its file")]
    TableNotLoaded,
    /// The target probability is outside [`super::PROBABILITY_RANGE`].
    #[error("`probability` must be from 0.001 to 0.999999999999, not {0}")]
    Probability(f64),
    /// The target is beyond plain trials, and splitting does not apply, for the reason given.
    #[error("a `probability` above 0.999999 requires splitting, which {0}")]
    SplittingUnavailable(&'static str),
    /// The standard error is not positive and finite.
    #[error("`std_error` must be a finite number above 0, not {0}")]
    StdError(f64),
    /// The variance given X is not σ²C, for the reason given.
    #[error("`std_error` requires independent noise of constant variance and an exact x, but {0}")]
    UnsupportedNoise(&'static str),
    /// The limit on trials is too low to confirm the target.
    #[error(
        "`trials` is {trials}, but a probability of {probability} takes at least {} trials to confirm",
        format_thousands(*min_trials)
    )]
    TooFewTrials {
        /// The requested limit.
        trials: u64,
        /// The target probability.
        probability: f64,
        /// The lowest valid limit.
        min_trials: u64,
    },
    /// The limit on trials exceeds [`MAX_TRIALS`].
    #[error("`trials` must be at most {}, not {}", format_thousands(MAX_TRIALS), .0)]
    TooManyTrials(u64),
}
