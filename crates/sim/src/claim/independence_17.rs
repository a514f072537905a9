//! Equation (17): S and z are independent.

use super::prelude::*;

pub(super) const CLAIM: Claim = Claim {
    id: "independence_17",
    title: "Equation (17): S and z = K·d² can be treated as independent",
    short_name: "the independence assumed in (17)",
    topic: Topic::SampleSize,
    location: "Section 3, (17)",
    formula: r"f(S, z) = f(S)\,f_z(z)",
    reading: "The authors make this an assumption, and do not claim to prove it. We test it because \
        (18) depends on it.",
    discussion: "Both grow with the size of the entries of ε, and z can never exceed Sⁿ. Independent \
        quantities would have a rank correlation of 0.",
    collect_evidence,
    ..Claim::EMPTY
};

fn collect_evidence(builder: &mut EvidenceBuilder) {
    let correlations = builder
        .select_rows(&[BuiltIn::Spectrum, BuiltIn::SpectrumLarge], &[Measure::SZRankCorrelation]);
    for (description, is_large) in
        [("Rank correlation of S and z for small n", false), ("The same for large n", true)]
    {
        let rows = correlations.filter_cells(|cell| (cell.regressors >= 10) == is_large);
        builder.expect_near_prediction(UnderConditions, description, &rows, Paper, Absolute(0.05));
    }
}
