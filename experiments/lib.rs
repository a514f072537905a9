//! The TOML text of the experiments that intident embeds.

pub mod example;

macro_rules! built_in_experiments {
    ($($variant:ident = $name:literal,)*) => {
        /// An experiment in `paper/`, from which the paper's claims are evaluated.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum BuiltIn {
            $(#[doc = concat!("`paper/", $name, ".toml`")] $variant,)*
        }

        impl BuiltIn {
            /// Every built-in experiment, in the order in which `verify` runs them.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The stem of its file, which also names its results directory.
            pub fn name(self) -> &'static str {
                [$($name),*][self as usize]
            }

            /// Its TOML text.
            pub fn text(self) -> &'static str {
                [$(include_str!(concat!("paper/", $name, ".toml"))),*][self as usize]
            }
        }
    };
}

built_in_experiments! {
    Expectation = "expectation",
    Factorial = "factorial",
    Convergence = "convergence",
    ConvergenceOther = "convergence_other",
    Variance = "variance",
    VarianceSmall = "variance_small",
    VarianceOther = "variance_other",
    VarianceFinite = "variance_finite",
    Correlated = "correlated",
    Covariance = "covariance",
    Standardised = "standardised",
    CovarianceRandom = "covariance_random",
    Threshold = "threshold",
    CorrelatedConvergence = "correlated_convergence",
    Eigenvalues = "eigenvalues",
    Spectrum = "spectrum",
    SpectrumLarge = "spectrum_large",
    SpectrumTriangular = "spectrum_triangular",
    Efficiency = "efficiency",
    Relaxation = "relaxation",
    RelaxedIterates = "relaxed_iterates",
}
