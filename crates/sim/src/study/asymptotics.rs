//! The large-N limits that a cell's regressors and cuts imply.

use std::collections::HashMap;

use intident_engine::theory::Grouping;
use intident_engine::{Bounds, Cuts, Fit, Gram, spectral_radius};
use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::expansion::Expansion;
use super::row::Reason;
use crate::distribution::Marginal;
use crate::experiment::{Cell, Correlation, TableData};
use crate::stats::normal_cdf;

/// A cell's [`AsymptoticLimits`], or why it has none.
pub(crate) type AsymptoticResult = Result<AsymptoticLimits, Reason>;

/// The number of terms in Mehler's series for a covariance under the copula.
const HERMITE_TERM_COUNT: usize = 24;

/// The large-N limits of a design. Bounds from the sample tend to the support.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct AsymptoticLimits {
    /// Each regressor's τ.
    pub taus: Vec<f64>,
    /// N·Var/σ² of b₀ to bₙ. Empty if the model is not identified at any N.
    pub variances: Vec<f64>,
    /// The same for least squares.
    pub least_squares_variances: Vec<f64>,
    /// The limit of ρ(ε), if the model is identified.
    pub radius: Option<f64>,
    /// The common grouping, if the regressors are i.i.d. It has τ/ω in place of τ, and so ωκ for κ.
    #[serde(skip)]
    pub grouping: Option<Grouping>,
    /// For a table, the expansion at the cell's N. Results store it, because they omit the table.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub table_expansion: Option<Expansion>,
}

/// A regressor's grouping, and the range of the normal score z of each group.
struct GroupedMarginal<'a> {
    marginal: &'a Marginal,
    grouping: Grouping,
    tails: [(f64, f64); 2],
}

impl AsymptoticLimits {
    pub fn of(cell: &Cell) -> AsymptoticResult {
        if !cell.x_error.is_none() {
            return Err("x has measurement error");
        }
        if cell.x.table().is_some() {
            let table = cell.table_data().ok_or("the table is not loaded")?;
            return Ok(
                Self::from_table(cell, table, |k| cell.x.bounds(k)).with_table_expansion(cell)
            );
        }
        Self::with_bounds(cell, |k| match cell.x.bounds(k) {
            Bounds::Known(low, high) => Ok((low, high)),
            Bounds::Sample => {
                (cell.x.marginal(k).and_then(|marginal| marginal.distribution.support()))
                    .ok_or("the cuts of an unbounded x move with N unless bounds are given")
            }
        })
    }

    /// Sets `table_expansion` for the N of `cell`, if it has a table. Nothing else depends on N.
    pub fn with_table_expansion(self, cell: &Cell) -> Self {
        let table_expansion = cell.x.table().and_then(|_| Expansion::new(cell, Some(&self)).ok());
        Self { table_expansion, ..self }
    }

    /// The approximate ρ(ε) at large N. Unlike `radius`, it also covers an unbounded x with bounds
    /// from the sample, and ignores any error in x.
    pub fn approximate_radius(cell: &Cell) -> Option<f64> {
        Some(Expansion::new(&Cell { observations: 10_000, ..cell.clone() }, None).ok()?.radius)
    }

    /// The limits for the true x, if distinct regressor k had the bounds `bounds_of(k)`.
    pub(super) fn with_bounds(
        cell: &Cell,
        bounds_of: impl Fn(usize) -> Result<(f64, f64), Reason>,
    ) -> AsymptoticResult {
        let distinct: Vec<_> = (0..cell.distinct_regressor_count())
            .map(|k| {
                let marginal = cell.x.marginal(k).ok_or("x has no distribution")?;
                Ok(GroupedMarginal::new(marginal, bounds_of(k)?, cell))
            })
            .collect::<Result<_, Reason>>()?;
        let regressors: Vec<_> = distinct.iter().cycle().take(cell.regressors).collect();
        let taus =
            regressors.iter().map(|regressor| regressor.grouping.tau * cell.relaxation).collect();
        let has_empty_group = distinct.iter().any(|GroupedMarginal { grouping, .. }| {
            grouping.lower.probability.min(grouping.upper.probability) < 1e-15
        });
        let limits = match cell.x.correlation().filter(|_| cell.regressors > 1) {
            _ if has_empty_group => Self::default(),
            Some(correlation) => Self::from_copula(&distinct, cell.regressors, correlation),
            None => Self::from_independent(&regressors),
        };
        Ok(Self { taus, ..limits })
    }

