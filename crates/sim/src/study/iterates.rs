//! The errors and covariances of the iterates at each of a cell's steps.

use std::mem::replace;
use std::sync::Arc;

use intident_engine::{Covariance, Gram, Iterates, Lanes};

use crate::experiment::Cell;
use crate::stats::Moments;
use crate::tally::{BlockAccumulator, Series};
use crate::trial::Batch;

/// The diagonal of C.
pub(super) const EXACT_VARIANCE: Series<Moments> = Series::new("exact_variance");
/// Bᵐ − B for each step and term.
pub(super) const STEP_ERROR: Series<Moments> = Series::new("step_error");

/// The errors of b₀ to bₙ at each of a cell's steps and then at the limit, one after another.
pub(super) struct IterateErrors {
    steps: Arc<[usize]>,
    pub iterates: Iterates,
    /// Bᵐ − B.
    pub errors: Vec<Lanes>,
    /// Their exact means given X: −εᵐ⁺¹B by (11), and by (2) for b₀.
    pub biases: Vec<Lanes>,
    power: Vec<Lanes>,
}

impl IterateErrors {
    pub fn new(cell: &Cell) -> Self {
        let terms = cell.regressors + 1;
        let all = Lanes::zeros(terms * (cell.steps.len() + 1));
        Self {
            steps: cell.steps.clone(),
            iterates: Iterates::new(cell.regressors),
            errors: all.clone(),
            biases: all,
            power: Lanes::zeros(terms),
        }
    }

    pub fn compute(&mut self, batch: &Batch) {
        let terms = batch.true_coefficients.len();
        self.iterates.reset(batch.estimator);
        let mut current_step = 0;
        for (&step, errors) in self.steps.iter().zip(self.errors.chunks_exact_mut(terms)) {
            (replace(&mut current_step, step)..step).for_each(|_| self.iterates.advance());
            let estimates = self.iterates.terms(batch.estimator);
            for (k, (error, estimate)) in errors.iter_mut().zip(estimates).enumerate() {
                *error = *estimate - batch.true_coefficients[k];
            }
        }
        self.errors[terms * self.steps.len()..].copy_from_slice(batch.errors);

        if batch.has_new_design && batch.true_coefficients.iter().any(|term| *term != Lanes::ZERO) {
            for (power, &coefficient) in self.power.iter_mut().zip(batch.true_coefficients) {
                *power = -coefficient;
            }
            let mut exponent = 0;
            for (&step, biases) in self.steps.iter().zip(self.biases.chunks_exact_mut(terms)) {
                (replace(&mut exponent, step + 1)..=step)
                    .for_each(|_| self.iterates.apply_matrix(&mut self.power[1..]));
                biases.copy_from_slice(&self.power);
                batch.estimator.set_intercept(biases, Lanes::ZERO);
            }
        }
    }
}

/// Cᵐ at each of a cell's steps, and then C.
pub(super) struct IterateCovariances {
    steps: Arc<[usize]>,
    covariance: Covariance,
    matrix: Vec<Lanes>,
}

impl IterateCovariances {
    pub fn new(cell: &Cell) -> Self {
        let terms = cell.regressors + 1;
        Self {
            steps: cell.steps.clone(),
            covariance: Covariance::new(cell.regressors),
            matrix: Lanes::zeros(terms * terms),
        }
    }

    /// Passes each matrix, for each of the `grams`, to `consume`.
    pub fn compute(
        &mut self,
        batch: &Batch,
        grams: &[Gram],
        mut consume: impl FnMut(Gram, &[Lanes]),
    ) {
        self.covariance.reset(batch.estimator, batch.sums);
        let mut current_step = 0;
        for step in self.steps.iter().map(Some).chain([None]) {
            match step {
                Some(&step) => {
                    (replace(&mut current_step, step)..step).for_each(|_| self.covariance.advance())
                }
                None => self.covariance.advance_to_limit(batch.estimator),
            }
            for &gram in grams {
                self.covariance.write_matrix(batch.estimator, gram, &mut self.matrix);
                consume(gram, &self.matrix);
            }
        }
    }
}

/// The diagonal of C, which is recomputed only when the design changes.
pub(super) struct ExactVariance {
    covariances: IterateCovariances,
    variances: Vec<Lanes>,
}

impl ExactVariance {
    pub fn new(cell: &Cell) -> Self {
        let covariances =
            IterateCovariances { steps: Arc::new([]), ..IterateCovariances::new(cell) };
        Self { covariances, variances: Vec::new() }
    }

    /// Returns the variances of b₀ to bₙ in `batch`, divided by σ².
    pub fn update(&mut self, batch: &Batch) -> &mut [Lanes] {
        if batch.has_new_design {
            self.variances.clear();
            self.covariances.compute(batch, &[Gram::Full], |_, matrix| {
                self.variances.extend(super::diagonal(matrix))
            });
        }
        &mut self.variances
    }

    /// Records the variances of `batch` as [`EXACT_VARIANCE`].
    pub fn record(&mut self, batch: &Batch, accumulator: &mut BlockAccumulator) {
        if batch.has_new_design {
            accumulator.add_moments(EXACT_VARIANCE, self.update(batch), batch.included);
        } else {
            accumulator.count_moments(EXACT_VARIANCE, &self.variances, batch.included);
        }
    }
}
