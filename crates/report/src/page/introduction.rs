//! The parts of the verdicts page that do not depend on the results.

use intident_sim::claim::ERRATA;
use maud::{Markup, html};

/// Each symbol of the page, and its meaning.
const NOTATION: &[(&str, &str)] = &[
    ("n, N", "The numbers of regressors and of observations"),
    ("X, F, η", "The N × n design, the N responses, and their noise"),
    ("b₀, B", "The intercept, and the slopes b₁ to bₙ. Bᵐ is the estimate after m steps"),
    ("σ², σₓ², μₓ", "The variance of the noise; the variance and the mean of a regressor"),
    ("α, β, t", "A regressor’s bounds. Each group spans 1/(t+1) of them, with t ≥ 1"),
    ("τ", "t·(β−α)/(t+1), the distance between the midpoints of the two groups"),
    ("N₁, N₂", "The sizes of the lower and the upper group"),
    ("p₁, p₂, g", "The probabilities of the groups, and g = 1/p₁ + 1/p₂"),
    ("σ₁², σ₂²", "The variances of a regressor within its groups"),
    ("κ", "The distance between the groups’ means, divided by τ. It is 1 for uniform x"),
    ("r", "κ²τ²/(σₓ²·g), the large-N efficiency against least squares"),
    ("a", "The finite-sample correction to N in the variance: 2 + 4(n−1)/3 for uniform x at t = 1"),
    ("W", "The n × N matrix of weights for which B⁰ = W·F"),
    (
        "ε, λ, ρ",
        "The iteration matrix I − W·X (the paper writes E for I), its eigenvalues, and their largest modulus",
    ),
    (
        "G, Cᵐ, C",
        "The covariance matrices of W·η, of Bᵐ and of the limit, for a given X, divided by σ²",
    ),
    ("v", "4σₓ²/(τ²N), the paper’s variance of an entry of ε"),
    ("S, d, K", "The sum of the squared entries of ε, its determinant, and n(n−1)ⁿ⁻¹"),
    ("w", "S − (Sⁿ − K·d²)^(1/n), the paper’s bound on the eigenvalues"),
    ("E, P", "Expectation, which the paper writes M, and probability"),
    ("ω", "The relaxation factor. The paper’s iteration has ω = 1"),
];

pub fn render_citation() -> Markup {
    html! {
        p {
            "This report tests V. V. Zakharov, V. I. Naplekov and V. T. Presler, "
            cite { "On the Convergence of the Integral Identification Method" }
            ", by simulation and exact computation. We worked from an English transcription, which "
            "gives no journal or year. An equation number, such as (14), is always the paper’s. "
            "“Our” and “new” mark what the paper does not contain, and claim no priority."
        }
    }
}

pub fn render_method_and_notation() -> Markup {
    html! {
        h2 #notation { "The method and the notation" }
        p {
            "The method estimates b₀ and B from N noisy observations of F = b₀ + X·B + η. For each "
            "regressor it forms two groups: the observations near its lower bound, and those near "
            "its upper bound. The difference of the mean of F between them, divided by τ, is a "
            "first estimate of that slope. The other regressors contaminate it, so the method "
            "repeats the step on the residuals: Bᵐ = B⁰ + ε·Bᵐ⁻¹. The iteration converges if no "
            "group is empty and ρ < 1. Its limit, (I−ε)⁻¹·B⁰, is equation (12), and can also be "
            "computed directly."
        }
        dl { @for (symbol, meaning) in NOTATION { dt { (symbol) } dd { (meaning) } } }
    }
}

pub fn render_errata() -> Markup {
    html! {
        h2 #errata { "Errata" }
        p {
            "We test each claim with these misprints corrected, so none of them affects a verdict. "
            "Some may come from the transcription, and not be in the original."
        }
        ul {
            @for erratum in ERRATA {
                li { b { (erratum.location) "." } " For " (erratum.printed) ", read " (erratum.reading) "." }
            }
        }
    }
}
