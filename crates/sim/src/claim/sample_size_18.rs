//! Equation (18): the N for a chosen probability of convergence.

use super::Role;
use super::prelude::*;
use crate::experiment::Tolerance;
use crate::results::CellResult;

use intident_engine::theory::{Grouping, finite_n_probability, min_sample_size_18};

pub(super) const CLAIM: Claim = Claim {
    id: "sample_size_18",
    title: "Equation (18) gives the N for a chosen probability of convergence",
    short_name: "the sample size from (18), as we reconstruct it",
    topic: Topic::SampleSize,
    location: "Section 3, (18)",
    formula: r"P = F_{\chi}(u_0)\qquad {} + \int_{u_0}^{\infty} f_{\chi}(u)\,\operatorname{erf}\sqrt{\frac{u^n - (u-u_0)^n}{2\,K\,n!}}\;du,\qquad u_0 = 1/v",
    reading: "The authors assume independent regressors with one symmetric distribution. The printed \
        (18) has no N in it, so this is our reconstruction from (15) to (17), with the \
        distribution function and the density of χ²(n²). It is not monotone in N, so we take \
        the smallest N that reaches the target.",
    correction: r"P \approx P_0\cdot \mathrm{TW}_1\!\left(\frac{2/\kappa - \mu}{s}\right),\qquad \mu = 1 + q\left(qc + h\sqrt{c}\right),\qquad s = \frac{n}{n+2.3}\cdot\frac{h\,(1+\sqrt{c})^{4/3}}{2\,N^{1/2}\,n^{1/6}},\qquad q = \frac{n}{n+1.4},\quad h = \frac{1+r}{\sqrt{r}},\qquad c = \frac{n}{N},\qquad \text{threshold: } \kappa\left(1 + c + h\sqrt{c}\right) < 2,\qquad c < r",
    correction_reading: "P₀ is the probability that no group is empty, and TW₁ is the Tracy–Widom distribution \
        function. The constants 1.4 and 2.3 were fitted on uniform x at t = 1. Neither formula \
        is proved. The finite-n formula has a value only in a range that was chosen from \
        earlier simulations: it needs n ≤ 50, N ≥ 3n, 0.76 ≤ κ ≤ 1.28, 0.68 ≤ r ≤ 0.89 and P ≤ \
        0.97, and narrows away from the fitted case. That is a minority of the cases on which (18) \
        is judged, and this report tests that range only up to n = 20.",
    correction_conditions: "uniform x at t = 1, n ≤ 50, N ≥ 3n and P ≤ 0.97; narrower ranges for some other x and t; \
        for larger n, only 0 or 1, with N/n over 15% from the threshold",
    discussion: "Equation (18) is the probability that w < 1. But w bounds the smallest eigenvalue and \
        not the largest, so that probability is near 1 at almost any N. For large n the \
        eigenvalues of ε fill an ellipse, and the iteration converges if the ellipse is inside \
        the unit circle. That is not proved here, but it implies that N need only grow in \
        proportion to n. For finite n the edge of the \
        ellipse fluctuates, which gives the formula for P. Correlated regressors, which the \
        authors exclude, can prevent convergence at any N.",
    plots: &[(BuiltIn::Convergence, "convergence"), (BuiltIn::Eigenvalues, "eigenvalues")],
    collect_evidence,
    ..Claim::EMPTY
};

const TOLERANCE: Tolerance = Absolute(0.05);
/// The probability of convergence for which each formula must give an N.
const TARGET: f64 = 0.95;

