//! Equations (9) to (11) and (13): the iterates under noise.

use super::prelude::*;

pub(super) const CLAIM: Claim = Claim {
    id: "iterates_11",
    title: "Equations (9) to (11) and (13) describe the iterates under noise",
    short_name: "the iterates under noise",
    topic: Topic::Iteration,
    location: "Section 1, (9) to (13)",
    formula: r"B^m = B - \varepsilon^{m+1}B + \sum_{q=0}^{m}\varepsilon^q\,W\eta",
    discussion: "These are identities. They give the bias after m steps as −εᵐ⁺¹B. The trials run the \
        method on F itself and not on the noise alone, so a wrong ε would be detected.",
    collect_evidence,
    ..Claim::EMPTY
};

fn collect_evidence(builder: &mut EvidenceBuilder) {
    let bias = builder.select_rows(&[BuiltIn::Expectation], &[Measure::Bias]);
    builder.expect_near_prediction(
        UnderConditions,
        "Bias at steps 0 to 40 and the limit, on a fixed design",
        &bias,
        Exact,
        Absolute(0.02),
    );
    let means = builder.select_rows(&[BuiltIn::Standardised], &[Measure::StandardisedMean]);
    builder.expect_near_prediction(
        UnderConditions,
        "Mean standardised error on random designs",
        &means,
        Exact,
        Absolute(0.03),
    );
}
