//! Section 2: the intercept's row of the covariance.

use super::covariance_full_g::{
    compare_covariances, select_covariances, select_standardised_variances,
};
use super::prelude::*;

pub(super) const CLAIM: Claim = Claim {
    id: "intercept_covariance",
    title: "The intercept’s variance and covariances follow from C",
    short_name: "the intercept’s covariances",
    topic: Topic::Covariance,
    location: "Section 2",
    formula: r"\operatorname{Cov}(b_0, B) = -\sigma^2\,C\,\bar x,\qquad \operatorname{Var} b_0 = \sigma^2\left(\frac{1}{N} + \bar x^{\mathsf T} C\,\bar x\right)",
    reading: "C is taken with the full G. The vector of the regressors’ sample means, which the \
        paper calls a, is written with a bar here.",
    discussion: "Each row of W sums to zero, so the mean of the noise is uncorrelated with the slopes, \
        and the authors’ formulas follow. The regressors here are off centre, because a wrong \
        formula would also pass with means near 0.",
    collect_evidence,
    ..Claim::EMPTY
};

fn collect_evidence(builder: &mut EvidenceBuilder) {
    compare_covariances(
        builder,
        UnderConditions,
        "Its variance and covariances on fixed designs, at steps 0 to 2 and the limit",
        &select_covariances(builder).with_intercept(),
        Exact,
    );
    builder.expect_near_prediction(
        UnderConditions,
        "Variance of its standardised errors on random designs",
        &select_standardised_variances(builder).with_intercept(),
        Exact,
        Percent(5.0),
    );
}
