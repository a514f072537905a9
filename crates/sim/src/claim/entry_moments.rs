//! Section 3: the mean and variance of the entries of ε.

use super::prelude::*;

pub(super) const CLAIM: Claim = Claim {
    id: "entry_moments",
    title: "The entries of ε have mean 0 and variance v",
    short_name: "the moments of the entries of ε",
    topic: Topic::SampleSize,
    location: "Section 3",
    formula: r"\mathrm{E}\,\varepsilon_{ik} = 0,\qquad \operatorname{Var}\varepsilon_{ik} = v = \frac{4\sigma_x^2}{\tau^2 N}",
    reading: "The paper’s notation suggests the entries off the diagonal, but (15) applies the \
        result to all n² of them, so we test both.",
    conditions: "off the diagonal, at t = 1",
    correction: r"\operatorname{Var}\varepsilon_{ik} = v_{\text{off}} = \frac{\sigma_x^2\,g}{\tau^2 N},\qquad \mathrm{E}\,\varepsilon_{kk} = 1-\kappa,\qquad \operatorname{Var}\varepsilon_{kk} = v_{\text{diag}} = \frac{1}{\tau^2 N}\left(\frac{\sigma_1^2}{p_1} + \frac{\sigma_2^2}{p_2}\right)",
    discussion: "Off the diagonal, an entry is a contrast of a regressor that had no part in forming \
        the groups, and the authors’ reasoning applies. On the diagonal the regressor varies \
        only within its group, with variance σ₁² or σ₂²: a quarter of σₓ² for uniform x at t \
        = 1.",
    collect_evidence,
    ..Claim::EMPTY
};

fn collect_evidence(builder: &mut EvidenceBuilder) {
    let [means, variances] = [Measure::EntryMean, Measure::EntryVariance].map(|measure| {
        builder.select_rows(&[BuiltIn::Spectrum, BuiltIn::SpectrumTriangular], &[measure])
    });
    for (role, description, rows, tolerance) in [
        (UnderConditions, "Mean off the diagonal", in_column(&means, 2), Absolute(0.002)),
        (
            UnderConditions,
            "Variance off the diagonal at t = 1",
            in_column(&variances, 2).at_t(1.0),
            Percent(5.0),
        ),
        (
            OutsideConditions,
            "Variance off the diagonal at t = 2",
            in_column(&variances, 2).at_t(2.0),
            Percent(5.0),
        ),
        (OutsideConditions, "Mean on the diagonal", in_column(&means, 1), Absolute(0.002)),
        (OutsideConditions, "Variance on the diagonal", in_column(&variances, 1), Percent(5.0)),
    ] {
        builder.expect_near_both(role, description, &rows, tolerance);
    }
}

/// The rows of the entry of ε in row 1 and `column`.
fn in_column<'a>(rows: &RowFilter<'a>, column: usize) -> RowFilter<'a> {
    rows.filter(|_, row| row.term == Term::Pair(1, column))
}
