//! Converts LaTeX to MathML, which browsers render without scripts.

use math_core::{LatexToMathML, MathCoreConfig, MathDisplay};
use maud::{Markup, PreEscaped, html};

/// Renders `latex` as a display formula that can wrap at each `\qquad`. A part that starts with `{}`
/// continues the previous expression.
pub fn render_formula(latex: &str) -> Markup {
    html! {
        .formula.scroll {
            @for part in latex.split(r"\qquad") {
                div.continuation[part.trim_start().starts_with("{}")] {
                    @match convert_to_mathml(part) {
                        Some(mathml) => (PreEscaped(mathml)),
                        None => code { (part) },
                    }
                }
            }
        }
    }
}

fn convert_to_mathml(latex: &str) -> Option<String> {
    let converter = LatexToMathML::new(MathCoreConfig::default(), Vec::new()).ok()?;
    Some(converter.convert_with_local_state(latex, MathDisplay::Block).ok()?.mathml)
}

#[test]
fn all_claim_formulas_convert_to_mathml() {
    assert!(!intident_sim::claim::CLAIMS.is_empty());
    assert!(render_formula(r"\frac{").into_string().contains("<code>"));
    for claim in intident_sim::claim::CLAIMS {
        for latex in [claim.formula, claim.correction] {
            assert!(!render_formula(latex).into_string().contains("<code>"), "{latex}");
        }
    }
}
