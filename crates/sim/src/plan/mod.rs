//! The number of observations that a design needs. Every recommended N has been simulated.

mod binomial_test;
mod error;
mod estimator;
mod search;
mod theory;

use std::ops::RangeInclusive;

use intident_engine::theory::min_sample_size_18;
use serde::Serialize;

pub use error::PlanError;
use estimator::ProbabilityEstimator;
pub use estimator::{ProbabilityEstimate, Progress};
pub use search::SearchEvidence;
use search::{COST_PER_SAMPLE_SIZE, Search};
use theory::ProbabilityLimit;

use crate::experiment::{
    Cell, Conditioning, Design, Experiment, Factor, Prediction, Study, VarianceReduction,
};
use crate::format::{format_significant, format_thousands};
use crate::limits::{MAX_OBSERVATIONS, MAX_TRIALS};
use crate::study::{AsymptoticLimits, AsymptoticResult};

/// The valid values of [`Request::probability`].
pub const PROBABILITY_RANGE: RangeInclusive<f64> = 0.001..=0.999_999_999_999;
/// Above this target, splitting is used where it is validated.
const MIN_SPLITTING_PROBABILITY: f64 = 0.9999;
/// Above this target, plain trials would take hours.
const MAX_PLAIN_PROBABILITY: f64 = 0.999_999;

/// The targets of a plan.
#[derive(Debug, Clone)]
pub struct Request {
    /// The probability that the iteration converges or, under `given = "identified"`, that the
    /// estimate exists.
    pub probability: f64,
    /// The maximum number of plain trials at one N. The default depends on their cost. If it is set,
    /// splitting is not used.
    pub trials: Option<u64>,
    /// If set, the event also requires that no slope's standard error given X exceeds this value.
    pub std_error: Option<f64>,
}

/// The result of [`plan`].
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Plan {
    /// A description of the design.
    pub design: String,
    /// The event whose probability is planned for: `converged` or `identified`.
    pub event: &'static str,
    /// The target probability.
    pub target: f64,
    /// The smallest N shown to meet every target.
    pub recommended_observations: Option<usize>,
    /// Why there is no recommendation, and how far the search went.
    pub reason: Option<String>,
    /// The confidence that the recommended N meets every target.
    pub confidence: f64,
    /// `splitting` if subset simulation estimated the probabilities. `confidence` is then approximate.
    pub variance_reduction: VarianceReduction,
    /// The smallest N shown to reach the target for `event` alone.
    pub observations: Option<usize>,
    /// The evidence for `observations`.
    #[serde(flatten)]
    pub evidence: SearchEvidence,
    /// The N that the paper's (18) gives, where it applies.
    pub paper_observations: Option<usize>,
    /// The simulated probability at that N.
    pub paper_probability: Option<f64>,
    /// The limit of ρ(ε) as N grows, where it is known.
    pub limit_spectral_radius: Option<f64>,
    /// The result for [`Request::std_error`].
    pub precision: Option<PrecisionPlan>,
    /// If there is no recommendation, a smaller relaxation factor with which there is one.
    pub with_relaxation: Option<RelaxedPlan>,
}

/// A relaxation factor, and the smallest N shown to meet every target with it.
#[derive(Debug, Clone, Copy, Serialize)]
#[non_exhaustive]
pub struct RelaxedPlan {
    /// ω.
    pub relaxation: f64,
    /// N.
    pub observations: usize,
}

/// The part of a plan that concerns the slopes' standard errors.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct PrecisionPlan {
    /// The maximum standard error.
    pub std_error: f64,
    /// The noise's standard deviation.
    pub noise_sd: f64,
    /// The N at which (14) gives that standard error, if it is within the limit on N.
    pub paper_observations: Option<u64>,
    /// The same by the corrected formula, where that is validated. Both describe the mean variance.
    pub corrected_observations: Option<u64>,
    /// The evidence for [`Plan::recommended_observations`], on the joint event.
    #[serde(flatten)]
    pub evidence: SearchEvidence,
}

/// Finds the smallest N at which the design of `experiment` meets the targets of `request`. The
/// experiment's N is ignored, and X is random.
///
/// # Errors
///
/// If `experiment` is invalid or is not one design that can be drawn at any N, or if a field of
/// `request` is out of range.
pub fn plan(experiment: &Experiment, request: &Request) -> Result<Plan, PlanError> {
    plan_with_progress(experiment, request, &|_| {})
}

