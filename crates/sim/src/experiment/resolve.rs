//! Loading of an experiment's tables, and the defaults that depend on other keys.

use std::path::Path;
use std::sync::Arc;

use super::validation_error::ValidationError;
use super::{Count, Experiment, ExperimentError, Observations, Regressors, Source, Sweep};
use crate::limits::ParameterError;

impl Experiment {
    /// Loads the tables in `x`, from paths relative to `directory`, and sets the defaults that
    /// depend on them. Returns a note for each exclusion from the tables.
    pub(super) fn resolve(&mut self, directory: &Path) -> Result<Vec<String>, ValidationError> {
        let mut notes = Vec::new();
        for (index, x) in self.x.0.iter_mut().enumerate().filter(|(_, x)| x.table().is_some()) {
            let x = Arc::make_mut(x);
            if let Source::Table(table) = &mut x.source {
                let to_validation_error =
                    |cause| ValidationError { key: "x", index: Some(index), cause };
                let path = table.table.clone().ok_or_else(|| {
                    to_validation_error(ParameterError::Malformed(
                        "missing key `table`: expected the path of a file".into(),
                    ))
                })?;
                notes.extend(table.load(&directory.join(&path)).map_err(to_validation_error)?);
                x.set_table_name(&path);
            }
            x.update_canonical_name();
        }
        if let Some(table) = self.x[0].table() {
            if self.regressors.is_missing() {
                self.regressors = Sweep(self.x[0].regressor_count().into_iter().collect());
            }
            self.observations.get_or_insert(Observations::Listed(table.rows.into_iter().collect()));
        }
        if self.study.has_pairs()
            && self.regressors.iter().any(|&n| n > Self::DEFAULT_PAIRED_REGRESSORS)
        {
            self.paired_regressors.get_or_insert(Self::DEFAULT_PAIRED_REGRESSORS);
        }
        if self.precision.is_none() {
            self.trials = Some(Count(self.max_trials()));
        }
        Ok(notes)
    }

    /// Replaces `x`, and loads its table, if it has one, relative to the current directory. Returns a
    /// note for each exclusion from the table.
    ///
    /// # Errors
    ///
    /// Fails if the table cannot be read.
    #[doc(hidden)]
    pub fn set_x(&mut self, x: Regressors) -> Result<Vec<String>, ExperimentError> {
        self.x = Sweep::one(Arc::new(x));
        self.resolve(Path::new("")).map_err(ValidationError::without_location)
    }

    /// Loads `x.table` from `path`, for an experiment that was read from stored results.
    ///
    /// # Errors
    ///
    /// Fails if the experiment has no table, or if the file is unreadable or matches no stored
    /// digest.
    pub fn attach_table(&mut self, path: &Path) -> Result<(), ExperimentError> {
        let mut load_results = Vec::new();
        for x in &mut self.x.0 {
            if let Source::Table(table) = &mut Arc::make_mut(x).source {
                load_results.push(table.load(path));
            }
        }
        let first_success = load_results
            .into_iter()
            .reduce(Result::or)
            .unwrap_or_else(|| Err(ParameterError::Conflict("the experiment has no table".into())));
        first_success
            .map(drop)
            .map_err(|cause| ExperimentError::without_location("x", cause.to_string()))
    }
}
