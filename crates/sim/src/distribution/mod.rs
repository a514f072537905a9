//! The distributions of x and of the noise, and the tables that name them in an experiment.
//!
//! To add one, write its file in `regressor/` or `noise/`, and list it in that directory's
//! `mod.rs`.

mod keys;
mod noise;
mod regressor;
#[cfg(test)]
mod tests;

pub(crate) use keys::{Keys, format_keys, from_keys, take_keys, to_keys};
pub(crate) use noise::NoiseDistributionKind;
pub(crate) use regressor::{Marginal, RegressorDistributionKind};

/// Declares an enum of the distributions that dereferences to their trait. A distribution's name in
/// an experiment is its module's name.
macro_rules! distributions {
    ($kind:ident: $distribution:ident { $($module:ident :: $name:ident,)* }) => {
        #[derive(Debug, Clone, PartialEq, serde::Serialize, schemars::JsonSchema)]
        #[serde(tag = "distribution", rename_all = "snake_case")]
        #[schemars(inline)]
        pub(crate) enum $kind {
            $($name($module::$name),)*
        }

        impl $kind {
            /// Parses and validates the distribution. `common_keys` are the table's other valid
            /// keys, which the message for an unknown key lists.
            pub fn from_keys(
                mut keys: super::keys::Keys,
                common_keys: &[&str],
            ) -> Result<Self, ParameterError> {
                let names = [$(stringify!($module)),*];
                let distribution = match super::keys::take_name(&mut keys, &names)? {
                    $(stringify!($module) => Self::$name(super::from_keys(keys, common_keys)?),)*
                    name => unreachable!("{name} is in the list"),
                };
                distribution.validate().map(|()| distribution)
            }
        }

        impl std::ops::Deref for $kind {
            type Target = dyn $distribution;

            fn deref(&self) -> &Self::Target {
                match self {
                    $(Self::$name(distribution) => distribution,)*
                }
            }
        }
    };
}
use distributions;
