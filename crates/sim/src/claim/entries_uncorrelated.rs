//! Section 3: the entries of ε are uncorrelated.

use super::prelude::*;

pub(super) const CLAIM: Claim = Claim {
    id: "entries_uncorrelated",
    title: "The entries of ε are uncorrelated",
    short_name: "uncorrelated entries",
    topic: Topic::SampleSize,
    location: "Section 3",
    formula: r"\operatorname{Corr}(\varepsilon_{ij}, \varepsilon_{kl}) = 0",
    reading: "The authors allow that entries with a common index are dependent, but say that all are \
        uncorrelated.",
    correction: r"\operatorname{Corr}(\varepsilon_{ij}, \varepsilon_{ji}) \to r",
    discussion: "Transposed entries εᵢⱼ and εⱼᵢ both measure the sample correlation \
        of the same two regressors. Their correlation tends to the efficiency r, and it is \
        what stretches the eigenvalues from a disc into an ellipse.",
    collect_evidence,
    ..Claim::EMPTY
};

fn collect_evidence(builder: &mut EvidenceBuilder) {
    let correlations = builder.select_rows(
        &[BuiltIn::Spectrum, BuiltIn::SpectrumTriangular],
        &[Measure::EntryCorrelation],
    );
    builder.expect_near_both(
        UnderConditions,
        "Correlation of ε₁₂ and ε₂₁",
        &correlations,
        Absolute(0.02),
    );
}