/// Like [`plan`], and calls `on_progress` before each test and periodically during its trials.
///
/// # Errors
///
/// As for [`plan`].
pub fn plan_with_progress(
    experiment: &Experiment,
    request: &Request,
    on_progress: &(dyn Fn(Progress) + Sync),
) -> Result<Plan, PlanError> {
    request.validate()?;
    let cell = select_cell(experiment, request)?;
    let cell = Cell { variance_reduction: select_variance_reduction(&cell, request)?, ..cell };
    let mut plan = plan_cell(experiment, cell.clone(), request, on_progress)?;
    let is_limited_by_divergence = cell.given == Conditioning::Converged
        && (plan.observations.is_none() || plan.evidence.falls_again.is_some());
    if plan.recommended_observations.is_none()
        && is_limited_by_divergence
        && let Some(relaxation) = theory::choose_relaxation(&cell)
    {
        let relaxed = plan_cell(experiment, Cell { relaxation, ..cell }, request, on_progress)?;
        plan.with_relaxation = (relaxed.recommended_observations)
            .map(|observations| RelaxedPlan { relaxation, observations });
    }
    Ok(plan)
}

fn plan_cell(
    experiment: &Experiment,
    cell: Cell,
    request: &Request,
    on_progress: &(dyn Fn(Progress) + Sync),
) -> Result<Plan, PlanError> {
    let noise_sd = request
        .std_error
        .map(|_| cell.iid_noise_sd().map_err(PlanError::UnsupportedNoise))
        .transpose()?;
    let asymptotics = AsymptoticLimits::of(&cell);
    let limit = ProbabilityLimit::new(&cell, &asymptotics);
    let estimator =
        ProbabilityEstimator { experiment, cell, target: request.probability, on_progress };

    let (evidence, result) = Search::new(estimator.clone(), &limit, request.trials).run();
    let paper_estimate = evaluate_18(&estimator, &asymptotics);
    let mut plan = Plan {
        design: estimator.cell.describe(&[Factor::Regressors, Factor::T, Factor::X]),
        event: estimator.cell.given.name(),
        target: request.probability,
        recommended_observations: result.as_ref().ok().copied(),
        observations: result.as_ref().ok().copied(),
        reason: result.err(),
        confidence: binomial_test::CONFIDENCE,
        variance_reduction: estimator.cell.variance_reduction,
        evidence,
        paper_observations: paper_estimate.map(|(observations, _)| observations),
        paper_probability: paper_estimate.map(|(_, probability)| probability),
        limit_spectral_radius: asymptotics.as_ref().ok().and_then(|limits| limits.radius),
        precision: None,
        with_relaxation: None,
    };
    if let Some((std_error, noise_sd)) = request.std_error.zip(noise_sd) {
        let solve = |prediction| {
            theory::solve_for_observations(&estimator.cell, &asymptotics, prediction, std_error)
        };
        let (paper, corrected) =
            rayon::join(|| solve(Prediction::Paper), || solve(Prediction::Corrected));
        let (evidence, result) = match plan.reason.take() {
            // The joint event is a subset of the event that was refused.
            Some(reason) => (SearchEvidence::default(), Err(reason)),
            None => {
                let max_variance = (std_error / noise_sd).powi(2);
                search_joint_event(
                    estimator,
                    &limit,
                    request,
                    &plan.evidence,
                    max_variance,
                    corrected,
                )
            }
        };
        let [paper_observations, corrected_observations] = [paper, corrected].map(|observations| {
            Some(observations? as u64).filter(|&count| count <= MAX_OBSERVATIONS as u64)
        });
        plan.precision = Some(PrecisionPlan {
            std_error,
            noise_sd,
            paper_observations,
            corrected_observations,
            evidence,
        });
        (plan.recommended_observations, plan.reason) =
            (result.as_ref().ok().copied(), result.err());
    }
    Ok(plan)
}

impl Request {
    fn validate(&self) -> Result<(), PlanError> {
        let probability = self.probability;
        if !PROBABILITY_RANGE.contains(&probability) {
            return Err(PlanError::Probability(probability));
        }
        if let Some(std_error) = self.std_error.filter(|value| !value.is_finite() || *value <= 0.0)
        {
            return Err(PlanError::StdError(std_error));
        }
        let min_trials = binomial_test::compute_min_trials(probability);
        match self.trials {
            Some(trials) if trials < min_trials && probability <= MAX_PLAIN_PROBABILITY => {
                Err(PlanError::TooFewTrials { trials, probability, min_trials })
            }
            Some(trials) if trials > MAX_TRIALS => Err(PlanError::TooManyTrials(trials)),
            _ => Ok(()),
        }
    }
}

