//! Formulas that bound the range of the search. None of them selects the recommended N.

use intident_engine::CONVERGENCE_LIMIT;

use crate::experiment::{Cell, Conditioning, Measure, Prediction, Study, Term};
use crate::format::format_significant;
use crate::limits::MAX_OBSERVATIONS;
use crate::study::{AsymptoticLimits, AsymptoticResult, build_rows};
use crate::tally::Tally;

/// The limit of the probability of `cell.given` as N grows.
#[derive(Debug)]
pub(super) enum ProbabilityLimit {
    /// ρ tends to less than 1, or only identification is required.
    One,
    /// ρ tends to 1 or more, or the limit of I − ε is singular.
    Zero {
        /// The cause, for a message.
        cause: String,
        /// The N from which the limit determines the outcome of nearly every trial.
        asymptotic_from: usize,
    },
    /// No formula describes the sample sizes that can be simulated.
    Unknown,
}

impl ProbabilityLimit {
    pub fn new(cell: &Cell, asymptotics: &AsymptoticResult) -> Self {
        const MIN_ASYMPTOTIC_OBSERVATIONS: usize = 1000;
        let Ok(limits) = asymptotics else { return Self::Unknown };
        let min_observations = MIN_ASYMPTOTIC_OBSERVATIONS.max(40 * cell.regressors);
        match limits.radius {
            Some(radius) if radius < CONVERGENCE_LIMIT || cell.given == Conditioning::Identified => Self::One,
            // A sample's range can stay far from the support at every feasible N.
            _ if !cell.has_known_bounds() => Self::Unknown,
            Some(radius) => {
                // An entry of ε has variance of at most about v/N, in standardised units, so ε is
                // within about 2√(nv/N) of its limit in norm. Require half the distance from ρ to 1.
                let slope_variances = limits.variances.iter().skip(1).enumerate();
                let v = (1.0 + radius).powi(2)
                    * slope_variances
                        .map(|(k, variance)| variance * cell.regressor_sd(k).powi(2))
                        .fold(1.0, f64::max);
                let observations = 16.0 * cell.regressors as f64 * v / (radius - 1.0).powi(2);
                let cause = if cell.x.correlation().is_some() || cell.x.table().is_some() {
                    "the regressors are too strongly correlated"
                } else {
                    "κ, the distance between the groups' means over τ, is 2 or more (wider bounds or a larger t lower it)"
                };
                Self::Zero {
                    cause: format!(
                        "{cause}, so the spectral radius tends to {} as N grows, and the iteration diverges. The direct solution (12) still exists",
                        format_significant(radius, 4)
                    ),
                    asymptotic_from: (observations as usize).max(min_observations),
                }
            }
            None if limits.variances.is_empty() => Self::Zero {
                cause: "the coefficients are not identified: a group is always empty, or some regressors are collinear".into(),
                asymptotic_from: min_observations,
            },
            None => Self::Unknown,
        }
    }
}

/// A lower bound on the N at which every slope's variance given X is at most `max_variance`·σ² with
/// probability `target`.
///
/// By Gauss–Markov that variance is at least σ²/Σ(x − x̄)², and by Markov's inequality
/// P(Σ(x − x̄)² ≥ 1/`max_variance`) ≤ N·σₓ²·`max_variance`. This holds for any x and any bounds.
pub(super) fn compute_min_observations(cell: &Cell, max_variance: f64, target: f64) -> f64 {
    let min_sd =
        (0..cell.distinct_regressor_count()).map(|k| cell.regressor_sd(k)).fold(f64::MAX, f64::min);
    target / (min_sd * min_sd * max_variance)
}

/// The N at which the variance study's `prediction` for the worst slope equals `std_error`², if it
/// has a value there. The result is extrapolated beyond [`MAX_OBSERVATIONS`].
pub(super) fn solve_for_observations(
    cell: &Cell,
    asymptotics: &AsymptoticResult,
    prediction: Prediction,
    std_error: f64,
) -> Option<f64> {
    // A prediction may have a value only in part of the range of N.
    [100_000, MAX_OBSERVATIONS, 1000].into_iter().find_map(|observations| {
        let cell = Cell { study: Study::Variance, observations, ..cell.clone() };
        iterate_to_fixed_point(cell, asymptotics, prediction, std_error)
    })
}

/// Repeats N ← N·variance/`std_error`², which contracts because N·variance changes slowly with N.
fn iterate_to_fixed_point(
    mut cell: Cell,
    asymptotics: &AsymptoticResult,
    prediction: Prediction,
    std_error: f64,
) -> Option<f64> {
    const MAX_ITERATIONS: usize = 40;
    for _ in 0..MAX_ITERATIONS {
        let asymptotics = asymptotics.clone().map(|limits| limits.with_table_expansion(&cell));
        let max_variance = build_rows(&cell, &Tally::default(), &asymptotics)
            .iter()
            .filter(|row| row.measure == Measure::Variance && row.term != Term::Coefficient(0))
            .try_fold(0.0, |max: f64, row| Some(max.max(row.predicted(prediction)?)))?;
        let ratio = max_variance / std_error / std_error * (1.0 - 1e-9);
        let solution = (cell.observations as f64 * ratio).ceil().max(cell.regressors as f64 + 1.0);
        let next_observations = (solution as usize).min(MAX_OBSERVATIONS);
        if ratio <= 1.0 && next_observations + 1 == cell.observations
            || next_observations == cell.observations
        {
            return Some(solution.max(cell.observations as f64));
        }
        cell.observations = next_observations;
    }
    None
}

/// A relaxation factor, to two digits, that brings the largest eigenvalue of I − ε to about 1 at
/// large N. It is `None` unless divergence is a plausible cause of failure.
pub(super) fn choose_relaxation(cell: &Cell) -> Option<f64> {
    let radius = AsymptoticLimits::approximate_radius(cell).filter(|&radius| radius > 0.5)?;
    format!("{:.1e}", cell.relaxation / (1.0 + radius)).parse().ok()
}
