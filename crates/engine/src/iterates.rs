//! The iteration (5), step by step.

use fearless_simd::{f64x8, prelude::*};

use crate::estimator::Estimator;
use crate::kernel::{MatrixView, set_product};
use crate::lanes::{Lanes, Mask};
use crate::vectorized;

/// The iterates Bᵐ = B⁰ + ε·Bᵐ⁻¹ of eight samples.
#[derive(Debug, Clone)]
pub struct Iterates {
    matrix: Vec<Lanes>,
    initial_slopes: Vec<Lanes>,
    /// The intercept and slopes of the current step.
    terms: Vec<Lanes>,
    scratch: Vec<Lanes>,
}

impl Iterates {
    /// Allocates the buffers for `regressor_count` regressors.
    pub fn new(regressor_count: usize) -> Self {
        Self {
            matrix: Lanes::zeros(regressor_count * regressor_count),
            initial_slopes: Lanes::zeros(regressor_count),
            terms: Lanes::zeros(regressor_count + 1),
            scratch: Lanes::zeros(regressor_count),
        }
    }

    /// Resets the iteration to step 0: B⁰ = W·F (3).
    pub fn reset(&mut self, estimator: &Estimator) {
        estimator.write_iteration_matrix(&mut self.matrix);
        for (k, initial_slopes) in self.initial_slopes.iter_mut().enumerate() {
            *initial_slopes = estimator.response[k] * estimator.inverse_tau[k];
        }
        self.terms[1..].copy_from_slice(&self.initial_slopes);
    }

    /// Advances the iteration from step m to m + 1.
    pub fn advance(&mut self) {
        multiply_in_place(&self.matrix, &mut self.terms[1..], &mut self.scratch);
        for (slope, initial_slopes) in self.terms[1..].iter_mut().zip(&self.initial_slopes) {
            *slope += *initial_slopes;
        }
    }

    /// b₀ᵐ (2) and then Bᵐ.
    pub fn terms(&mut self, estimator: &Estimator) -> &[Lanes] {
        estimator.set_intercept(&mut self.terms, estimator.response[estimator.regressor_count]);
        &self.terms
    }

    /// Replaces `vector` by ε·`vector`.
    pub fn apply_matrix(&mut self, vector: &mut [Lanes]) {
        multiply_in_place(&self.matrix, vector, &mut self.scratch);
    }

    /// The first step m at which maxₖ τₖ·|Bᵐₖ − Bₖ| ≤ `tolerance`·maxₖ τₖ·|Bₖ|, where B is
    /// `limit[1..]`. Infinity for lanes outside `active_lanes` or that need more than `max_steps`.
    /// Overwrites the iterates: call [`Self::reset`] before using them again.
    pub fn steps_to_converge(
        &mut self,
        estimator: &Estimator,
        limit: &[Lanes],
        (tolerance, max_steps): (f64, usize),
        active_lanes: Mask,
    ) -> Lanes {
        self.reset(estimator);
        let (error, tau) = (&mut self.terms[1..], &mut self.initial_slopes);
        for k in 0..error.len() {
            error[k] = error[k] - limit[k + 1];
            tau[k] = estimator.inverse_tau[k].map(f64::recip);
        }
        vectorized!(simd => {
            let absolute_tolerance = max_scaled_slope(simd, &limit[1..], tau) * tolerance;
            let (mut steps, mut pending) = (Lanes::splat(f64::INFINITY), active_lanes);
            for step in 0..=max_steps {
                let within_tolerance =
                    pending & max_scaled_slope(simd, error, tau).simd_le(absolute_tolerance).into();
                within_tolerance.lanes().for_each(|lane| steps.0[lane] = step as f64);
                pending = pending & !within_tolerance;
                if pending == Mask::NONE {
                    break;
                }
                // Each step multiplies the error Bᵐ − B by ε.
                multiply_in_place(&self.matrix, error, &mut self.scratch);
            }
            steps
        })
    }
}

fn multiply_in_place(matrix: &[Lanes], vector: &mut [Lanes], scratch: &mut [Lanes]) {
    let n = vector.len();
    set_product(scratch, MatrixView::new(matrix, n, n), MatrixView::new(vector, n, 1));
    vector.copy_from_slice(scratch);
}

#[inline(always)]
fn max_scaled_slope<S: Simd>(simd: S, slopes: &[Lanes], tau: &[Lanes]) -> f64x8<S> {
    let mut max_value = f64x8::splat(simd, 0.0);
    for (slope, tau) in slopes.iter().zip(tau) {
        max_value = max_value.max((slope.load(simd) * tau.load(simd)).abs());
    }
    max_value
}
