//! The weight of each observation in each term, and the variances that follow from the weights.
//!
//! Both estimators are linear in the response, with instruments Z: the rows of W for the method,
//! and the centred regressors for least squares. Observation i has the weights hᵢ = (ZᵀX)⁻¹zᵢ and
//! the leverage pᵢ = 1/N + (xᵢ − a)·hᵢ. Deleting it, with Z fixed, changes the terms by
//! hᵢ·eᵢ/(1 − pᵢ), where eᵢ is its residual. The cost is one N×n×n matrix product.

use fearless_simd::{f64x8, prelude::*};
use nalgebra::{DMatrix, DVector};

use super::Fit;
use crate::lanes::{LANES, Lanes};
use crate::vectorized;

/// The number of observations in one matrix product.
const BLOCK_ROWS: usize = 32 * LANES;
/// A leverage this close to 1 is treated as 1, and a relative weight this small as 0.
const LEVERAGE_TOLERANCE: f64 = 1e-7;

/// An estimate with its delete-one diagnostics. Vectors of terms have b₀ first.
#[derive(Debug, Clone)]
pub struct Jackknife {
    /// b₀ and then the slopes.
    pub estimate: DVector<f64>,
    /// The residual of each observation.
    pub residuals: Vec<f64>,
    /// How each term depends on the observations.
    pub terms: Vec<TermInfluence>,
    /// eᵢ/(1 − pᵢ), the error of predicting each observation from the others. NaN at leverage 1.
    deleted_residuals: Vec<f64>,
    /// The index and the weights of each observation of leverage 1.
    essential_observations: Vec<(usize, Vec<f64>)>,
}

/// How one term depends on the observations.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub struct TermInfluence {
    /// The squared weights. Their sum is the term's variance given X, divided by σ².
    pub weights: SumOfSquares,
    /// The squared changes from deleting each observation. Their sum is the HC3 variance.
    pub changes: SumOfSquares,
}

impl Jackknife {
    /// The index of an observation of leverage 1 on which term `k` depends. The term is not identified
    /// without it, so its `changes` omit that observation and are not a valid variance.
    pub fn find_essential_observation(&self, k: usize) -> Option<usize> {
        let min_square = LEVERAGE_TOLERANCE.powi(2) * self.terms[k].weights.sum;
        let mut observations = self.essential_observations.iter();
        observations.find(|(_, weights)| weights[k].powi(2) > min_square).map(|(index, _)| *index)
    }

    /// Adds the observations of leverage 1, such as the only member of a group, to the changes. Their
    /// own deleted residuals do not exist, so it takes those of `other`, a fit of the same sample.
    pub fn impute_from(&mut self, other: &Self) {
        self.essential_observations.retain(|(index, weights)| {
            let Some(residual) =
                other.deleted_residuals.get(*index).filter(|residual| residual.is_finite())
            else {
                return true;
            };
            for (term, weight) in self.terms.iter_mut().zip(weights) {
                term.changes.add_block(
                    *index,
                    &Lanes::from_fn(|lane| f64::from(lane == 0) * weight * residual).0,
                );
            }
            false
        });
    }
}

/// A sum of squares over the observations, and its largest summand.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub struct SumOfSquares {
    /// The sum.
    pub sum: f64,
    /// The largest summand.
    pub max: f64,
    /// The index of the observation with the largest summand.
    pub max_index: usize,
}

impl SumOfSquares {
    /// Adds the squares of `values`, a multiple of `LANES` observations from `first_index` on.
    fn add_block(&mut self, first_index: usize, values: &[f64]) {
        let [sums, maxima]: [Lanes; 2] = vectorized!(simd => {
            let (mut sums, mut maxima) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 0.0));
            for &lanes in values.as_chunks().0 {
                let square = Lanes(lanes).load(simd) * Lanes(lanes).load(simd);
                (sums, maxima) = (sums + square, maxima.max(square));
            }
            [sums.into(), maxima.into()]
        });
        self.sum += sums.0.iter().sum::<f64>();
        let max = maxima.0.into_iter().fold(0.0, f64::max);
        if max > self.max
            && let Some(offset) = values.iter().position(|value| value * value == max)
        {
            (self.max, self.max_index) = (max, first_index + offset);
        }
    }
}

impl Fit {
    /// The estimate with its jackknife (HC3) variances. The groups are held fixed.
    pub fn jackknife(&self) -> Jackknife {
        let group_sizes = self.group_sizes();
        let solve = |rhs: &mut [Lanes]| self.estimator.lu.solve(rhs);
        self.compute_jackknife(&self.terms, solve, |k, values, instruments| {
            let (lower_cut, upper_cut) =
                (self.sample.cuts[k].lower[0], self.sample.cuts[k].upper[0]);
            let (lower_weight, upper_weight) =
                (-1.0 / group_sizes[k].0 as f64, 1.0 / group_sizes[k].1 as f64);
            for (instrument, &value) in instruments.iter_mut().zip(values) {
                *instrument = if value < lower_cut { lower_weight } else { 0.0 }
                    + if value > upper_cut { upper_weight } else { 0.0 };
            }
        })
    }

