//! Sample summaries, estimates and confidence intervals. Nothing here depends on an experiment.

mod binomial;
mod concentration;
mod estimate;
mod histogram;
mod interval;
mod moments;
mod numeric;
mod permutation;
#[cfg(test)]
pub(crate) mod test_support;
#[cfg(test)]
mod tests;

pub(crate) use binomial::binomial_upper_tail;
pub(crate) use concentration::{MIN_TRIALS, Tails, self_normalised_radius};
pub use estimate::Estimate;
pub(crate) use estimate::Support;
pub(crate) use histogram::Histogram;
pub use interval::Interval;
pub(crate) use interval::{Containment, normal_critical, student_quantile};
pub(crate) use moments::{Moments, PowerSums, SATURATION_LIMIT};
pub(crate) use numeric::{bisect, normal_cdf};
