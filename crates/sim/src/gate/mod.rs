//! The statistical gate: exact moments, the user's expectations, and agreement with a baseline.
//!
//! One family-wise false-alarm probability covers a whole run. Every comparison is made once, at an
//! equal fraction of it (Bonferroni).

mod baseline;
mod check_result;
mod conformance;
mod exact_moments;
mod expectations;
mod report;
mod settings;
#[cfg(test)]
mod tests;

use std::time::{Duration, Instant};

pub use check_result::{CheckResult, Kind, Outcome};
pub use report::{CheckReport, evaluate};
pub use settings::ChangedSetting;

use crate::experiment::{Experiment, ExperimentError};
use crate::results::Results;
use crate::simulation::Simulation;

/// The default probability that a run fails although nothing is wrong.
pub const DEFAULT_FAMILYWISE_ALPHA: f64 = 1e-6;

/// Why a check cannot be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CheckError {
    /// The experiment or one of its expectations is invalid.
    #[error(transparent)]
    Experiment(#[from] ExperimentError),
    /// The baseline is of another study, or has none of the experiment's cells.
    #[error(
        "{name}: the baseline shares no cell with this experiment: {}. If that is intended, store a new baseline with `intident run`",
        Vec::from_iter(changes.iter().map(ChangedSetting::to_string)).join("; ")
    )]
    NoSharedCell {
        /// The experiment's name.
        name: String,
        /// The settings that differ.
        changes: Vec<ChangedSetting>,
    },
}

/// A test as a function of its significance level.
type Comparison<'a> = Box<dyn Fn(f64) -> CheckResult + Send + Sync + 'a>;

/// One check, before the number of comparisons in the run is known.
enum PendingCheck<'a> {
    /// Comparisons of one kind, of which the one closest to failing is reported.
    Compared(Vec<Comparison<'a>>),
    /// A result that needs no comparison.
    Resolved(Box<CheckResult>),
}

/// One experiment to check.
#[derive(Debug)]
pub struct Check {
    name: String,
    experiment: Experiment,
    baseline: Option<Results>,
    results: Option<Results>,
    /// The trials for the exact moments. Stored results have none.
    standardised_run: Option<Simulation>,
    /// The start of a `replay` command, if conformance is required.
    replay_command: Option<String>,
    duration: Duration,
}

impl Check {
    /// A check of `experiment`, whose trials [`Self::simulate`] runs.
    ///
    /// # Errors
    ///
    /// If the experiment is invalid, an expectation selects no row, or `baseline` shares no cell.
    pub fn new(
        name: &str,
        experiment: Experiment,
        baseline: Option<Results>,
    ) -> Result<Self, CheckError> {
        experiment.validate()?;
        expectations::validate_before_trials(&experiment)?;
        Self::with_baseline(name, experiment, baseline)
    }

    /// A check of stored `results`, which runs no trials.
    ///
    /// # Errors
    ///
    /// If an expectation selects no row, or `baseline` shares no cell.
    pub fn from_results(
        name: &str,
        results: Results,
        baseline: Option<Results>,
    ) -> Result<Self, CheckError> {
        expectations::validate_results(&results)?;
        let check = Self::with_baseline(name, results.experiment.clone(), baseline)?;
        Ok(Self { results: Some(results), ..check })
    }

    fn with_baseline(
        name: &str,
        experiment: Experiment,
        baseline: Option<Results>,
    ) -> Result<Self, CheckError> {
        let check = Self {
            name: name.into(),
            experiment,
            baseline,
            results: None,
            standardised_run: None,
            replay_command: None,
            duration: Duration::ZERO,
        };
        match &check.baseline {
            Some(baseline) if !baseline::shares_a_cell(&check.experiment, baseline) => {
                Err(CheckError::NoSharedCell {
                    name: name.into(),
                    changes: check.list_changed_settings(),
                })
            }
            _ => Ok(check),
        }
    }

    /// Also requires that the external estimator, if the experiment has one, equals the method's
    /// limit in every trial. A failure shows `replay_command`, with `--cell` and `--trial` appended.
    #[must_use]
    pub fn with_conformance(self, replay_command: String) -> Self {
        let replay_command = self.experiment.has_external_estimator.then_some(replay_command);
        Self { replay_command, ..self }
    }

    /// Passes each simulation that the check needs to `run`. The experiment's own study is omitted
    /// if no comparison uses it, unless `needs_results` is set.
    ///
    /// # Errors
    ///
    /// If the experiment's table is not loaded, or its external estimator fails.
    pub fn simulate(
        &mut self,
        needs_results: bool,
        mut run: impl FnMut(&Simulation),
    ) -> Result<(), ExperimentError> {
        if self.results.is_some() {
            return Ok(());
        }
        let (experiment, start) = (&self.experiment, Instant::now());
        let simulation = Simulation::new(experiment, None)?;
        if needs_results
            || experiment.has_external_estimator
            || self.baseline.is_some()
            || !experiment.expect.is_empty()
            || experiment.precision.is_some()
        {
            run(&simulation);
            simulation.take_estimator_error()?;
            self.results = Some(simulation.results());
        }
        run(self
            .standardised_run
            .insert(exact_moments::create_simulation(experiment, self.results.as_ref())));
        self.duration = start.elapsed();
        Ok(())
    }

    /// The experiment's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The experiment's results, if its study was run.
    pub fn results(&self) -> Option<&Results> {
        self.results.as_ref()
    }

    fn list_changed_settings(&self) -> Vec<ChangedSetting> {
        let baseline = self.baseline.iter();
        baseline
            .flat_map(|baseline| {
                settings::compare(&self.name, &self.experiment, &baseline.experiment)
            })
            .collect()
    }

    /// The number of combinations of trial counts at which the run and the baseline could stop.
    fn stopping_point_count(&self) -> f64 {
        let baseline = self.baseline.as_ref().map(|baseline| &baseline.experiment);
        self.experiment.stopping_point_count()
            * baseline.map_or(1.0, Experiment::stopping_point_count)
    }

    fn list_pending(&self) -> Vec<PendingCheck<'_>> {
        let mut pending = Vec::new();
        if let Some(simulation) = &self.standardised_run {
            pending.extend(exact_moments::list_checks(self, simulation));
        }
        if let Some(results) = &self.results {
            if let Some(replay_command) = &self.replay_command {
                pending.extend(conformance::list_checks(self, results, replay_command));
            }
            pending.extend(expectations::list_checks(self, results));
            if let Some(baseline) = &self.baseline {
                pending.extend(baseline::list_checks(self, results, baseline));
            }
        }
        pending
    }
}
