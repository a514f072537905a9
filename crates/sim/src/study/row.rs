//! One row of the results.

use crate::experiment::{Conditioning, EstimatorKind, Measure, Prediction, Step, Term};
use crate::stats::Estimate;

/// Why a value is missing or unreliable. It is empty if a row simply has no such value.
pub(crate) type Reason = &'static str;

/// A prediction, or why there is none.
pub(super) type Predicted = Result<f64, Reason>;

/// One estimate of one cell, with its predictions.
#[derive(Debug, Clone)]
pub struct Row {
    /// The estimator that it describes.
    pub estimator: EstimatorKind,
    /// What is estimated.
    pub measure: Measure,
    /// The coefficient, or pair of coefficients, that it refers to.
    pub term: Term,
    /// The step of the iteration.
    pub step: Step,
    /// The estimate, with its Monte Carlo error.
    pub figure: Estimate,
    /// The paper's prediction.
    pub paper: Option<f64>,
    /// The corrected closed form, where it has been validated.
    pub corrected: Option<f64>,
    /// The value that is exact given X, averaged over the same trials.
    pub exact: Option<f64>,
    /// The trials that the estimate is computed from.
    pub given: Conditioning,
    /// Whether the estimate's intervals are reliable.
    pub status: Status,
    /// Why the estimate is unreliable or, if it is reliable, why a prediction is missing.
    pub note: &'static str,
    /// Why each prediction is missing, in the order of [`Prediction::ALL`].
    reasons: [Reason; 3],
}

/// Whether an estimate's intervals are reliable. It follows from the cell and the number of trials.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    /// They are.
    Ok,
    /// Rare trials can dominate the moment, so this many trials do not show its error.
    Dominated,
    /// The estimate, or its Monte Carlo error, needs a moment that the noise does not have.
    NoMoments,
    /// It is a moment of an external estimator, so its error rests on the sample alone.
    UnknownTails,
}

impl Status {
    /// Its name in results.
    pub fn name(self) -> &'static str {
        ["ok", "dominated", "no_moments", "unknown_tails"][self as usize]
    }
}

/// Formats a measure with its term and step: `variance b1, step 2`.
pub(crate) fn describe(measure: &str, term: Term, step: Step) -> String {
    let term = if term == Term::All { String::new() } else { format!(" {term}") };
    let step = if let Step::At(step) = step { format!(", step {step}") } else { String::new() };
    format!("{measure}{term}{step}")
}

impl Row {
    /// A row at the limit, with status `ok` and no prediction.
    pub(super) fn new(measure: Measure, term: Term, figure: Estimate, given: Conditioning) -> Self {
        Self {
            estimator: EstimatorKind::Method,
            measure,
            term,
            step: Step::Limit,
            figure,
            paper: None,
            corrected: None,
            exact: None,
            given,
            status: Status::Ok,
            note: "",
            reasons: [""; 3],
        }
    }

    /// One of the predictions.
    pub fn predicted(&self, prediction: Prediction) -> Option<f64> {
        [self.paper, self.corrected, self.exact][prediction as usize]
    }

    /// Why `prediction` is missing. It is empty if the measure has no such prediction.
    pub fn missing_reason(&self, prediction: Prediction) -> &'static str {
        self.reasons[prediction as usize]
    }

    /// The measure with its term and step, after any estimator other than the method:
    /// `variance b1, step 2` or `external bias b1`.
    pub fn describe(&self) -> String {
        describe(&self.with_estimator_prefix(self.measure.name()), self.term, self.step)
    }

    /// Prefixes `name` with the estimator, unless that is the method.
    pub(crate) fn with_estimator_prefix(&self, name: &str) -> String {
        match self.estimator {
            EstimatorKind::Method => name.into(),
            estimator => format!("{} {name}", estimator.name()),
        }
    }

    /// The row and column of the covariance matrix that this row estimates, if it estimates one.
    #[doc(hidden)]
    pub fn covariance_index(&self) -> Option<(usize, usize)> {
        match (self.measure, self.term) {
            (Measure::Variance, Term::Coefficient(k)) => Some((k, k)),
            (Measure::Covariance, Term::Pair(k, l)) => Some((k, l)),
            _ => None,
        }
    }

    pub(super) fn set_step(&mut self, step: Step) -> &mut Self {
        self.step = step;
        self
    }

    pub(super) fn set_given(&mut self, given: Conditioning) -> &mut Self {
        self.given = given;
        self
    }

    fn record_reason(&mut self, prediction: Prediction, value: Predicted) -> Option<f64> {
        self.reasons[prediction as usize] = value.err().unwrap_or_default();
        self.set_note_if_empty(value.err().unwrap_or_default());
        value.ok().filter(|value| value.is_finite())
    }

    pub(super) fn set_paper(&mut self, value: Predicted) -> &mut Self {
        self.paper = self.record_reason(Prediction::Paper, value);
        self
    }

    pub(super) fn set_corrected(&mut self, value: Predicted) -> &mut Self {
        self.corrected = self.record_reason(Prediction::Corrected, value);
        self
    }

    pub(super) fn set_exact(&mut self, value: Predicted) -> &mut Self {
        self.exact = self.record_reason(Prediction::Exact, value);
        self
    }

    pub(super) fn set_note_if_empty(&mut self, note: Reason) -> &mut Self {
        if self.note.is_empty() {
            self.note = note;
        }
        self
    }
}
