//! Section 3: w bounds the eigenvalues.

use super::prelude::*;

pub(super) const CLAIM: Claim = Claim {
    id: "eigenvalue_bound",
    title: "w is an upper bound on the squared eigenvalues of ε",
    short_name: "the bound w on the eigenvalues",
    topic: Topic::SampleSize,
    location: "Section 3",
    formula: r"\max_i |\lambda_i|^2 \le w,\qquad w = S - \left(S^n - K d^2\right)^{1/n}",
    reading: "The authors quote this bound from Berezin and Zhidkov, Methods of Computation, \
        volume II, which we have not seen. We take it in the form that (17) uses.",
    correction: r"w \le \min_i |\lambda_i|^2,\qquad \max_i |\lambda_i|^2 \le S - w",
    discussion: "The quantity is a lower bound, not an upper one. For a squared singular value \
        μ, the inequality of the arithmetic and geometric means gives K·d² ≤ nμ(S−μ)ⁿ⁻¹ ≤ Sⁿ \
        − (S−μ)ⁿ, and so μ ≥ w. The moduli of the eigenvalues lie between the extreme \
        singular values.",
    plots: &[(BuiltIn::Spectrum, "bound")],
    collect_evidence,
    ..Claim::EMPTY
};

fn collect_evidence(builder: &mut EvidenceBuilder) {
    for (role, description, measure) in [
        (UnderConditions, "Fraction of trials with max|λ|² ≤ w", Measure::PLargestBelowW),
        (Correction, "Fraction of trials with w ≤ min|λ|²", Measure::PSmallestAboveW),
        (Correction, "Fraction of trials with max|λ|² ≤ S − w", Measure::PLargestBelowSLessW),
    ] {
        let rows = builder.select_rows(SPECTRUM_EXPERIMENTS, &[measure]);
        builder.expect_near(role, description, &rows, Absolute(0.001), |_, _| Some(1.0));
    }
}
