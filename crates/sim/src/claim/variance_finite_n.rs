//! The variance to second order in 1/N.

use super::prelude::*;

pub(super) const CLAIM: Claim = Claim {
    id: "variance_finite_n",
    title: "For N ≥ 10a, a second-order formula gives the variance at finite N within 3%",
    short_name: "the variance at finite N, for N ≥ 10a",
    topic: Topic::NewResults,
    formula: r"\operatorname{Var} b_k \approx \frac{\sigma^2\,g}{\kappa^2\,\tau^2\,(N - a)},\qquad \operatorname{Var} b_0 \approx \frac{\sigma^2}{N} + n\left(\mu_x^2 + \frac{\sigma_x^2}{N}\right)\operatorname{Var} b_k,\qquad a = \frac{n-1}{r} + \frac{1}{g}\left(\frac{1-p_1}{p_1^2} + \frac{1-p_2}{p_2^2}\right)\qquad {} + \frac{3}{\kappa^2\tau^2}\left(\frac{\sigma_1^2}{p_1} + \frac{\sigma_2^2}{p_2}\right)",
    reading: "The regressors are independent, with one distribution and known bounds. No constant is \
        fitted, but the limit 10a was chosen from earlier simulations. These trials draw no \
        noise: they average the exact σ²C of each design, which the claims on C test \
        separately.",
    discussion: "The formula is the expansion of C about the limit of W·X, to the next order in 1/N. \
        The three terms of a come from the other regressors, from the random sizes of the \
        groups, and from the random distance between their means. For uniform x at t = 1, a = \
        2 + 4(n−1)/3. Below 10a we give no value, which counts against this formula as a \
        correction of (14). Strictly, nearly singular designs make the variance infinite at \
        every N. The formula describes the other designs, and at these N the exceptions are \
        too rare to be drawn.",
    collect_evidence,
    ..Claim::EMPTY
};

fn collect_evidence(builder: &mut EvidenceBuilder) {
    let variances = builder
        .select_rows(&[BuiltIn::VarianceFinite], &[Measure::Variance])
        .filter(|_, row| row.corrected.is_some());
    // Conditional Monte Carlo averages over exchangeable slopes, so b₁ represents them all.
    for (description, k) in
        [("Variance of a slope, where N ≥ 10a", 1), ("Variance of the intercept, where N ≥ 10a", 0)]
    {
        let rows = variances.filter(|_, row| row.term == Term::Coefficient(k));
        builder.expect_near_prediction(
            UnderConditions,
            description,
            &rows,
            Corrected,
            Percent(3.0),
        );
    }
}
