//! Section 2: the covariance of the iterates, with G = W·Wᵀ.

use super::Role;
use super::prelude::*;
use crate::experiment::Prediction;
use crate::stats::Interval;

pub(super) const CLAIM: Claim = Claim {
    id: "covariance_full_g",
    title: "Cᵐ and C give the covariances, when G is taken in full",
    short_name: "the formulas for Cᵐ and C, given the full G",
    topic: Topic::Covariance,
    location: "Section 2",
    formula: r"C^m = Q_m\,G\,Q_m^{\mathsf T},\quad Q_m = \sum_{j=0}^{m}\varepsilon^j,\qquad C = (I-\varepsilon)^{-1}\,G\,(I-\varepsilon)^{-\mathsf T}",
    reading: "We take G to be W·Wᵀ, the covariance of W·η over σ², and the formulas to be for a \
        given X. The paper also says that G is diagonal, which is judged separately.",
    discussion: "Given X, every iterate is a linear function of the noise, so the authors’ formulas \
        follow exactly, for any independent noise of equal variance. Over random designs the \
        raw errors have no finite variance, so each trial’s error is divided by its own \
        exact standard deviation.",
    collect_evidence,
    ..Claim::EMPTY
};

fn collect_evidence(builder: &mut EvidenceBuilder) {
    compare_covariances(
        builder,
        UnderConditions,
        "Variances and covariances of the slopes on fixed designs, at steps 0 to 2 and the limit",
        &select_covariances(builder).without_intercept(),
        Exact,
    );
    builder.expect_near_prediction(
        UnderConditions,
        "Variance of the standardised errors on random designs",
        &select_standardised_variances(builder).without_intercept(),
        Exact,
        Percent(5.0),
    );
    let coverage = builder.select_rows(&[BuiltIn::Covariance], &[Measure::Coverage]);
    builder.expect_near_prediction(
        UnderConditions,
        "Coverage of 95% intervals on fixed designs",
        &coverage,
        Exact,
        Absolute(0.005),
    );
}

pub(super) fn select_covariances<'a>(builder: &EvidenceBuilder<'a>) -> RowFilter<'a> {
    builder.select_rows(&[BuiltIn::Covariance], &[Measure::Variance, Measure::Covariance])
}

pub(super) fn select_standardised_variances<'a>(builder: &EvidenceBuilder<'a>) -> RowFilter<'a> {
    builder.select_rows(
        &[BuiltIn::Standardised],
        &[Measure::StandardisedVariance, Measure::StandardisedPairVariance],
    )
}

/// A covariance may be near 0, so its tolerance is relative to the two standard deviations' product.
pub(super) fn compare_covariances(
    builder: &mut EvidenceBuilder,
    role: Role,
    description: &'static str,
    rows: &RowFilter,
    prediction: Prediction,
) {
    builder.compare(role, description, rows, "±2% of √(Cₖₖ·Cₗₗ)", |result, row| {
        let (k, l) = match row.term {
            Term::Pair(k, l) => (k, l),
            Term::Coefficient(k) => (k, k),
            Term::All => return None,
        };
        let variance =
            |term| result.find(Measure::Variance, Term::Coefficient(term), row.step)?.exact;
        let value = row.predicted(prediction)?;
        Some((value, Interval::around(value, 0.02 * (variance(k)? * variance(l)?).sqrt())))
    });
}
