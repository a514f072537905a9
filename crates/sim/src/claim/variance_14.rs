//! Equation (14): the variance of a coefficient.

use super::prelude::*;
use crate::experiment::Cell;

pub(super) const CLAIM: Claim = Claim {
    id: "variance_14",
    title: "Equation (14) gives the variance of a slope",
    short_name: "the variance (14)",
    topic: Topic::Variance,
    location: "Section 1, (14)",
    formula: r"\operatorname{Var} b_k \approx \frac{4\sigma^2}{\tau_k^2 N}",
    reading: "The authors assume a large N and two groups of N/2. In section 1 they do not assume κ = 1 or \
        independent regressors, and those two conditions alone decide the verdict. The other \
        cases show how far the formula extends. Every trial draws its own x and noise.",
    conditions: "independent regressors with κ = 1, such as uniform x, besides the authors’ large N and \
        groups of N/2",
    correction: r"\operatorname{Var} b_k \approx \frac{\sigma^2\,g}{\kappa^2\,\tau^2\,(N - a)},\qquad g = \frac{1}{p_1} + \frac{1}{p_2}",
    correction_reading: "The number a is defined in the section on the variance at finite N. With correlation, \
        the limit of N·C replaces g/(κτ)². With bounds from the sample, the terms are averaged \
        over the sample’s range.",
    correction_conditions: "N ≥ 10a, which exceeds 13n for uniform x at t = 1; N ≥ 15a with correlation or bounds \
        from the sample",
    discussion: "For uniform x at t = 1, g = 4 and κ = 1, so the two formulas agree as N grows. The \
        paper takes I − ε to be close to I for large N. Its limit is κI for independent \
        regressors, and is not diagonal for correlated ones.",
    plots: &[(BuiltIn::Variance, "variance")],
    collect_evidence,
    ..Claim::EMPTY
};

fn collect_evidence(builder: &mut EvidenceBuilder) {
    let select_slopes =
        |experiments| builder.select_rows(experiments, &[Measure::Variance]).without_intercept();
    let is_large = |cell: &Cell| cell.observations >= 160 * cell.regressors;
    let is_uniform = |cell: &Cell| cell.x.name() == "uniform";
    let symmetric = select_slopes(&[BuiltIn::Variance]);
    let large = symmetric.at_t(1.0).filter_cells(is_large);
    let smaller = select_slopes(&[BuiltIn::Variance, BuiltIn::VarianceSmall, BuiltIn::Correlated])
        .at_t(1.0)
        .filter_cells(|cell| !is_large(cell));
    let cases = [
        (UnderConditions, "Large N", large.filter_cells(is_uniform)),
        (OutsideConditions, "Large N, with κ ≠ 1", large.filter_cells(|cell| !is_uniform(cell))),
        (
            OutsideConditions,
            "Large N, with correlation",
            select_slopes(&[BuiltIn::Correlated]).filter_cells(is_large),
        ),
        (OutsideConditions, "Smaller N", smaller.filter_cells(is_uniform)),
        (
            OutsideConditions,
            "Smaller N, with κ ≠ 1 or correlation",
            smaller.filter_cells(|cell| !is_uniform(cell)),
        ),
        (OutsideConditions, "Groups of less than N/2", symmetric.filter_cells(|cell| cell.t > 1.0)),
        (
            OutsideConditions,
            "Skewed x, or bounds from the sample",
            select_slopes(&[BuiltIn::VarianceOther]),
        ),
    ];
    for (role, description, rows) in cases {
        builder.expect_near_both(role, description, &rows, Percent(5.0));
    }
}