    /// The same for least squares. `None` if the regressors are numerically collinear.
    pub fn least_squares_jackknife(&self) -> Option<Jackknife> {
        let (solver, terms) = self.solve_least_squares()?;
        let solve = |rhs: &mut [Lanes]| solver.solve(rhs);
        Some(self.compute_jackknife(&terms, solve, |k, values, instruments| {
            let offset = self.centring_error(k);
            for (instrument, value) in instruments.iter_mut().zip(values) {
                *instrument = value - offset;
            }
        }))
    }

    /// The mean of regressor `k` in the centred sample, which is zero up to rounding.
    fn centring_error(&self, k: usize) -> f64 {
        self.sums.totals[k][0] / self.sums.observation_count as f64
    }

    /// `solve` applies (ZᵀX)⁻¹, and `write_instruments` maps a block of regressor k to that of Z.
    fn compute_jackknife(
        &self,
        estimate: &[Lanes],
        solve: impl Fn(&mut [Lanes]),
        write_instruments: impl Fn(usize, &[f64], &mut [f64]),
    ) -> Jackknife {
        let n = self.regressor_count();
        let residuals = self.sample.residuals(&estimate[1..]);
        let mean_weight = 1.0 / residuals.len() as f64;
        let inverse = invert_transposed(n, solve);
        let intercept_column = &inverse * -self.regressor_means();
        let mut gain = inverse.insert_column(0, 0.0);
        gain.set_column(0, &intercept_column);

        let mut instruments = DMatrix::zeros(BLOCK_ROWS, n);
        let mut weights = DMatrix::zeros(BLOCK_ROWS, n + 1);
        let mut terms = vec![TermInfluence::default(); n + 1];
        let (mut deleted_residuals, mut essential_observations) =
            (Vec::with_capacity(residuals.len()), Vec::new());
        for (block_index, block_residuals) in residuals.chunks(BLOCK_ROWS).enumerate() {
            let (start, row_count) = (block_index * BLOCK_ROWS, block_residuals.len());
            let get_regressor = |k: usize| &self.sample.columns[k][start..][..row_count];
            for (k, column) in instruments.as_mut_slice().chunks_mut(BLOCK_ROWS).enumerate() {
                write_instruments(k, get_regressor(k), column);
                column[row_count..].fill(0.0);
            }
            instruments.mul_to(&gain, &mut weights);
            let (columns, _) = weights.as_mut_slice().as_chunks_mut::<BLOCK_ROWS>();
            columns[0][..row_count].iter_mut().for_each(|weight| *weight += mean_weight);

            let mut complements = [1.0 - mean_weight; BLOCK_ROWS];
            for (k, column) in columns[1..].iter().enumerate() {
                let offset = self.centring_error(k);
                let rows = complements.iter_mut().zip(column).zip(get_regressor(k));
                rows.for_each(|((complement, weight), x)| *complement -= weight * (x - offset));
            }
            let mut factors = [0.0; BLOCK_ROWS];
            for (row, (residual, complement)) in block_residuals.iter().zip(complements).enumerate()
            {
                if complement.abs() > LEVERAGE_TOLERANCE {
                    factors[row] = residual / complement;
                    deleted_residuals.push(factors[row]);
                } else {
                    deleted_residuals.push(f64::NAN);
                    essential_observations
                        .push((start + row, columns.iter().map(|column| column[row]).collect()));
                }
            }
            for (term, column) in terms.iter_mut().zip(columns) {
                term.weights.add_block(start, column);
                column.iter_mut().zip(&factors).for_each(|(weight, factor)| *weight *= factor);
                term.changes.add_block(start, column);
            }
        }
        let estimate = self.to_original_units(estimate);
        Jackknife { estimate, residuals, terms, deleted_residuals, essential_observations }
    }
}

/// The transposed inverse of the `size`×`size` matrix that `solve` has factored. Every lane holds
/// the same matrix, so each vector of the right-hand side holds eight columns.
fn invert_transposed(size: usize, solve: impl Fn(&mut [Lanes])) -> DMatrix<f64> {
    let width = size.div_ceil(LANES);
    let mut rhs = Lanes::zeros(size * width);
    let values = Lanes::flatten_mut(&mut rhs);
    values.iter_mut().step_by(width * LANES + 1).for_each(|entry| *entry = 1.0);
    solve(&mut rhs);
    let values = Lanes::flatten_mut(&mut rhs);
    DMatrix::from_fn(size, size, |row, column| values[column * width * LANES + row])
}
