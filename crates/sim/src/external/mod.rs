//! Estimators that are supplied by the user, for the `comparison` study.
//!
//! Implement [`ExternalEstimator`] in Rust, or start a program with [`ProcessEstimator`]:
//!
//! ```
//! use intident_sim::external::{EstimatorError, ExternalEstimator, Reply, Request, Samples};
//! use intident_sim::{EstimatorKind, Experiment, Measure, Term};
//!
//! /// The line through the first two observations.
//! struct Secant;
//!
//! impl ExternalEstimator for Secant {
//!     fn estimate(&self, request: &Request, samples: Samples) -> Result<Reply, EstimatorError> {
//!         let values = samples.into_vec();
//!         let estimates = values.chunks(request.values_per_trial()).map(|rows| {
//!             let slope = (rows[3] - rows[1]) / (rows[2] - rows[0]);
//!             Some(vec![rows[1] - slope * rows[0], slope])
//!         });
//!         Ok(Reply { estimates: estimates.collect(), std_errors: None })
//!     }
//! }
//!
//! let text = "study = 'comparison'\nregressors = 1\nobservations = 50\ntrials = 2000";
//! let mut experiment = Experiment::parse(text)?;
//! experiment.attach_estimator(std::sync::Arc::new(Secant))?;
//! let result = &experiment.run()?.cells[0];
//! let [method, secant] = [EstimatorKind::Method, EstimatorKind::External].map(|estimator| {
//!     let row = result.find_estimator_row(estimator, Measure::ErrorQ75, Term::Coefficient(1));
//!     row.unwrap().figure.safe_interval(1e-9, 1.0)
//! });
//! assert!(method.upper < secant.lower);
//! # Ok::<(), intident_sim::ExperimentError>(())
//! ```

mod child;
mod error;
mod process;
mod protocol;

use std::fmt;

pub use error::{EstimatorError, ProcessError, ReplyError};
pub use process::ProcessEstimator;
pub use protocol::{Reply, Request};

/// An estimator of the model F = b₀ + X·B. Every thread of a simulation calls it.
pub trait ExternalEstimator: Send + Sync {
    /// Estimates b₀ to bₙ in each trial of `request`, from its `samples`.
    ///
    /// # Errors
    ///
    /// An error ends the simulation. A trial with no estimate is `None` in the reply instead.
    fn estimate(&self, request: &Request, samples: Samples) -> Result<Reply, EstimatorError>;

    /// Releases resources when a simulation stops, for any reason. Another may start later.
    ///
    /// # Errors
    ///
    /// An error fails the simulation.
    fn finish(&self) -> Result<(), EstimatorError> {
        Ok(())
    }
}

impl fmt::Debug for dyn ExternalEstimator {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("ExternalEstimator")
    }
}

/// Receives whole observations, and returns false to receive no more.
pub(crate) type ChunkConsumer<'a> = &'a mut dyn FnMut(&[f64]) -> bool;

/// The data of a [`Request`]: for each trial, for each observation, x₁ to xₙ and then F.
pub struct Samples<'a> {
    pub(crate) produce: &'a mut dyn FnMut(ChunkConsumer),
    pub(crate) is_cancelled: &'a dyn Fn() -> bool,
}

impl Samples<'_> {
    /// Passes the values to `consume` in order, in chunks of whole observations, until it returns
    /// false. The memory used does not grow with N.
    pub fn for_each_chunk(self, mut consume: impl FnMut(&[f64]) -> bool) {
        (self.produce)(&mut consume);
    }

    /// Collects all the values.
    pub fn into_vec(self) -> Vec<f64> {
        let mut values = Vec::new();
        self.for_each_chunk(|chunk| {
            values.extend_from_slice(chunk);
            true
        });
        values
    }
}