    fn from_independent(regressors: &[&GroupedMarginal]) -> Self {
        let prepend_intercept = |slope_variance: fn(&Grouping) -> f64| {
            let slopes = regressors.iter().map(|regressor| slope_variance(&regressor.grouping));
            let mean_terms =
                (regressors.iter().zip(slopes.clone())).map(|(regressor, variance)| {
                    regressor.marginal.distribution.mean().powi(2) * variance
                });
            std::iter::once(1.0 + mean_terms.sum::<f64>()).chain(slopes).collect()
        };
        let first = regressors[0].grouping;
        Self {
            variances: prepend_intercept(Grouping::variance_corrected),
            least_squares_variances: prepend_intercept(|grouping| 1.0 / grouping.variance),
            radius: (regressors.iter())
                .map(|regressor| (1.0 - regressor.grouping.kappa()).abs())
                .reduce(f64::max),
            grouping: regressors
                .iter()
                .all(|regressor| regressor.grouping == first)
                .then_some(first),
            ..Self::default()
        }
    }

    /// N·C tends to A⁻¹·G·A⁻ᵀ, with A = E[W·X] and G = N·E[W·Wᵀ] under the copula.
    fn from_copula(distinct: &[GroupedMarginal], n: usize, correlation: &Correlation) -> Self {
        let hermite: Vec<_> = distinct.iter().map(GroupedMarginal::expand_in_hermite).collect();
        let mut cache = HashMap::new();
        let entries = DMatrix::from_fn(n, n, |k, l| {
            let [row, column] = [k, l].map(|index| index % distinct.len());
            let grouping = distinct[row].grouping;
            if k == l {
                let gram = grouping.variance_corrected() * grouping.kappa().powi(2);
                return [grouping.kappa(), gram, grouping.variance];
            }
            let gamma = correlation.between(k, l);
            *cache.entry((row, column, gamma.to_bits())).or_insert_with(|| {
                let [system, gram] = distinct[row].compute_cross_terms(&distinct[column], gamma);
                let products = hermite[row].iter().zip(&hermite[column]).rev();
                [system, gram, products.fold(0.0, |sum, (a, b)| gamma * (sum + a * b))]
            })
        });
        let [system, gram, covariance] = [0, 1, 2].map(|index| entries.map(|entry| entry[index]));
        let iteration_matrix = DMatrix::identity(n, n) - &system;
        // Identical marginals make the matrix symmetric, and its eigenvalues far cheaper.
        let radius = match distinct {
            [_] => Some(iteration_matrix.symmetric_eigenvalues().amax()),
            _ => spectral_radius(&iteration_matrix),
        };
        let Some(inverse) = system.try_inverse() else { return Self::default() };
        let means =
            DVector::from_fn(n, |k, _| distinct[k % distinct.len()].marginal.distribution.mean());
        let list_variances = |slopes: DMatrix<f64>| {
            let intercept = 1.0 + means.dot(&(&slopes * &means));
            std::iter::once(intercept).chain(slopes.diagonal().iter().copied()).collect()
        };
        Self {
            radius,
            variances: list_variances(&inverse * gram * inverse.transpose()),
            least_squares_variances: (covariance.cholesky())
                .map_or(Vec::new(), |cholesky| list_variances(cholesky.inverse())),
            ..Self::default()
        }
    }

    /// The population of rows resampled from a table is the table itself.
    pub(super) fn from_table(
        cell: &Cell,
        table: &TableData,
        bounds_of: impl Fn(usize) -> Bounds,
    ) -> Self {
        let columns: Vec<Vec<_>> = (table.means.iter().enumerate())
            .map(|(k, mean)| table.column(k).map(|x| x + mean).collect())
            .collect();
        let bounds: Vec<_> = (0..columns.len()).map(bounds_of).collect();
        let Ok(fit) = Fit::new(&columns, &vec![0.0; table.rows()], cell.t, &bounds) else {
            return Self::default();
        };
        let scale_diagonal = |covariance: DMatrix<f64>| {
            covariance.diagonal().iter().map(|variance| variance * table.rows() as f64).collect()
        };
        Self {
            taus: fit.taus(),
            variances: scale_diagonal(fit.covariance(None, Gram::Full)),
            least_squares_variances: (fit.least_squares())
                .map_or(Vec::new(), |fit| scale_diagonal(fit.covariance)),
            radius: Some(fit.iteration(cell.relaxation).spectral_radius())
                .filter(|radius| radius.is_finite()),
            ..Self::default()
        }
    }

