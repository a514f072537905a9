//! The plots that a study declares. The report crate draws them.

use crate::experiment::{Measure, Prediction};

/// One of a study's plots.
#[derive(Debug, Clone, Copy)]
pub enum Plot {
    /// A measure along one axis, with its predictions.
    Curve(Curve),
    /// Every variance and covariance against its two predictions.
    CovarianceScatter,
    /// Heat maps of the covariances at the limit.
    CovarianceMaps,
    /// Eigenvalues of ε, with the unit circle and the predicted ellipse.
    Eigenvalues,
    /// P(convergence) over n and N, when both are swept.
    ConvergenceMap(Measure),
    /// A table of the t that maximises the primary measure, when t is swept.
    BestT,
}

impl Plot {
    /// The stem of its files, or `None` for a table.
    pub fn name(&self) -> Option<&'static str> {
        match self {
            Self::Curve(curve) => Some(curve.name),
            Self::CovarianceScatter => Some("covariance"),
            Self::CovarianceMaps => Some("covariance_maps"),
            Self::Eigenvalues => Some("eigenvalues"),
            Self::ConvergenceMap(_) => Some("convergence_map"),
            Self::BestT => None,
        }
    }
}

/// The horizontal axis of a [`Curve`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum XAxis {
    /// N, or another sweep if N has one value.
    Observations,
    /// t, or another sweep if t has one value.
    T,
    /// The step m.
    Step,
}

/// The vertical scale of a [`Curve`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum YScale {
    /// Linear, over the range of the values.
    Linear,
    /// Logarithmic, if any value is positive.
    Log,
    /// Linear, from 0 to 1.
    Probability,
}

/// A measure along one axis.
#[derive(Debug, Clone, Copy)]
pub struct Curve {
    /// The file stem.
    pub name: &'static str,
    /// The heading. If it is empty, it is composed of the axis labels.
    pub title: &'static str,
    /// The measure.
    pub measure: Measure,
    /// A second measure to draw with hollow points, and its name in the legend.
    pub secondary_measure: Option<(Measure, &'static str)>,
    /// The vertical axis's label, in which `{}` stands for the term. If it is empty, it is the
    /// measure's name.
    pub label: &'static str,
    /// The horizontal axis.
    pub x_axis: XAxis,
    /// The scale of the vertical axis.
    pub y_scale: YScale,
    /// The value at which to draw a horizontal reference line.
    pub reference: Option<f64>,
    /// Whether the predictions are also evaluated between the cells' values of N.
    pub is_smooth: bool,
    /// The predictions to draw, with their names in the legend. An empty name stands for
    /// `Study::prediction_label`.
    pub predictions: &'static [(Prediction, &'static str)],
    /// The prediction by which a strip below the plot divides every value.
    pub ratio_to: Option<Prediction>,
}

impl Curve {
    /// `measure` against N, with every prediction under its default name.
    pub const fn from_measure(measure: Measure) -> Self {
        use Measure::*;
        let (y_scale, label) = match measure {
            PConverged => (YScale::Probability, "P(convergence)"),
            PNotConverged => (YScale::Log, "P(no convergence)"),
            PEmptyGroup => (YScale::Probability, "P(a group is empty)"),
            PSingular => (YScale::Probability, "P(I − ε is singular)"),
            PDiverged => (YScale::Probability, "P(divergence)"),
            Variance => (YScale::Log, "variance of {}"),
            LeastSquaresVariance => (YScale::Log, "least squares variance of {}"),
            Efficiency => (YScale::Linear, "efficiency for {}"),
            RadiusQ50 => (YScale::Linear, "median spectral radius ρ"),
            SquaredRadiusQ50 => (YScale::Log, "median of ρ²"),
            StepsQ50 => (YScale::Linear, "median number of steps"),
            _ => (YScale::Linear, ""),
        };
        Self {
            y_scale,
            is_smooth: matches!(measure, PConverged | PNotConverged),
            predictions: &[
                (Prediction::Paper, ""),
                (Prediction::Corrected, ""),
                (Prediction::Exact, ""),
            ],
            ..Self::of(measure, "", label)
        }
    }

    /// A measure against N on a linear axis, with no predictions. Its file is named after it.
    pub(super) const fn of(measure: Measure, title: &'static str, label: &'static str) -> Self {
        Self {
            name: measure.name(),
            title,
            measure,
            secondary_measure: None,
            label,
            x_axis: XAxis::Observations,
            y_scale: YScale::Linear,
            reference: None,
            is_smooth: false,
            predictions: &[],
            ratio_to: None,
        }
    }
}
