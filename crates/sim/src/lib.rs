//! Monte Carlo experiments on the integral identification method.
//!
//! An [`Experiment`] is a grid of cells. A [`Simulation`] runs each cell's trials in blocks, and
//! merges their tallies into [`Results`], with one row for each estimate and its predictions.
//!
//! ```
//! use intident_sim::{Experiment, Term};
//!
//! let experiment = Experiment::parse(
//!     r#"
//!     study = "variance"
//!     regressors = 3
//!     observations = 500
//!     t = 2
//!     trials = 50_000
//!     "#,
//! )?;
//! let results = experiment.run()?;
//! let row = results.cells[0].row("variance", Term::Coefficient(1)).unwrap();
//! let interval = row.figure.safe_interval(1e-9, 1.0);
//! assert!(interval.lower > row.paper.unwrap(), "(14) is too low at t = 2");
//! # Ok::<(), intident_sim::ExperimentError>(())
//! ```
//!
//! [`claim`] evaluates the paper's claims, [`gate`] tests results in CI, [`plan`] finds the required
//! sample size, and [`analysis`] fits a user's [`table`]. [`external`] measures your own estimator,
//! and [`export`] gives each trial's estimates.

pub mod analysis;
pub mod claim;
mod digest;
mod distribution;
pub mod experiment;
pub mod export;
pub mod external;
pub mod gate;
pub mod limits;

pub mod plan;

mod random;
mod results;
mod simulation;
mod stats;
#[doc(hidden)]
pub mod study;

#[doc(hidden)]
pub mod format;
mod tally;
mod trial;

#[doc(hidden)]
pub use digest::digest;
pub use experiment::{EstimatorKind, Experiment, ExperimentError, Measure, Prediction, Step, Term};
pub use intident_table as table;
pub use results::{CellResult, Results, StoreError};
pub use simulation::{
    Checkpoint, EstimatorRun, MergeError, ParseShardError, ReusedTrials, Shard, ShardError,
    Simulation, merge,
};
pub use stats::{Estimate, Interval};
pub use study::{Row, Status};
pub use tally::Tally;
pub use trial::replay;

/// The product's version.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
