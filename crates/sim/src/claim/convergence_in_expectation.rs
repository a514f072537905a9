//! Section 1: the iterates converge in expectation.

use super::prelude::*;

pub(super) const CLAIM: Claim = Claim {
    id: "convergence_in_expectation",
    title: "If the powers of ε vanish, the iterates converge in expectation to B",
    short_name: "convergence in expectation",
    topic: Topic::Iteration,
    location: "Section 1",
    formula: r"\varepsilon^{\infty} = 0 \;\Rightarrow\; \lim_{m\to\infty} \mathrm{E}\,B^m = B",
    reading: "The authors state the condition on ε in section 1 and repeat it in section 3, so it is \
        part of the claim. It is equivalent to ρ < 1. The expectation is over the noise, for a \
        given X.",
    correction: r"\mathrm{P}(\rho \ge 1) > 0 \ \text{ for uniform } x,\ N = 6n,\qquad \varepsilon = -I \ \text{ for a two-level factorial at } t = 1",
    correction_reading: "Two kinds of design break the authors’ condition. This is our finding, and does not \
        count against their claim.",
    is_addition: true,
    discussion: "The proof is sound, and does not need symmetric noise. The authors treat ρ < 1 as a \
        random event in section 3. What we add is that it fails in over 0.1% of the designs at N = \
        6n, for n from 2 to 20, and that the iterates grow without bound if ρ > 1, so their mean over all \
        designs has no limit. On the factorial the iterates alternate between about 2B and 0. \
        That example lies outside the paper: its groups (4) are open intervals, which exclude \
        the points of a two-level design, whereas we put a point on a bound in the nearer \
        group.",
    plots: &[(BuiltIn::Expectation, "expectation"), (BuiltIn::Factorial, "expectation")],
    collect_evidence,
    ..Claim::EMPTY
};

fn collect_evidence(builder: &mut EvidenceBuilder) {
    let fixed_design_bias = builder.select_rows(&[BuiltIn::Expectation], &[Measure::Bias]);
    builder.expect_near(
        UnderConditions,
        "Bias after 40 steps, on a fixed design with ρ < 1",
        &fixed_design_bias.at_step(Step::At(40)),
        Absolute(0.02),
        |_, _| Some(0.0),
    );

    let divergence = builder
        .select_rows(&[BuiltIn::Convergence], &[Measure::PDiverged])
        .filter_cells(|cell| cell.observations == 6 * cell.regressors);
    builder.expect_probability_above(
        Correction,
        "P(ρ ≥ 1 while (12) exists) on random designs with N = 6n",
        &divergence,
        0.001,
    );
    let factorial = builder.select_rows(&[BuiltIn::Factorial], &[Measure::Bias]);
    builder.expect_near_prediction(
        Correction,
        "Bias of the iterates on a two-level factorial, against −εᵐ⁺¹B",
        &factorial.filter(|_, row| row.step != Step::Limit),
        Exact,
        Absolute(0.02),
    );
    builder.expect_near_prediction(
        Correction,
        "Bias of the direct solution (12) on that factorial",
        &factorial.at_step(Step::Limit),
        Corrected,
        Absolute(0.02),
    );
}