/// The experiment's one design, as a random cell of the convergence study.
fn select_cell(experiment: &Experiment, request: &Request) -> Result<Cell, PlanError> {
    experiment.validate()?;
    let sweep_lengths = [
        ("regressors", experiment.regressors.len()),
        ("t", experiment.t.len()),
        ("relaxation", experiment.relaxation.len()),
        ("x", experiment.x.len()),
        ("x_error", experiment.x_error.len()),
        ("noise", if request.std_error.is_some() { experiment.noise.len() } else { 1 }),
    ];
    if let Some((key, _)) = sweep_lengths.into_iter().find(|(_, length)| *length > 1) {
        return Err(PlanError::Sweep(key));
    }
    match experiment.cells().swap_remove(0) {
        cell if cell.x.is_factorial() => Err(PlanError::Factorial),
        cell if cell.is_table_unloaded() => Err(PlanError::TableNotLoaded),
        cell => Ok(Cell {
            design: Design::Random,
            study: Study::Convergence,
            variance_reduction: VarianceReduction::None,
            ..cell
        }),
    }
}

/// Splitting, if the target is too near 1 for plain trials and splitting applies.
fn select_variance_reduction(
    cell: &Cell,
    request: &Request,
) -> Result<VarianceReduction, PlanError> {
    let applicability = match request {
        Request { std_error: Some(_), .. } => Err("does not estimate a standard error"),
        Request { trials: Some(_), .. } => Err("is turned off by `trials`"),
        _ if cell.given != Conditioning::Converged => Err("estimates only convergence"),
        _ => Cell { observations: 1, ..cell.clone() }.check_splitting(),
    };
    match applicability {
        Ok(()) if request.probability > MIN_SPLITTING_PROBABILITY => {
            Ok(VarianceReduction::Splitting)
        }
        Err(reason) if request.probability > MAX_PLAIN_PROBABILITY => {
            Err(PlanError::SplittingUnavailable(reason))
        }
        _ => Ok(VarianceReduction::None),
    }
}

/// The N that (18) gives for the target, where it applies, and the simulated probability there.
fn evaluate_18(
    estimator: &ProbabilityEstimator,
    asymptotics: &AsymptoticResult,
) -> Option<(usize, f64)> {
    let cell = &estimator.cell;
    let limits = asymptotics.as_ref().ok().filter(|_| cell.relaxation == 1.0)?;
    let grouping = limits.iid_symmetric_grouping(cell).ok()?;
    let observations = min_sample_size_18(&grouping, cell.regressors, estimator.target)?;
    if observations <= cell.regressors {
        return Some((observations, 0.0));
    }
    let trials =
        estimator.count_affordable_trials(observations, COST_PER_SAMPLE_SIZE).clamp(1000.0, 1e5);
    // A negative level disables early stopping, which would bias the estimate.
    Some((observations, estimator.estimate(observations, 0, trials as u64, -1.0).probability))
}

/// Searches for the N at which the estimator's event occurs and no slope's variance exceeds
/// `max_variance`·σ². `evidence` is from the search for that event alone, and
/// `predicted_observations` is the N at which the mean variance is predicted to be small enough.
fn search_joint_event(
    mut estimator: ProbabilityEstimator,
    limit: &ProbabilityLimit,
    request: &Request,
    evidence: &SearchEvidence,
    max_variance: f64,
    predicted_observations: Option<f64>,
) -> (SearchEvidence, Result<usize, String>) {
    let lower_bound =
        theory::compute_min_observations(&estimator.cell, max_variance, request.probability);
    // With known bounds the formula's error at such N is far below 10%.
    let trusted_prediction = predicted_observations.filter(|_| estimator.cell.has_known_bounds());
    let required = trusted_prediction.map_or(lower_bound, |count| lower_bound.max(count / 1.1));
    if required > MAX_OBSERVATIONS as f64 {
        let reason = format!(
            "the standard error requires N above {}, and the limit on N is {}",
            format_significant(required.min(1e300), 2),
            format_thousands(MAX_OBSERVATIONS as u64)
        );
        return (SearchEvidence::default(), Err(reason));
    }

    estimator.cell.max_slope_variance = Some(max_variance);
    let mut search = Search::new(estimator, limit, request.trials);
    let after_insufficient =
        evidence.largest_insufficient.map_or(0, |estimate| estimate.observations + 1);
    search.min_observations =
        search.min_observations.max(after_insufficient).max(lower_bound as usize);
    let expected_observations =
        predicted_observations.unwrap_or(4.0 * lower_bound / request.probability);
    search.max_observations = search.max_observations.max((4.0 * expected_observations) as usize);
    search.refine_below = evidence.falls_again.map(|estimate| estimate.observations);
    search.run()
}
