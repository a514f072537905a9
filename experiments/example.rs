//! A commented example of each study.

#![expect(missing_docs, reason = "each is the example of the study of the same name")]

pub const EXPECTATION: &str = include_str!("expectation.toml");
pub const VARIANCE: &str = include_str!("variance.toml");
pub const COVARIANCE: &str = include_str!("covariance.toml");
pub const EFFICIENCY: &str = include_str!("efficiency.toml");
pub const SPECTRUM: &str = include_str!("spectrum.toml");
pub const CONVERGENCE: &str = include_str!("convergence.toml");
pub const STANDARDISED: &str = include_str!("standardised.toml");
pub const COMPARISON: &str = include_str!("comparison.toml");
