//! Integrals of smooth functions.

use std::num::NonZeroUsize;
use std::sync::LazyLock;

use gauss_quad::GaussLegendre;

static RULE: LazyLock<GaussLegendre> =
    LazyLock::new(|| GaussLegendre::new(const { NonZeroUsize::new(16).unwrap() }));

/// Integrates from `lower` to `upper` by 16-point Gauss–Legendre on `panel_count` equal panels.
pub fn integrate(
    lower: f64,
    upper: f64,
    panel_count: usize,
    integrand: impl Fn(f64) -> f64,
) -> f64 {
    let edge = |panel: usize| lower + (upper - lower) * panel as f64 / panel_count as f64;
    (0..panel_count).map(|panel| RULE.integrate(edge(panel), edge(panel + 1), &integrand)).sum()
}