fn collect_evidence(builder: &mut EvidenceBuilder) {
    let select_probabilities =
        |experiments| builder.select_rows(experiments, &[Measure::PConverged]);
    let fitted = select_probabilities(&[BuiltIn::Convergence]);
    let other = select_probabilities(&[BuiltIn::ConvergenceOther])
        .filter_cells(|cell| cell.t != 1.0 || cell.x.name() != "uniform");
    let large_n = select_probabilities(&[BuiltIn::Threshold]);
    let correlated = select_probabilities(&[BuiltIn::CorrelatedConvergence])
        .filter_cells(|cell| cell.relaxation == 1.0);
    let all = select_probabilities(&[
        BuiltIn::Convergence,
        BuiltIn::ConvergenceOther,
        BuiltIn::Threshold,
    ]);

    for (description, rows) in [
        (
            "P(convergence) for N > n",
            &fitted.filter_cells(|cell| cell.observations > cell.regressors),
        ),
        ("P(convergence) for other x and t, on which we fitted no constant", &other),
        ("P(convergence) for large n", &large_n),
    ] {
        builder.expect_near_both(UnderConditions, description, rows, TOLERANCE);
    }

    let at_size_by_18 = fitted.filter(|result, _| {
        let size = get_grouping(result)
            .and_then(|grouping| min_sample_size_18(&grouping, result.cell.regressors, TARGET));
        size == Some(result.cell.observations)
    });
    let reaches_target = fitted.filter(|_, row| row.corrected >= Some(TARGET));
    let at_size_by_correction = reaches_target.filter(|result, _| {
        reaches_target.rows.iter().map(|other| &other.result.cell).all(|other| {
            other.regressors != result.cell.regressors
                || other.observations >= result.cell.observations
        })
    });
    for (role, rows) in [(UnderConditions, at_size_by_18), (Correction, at_size_by_correction)] {
        let description =
            "P(convergence) at the smallest simulated N for which the formula gives 0.95";
        builder.expect_near(role, description, &rows, TOLERANCE, |_, _| Some(TARGET));
    }

    builder.expect_near(
        CorrectionOutsideConditions,
        "The finite-n formula, evaluated where we withhold its value",
        &all.filter(|_, row| row.corrected.is_none()),
        TOLERANCE,
        |result, _| {
            Some(finite_n_probability(
                &get_grouping(result)?,
                result.cell.regressors,
                result.cell.observations,
            ))
        },
    );
    compare_with_threshold(builder, &large_n);
    compare_with_radius_limit(builder, Correction, &correlated);
}

/// Expects P(convergence) near 1 above the large-n threshold of N/n, and near 0 below it.
fn compare_with_threshold(builder: &mut EvidenceBuilder, probabilities: &RowFilter) {
    let compute_ratio = |result: &CellResult| {
        let threshold = get_grouping(result)?.convergence_threshold()?;
        Some(result.cell.observations as f64 / result.cell.regressors as f64 / threshold)
    };
    for (role, description, is_near) in [
        (Correction, "P(convergence) is 0 or 1, with N/n over 15% from the threshold", false),
        (CorrectionOutsideConditions, "The same, with N/n within 15% of the threshold", true),
    ] {
        let rows = probabilities.filter(|result, _| {
            compute_ratio(result).is_some_and(|ratio| ((ratio - 1.0).abs() <= 0.15) == is_near)
        });
        builder.expect_near(role, description, &rows, TOLERANCE, |result, _| {
            Some(f64::from(compute_ratio(result)? > 1.0))
        });
    }
}

/// Expects P(convergence) at N ≥ 1000 near 1 if the limit of ρ is below 1, and otherwise near 0.
pub(super) fn compare_with_radius_limit(
    builder: &mut EvidenceBuilder,
    role: Role,
    probabilities: &RowFilter,
) {
    builder.expect_near(role, "Correlated regressors: P(convergence) is 1 if the large-N limit of ρ is below 1, and else 0", &probabilities.filter_cells(|cell| cell.observations >= 1000), TOLERANCE, |result, _| Some(f64::from(result.asymptotics.as_ref().ok()?.radius? < 1.0)));
}

fn get_grouping(result: &CellResult) -> Option<Grouping> {
    result.asymptotics.as_ref().ok()?.grouping
}