    /// The common grouping, under section 3's assumption of i.i.d. symmetric regressors.
    pub fn iid_symmetric_grouping(&self, cell: &Cell) -> Result<Grouping, Reason> {
        let is_symmetric = cell.x.marginal(0).is_some_and(Marginal::is_symmetric);
        self.grouping
            .filter(|_| is_symmetric)
            .ok_or("section 3 assumes independent regressors with one symmetric distribution")
    }
}

impl<'a> GroupedMarginal<'a> {
    fn new(marginal: &'a Marginal, bounds: (f64, f64), cell: &Cell) -> Self {
        let cuts = Cuts::from_bounds(marginal.distribution.mean(), bounds, cell.t);
        let tails = marginal.find_tails(cuts.lower[0], cuts.upper[0]);
        let [lower, upper] = tails.map(|tail| marginal.compute_group(Some(tail)));
        let (tau, variance) = (cuts.tau[0] / cell.relaxation, marginal.variance());
        Self { marginal, grouping: Grouping { lower, upper, tau, variance }, tails }
    }

    /// The entries of A and G in this regressor's row and the column of `other`. Both are integrals,
    /// over the z of `other`, of this regressor's mean weight given that z.
    fn compute_cross_terms(&self, other: &Self, correlation: f64) -> [f64; 2] {
        let conditional_sd = (1.0 - correlation * correlation).sqrt();
        let Grouping { lower, upper, tau, .. } = self.grouping;
        let weight = |z: f64| {
            let in_lower = normal_cdf((self.tails[0].1 - correlation * z) / conditional_sd);
            let in_upper = normal_cdf((correlation * z - self.tails[1].0) / conditional_sd);
            (in_upper / upper.probability - in_lower / lower.probability) / tau
        };
        let width = 3.0 * conditional_sd;
        let [in_lower, in_upper] =
            other.tails.map(|tail| other.marginal.integrate(Some(tail), width, weight));
        let Grouping { lower, upper, tau, .. } = other.grouping;
        [
            other.marginal.integrate(None, width, |z| weight(z) * other.marginal.at(z)),
            (in_upper / upper.probability - in_lower / lower.probability) / tau,
        ]
    }

    /// E[x·Heⱼ(z)]/√(j!) for j from 1. The covariance of two regressors is Σ γʲ·aⱼ·bⱼ.
    fn expand_in_hermite(&self) -> [f64; HERMITE_TERM_COUNT] {
        let hermite = |degree: usize, z: f64| {
            let step = |(previous, current): (f64, f64), j: usize| {
                (current, (z * current - (j as f64).sqrt() * previous) / (j as f64 + 1.0).sqrt())
            };
            (0..degree).fold((0.0, 1.0), step).1
        };
        std::array::from_fn(|index| {
            self.marginal.integrate(None, 2.0, |z| self.marginal.at(z) * hermite(index + 1, z))
        })
    }
}

/// The limits of each cell. Cells that differ only in N or the noise share one computation, except
/// that a table's limits are for one N.
pub(crate) fn compute_asymptotics(cells: &[Cell]) -> Vec<AsymptoticResult> {
    let key = |cell: &Cell| {
        let table_size = cell.x.table().map(|_| cell.observations);
        let x = cell.x.canonical_name().to_owned();
        let factors = [cell.t, cell.relaxation].map(f64::to_bits);
        (x, cell.regressors, table_size, factors, cell.x_error.is_none())
    };
    let distinct: HashMap<_, _> = cells.iter().map(|cell| (key(cell), cell)).collect();
    let limits: HashMap<_, _> =
        distinct.into_par_iter().map(|(key, cell)| (key, AsymptoticLimits::of(cell))).collect();
    cells.iter().map(|cell| limits[&key(cell)].clone()).collect()
}
