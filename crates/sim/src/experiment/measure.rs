//! The quantities that studies estimate.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Cell, Term};

macro_rules! measures {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// A quantity that a study estimates: the `measure` column of the results.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize, JsonSchema)]
        #[non_exhaustive]
        pub enum Measure {
            $($(#[$doc])* #[serde(rename = $name)] $variant,)*
        }

        impl Measure {
            /// Its name in experiments and results.
            pub const fn name(self) -> &'static str {
                [$($name),*][self as usize]
            }
        }
    };
}

measures! {
    /// P(the iteration converges).
    PConverged = "p_converged",
    /// 1 − P(the iteration converges).
    PNotConverged = "p_not_converged",
    /// P(a group is empty).
    PEmptyGroup = "p_empty_group",
    /// P(no group is empty, but I − ε is singular).
    PSingular = "p_singular",
    /// P(the estimate (12) exists, but the iteration does not converge).
    PDiverged = "p_diverged",
    /// The mean of N₁.
    LowerGroupSize = "lower_group_size",
    /// The mean of N₂.
    UpperGroupSize = "upper_group_size",
    /// The mean of the estimate.
    Mean = "mean",
    /// The mean of the error.
    Bias = "bias",
    /// The variance of the estimate.
    Variance = "variance",
    /// The covariance of two estimates.
    Covariance = "covariance",
    /// The 5% quantile of the limit's error.
    ErrorQ05 = "error_q05",
    /// The 25% quantile of the limit's error.
    ErrorQ25 = "error_q25",
    /// The median of the limit's error.
    ErrorQ50 = "error_q50",
    /// The 75% quantile of the limit's error.
    ErrorQ75 = "error_q75",
    /// The 95% quantile of the limit's error.
    ErrorQ95 = "error_q95",
    /// The median number of steps to come within `tolerance` of the limit.
    StepsQ50 = "steps_q50",
    /// The 90% quantile of the number of steps.
    StepsQ90 = "steps_q90",
    /// The 99% quantile of the number of steps.
    StepsQ99 = "steps_q99",
    /// The coverage of a 95% interval: from the true σ and the full G or, in the comparison study,
    /// from the estimator's own standard error.
    Coverage = "coverage",
    /// The coverage of a 95% interval from the true σ and the diagonal G.
    CoverageDiagonalG = "coverage_diagonal_g",
    /// The coverage of a 95% interval from the residual variance and the full G.
    CoverageEstimatedSd = "coverage_estimated_sd",
    /// The ratio of the slopes' variances from the diagonal G to the exact variances.
    DiagonalGVarianceRatio = "diagonal_g_variance_ratio",
    /// The ratio of the root mean square covariance from the diagonal G to the exact one.
    DiagonalGCovarianceRatio = "diagonal_g_covariance_ratio",
    /// The ratio of the variance of least squares to that of the method.
    Efficiency = "efficiency",
    /// The variance of the least squares estimate.
    LeastSquaresVariance = "least_squares_variance",
    /// The bias of the least squares estimate.
    LeastSquaresBias = "least_squares_bias",
    /// The mean of an entry of ε.
    EntryMean = "entry_mean",
    /// The variance of an entry of ε.
    EntryVariance = "entry_variance",
    /// The correlation of ε₁₂ and ε₂₁.
    EntryCorrelation = "entry_correlation",
    /// The mean of S, the sum of the squared entries of ε.
    SMean = "s_mean",
    /// The variance of S.
    SVariance = "s_variance",
    /// The mean of det ε, in units of √(n!·vⁿ).
    DeterminantMean = "determinant_mean",
    /// The variance of det ε, in units of n!·vⁿ.
    DeterminantVariance = "determinant_variance",
    /// The kurtosis of det ε about 0.
    DeterminantKurtosis = "determinant_kurtosis",
    /// P(|det ε| < 0.1·√(n!·vⁿ)).
    PDeterminantNear0 = "p_determinant_near_0",
    /// Spearman's correlation of S and z.
    SZRankCorrelation = "s_z_rank_correlation",
    /// The 5% quantile of the spectral radius ρ(ε).
    RadiusQ05 = "radius_q05",
    /// The median of ρ.
    RadiusQ50 = "radius_q50",
    /// The 95% quantile of ρ.
    RadiusQ95 = "radius_q95",
    /// The median of ρ².
    SquaredRadiusQ50 = "squared_radius_q50",
    /// The median of the paper's bound w.
    WQ50 = "w_q50",
    /// P(w < 1).
    PWBelow1 = "p_w_below_1",
    /// P(ρ² ≤ w).
    PLargestBelowW = "p_largest_below_w",
    /// P(w ≤ min|λ|²).
    PSmallestAboveW = "p_smallest_above_w",
    /// P(ρ² ≤ S − w).
    PLargestBelowSLessW = "p_largest_below_s_less_w",
    /// The mean of the standardised error.
    StandardisedMean = "standardised_mean",
    /// The variance of the standardised error.
    StandardisedVariance = "standardised_variance",
    /// The variance of the standardised combination of two errors.
    StandardisedPairVariance = "standardised_pair_variance",
    /// The standard deviation of the estimate.
    EmpiricalSe = "empirical_se",
    /// The root mean square of the error.
    Rmse = "rmse",
    /// The root mean square of the estimator's own standard errors.
    ModelSe = "model_se",
    /// P(the estimator's own 95% interval excludes 0).
    RejectionRate = "rejection_rate",
    /// The estimator's mean squared error divided by the method's, on the same trials.
    RelativeMse = "relative_mse",
    /// P(the estimator gives no estimate).
    PFailed = "p_failed",
}

