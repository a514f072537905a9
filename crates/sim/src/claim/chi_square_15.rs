//! Equation (15): the distribution of S.

use super::prelude::*;
use crate::experiment::Cell;

pub(super) const CLAIM: Claim = Claim {
    id: "chi_square_15",
    title: "Equation (15): S/v has a χ² distribution with n² degrees of freedom",
    short_name: "the χ² distribution (15)",
    topic: Topic::SampleSize,
    location: "Section 3, (15)",
    formula: r"\frac{S}{v} \sim \chi^2(n^2),\qquad S = \sum_{i,j}\varepsilon_{ij}^2",
    reading: "The authors argue from a large n. We test the distribution by its mean and variance.",
    conditions: "large n",
    correction: r"\mathrm{E}\,S = n(n-1)\,v_{\text{off}} + n\left(v_{\text{diag}} + (1-\kappa)^2\right),\qquad \operatorname{Var} S = 2n(n-1)(1+r^2)\,v_{\text{off}}^2\qquad {} + 2n\,v_{\text{diag}}\left(v_{\text{diag}} + 2(1-\kappa)^2\right)",
    correction_reading: "The two variances are those of our correction to the entries’ moments.",
    discussion: "The correlation r between transposed entries multiplies the variance of S by about 1 + \
        r², however large n is. The diagonal also has a different mean and variance from the \
        other entries.",
    collect_evidence,
    ..Claim::EMPTY
};

fn collect_evidence(builder: &mut EvidenceBuilder) {
    let moments = builder.select_rows(SPECTRUM_EXPERIMENTS, &[Measure::SMean, Measure::SVariance]);
    let is_favourable = |cell: &Cell| cell.t == 1.0 && cell.regressors >= 10;
    builder.expect_near_both(
        UnderConditions,
        "Mean and variance of S for large n",
        &moments.filter_cells(is_favourable),
        Percent(10.0),
    );
    builder.expect_near_both(
        OutsideConditions,
        "Mean and variance of S for small n",
        &moments.filter_cells(|cell| !is_favourable(cell)),
        Percent(10.0),
    );
}
