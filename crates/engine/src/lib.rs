//! The integral identification method of Zakharov, Naplekov and Presler, and its theory.
//!
//! The method estimates F = b₀ + X·B + η by comparing, for each regressor, the observations near
//! the top of its range with those near the bottom. Numbers in brackets are the paper's equations.
//!
//! [`Fit`] applies it to one sample:
//!
//! ```
//! use intident_engine::{Bounds, Fit};
//!
//! let x1 = [0.0, 1.0, 2.0, 4.0, 6.0, 7.0, 9.0, 10.0];
//! let x2 = [1.0, 8.0, 3.0, 10.0, 0.0, 6.0, 2.0, 9.0];
//! let response = [3.0, -2.0, 4.0, 0.0, 14.0, 9.0, 18.0, 12.0];
//! let fit = Fit::new(&[x1, x2], &response, 1.0, &[Bounds::Sample; 2])?;
//! assert!(fit.converges());
//! assert!((fit.estimate()[1] - 1.708_571_428_6).abs() < 1e-9);
//! # Ok::<(), intident_engine::FitError>(())
//! ```
//!
//! The lower-level [`GroupSums`] and [`Estimator`] process eight samples at once, one in each of
//! the [`Lanes`] of a vector, and do not allocate once constructed. A simulation calls them
//! directly. [`theory`] contains the paper's formulas and their corrections.

mod chunk;
mod column_groups;
mod convergence;
mod covariance;
mod cuts;
mod eigenvalues;
mod estimator;
mod fit;
mod fixed_weights;
mod group_sums;
mod iterates;
#[doc(hidden)]
pub mod kernel;
mod lanes;
mod least_squares;
mod shifted_radius;
#[doc(hidden)]
pub mod simd;
mod spectrum;
pub mod theory;

pub use chunk::Chunk;
pub use convergence::{CONVERGENCE_LIMIT, converges};
pub use covariance::Gram;
pub use cuts::{Bounds, Cuts};
pub use eigenvalues::{eigenvalues, spectral_radius};
pub use estimator::{Estimator, Outcomes};
pub use fit::{Fit, FitError, Iteration, Jackknife, LeastSquaresFit, SumOfSquares, TermInfluence};
pub use group_sums::GroupSums;
pub use lanes::{LANES, Lanes, Mask};
#[doc(hidden)]
pub use {
    covariance::Covariance, fixed_weights::FixedWeights, iterates::Iterates,
    least_squares::LeastSquares, shifted_radius::ShiftedRadius, spectrum::Spectrum,
};
