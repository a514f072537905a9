//! The studies as data: their names, measures and default steps. `crate::study` implements them.

use intident_experiments::example;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Measure::{self, *};
use super::{Conditioning, Prediction};

/// What an experiment measures.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Study {
    /// The mean of each iterate, the bias of the limit, and the steps needed to reach it.
    Expectation,
    /// The variance of the limit, against (14) and its correction.
    Variance,
    /// The covariances of the iterates and the limit, against the full and the diagonal G.
    Covariance,
    /// The ratio of the variance of least squares to that of the method, on the same draws.
    Efficiency,
    /// The entries, determinant and eigenvalues of ε, against the distributions in section 3.
    Spectrum,
    /// The probability that the iteration converges, against (18) and its correction.
    Convergence,
    /// Each trial's errors divided by their exact standard deviations, which `check` tests.
    Standardised,
    /// The method, least squares and your own estimator, on the same draws.
    Comparison,
}

/// A way to reach the same Monte Carlo error in fewer trials.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum VarianceReduction {
    /// Every trial draws its own x and noise.
    #[default]
    None,
    /// The variance study draws no noise, and averages the exact σ²C over designs.
    Conditional,
    /// The convergence study estimates a small `p_not_converged` by subset simulation. A trial is one
    /// independent replicate.
    Splitting,
}

impl VarianceReduction {
    pub(super) fn is_none(&self) -> bool {
        *self == Self::None
    }

    /// Whether its trials estimate `measure`, given that their study does.
    pub(crate) fn estimates(self, measure: Measure) -> bool {
        match self {
            Self::None => true,
            Self::Splitting => matches!(measure, PConverged | PNotConverged),
            Self::Conditional => measure == Variance || measure.is_outcome(),
        }
    }
}

impl Measure {
    /// Whether it describes the method's groups or iteration, which other estimators do not have.
    pub fn is_outcome(self) -> bool {
        OUTCOMES.contains(&self)
    }
}

/// The measures of every study.
const OUTCOMES: &[Measure] =
    &[PConverged, PNotConverged, PEmptyGroup, PSingular, PDiverged, LowerGroupSize, UpperGroupSize];
const ERROR_QUANTILES: &[Measure] = &[ErrorQ05, ErrorQ25, ErrorQ50, ErrorQ75, ErrorQ95];

struct Description {
    name: &'static str,
    example: &'static str,
    /// The measures other than `OUTCOMES`, with the primary measure first.
    measures: &'static [&'static [Measure]],
    /// Empty if the study measures only the limit.
    default_steps: &'static [usize],
}

impl Study {
    /// Every study.
    pub const ALL: &[Self] = &[
        Self::Expectation,
        Self::Variance,
        Self::Covariance,
        Self::Efficiency,
        Self::Spectrum,
        Self::Convergence,
        Self::Standardised,
        Self::Comparison,
    ];

    fn description(self) -> Description {
        match self {
            Self::Expectation => Description {
                name: "expectation",
                example: example::EXPECTATION,
                measures: &[&[Bias, Mean, Variance, StepsQ50, StepsQ90, StepsQ99], ERROR_QUANTILES],
                default_steps: &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12],
            },
            Self::Variance => Description {
                name: "variance",
                example: example::VARIANCE,
                measures: &[&[Variance, Bias], ERROR_QUANTILES],
                default_steps: &[],
            },
            Self::Covariance => Description {
                name: "covariance",
                example: example::COVARIANCE,
                measures: &[
                    &[Variance, Covariance, Bias],
                    &[Coverage, CoverageDiagonalG, CoverageEstimatedSd],
                    &[DiagonalGVarianceRatio, DiagonalGCovarianceRatio],
                    ERROR_QUANTILES,
                ],
                default_steps: &[0, 1],
            },
            Self::Efficiency => Description {
                name: "efficiency",
                example: example::EFFICIENCY,
                measures: &[
                    &[Efficiency, LeastSquaresVariance, LeastSquaresBias, Bias, Variance],
                    ERROR_QUANTILES,
                ],
                default_steps: &[],
            },
            Self::Spectrum => Description {
                name: "spectrum",
                example: example::SPECTRUM,
                measures: &[
                    &[RadiusQ50, RadiusQ05, RadiusQ95, SquaredRadiusQ50, WQ50],
                    &[EntryMean, EntryVariance, EntryCorrelation, SMean, SVariance],
                    &[DeterminantMean, DeterminantVariance, DeterminantKurtosis, PDeterminantNear0],
                    &[SZRankCorrelation],
                    &[PWBelow1, PLargestBelowW, PSmallestAboveW, PLargestBelowSLessW],
                ],
                default_steps: &[],
            },
            Self::Convergence => Description {
                name: "convergence",
                example: example::CONVERGENCE,
                measures: &[],
                default_steps: &[],
            },
            Self::Standardised => Description {
                name: "standardised",
                example: example::STANDARDISED,
                measures: &[
                    &[StandardisedVariance, StandardisedMean, StandardisedPairVariance],
                    ERROR_QUANTILES,
                ],
                default_steps: &[0, 2],
            },
            Self::Comparison => Description {
                name: "comparison",
                example: example::COMPARISON,
                measures: &[
                    &[Rmse, Bias, Variance, EmpiricalSe, ModelSe, RelativeMse],
                    &[Coverage, RejectionRate, PFailed],
                    ERROR_QUANTILES,
                ],
                default_steps: &[],
            },
        }
    }

    /// Its name in an experiment.
    pub fn name(self) -> &'static str {
        self.description().name
    }

    /// A commented experiment to start from.
    pub fn example(self) -> &'static str {
        self.description().example
    }

    /// Every measure that it reports, with the primary measure first.
    pub fn measures(self) -> impl Iterator<Item = Measure> {
        self.description().measures.iter().copied().flatten().chain(OUTCOMES).copied()
    }

    /// The measure that a summary shows, and the default measure of `precision`.
    pub fn primary_measure(self) -> Measure {
        self.measures().next().expect("every study measures `OUTCOMES`")
    }

    /// What `prediction` is for `measure`, for a heading or a legend.
    pub fn prediction_label(self, measure: Measure, prediction: Prediction) -> &'static str {
        match (prediction, measure) {
            (Prediction::Paper, Variance | Covariance) if self == Self::Covariance => {
                "paper: diagonal G"
            }
            (Prediction::Paper, Variance) => "paper: (14)",
            (Prediction::Paper, PConverged | PNotConverged | PWBelow1) => "paper: (18)",
            _ => prediction.name(),
        }
    }

    pub(super) fn default_conditioning(self) -> Conditioning {
        if self == Self::Comparison { Conditioning::Identified } else { Conditioning::default() }
    }

    pub(crate) fn default_steps(self) -> &'static [usize] {
        self.description().default_steps
    }

    /// Whether it has a row for each pair of coefficients.
    pub(crate) fn has_pairs(self) -> bool {
        self.measures().any(|measure| matches!(measure, Covariance | StandardisedPairVariance))
    }

    /// An estimate of the number of rows in a cell with `step_count` steps besides the limit.
    pub(super) fn estimate_row_count(
        self,
        regressors: usize,
        paired_regressors: usize,
        step_count: usize,
    ) -> usize {
        let per_term = if self == Self::Comparison { 34 } else { 2 };
        let pair_count =
            if self.has_pairs() { (paired_regressors + 1) * (paired_regressors / 2) } else { 0 };
        10 + (regressors + 1) * 5 + ((regressors + 1) * per_term + pair_count) * (step_count + 1)
    }
}
