//! The variance over random designs to second order in 1/N: σ²·g/(κ²τ²·(N − a)).

use intident_engine::Bounds;
use serde::{Deserialize, Serialize};

use super::AsymptoticLimits;
use super::discretisation::{Discretisation, GroupSummary};
use super::row::Reason;
use crate::experiment::{Cell, Conditioning};

/// The largest `dispersion` at which the formula is within 3% of the simulated variance.
const MAX_DISPERSION: f64 = 0.25;
/// The formula takes the cuts of dependent regressors to move together. That causes a relative error
/// of up to √`dispersion`·(`inflation` − 1) at any N, and this is the limit on it.
const MAX_RANGE_INTERACTION: f64 = 0.02;
/// The largest kurtosis of x divided by N at which it is within 3%.
const MAX_KURTOSIS_PER_OBSERVATION: f64 = 0.12;

/// What the distribution of the true x implies at one N.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Expansion {
    /// N·Var/σ² of b₀ to bₙ.
    pub variances: Vec<f64>,
    /// The same for least squares. Empty if the regressors are collinear.
    pub least_squares_variances: Vec<f64>,
    /// N·Var/σ² of b₁ to bₙ by (14).
    pub variances_14: Vec<f64>,
    /// The size of the second-order term: the largest a/N, with each 1/r in a multiplied by the
    /// factor by which correlation inflates that regressor's variance.
    pub order: f64,
    /// The largest squared coefficient of variation that the sample's range gives a variance.
    pub dispersion: f64,
    /// The largest factor by which dependence between regressors inflates a slope's variance.
    pub inflation: f64,
    /// The largest fourth and eighth standardised moments of a regressor.
    pub moments: [f64; 2],
    /// The same within a group.
    pub group_moments: [f64; 2],
    pub min_group_size: f64,
    pub max_kappa: f64,
    /// The part of ρ(ε) that does not shrink as 1/√N.
    pub radius: f64,
    /// Whether nearly every trial converges, so that conditioning on convergence changes little.
    pub is_convergence_likely: bool,
}

struct Regressor {
    distribution: Discretisation,
    summary: GroupSummary,
    /// The bounds at which the large-N limits of dependent regressors are taken.
    reference_bounds: (f64, f64),
    /// `variance_factor` over its value at `reference_bounds`.
    range_effect: f64,
    moments: [f64; 2],
    group_moments: [f64; 2],
}

impl Regressor {
    fn new(cell: &Cell, k: usize) -> Result<Self, Reason> {
        let sample_size = cell.observations as f64;
        let distribution = match (cell.x.marginal(k), cell.table_data()) {
            (Some(marginal), _) => Discretisation::from_marginal(marginal),
            (None, table) => {
                Discretisation::from_column(table.ok_or("the table is not loaded")?, k)
            }
        };
        let summary = distribution.summarise(cell.x.bounds(k), cell);
        let reference_bounds = match cell.x.bounds(k) {
            Bounds::Known(low, high) => (low, high),
            Bounds::Sample => distribution.median_range(sample_size),
        };
        let reference = distribution.group_by_bounds(reference_bounds, cell.t);
        Ok(Self {
            range_effect: summary.variance_factor / reference.variance_corrected(),
            moments: distribution.compute_moments(),
            group_moments: distribution.compute_group_moments(reference_bounds, cell.t),
            distribution,
            summary,
            reference_bounds,
        })
    }
}

