//! Equation (4): the two groups hold every observation.

use super::prelude::*;

pub(super) const CLAIM: Claim = Claim {
    id: "group_sizes",
    title: "The two groups hold all N observations",
    short_name: "N₁ + N₂ = N",
    topic: Topic::Iteration,
    location: "After (4)",
    formula: r"N_1 + N_2 = N",
    reading: "The paper allows any t ≥ 1. For a symmetric x the claim makes each group N/2 on \
        average, which is what we measure.",
    conditions: "t = 1",
    correction: r"\mathrm{E}\,N_1 = p_1 N,\qquad \mathrm{E}\,N_2 = p_2 N",
    discussion: "Each group spans 1/(t+1) of the range, so for t > 1 the middle of the range is in \
        neither.",
    collect_evidence,
    ..Claim::EMPTY
};

fn collect_evidence(builder: &mut EvidenceBuilder) {
    let sizes = builder
        .select_rows(&[BuiltIn::Efficiency], &[Measure::LowerGroupSize, Measure::UpperGroupSize]);
    builder.expect_near_both(
        UnderConditions,
        "Mean group size at t = 1",
        &sizes.at_t(1.0),
        Percent(1.0),
    );
    builder.expect_near_both(
        OutsideConditions,
        "Mean group size at t > 1",
        &sizes.filter_cells(|cell| cell.t > 1.0),
        Percent(1.0),
    );
}
