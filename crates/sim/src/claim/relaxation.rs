//! Relaxation of the iteration.

use super::prelude::*;
use super::sample_size_18::compare_with_radius_limit;
use crate::experiment::Cell;

pub(super) const CLAIM: Claim = Claim {
    id: "relaxation",
    title: "Relaxation can make a divergent iteration converge, and does not change its limit",
    short_name: "relaxation as a remedy for divergence",
    topic: Topic::NewResults,
    formula: r"B^m = B^{m-1} + \omega\left(B^0 - (I-\varepsilon)\,B^{m-1}\right),\qquad \varepsilon_\omega = I - \omega\,(I-\varepsilon)",
    reading: "Each step is scaled by ω, and the iteration starts from ω·B⁰. Relaxation is a standard \
        device for linear iterations, which the paper does not use.",
    discussion: "The relaxed iteration is the authors’ own with τ/ω in place of τ and the same groups. \
        So κ becomes ωκ, while (12) and C stay as they are. A small enough ω converges if and \
        only if every eigenvalue of I − ε has a positive real part. No single ω suits every \
        design: the strongest correlation here needs one below 0.5.",
    plots: &[(BuiltIn::Relaxation, "convergence")],
    collect_evidence,
    ..Claim::EMPTY
};

fn collect_evidence(builder: &mut EvidenceBuilder) {
    let is_relaxed = |cell: &Cell| cell.relaxation < 1.0;
    let select_rows = |experiments, measure| builder.select_rows(experiments, &[measure]);
    let [divergence, bias, variance] = [Measure::PDiverged, Measure::Bias, Measure::Variance]
        .map(|measure| select_rows(&[BuiltIn::RelaxedIterates], measure));
    let [converged, not_converged] = [Measure::PConverged, Measure::PNotConverged].map(|measure| {
        select_rows(&[BuiltIn::Relaxation], measure)
            .filter_cells(|cell| cell.observations == 3 * cell.regressors)
    });
    let by_formula = select_rows(&[BuiltIn::Relaxation], Measure::PConverged)
        .filter(|result, row| is_relaxed(&result.cell) && row.corrected.is_some());
    let correlated = select_rows(&[BuiltIn::CorrelatedConvergence], Measure::PConverged)
        .filter_cells(is_relaxed);

    builder.expect_probability_above(
        UnderConditions,
        "One fixed design: P(divergence) without relaxation",
        &divergence.filter_cells(|cell| !is_relaxed(cell)),
        0.95,
    );
    builder.expect_near(
        UnderConditions,
        "The same design: bias after 100 relaxed steps",
        &bias.filter_cells(is_relaxed).at_step(Step::At(100)),
        Absolute(0.02),
        |_, _| Some(0.0),
    );
    let unrelaxed = variance.filter_cells(|cell| !is_relaxed(cell));
    builder.expect_near(
        UnderConditions,
        "The same design: variance of the relaxed limit, against σ²C without relaxation",
        &variance.filter_cells(is_relaxed),
        Percent(5.0),
        |_, row| unrelaxed.rows.iter().find(|other| other.row.term == row.term)?.row.exact,
    );
    builder.expect_probability_above(
        UnderConditions,
        "Random designs with N = 3n: P(no convergence) without relaxation",
        &not_converged.filter_cells(|cell| !is_relaxed(cell)),
        0.2,
    );
    builder.expect_probability_above(
        UnderConditions,
        "The same designs: P(convergence) with relaxation",
        &converged.filter_cells(|cell| cell.relaxation == 0.5),
        0.95,
    );
    builder.expect_near_prediction(
        UnderConditions,
        "P(convergence) by our finite-n formula with ωκ for κ, where it has a value",
        &by_formula,
        Corrected,
        Absolute(0.05),
    );
    compare_with_radius_limit(builder, UnderConditions, &correlated);
}
