//! The relaxed iteration on one sample, and the relaxation factor that converges fastest.

use nalgebra::{DMatrix, DVector};

use super::Fit;
use crate::convergence::CONVERGENCE_LIMIT;
use crate::eigenvalues::{eigenvalues, spectral_radius};

/// The upper limit of the search for the best relaxation factor.
const MAX_RELAXATION: f64 = 2.0;

/// The iteration Bᵐ = Bᵐ⁻¹ + ω·(B⁰ − (I−ε)·Bᵐ⁻¹) of a [`Fit`], started from ω·B⁰.
///
/// At ω = 1 it is the paper's iteration (5). Its limit does not depend on ω.
#[derive(Debug, Clone, Copy)]
pub struct Iteration<'a> {
    pub(super) fit: &'a Fit,
    pub(super) relaxation: f64,
}

impl<'a> Iteration<'a> {
    /// I − ω·(I−ε), by which each step multiplies the error.
    fn build_matrix(self) -> DMatrix<f64> {
        let mut matrix = self.fit.iteration_matrix() * self.relaxation;
        matrix.set_diagonal(&matrix.diagonal().add_scalar(1.0 - self.relaxation));
        matrix
    }

    /// The spectral radius of I − ω·(I−ε). The eigenvalues of ε are computed once for each [`Fit`].
    pub fn spectral_radius(self) -> f64 {
        let Self { fit, relaxation } = self;
        match fit.eigenvalues.get_or_init(|| eigenvalues(&fit.iteration_matrix())) {
            Some(values) => values
                .iter()
                .map(|value| value * relaxation + (1.0 - relaxation))
                .map(|value| value.re.hypot(value.im))
                .fold(0.0, f64::max),
            None => spectral_radius(&self.build_matrix()).unwrap_or(f64::INFINITY),
        }
    }

    /// Whether the iterates converge to the estimate.
    pub fn converges(self) -> bool {
        if self.relaxation == 1.0 {
            // The estimator has already decided this, without eigenvalues.
            self.fit.converges()
        } else {
            self.spectral_radius() < CONVERGENCE_LIMIT
        }
    }

    /// ω·B⁰, the slopes at step 0.
    fn initial_slopes(self) -> DVector<f64> {
        let estimator = &self.fit.estimator;
        DVector::from_fn(estimator.regressor_count, |k, _| {
            self.relaxation * estimator.response[k][0] / self.fit.sample.cuts[k].tau[0]
        })
    }

    /// An infinite iterator over the iterates with their intercepts (2), starting at step 0.
    pub fn iterates(self) -> impl Iterator<Item = DVector<f64>> + 'a {
        let (matrix, initial) = (self.build_matrix(), self.initial_slopes());
        let means = self.fit.regressor_means();
        let response_mean =
            self.fit.estimator.response[means.len()][0] + self.fit.sample.response_origin;
        std::iter::successors(Some(initial.clone()), move |slopes| {
            Some(&matrix * slopes + &initial)
        })
        .map(move |slopes| {
            let intercept = response_mean - means.dot(&slopes);
            slopes.insert_row(0, intercept)
        })
    }

    /// The first step m at which maxₖ τₖ·|Bᵐₖ − Bₖ| ≤ `tolerance`·maxₖ τₖ·|Bₖ|, where B is the
    /// limit. `None` if the iteration diverges or needs more than `max_steps` steps.
    pub fn steps_to_converge(self, tolerance: f64, max_steps: usize) -> Option<usize> {
        if !self.converges() {
            return None;
        }
        let (matrix, taus) = (self.build_matrix(), DVector::from_vec(self.fit.taus()));
        let limit = self.fit.estimate().remove_row(0);
        let absolute_tolerance = tolerance * limit.component_mul(&taus).amax();
        std::iter::successors(Some(self.initial_slopes() - limit), |error| Some(&matrix * error))
            .take(max_steps.saturating_add(1))
            .position(|error| error.component_mul(&taus).amax() <= absolute_tolerance)
    }
}

impl Fit {
    /// The iteration with the relaxation factor ω = `relaxation`.
    pub fn iteration(&self, relaxation: f64) -> Iteration<'_> {
        Iteration { fit: self, relaxation }
    }

    /// The ω in (0, 2] that minimises the spectral radius. `None` if no ω converges, which is the
    /// case when an eigenvalue of I − ε has a real part of zero or less.
    pub fn best_relaxation(&self) -> Option<f64> {
        // The radius is a maximum of convex functions of ω, so a ternary search finds its minimum.
        let radius = |relaxation| self.iteration(relaxation).spectral_radius();
        let (mut low, mut high) = (0.0, MAX_RELAXATION);
        while high - low > 1e-12 {
            let third = (high - low) / 3.0;
            if radius(low + third) <= radius(high - third) {
                high -= third;
            } else {
                low += third;
            }
        }
        self.iteration(high).converges().then_some(high)
    }
}
