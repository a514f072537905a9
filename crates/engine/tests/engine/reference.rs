//! A direct implementation of the paper's equations with an explicit W, and a sample generator.

use intident_engine::{Bounds, Fit, Gram};
use nalgebra::{DMatrix, DVector};
use rand::RngExt;
use rand_pcg::Pcg64;

/// The range of the regressors from [`Sample::draw`]. Its cuts are integers at t = 1, 2 and 3.
pub const RANGE: (f64, f64) = (0.0, 12.0);

#[derive(Clone)]
pub struct Sample {
    pub x: DMatrix<f64>,
    pub response: DVector<f64>,
    pub t: f64,
    pub bounds: Bounds,
}

impl Sample {
    /// Draws a sample with well-conditioned I − ε. With `has_ties`, x is an integer and is often
    /// equal to a cut.
    pub fn draw(
        rng: &mut Pcg64,
        shape: (usize, usize),
        t: f64,
        bounds: Bounds,
        has_ties: bool,
    ) -> Self {
        let (observation_count, n) = shape;
        loop {
            let x = DMatrix::from_fn(observation_count, n, |_, _| match has_ties {
                true => f64::from(rng.random_range(0..=12)),
                false => rng.random_range(RANGE.0..RANGE.1),
            });
            let response = DVector::from_fn(observation_count, |_, _| rng.random_range(-5.0..9.0));
            let sample = Self { x, response, t, bounds };
            let has_non_empty_groups =
                sample.groups().iter().flatten().all(|group| !group.is_empty());
            let inverse = has_non_empty_groups
                .then(|| (sample.weights() * &sample.x).try_inverse())
                .flatten();
            if inverse.is_some_and(|inverse| inverse.amax() < 20.0) {
                return sample;
            }
        }
    }

    pub fn fit(&self) -> Fit {
        let columns: Vec<_> = self.x.as_slice().chunks(self.x.nrows()).collect();
        let bounds = vec![self.bounds; columns.len()];
        Fit::new(&columns, self.response.as_slice(), self.t, &bounds).unwrap()
    }

    pub fn range(&self, k: usize) -> (f64, f64) {
        match self.bounds {
            Bounds::Sample => (self.x.column(k).min(), self.x.column(k).max()),
            Bounds::Known(low, high) => (low, high),
        }
    }

    fn compute_delta(&self, k: usize) -> f64 {
        (self.range(k).1 - self.range(k).0) / (self.t + 1.0)
    }

    /// The rows in each regressor's lower and upper group (4).
    pub fn groups(&self) -> Vec<[Vec<usize>; 2]> {
        let regressor_groups = |k| {
            let ((low, high), delta) = (self.range(k), self.compute_delta(k));
            let rows = || 0..self.x.nrows();
            [
                rows().filter(|&i| self.x[(i, k)] < low + delta).collect(),
                rows().filter(|&i| self.x[(i, k)] > high - delta).collect(),
            ]
        };
        (0..self.x.ncols()).map(regressor_groups).collect()
    }

    /// The weight matrix W.
    pub fn weights(&self) -> DMatrix<f64> {
        let mut weights = DMatrix::zeros(self.x.ncols(), self.x.nrows());
        for (k, groups) in self.groups().into_iter().enumerate() {
            let tau = self.t * self.compute_delta(k);
            for (group, sign) in groups.iter().zip([-1.0, 1.0]) {
                for &i in group {
                    weights[(k, i)] = sign / (tau * group.len() as f64);
                }
            }
        }
        weights
    }

    /// ε (6).
    pub fn iteration_matrix(&self) -> DMatrix<f64> {
        DMatrix::identity(self.x.ncols(), self.x.ncols()) - self.weights() * &self.x
    }

    /// Puts the intercept (2) before the slopes.
    fn prepend_intercept(&self, slopes: &DVector<f64>) -> DVector<f64> {
        slopes.clone().insert_row(0, (&self.response - &self.x * slopes).mean())
    }

    /// Steps 0 to `last_step` of (1)–(3): each corrects the slopes by the residuals' group means.
    pub fn iterates(&self, last_step: usize) -> Vec<DVector<f64>> {
        let (weights, mut slopes) = (self.weights(), DVector::zeros(self.x.ncols()));
        let step = |_| {
            slopes += &weights * (&self.response - &self.x * &slopes);
            self.prepend_intercept(&slopes)
        };
        (0..=last_step).map(step).collect()
    }

    /// Sₘ, or (I − ε)⁻¹ for `None`.
    fn compute_gain(&self, step: Option<usize>) -> DMatrix<f64> {
        let matrix = self.iteration_matrix();
        let identity = DMatrix::identity(matrix.nrows(), matrix.nrows());
        match step {
            Some(step) => (0..step).fold(identity.clone(), |sum, _| &identity + &matrix * sum),
            None => (identity - matrix).try_inverse().unwrap(),
        }
    }

    /// The limit (12).
    pub fn limit(&self) -> DVector<f64> {
        self.prepend_intercept(&(self.compute_gain(None) * (self.weights() * &self.response)))
    }

    /// The covariance of b₀ to bₙ, divided by σ².
    pub fn covariance(&self, step: Option<usize>, gram: Gram) -> DMatrix<f64> {
        let (weights, gain, means) = (self.weights(), self.compute_gain(step), self.x.row_mean());
        let sample_size = self.x.nrows() as f64;
        if matches!(gram, Gram::Full) {
            // The terms are linear in F, so this needs none of the formulas under test.
            let slopes = gain * weights;
            let intercept = (-means * &slopes).add_scalar(1.0 / sample_size);
            let mut linear_map = slopes.insert_row(0, 0.0);
            linear_map.set_row(0, &intercept);
            return &linear_map * linear_map.transpose();
        }
        let diagonal = DMatrix::from_diagonal(&(&weights * weights.transpose()).diagonal());
        let mut linear_map = gain.clone().insert_row(0, 0.0);
        linear_map.set_row(0, &(-means * gain));
        let mut covariance = &linear_map * diagonal * linear_map.transpose();
        covariance[(0, 0)] += 1.0 / sample_size;
        covariance
    }

    /// Least squares by QR: the estimate, and its covariance divided by σ².
    pub fn least_squares(&self) -> (DVector<f64>, DMatrix<f64>) {
        let (q, r) = self.x.clone().insert_column(0, 1.0).qr().unpack();
        let inverse = r.try_inverse().unwrap();
        (&inverse * (q.transpose() * &self.response), &inverse * inverse.transpose())
    }

    pub fn residuals(&self, terms: &DVector<f64>) -> DVector<f64> {
        &self.response - self.x.clone().insert_column(0, 1.0) * terms
    }
}

/// The spectral radius ρ, computed with nalgebra only.
pub fn reference_radius(matrix: &DMatrix<f64>) -> Option<f64> {
    let values = matrix.clone().try_schur(f64::EPSILON, 10_000)?.complex_eigenvalues();
    Some(values.iter().map(|value| value.re.hypot(value.im)).fold(0.0, f64::max))
}
