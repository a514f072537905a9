//! A finite-n approximation to the probability of convergence.

use statrs::function::gamma::gamma_lr;

use super::Grouping;

/// The constants in n/(n + ·) that correct the edge's position and width for small n. They were
/// fitted on uniform x at t = 1.
const POSITION_OFFSET: f64 = 1.4;
const WIDTH_OFFSET: f64 = 2.3;
/// Below this predicted 1 − P, the formula's relative error in 1 − P grows without bound.
const MIN_FAILURE_PROBABILITY: f64 = 0.03;

/// The Tracy–Widom distribution function TW₁, approximated by a shifted gamma distribution.
fn tracy_widom_cdf(x: f64) -> f64 {
    let (shape, scale, shift) = (46.446, 0.186_054, 9.848_01);
    if x + shift > 0.0 { gamma_lr(shape, (x + shift) / scale) } else { 0.0 }
}

impl Grouping {
    /// The exact probability that neither group of one regressor with known bounds is empty.
    pub fn non_empty_probability(&self, observation_count: usize) -> f64 {
        let (lower, upper) = (self.lower.probability, self.upper.probability);
        let empty_probability =
            |probability: f64| (1.0 - probability).max(0.0).powf(observation_count as f64);
        1.0 - empty_probability(lower) - empty_probability(upper) + empty_probability(lower + upper)
    }
}

/// P(convergence) ≈ P₀·TW₁((2/κ − μ)/s) for i.i.d. regressors with known bounds.
///
/// P₀ is the exact probability that no group is empty. The iteration then diverges mostly when the
/// largest eigenvalue of I − ε exceeds 2. Divided by κ, that eigenvalue is located at μ, near the
/// edge of the [`Grouping::ellipse`], with Tracy–Widom fluctuations of scale s.
///
/// This is validated numerically, not proved. Use it only where [`is_finite_n_validated`] is true.
pub fn finite_n_probability(
    grouping: &Grouping,
    regressor_count: usize,
    observation_count: usize,
) -> f64 {
    if observation_count <= regressor_count {
        return 0.0;
    }
    let (n, sample_size) = (regressor_count as f64, observation_count as f64);
    let (c, r) = (n / sample_size, grouping.efficiency());
    let edge_coefficient = (1.0 + r) / r.sqrt();
    let small_n_factor = n / (n + POSITION_OFFSET);
    let position = 1.0 + small_n_factor * (small_n_factor * c + edge_coefficient * c.sqrt());
    let width = n / (n + WIDTH_OFFSET) * edge_coefficient / 2.0 / sample_size.sqrt()
        * n.powf(-1.0 / 6.0)
        * (1.0 + c.sqrt()).powf(4.0 / 3.0);
    grouping.non_empty_probability(observation_count).powf(n)
        * tracy_widom_cdf((2.0 / grouping.kappa() - position) / width)
}

/// Whether simulation has validated [`finite_n_probability`] for these arguments: its absolute error
/// is then at most 0.05, and 1 − P is within a factor of 2 of the failure probability. The
/// regressors' distribution must also be continuous and symmetric.
pub fn is_finite_n_validated(
    grouping: &Grouping,
    regressor_count: usize,
    observation_count: usize,
) -> bool {
    let (lower, upper) = (grouping.lower.probability, grouping.upper.probability);
    let (kappa, efficiency) = (grouping.kappa(), grouping.efficiency());
    // The error grows with the distance from the fitted case, κ = 1 and r = 0.75.
    let (max_regressor_count, min_observations_per_regressor) = match (kappa, efficiency) {
        (0.76..=1.05, 0.72..=0.82) => (50, 3),
        (0.76..=1.05, 0.68..=0.89) => (10, 5),
        (1.05..=1.28, 0.68..=0.89) => (10, 8),
        _ => return false,
    };
    (2..=max_regressor_count).contains(&regressor_count)
        && observation_count >= min_observations_per_regressor * regressor_count
        && (lower - upper).abs() < 1e-9
        && lower > 0.33
        && finite_n_probability(grouping, regressor_count, observation_count)
            <= 1.0 - MIN_FAILURE_PROBABILITY
}
