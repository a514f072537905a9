//! The designs for which splitting is validated.

use intident_engine::Bounds;

use super::{Cell, Design};

const MAX_REGRESSORS: usize = 20;
/// The maximum n·N. Each thread keeps up to 384 samples.
const MAX_VALUES: usize = 20_000;

impl Cell {
    /// The largest N at which splitting accepts the cell's design.
    pub(crate) fn get_max_splitting_observations(&self) -> usize {
        MAX_VALUES / self.regressors
    }

    /// Checks that splitting is validated for the cell. The error completes "splitting ...".
    pub(crate) fn check_splitting(&self) -> Result<(), &'static str> {
        if self.design == Design::Fixed {
            return Err("requires a random design");
        } else if !self.x_error.is_none() {
            return Err("is not validated with `x_error`");
        } else if self.regressors > MAX_REGRESSORS
            || self.observations > self.get_max_splitting_observations()
        {
            return Err("is limited to 20 regressors, and to 20,000 values of x in a sample");
        }
        (0..self.distinct_regressor_count()).try_for_each(|k| {
            let marginal =
                self.x.marginal(k).filter(|marginal| !marginal.distribution.is_discrete());
            let marginal = marginal.ok_or(
                "requires a continuous x, because a discrete one or a table gives tied scores",
            )?;
            // A move draws rows from their own distribution, so it does not find a failure that one
            // extreme value causes. This span is 12 for a normal x, and 4.9 for a triangular one.
            let span = (marginal.distribution.quantile(6.0) - marginal.distribution.quantile(-6.0))
                / self.regressor_sd(k);
            match self.x.bounds(k) {
                _ if span > 12.1 => {
                    Err("is not validated for an x with longer tails than a normal")
                }
                Bounds::Sample if span > 6.5 => {
                    Err("requires known `bounds` for an x with long tails, such as a normal")
                }
                _ => Ok(()),
            }
        })
    }
}
