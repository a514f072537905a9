//! Equation (16): the distribution of the determinant.

use super::prelude::*;

pub(super) const CLAIM: Claim = Claim {
    id: "determinant_16",
    title: "Equation (16): det ε is normal, with variance n!·vⁿ",
    short_name: "the normal determinant (16)",
    topic: Topic::SampleSize,
    location: "Section 3, (16)",
    formula: r"d = \det\varepsilon \sim \mathcal N\!\left(0,\ n!\,v^n\right)",
    discussion: "The n! terms of a determinant are products that share their factors, so they are \
        neither normal nor independent. Its distribution has a sharp peak at 0 and heavy tails. \
        Heavy tails make the kurtosis hard to estimate, so the peak is tested too. No corrected \
        formula is given: the bound that needed one is reversed.",
    collect_evidence,
    ..Claim::EMPTY
};

fn collect_evidence(builder: &mut EvidenceBuilder) {
    let [near_zero, kurtosis] =
        [Measure::PDeterminantNear0, Measure::DeterminantKurtosis].map(|measure| {
            builder.select_rows(&[BuiltIn::Spectrum, BuiltIn::SpectrumLarge], &[measure]).at_t(1.0)
        });
    builder.expect_near_prediction(
        UnderConditions,
        "Fraction of determinants within a tenth of the stated standard deviation of 0",
        &near_zero,
        Paper,
        Absolute(0.02),
    );
    builder.expect_near_prediction(
        UnderConditions,
        "Kurtosis",
        &kurtosis.filter_cells(|cell| cell.regressors == 2),
        Paper,
        Absolute(1.0),
    );
}