impl Measure {
    /// The terms for which `cell` has a row of this measure.
    pub(crate) fn list_terms(self, cell: &Cell) -> Vec<Term> {
        use Measure::*;
        let n = cell.regressors;
        match self {
            _ if !cell.variance_reduction.estimates(self) => Vec::new(),
            LowerGroupSize | UpperGroupSize if cell.x.regressor_count().is_some() => {
                (1..=n).map(Term::Coefficient).collect()
            }
            Mean | Bias | Variance | ErrorQ05 | ErrorQ25 | ErrorQ50 | ErrorQ75 | ErrorQ95
            | Coverage | CoverageDiagonalG | CoverageEstimatedSd | Efficiency
            | LeastSquaresVariance | LeastSquaresBias | StandardisedMean | StandardisedVariance
            | EmpiricalSe | Rmse | ModelSe | RejectionRate | RelativeMse => {
                (0..=n).map(Term::Coefficient).collect()
            }
            Covariance | StandardisedPairVariance => {
                cell.list_pairs().map(|(k, l)| Term::Pair(k, l)).collect()
            }
            EntryMean | EntryVariance => (1..=n.min(2)).map(|l| Term::Pair(1, l)).collect(),
            EntryCorrelation => (2..=n.min(2)).map(|l| Term::Pair(1, l)).collect(),
            _ => vec![Term::All],
        }
    }

    /// Whether, in the comparison study, it needs the estimator's own standard errors.
    #[doc(hidden)]
    pub fn needs_std_errors(self) -> bool {
        matches!(self, Self::ModelSe | Self::Coverage | Self::RejectionRate)
    }

    /// The name of the quantity whose quantile this is, or else the measure's own name.
    pub(crate) fn quantity_name(self) -> &'static str {
        use Measure::*;
        match self {
            ErrorQ05 | ErrorQ25 | ErrorQ50 | ErrorQ75 | ErrorQ95 => "error",
            StepsQ50 | StepsQ90 | StepsQ99 => "steps",
            RadiusQ05 | RadiusQ50 | RadiusQ95 => "radius",
            SquaredRadiusQ50 => "squared_radius",
            WQ50 => "w",
            _ => self.name(),
        }
    }
}

impl fmt::Display for Measure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name())
    }
}
