//! `results.json`. It holds no time, host or path.

use serde::{Deserialize, Serialize};

use super::document::{self, Document};
use super::{Results, StoreError};
use crate::study::AsymptoticLimits;
use crate::tally::Tally;

/// A cell in `results.json`.
#[derive(Serialize, Deserialize)]
struct StoredCell<T> {
    /// For human readers only. Cells are matched by their order.
    cell: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    #[serde(rename = "hit_cap")]
    reached_max_trials: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(rename = "population")]
    asymptotic_limits: Option<AsymptoticLimits>,
    tally: T,
}

impl Results {
    /// The contents of `results.json`.
    pub fn to_json(&self) -> String {
        let cells = self.cells.iter().map(|result| StoredCell {
            cell: result.name(),
            reached_max_trials: result.reached_max_trials,
            asymptotic_limits: result.cell.x.table().and(result.asymptotics.clone().ok()),
            tally: &result.tally,
        });
        document::write(&self.experiment, None::<&()>, &cells.collect::<Vec<_>>())
    }

    /// Parses `results.json`.
    ///
    /// # Errors
    ///
    /// If `bytes` are corrupt, or have a newer format.
    pub fn from_json(bytes: &[u8]) -> Result<Self, StoreError> {
        let Document::<StoredCell<Tally>, serde::de::IgnoredAny> {
            experiment, cells: stored, ..
        } = document::read(bytes)?;
        let tallies =
            stored.into_iter().map(|stored| (stored.tally, stored.asymptotic_limits)).collect();
        Ok(Self::new(experiment.clone(), experiment.cells(), tallies))
    }
}