impl Expansion {
    /// `limits` are the cell's large-N limits, if it has any.
    pub fn new(cell: &Cell, limits: Option<&AsymptoticLimits>) -> Result<Self, Reason> {
        let (n, sample_size) = (cell.regressors, cell.observations as f64);
        let distinct: Vec<_> = (0..cell.distinct_regressor_count())
            .map(|k| Regressor::new(cell, k))
            .collect::<Result<_, _>>()?;
        let regressors: Vec<_> = distinct.iter().cycle().take(n).collect();
        let max =
            |value: &dyn Fn(&Regressor) -> f64| distinct.iter().map(value).fold(f64::MIN, f64::max);
        if !distinct
            .iter()
            .all(|regressor| regressor.summary.own_term.is_finite() && regressor.range_effect > 0.0)
        {
            return Err("a group is almost always empty");
        }
        let is_correlated = n > 1 && cell.x.correlation().is_some();
        let at_reference;
        let limits = match (limits.filter(|_| cell.has_known_bounds()), cell.table_data()) {
            (None, Some(table)) => {
                let bounds_of = |k: usize| {
                    Bounds::Known(distinct[k].reference_bounds.0, distinct[k].reference_bounds.1)
                };
                at_reference = AsymptoticLimits::from_table(cell, table, bounds_of);
                Some(&at_reference)
            }
            (None, None) if is_correlated => {
                at_reference =
                    AsymptoticLimits::with_bounds(cell, |k| Ok(distinct[k].reference_bounds))?;
                Some(&at_reference)
            }
            (limits, _) => limits,
        };
        if limits.is_some_and(|limits| limits.variances.len() != n + 1) {
            return Err("the model is not identified at any N");
        }

        let collect = |value: &dyn Fn(usize, &Regressor) -> f64| -> Vec<f64> {
            regressors.iter().enumerate().map(|(k, regressor)| value(k, regressor)).collect()
        };
        let first_order = collect(&|k, regressor| {
            limits.map_or(regressor.summary.variance_factor, |limits| {
                limits.variances[k + 1] * regressor.range_effect
            })
        });
        // aₖ = Σ[l≠k] 1/rₗ + the regressor's own term.
        let compute_a = |inverse_efficiencies: &[f64]| {
            let total: f64 = inverse_efficiencies.iter().sum();
            collect(&|k, regressor| total - inverse_efficiencies[k] + regressor.summary.own_term)
        };
        let inverse_efficiencies = collect(&|_, regressor| {
            regressor.summary.variance_factor * regressor.distribution.variance()
        });
        let a = compute_a(&inverse_efficiencies);
        let inflated =
            compute_a(&collect(&|k, regressor| first_order[k] * regressor.distribution.variance()));
        // Outside the formula's range, the limit on `a` only keeps the values finite.
        let inflate = |a: f64| 1.0 / (1.0 - (a / sample_size).min(0.5));
        // Var b₀ = σ²/N + μᵀCμ + tr(C·Var x)/N. `limits` has the first two terms for dependent x.
        let prepend_intercept = |slopes: Vec<f64>, limits: Option<&[f64]>, trace: f64| {
            let weigh = |variances: &[f64]| -> f64 {
                let means = regressors.iter().map(|regressor| regressor.distribution.mean);
                means.zip(variances).map(|(mean, variance)| mean.powi(2) * variance).sum()
            };
            let dependence = limits.map_or(1.0, |limits| (limits[0] - 1.0) / weigh(&limits[1..]));
            let mean_term = if dependence.is_finite() { dependence * weigh(&slopes) } else { 0.0 };
            std::iter::once(1.0 + mean_term + trace / sample_size).chain(slopes).collect()
        };
        let variances = prepend_intercept(
            collect(&|k, _| first_order[k] * inflate(a[k])),
            limits.map(|limits| &limits.variances[..]),
            collect(&|k, _| inverse_efficiencies[k] * inflate(a[k])).iter().sum(),
        );
        let least_squares_variances = match limits.map(|limits| &limits.least_squares_variances[..])
        {
            Some(limits) if limits.len() != n + 1 => Vec::new(),
            limits => prepend_intercept(
                collect(&|k, regressor| {
                    limits.map_or(1.0 / regressor.distribution.variance(), |limits| limits[k + 1])
                        * inflate(n as f64 - 1.0 + regressor.moments[0])
                }),
                limits,
                n as f64 * inflate(n as f64 + 2.0),
            ),
        };

        let max_kappa = max(&|regressor| regressor.summary.max_kappa);
        let own_radius = max(&|regressor| regressor.summary.radius);
        let dependent_radius = limits
            .and_then(|limits| limits.radius)
            .filter(|_| is_correlated || cell.x.table().is_some());
        // The eigenvalues of I − ε must stay below 2: both the edge of their bulk, and the one that
        // correlation separates from it.
        let width = (inverse_efficiencies.iter().sum::<f64>() / sample_size).sqrt();
        let max_efficiency = 1.0 / inverse_efficiencies.iter().copied().fold(f64::MAX, f64::min);
        let bulk_edge = max_kappa * (1.0 + width * (1.0 + max_efficiency) + n as f64 / sample_size);
        let outlier = dependent_radius.map_or(0.0, |radius| {
            (1.0 + radius).min(n as f64 * max_kappa)
                * (1.0 + width * width + 2.0 / sample_size.sqrt())
        });
        let expansion = Self {
            variances,
            least_squares_variances,
            variances_14: collect(&|_, regressor| regressor.summary.variance_14),
            order: a.iter().chain(&inflated).fold(0.0, |max, a| a.max(max)) / sample_size,
            dispersion: max(&|regressor| regressor.summary.dispersion),
            inflation: collect(&|k, regressor| first_order[k] / regressor.summary.variance_factor)
                .into_iter()
                .fold(1.0, f64::max),
            moments: [0, 1].map(|k| max(&|regressor| regressor.moments[k])),
            group_moments: [0, 1].map(|k| max(&|regressor| regressor.group_moments[k]).max(1.0)),
            min_group_size: -max(&|regressor| -regressor.summary.min_group_size),
            max_kappa,
            radius: dependent_radius.unwrap_or(0.0).max(own_radius),
            is_convergence_likely: bulk_edge.max(outlier) < 2.0,
        };
        // JSON cannot store a value that is not finite.
        let sum = expansion.variances.iter().chain(&expansion.least_squares_variances).sum::<f64>()
            + expansion.order
            + expansion.moments[1]
            + expansion.group_moments[1];
        if sum.is_finite() { Ok(expansion) } else { Err("a group is almost always empty") }
    }

    /// Checks that `cell` is in the range in which the variances have been validated to 3%.
    pub fn validate(&self, cell: &Cell) -> Result<&Self, Reason> {
        // a is derived for independent regressors with known bounds, and is approximate otherwise.
        let is_approximate =
            cell.x.table().is_some() || cell.x.correlation().is_some() || !cell.has_known_bounds();
        let min_ratio = if is_approximate { 15.0 } else { 10.0 };
        if self.order * min_ratio > 1.0 {
            Err("N is too small for the second-order variance to be within 3%")
        } else if self.dispersion > MAX_DISPERSION
            || self.dispersion.sqrt() * (self.inflation - 1.0) > MAX_RANGE_INTERACTION
        {
            Err("the sample's range varies too much for the second-order variance; give bounds")
        } else if self.moments[0] > MAX_KURTOSIS_PER_OBSERVATION * cell.observations as f64 {
            Err("x is too heavy-tailed at this N for the second-order variance")
        } else if cell.given == Conditioning::Converged && !self.is_convergence_likely {
            Err("too many trials diverge for the second-order variance; use given = \"identified\"")
        } else {
            Ok(self)
        }
    }
}
