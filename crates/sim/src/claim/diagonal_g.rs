//! Section 2: G is diagonal.

use super::covariance_full_g::{
    compare_covariances, select_covariances, select_standardised_variances,
};
use super::prelude::*;

pub(super) const CLAIM: Claim = Claim {
    id: "diagonal_g",
    title: "G is diagonal",
    short_name: "the diagonal G",
    topic: Topic::Covariance,
    location: "Section 2",
    formula: r"G = \operatorname{diag}\!\left(\frac{1}{\tau_k^2}\left(\frac{1}{N_{1k}} + \frac{1}{N_{2k}}\right)\right)",
    correction: r"G = W\,W^{\mathsf T},\qquad G_{kl} = \sum_{j=1}^{N} W_{kj}\,W_{lj}",
    correction_reading: "The second case above is a ratio to the full G, which is 1 for the full G by \
        definition. So on random designs we test the errors instead.",
    discussion: "The authors’ diagonal is right. But all regressors group the same observations, so \
        their group means share noise. The entries off the diagonal are of the same order as \
        those of ε, and largely cancel them in C. Leaving them out overstates covariances \
        and, at small N, variances. The covariances average to 0 over designs, so the test \
        must be made given X.",
    plots: &[(BuiltIn::Covariance, "covariance")],
    collect_evidence,
    ..Claim::EMPTY
};

fn collect_evidence(builder: &mut EvidenceBuilder) {
    let slopes = select_covariances(builder).without_intercept();
    for (role, prediction) in [(UnderConditions, Paper), (Correction, Exact)] {
        compare_covariances(
            builder,
            role,
            "Variances and covariances of the slopes on fixed designs",
            &slopes,
            prediction,
        );
    }
    let ratio = builder
        .select_rows(&[BuiltIn::CovarianceRandom], &[Measure::DiagonalGCovarianceRatio])
        .filter_cells(|cell| cell.observations >= 1000);
    builder.expect_near_prediction(UnderConditions, "Random designs: root mean square of the covariances by the diagonal G, over that by the full G", &ratio, Paper, Percent(5.0));
    // That ratio is 1 for the full G by definition, so random designs test it through the errors.
    builder.expect_near_prediction(
        Correction,
        "Random designs: variance of the errors, standardised by the full G",
        &select_standardised_variances(builder).without_intercept(),
        Exact,
        Percent(5.0),
    );
}
