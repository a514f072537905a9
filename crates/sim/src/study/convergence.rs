//! The probability of convergence. Every study counts convergence; this one reports nothing else.

use intident_engine::Mask;
use intident_engine::theory::{finite_n_probability, is_finite_n_validated};

use super::iterates::ExactVariance;
use super::{Curve, Definition, Plot, RowBuilder, YScale};
use crate::experiment::{Cell, Design, Measure, Prediction};
use crate::tally::{BlockAccumulator, Series};
use crate::trial::{Batch, Recorder, TrialRequirements};

/// The trials that satisfy `given`, and in which no slope's variance exceeds `max_slope_variance`.
pub(crate) const WITHIN_MAX_VARIANCE: Series<u64> = Series::new("within_max_variance");

pub(super) const STUDY: Definition = Definition {
    plots: &[
        Plot::Curve(Curve {
            name: "convergence",
            y_scale: YScale::Probability,
            is_smooth: true,
            predictions: &[
                (Prediction::Paper, "paper: (18)"),
                (
                    Prediction::Corrected,
                    "finite-n formula (two constants fitted on uniform x, t = 1)",
                ),
            ],
            ..Curve::of(
                Measure::PConverged,
                "Probability that the iteration converges",
                "P(convergence)",
            )
        }),
        Plot::Curve(Curve {
            title: "Probability that the iteration does not converge",
            ..Curve::from_measure(Measure::PNotConverged)
        }),
        Plot::ConvergenceMap(Measure::PConverged),
    ],
    requirements: |cell| TrialRequirements {
        overlaps: cell.max_slope_variance.is_some(),
        ..TrialRequirements::DESIGN_ONLY
    },
    recorder: create_recorder,
    add_rows: |_| {},
};

fn create_recorder(cell: &Cell) -> Box<dyn Recorder> {
    let Some(max_variance) = cell.max_slope_variance else {
        return Box::new(|_: &Batch, _: &mut BlockAccumulator| {});
    };
    let mut exact = ExactVariance::new(cell);
    Box::new(move |batch: &Batch, accumulator: &mut BlockAccumulator| {
        let is_within = exact.update(batch)[1..].iter().fold(Mask::ALL, |mask, variance| {
            mask & Mask::from_fn(|lane| variance[lane] <= max_variance)
        });
        accumulator.add_counts(WITHIN_MAX_VARIANCE, &[is_within], batch.included);
    })
}

/// P(convergence), exactly or by the finite-n formula; or the reason that there is no value.
pub(super) fn predict_probability(builder: &RowBuilder) -> Result<f64, &'static str> {
    let (n, observation_count) = (builder.cell.regressors, builder.cell.observations);
    if observation_count <= n {
        return Ok(0.0);
    }
    if let Some(probability) = predict_for_one_regressor(builder) {
        return Ok(probability);
    }
    let grouping = builder.iid_symmetric_grouping()?;
    let is_continuous =
        builder.cell.x.marginal(0).is_some_and(|marginal| !marginal.distribution.is_discrete());
    if !is_continuous || !builder.cell.has_known_bounds() {
        return Err("the finite-n formula requires a continuous x with known bounds");
    }
    is_finite_n_validated(&grouping, n, observation_count)
        .then(|| finite_n_probability(&grouping, n, observation_count))
        .ok_or("the finite-n formula is not validated for this x, t, n and N, or for P above 0.97")
}

/// The exact P at n = 1, where ε = 1 − d/τ and d is the distance between the groups' sample means.
/// If the support is at most 2τ wide, then 0 < d < 2τ, and only an empty group prevents convergence.
fn predict_for_one_regressor(builder: &RowBuilder) -> Option<f64> {
    let cell = builder.cell;
    if cell.regressors != 1 || cell.design != Design::Random || !cell.has_known_bounds() {
        return None;
    }
    let grouping = builder.asymptotic_limits().ok()?.grouping?;
    let marginal = cell.x.marginal(0)?;
    let (low, high) = marginal.distribution.support()?;
    // Convergence requires |ε| < 1 − 10⁻⁹, so d must also be bounded away from 0 and from 2τ.
    let margin = 1e-7 * grouping.tau;
    let has_mass_at_endpoint = [(-3.0, low), (3.0, high)].into_iter().any(|(z, endpoint)| {
        (marginal.distribution.mean() + marginal.at(z) - endpoint).abs() < margin
    });
    let max_width = 2.0 * grouping.tau + if has_mass_at_endpoint { -margin } else { 1e-5 * margin };
    (high - low <= max_width && grouping.kappa() > 1e-3)
        .then(|| grouping.non_empty_probability(cell.observations).clamp(0.0, 1.0))
}
