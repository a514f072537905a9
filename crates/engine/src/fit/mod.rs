//! The estimator applied to one sample.

mod error;
mod iteration;
mod jackknife;
mod sample;

use std::sync::OnceLock;

use nalgebra::{Complex, DMatrix, DVector};

pub use error::FitError;
pub use iteration::Iteration;
pub use jackknife::{Jackknife, SumOfSquares, TermInfluence};
use sample::Sample;

use crate::covariance::{Covariance, Gram};
use crate::cuts::Bounds;

use crate::estimator::Estimator;
use crate::group_sums::GroupSums;

use crate::lanes::{Lanes, extract_lane_matrix};
use crate::least_squares::LeastSquares;

/// An estimate of F = b₀ + X·B from one sample. Vectors of terms have b₀ first.
#[derive(Debug, Clone)]
pub struct Fit {
    sample: Sample,
    sums: GroupSums,
    estimator: Estimator,
    /// The limit (12), for the centred response.
    terms: Vec<Lanes>,
    /// The eigenvalues of ε, computed on first use.
    eigenvalues: OnceLock<Option<Vec<Complex<f64>>>>,
}

/// Ordinary least squares on a [`Fit`]'s sample.
#[derive(Debug, Clone, PartialEq)]
pub struct LeastSquaresFit {
    /// b₀ and then the slopes.
    pub estimate: DVector<f64>,
    /// The covariance of `estimate`, divided by σ².
    pub covariance: DMatrix<f64>,
    /// The residual of each observation.
    pub residuals: Vec<f64>,
}

impl Fit {
    /// Fits `response` to the `regressors`, one slice each, with groups that each span 1/(t+1) of
    /// a regressor's `bounds`.
    ///
    /// # Errors
    /// Returns a [`FitError`] if the argument lengths disagree, if `t`, a bound or a value is out
    /// of range, or if the sample does not identify the coefficients: too few observations, a
    /// constant regressor, an empty group, or linearly dependent groupings or group means.
    pub fn new(
        regressors: &[impl AsRef<[f64]>],
        response: &[f64],
        t: f64,
        bounds: &[Bounds],
    ) -> Result<Self, FitError> {
        let sample = Sample::new(regressors, response, t, bounds)?;
        let n = regressors.len();
        let mut sums = sample.sum_groups(GroupSums::new(n, true));
        let mut estimator = Estimator::new(n);
        if !estimator.update(&mut sums, &sample.cuts).identified.contains(0) {
            return Err(FitError::diagnose(&estimator, &sample.count_overlaps()));
        }
        let mut terms = Lanes::zeros(n + 1);
        estimator.solve_limit(&mut terms);
        Ok(Self { sample, sums, estimator, terms, eigenvalues: OnceLock::new() })
    }

    fn regressor_count(&self) -> usize {
        self.estimator.regressor_count
    }

    fn regressor_means(&self) -> DVector<f64> {
        DVector::from_fn(self.regressor_count(), |k, _| self.estimator.means[k][0])
    }

    fn to_original_units(&self, terms: &[Lanes]) -> DVector<f64> {
        let mut terms = DVector::from_iterator(terms.len(), terms.iter().map(|term| term[0]));
        terms[0] += self.sample.response_origin;
        terms
    }

    /// The limit (12). It is a valid estimate whether or not the iteration converges.
    pub fn estimate(&self) -> DVector<f64> {
        self.to_original_units(&self.terms)
    }

    /// The residual of each observation.
    pub fn residuals(&self) -> Vec<f64> {
        self.sample.residuals(&self.terms[1..])
    }

    /// N₁ and N₂, the sizes of each regressor's lower and upper group.
    pub fn group_sizes(&self) -> Vec<(usize, usize)> {
        self.estimator
            .group_sizes
            .iter()
            .map(|[lower, upper]| (lower[0] as usize, upper[0] as usize))
            .collect()
    }

    /// Each regressor's τ.
    pub fn taus(&self) -> Vec<f64> {
        self.sample.cuts.iter().map(|cuts| cuts.tau[0]).collect()
    }

    /// The iteration matrix ε (6).
    pub fn iteration_matrix(&self) -> DMatrix<f64> {
        let n = self.regressor_count();
        let mut matrix = Lanes::zeros(n * n);
        self.estimator.write_iteration_matrix(&mut matrix);
        extract_lane_matrix(&matrix, n, 0)
    }

    /// The spectral radius ρ(ε).
    pub fn spectral_radius(&self) -> f64 {
        self.iteration(1.0).spectral_radius()
    }

    /// Whether the iteration (5) converges to the estimate.
    pub fn converges(&self) -> bool {
        self.estimator.outcomes().converged.contains(0)
    }

    /// An infinite iterator over the iterates of (5) with their intercepts, starting at step 0.
    pub fn iterates(&self) -> impl Iterator<Item = DVector<f64>> {
        self.iteration(1.0).iterates()
    }

    /// [`Iteration::steps_to_converge`] for the iteration (5).
    pub fn steps_to_converge(&self, tolerance: f64, max_steps: usize) -> Option<usize> {
        self.iteration(1.0).steps_to_converge(tolerance, max_steps)
    }

    /// The covariance of the terms given X, divided by σ²: Cᵐ at `step` m, or C for `None`.
    pub fn covariance(&self, step: Option<usize>, gram: Gram) -> DMatrix<f64> {
        let n = self.regressor_count();
        let mut covariance = Covariance::new(n);
        covariance.reset(&self.estimator, &self.sample.count_overlaps());
        match step {
            Some(step) => (0..step).for_each(|_| covariance.advance()),
            None => covariance.advance_to_limit(&self.estimator),
        }
        let mut matrix = Lanes::zeros((n + 1) * (n + 1));
        covariance.write_matrix(&self.estimator, gram, &mut matrix);
        extract_lane_matrix(&matrix, n + 1, 0)
    }

    /// The factored normal equations, and their solution for the centred response.
    fn solve_least_squares(&self) -> Option<(LeastSquares, Vec<Lanes>)> {
        let n = self.regressor_count();
        let mut solver = LeastSquares::new(n);
        self.sample.accumulate(&mut solver, LeastSquares::add_chunk, LeastSquares::reduce_lanes);
        if !solver.update(&self.sums).contains(0) {
            return None;
        }
        let mut terms = Lanes::zeros(n + 1);
        solver.write_estimate(&self.estimator, &mut terms);
        // One step of iterative refinement reduces the rounding error of the normal equations.
        let mut correction =
            self.sample.regressor_dot_products(&self.sample.residuals(&terms[1..]));
        solver.solve(&mut correction);
        terms[1..].iter_mut().zip(correction).for_each(|(slope, increment)| *slope += increment);
        self.estimator.set_intercept(&mut terms, self.estimator.response[n]);
        Some((solver, terms))
    }

    /// Least squares on the same sample. `None` if the regressors are numerically collinear.
    pub fn least_squares(&self) -> Option<LeastSquaresFit> {
        let n = self.regressor_count();
        let (solver, terms) = self.solve_least_squares()?;
        let mut covariance = Lanes::zeros((n + 1) * (n + 1));
        solver.write_covariance(&self.estimator, &mut covariance);
        Some(LeastSquaresFit {
            estimate: self.to_original_units(&terms),
            covariance: extract_lane_matrix(&covariance, n + 1, 0),
            residuals: self.sample.residuals(&terms[1..]),
        })
    }
}
