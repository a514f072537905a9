//! The paper's probability of convergence, (18).

use std::f64::consts::LN_2;

use statrs::function::erf::erf;
use statrs::function::gamma::{gamma_lr, ln_gamma};

use super::eigenvalue_bound::log_k;
use super::{Grouping, integrate};

/// P(w < 1) under the distributions (15)–(17): the paper's probability of convergence.
///
/// The printed (18) omits N, so this is derived again from (15)–(17). With u₀ = 1/v, and F and f
/// the distribution function and density of χ²(n²),
///
/// P = F(u₀) + ∫ f(u)·erf(√((uⁿ − (u−u₀)ⁿ)/(2·K·n!))) du, over u > u₀.
pub fn probability_18(
    grouping: &Grouping,
    regressor_count: usize,
    observation_count: usize,
) -> f64 {
    let n = regressor_count as f64;
    let shape = n * n / 2.0;
    let u0 = observation_count as f64 / grouping.entry_variance_paper();
    // χ²(n²) has negligible mass outside this range.
    let (lower, upper) = (u0.max(n * n - 14.0 * n), n * n + 14.0 * n + 80.0);
    if lower >= upper {
        return 1.0;
    }
    let log_density_scale = shape * LN_2 + ln_gamma(shape);
    let log_divisor = LN_2 + log_k(n) + ln_gamma(n + 1.0);
    let tail = integrate(lower.ln(), upper.ln(), 24, |log_u| {
        let u = log_u.exp();
        let log_difference = n * log_u + (-(n * (-u0 / u).max(-1.0).ln_1p()).exp_m1()).ln();
        let density = (shape * log_u - u / 2.0 - log_density_scale).exp();
        density * erf(((log_difference - log_divisor) / 2.0).exp())
    });
    (gamma_lr(shape, u0 / 2.0) + tail).min(1.0)
}

/// The smallest N at which (18) reaches `probability`. (18) is not monotone in N, so this scans:
/// every N up to 2,000, and then in steps of 0.1%. `None` if no N up to 10⁹ does.
pub fn min_sample_size_18(
    grouping: &Grouping,
    regressor_count: usize,
    probability: f64,
) -> Option<usize> {
    std::iter::successors(Some(1_usize), |&sample_size| {
        Some(sample_size + (sample_size / 1000).max(1))
    })
    .take_while(|&sample_size| sample_size <= 1_000_000_000)
    .find(|&sample_size| probability_18(grouping, regressor_count, sample_size) >= probability)
}
