//! The paper's formulas and their corrections.

mod eigenvalue_bound;
mod finite_n;
mod grouping;
mod probability_18;
mod quadrature;

pub use eigenvalue_bound::bound_w;
pub use finite_n::{finite_n_probability, is_finite_n_validated};
pub use grouping::{Ellipse, Group, Grouping, variance_14};
pub use probability_18::{min_sample_size_18, probability_18};
#[doc(hidden)]
pub use quadrature::integrate;
