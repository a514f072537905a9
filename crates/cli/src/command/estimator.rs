//! The options that name an external estimator, and the templates of one.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use intident_sim::experiment::Study;
use intident_sim::external::ProcessEstimator;
use intident_sim::{EstimatorRun, Experiment, digest};

use super::value_parser::{CommandLine, build_number_parser, parse_command_line};
use crate::error::CliError;

#[derive(clap::Args)]
pub struct EstimatorOptions {
    /// A program to measure in the comparison study, such as 'python3 mine.py'. It is split into
    /// words and started without a shell
    #[arg(long, value_name = "COMMAND", value_parser = parse_command_line)]
    estimator: Option<CommandLine>,

    /// The time that the program gets for each request of up to 256 trials [default: 60]
    #[arg(long, value_name = "SECONDS", requires = "estimator", value_parser = build_number_parser("from 0.1 to 1e7", |seconds| (0.1..=1e7).contains(&seconds)))]
    estimator_timeout: Option<f64>,
}

impl EstimatorOptions {
    pub fn is_set(&self) -> bool {
        self.estimator.is_some()
    }

    fn timeout(&self) -> Duration {
        self.estimator_timeout.map_or(ProcessEstimator::DEFAULT_TIMEOUT, Duration::from_secs_f64)
    }

    /// Attaches the estimator, if there is one, to each comparison among `experiments`.
    pub fn attach_to<'a>(
        &self,
        experiments: impl IntoIterator<Item = &'a mut Experiment>,
    ) -> Result<(), CliError> {
        let Some(CommandLine { program, arguments, .. }) = self.estimator.clone() else {
            return Ok(());
        };
        let estimator = Arc::new(ProcessEstimator::new(program, arguments, self.timeout()));
        let mut comparisons = experiments
            .into_iter()
            .filter(|experiment| experiment.study == Study::Comparison)
            .peekable();
        comparisons.peek().ok_or(CliError::EstimatorWithoutComparison)?;
        Ok(comparisons.try_for_each(|experiment| experiment.attach_estimator(estimator.clone()))?)
    }

    /// Identifies a new run of the estimator, if there is one.
    pub fn create_run(&self) -> Option<EstimatorRun> {
        let CommandLine { program, arguments, .. } = self.estimator.as_ref()?;
        Some(EstimatorRun {
            command_digest: digest(format!("{program}\0{}", arguments.join("\0"))),
            id: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64,
        })
    }

    /// The arguments that give another process the same options.
    pub fn to_arguments(&self) -> Vec<String> {
        let timeout = format!("--estimator-timeout={}", self.timeout().as_secs_f64());
        self.estimator
            .as_ref()
            .map_or_default(|command| vec![format!("--estimator={}", command.text), timeout])
    }
}

/// The language of an estimator's template.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Language {
    Python,
    R,
}

impl Language {
    pub fn template(self) -> &'static str {
        match self {
            Self::Python => include_str!("../../templates/estimator.py"),
            Self::R => include_str!("../../templates/estimator.R"),
        }
    }
}
