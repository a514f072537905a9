//! The two-level factorial.

use super::levels::Levels;
use super::prelude::*;

/// Every combination of `low` and `high` in turn: a fixed design, with N a multiple of 2ⁿ.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub(crate) struct Factorial {
    /// The minimum.
    #[serde(default = "minus_one")]
    #[schemars(range(min = -1e15, max = 1e15))]
    low: f64,
    /// The maximum.
    #[serde(default = "one")]
    #[schemars(range(min = -1e15, max = 1e15))]
    high: f64,
}

impl Factorial {
    /// The marginal distribution of each regressor, used for predictions. The rows are not random.
    fn marginal(&self) -> Levels {
        Levels { count: 2, low: self.low, high: self.high }
    }
}

impl RegressorDistribution for Factorial {
    symmetric_between_low_and_high!();

    fn validate(&self) -> Result<(), ParameterError> {
        self.marginal().validate()
    }

    fn quantile(&self, z: f64) -> f64 {
        self.marginal().quantile(z)
    }

    fn breakpoints(&self) -> Vec<f64> {
        self.marginal().breakpoints()
    }

    fn is_discrete(&self) -> bool {
        true
    }
}
