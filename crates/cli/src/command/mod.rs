//! The command-line arguments, and a module for each subcommand.

mod check;
mod estimator;
mod experiment_file;
mod experiment_text;
mod export;
mod fit;
mod memory;
mod merge;
mod plan;
mod replay;
mod report;
mod run;
mod slurm;
mod submit;
mod value_parser;
mod verify;

use clap::CommandFactory;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use intident_sim::Experiment;
use intident_sim::experiment::Study;

use crate::error::{CliError, ExitStatus};
use crate::terminal;
use estimator::Language;
use value_parser::parse_study;

/// Monte Carlo simulation and verification of the integral identification method.
#[derive(clap::Parser)]
#[command(name = "intident", version, max_term_width = 80, after_help = AFTER_HELP)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,

    /// The number of threads [default: one for each core]
    #[arg(long, global = true, value_name = "T", value_parser = clap::value_parser!(u16).range(1..=4096), display_order = 90)]
    pub threads: Option<u16>,

    /// Print only results, warnings and errors: no progress, messages or summary
    #[arg(long, short, global = true, display_order = 91)]
    pub quiet: bool,
}

const AFTER_HELP: &str = "\
Example:
  intident verify

Exit status: 0 success; 1 a check failed, or there is no solution; 2 invalid
input or usage; 3 a check was inconclusive; 130 interrupted.";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Evaluate every claim of the paper, and write the report
    #[command(after_help = "Example:\n  intident verify --out verdicts")]
    Verify(verify::Verify),

    /// Run experiments, and write their results, plots and report
    #[command(after_help = "Example:\n  intident run variance.toml --trials 1e6")]
    Run(run::Run),

    /// Regenerate the plots and the report from stored results
    #[command(after_help = "Example:\n  intident report results/variance")]
    Report(report::Report),

    /// Test results against exact moments, [[expect]] conditions and a baseline, for CI
    #[command(
        after_help = "Example:\n  intident check variance.toml --baseline results/variance --seed 2"
    )]
    Check(check::Check),

    /// Find the sample size for a target probability of convergence, or standard error
    #[command(
        after_help = "Example:\n  intident plan --regressors 8 --probability 0.95 --correlation 0.1"
    )]
    Plan(Box<plan::Plan>),

    /// Fit a linear model to a table, by the method and by least squares
    #[command(after_help = "Example:\n  intident fit data.csv --response y --t 2")]
    Fit(fit::Fit),

    /// Write one trial's data as a table that `fit` reads
    #[command(
        after_help = "Example:\n  intident replay results/variance --cell 1 --trial 0 > trial.csv"
    )]
    Replay(replay::Replay),

    /// Write each trial's estimates and standard errors as CSV
    #[command(after_help = "Example:\n  intident export results/variance --cell 1 > trials.csv")]
    Export(export::Export),

    /// Run an experiment on Slurm, as an array of shards and a merge
    #[command(
        after_help = "Example:\n  intident submit variance.toml --shards 16 -- --time=2:00:00"
    )]
    Submit(submit::Submit),

    /// Merge shards into the results of one run
    #[command(after_help = "Example:\n  intident merge part1 part2 --out results/whole")]
    Merge(merge::Merge),

    /// Print a commented experiment, or a program for --estimator
    #[command(
        after_help = "Example:\n  intident new variance > variance.toml\n  intident new --estimator python > mine.py"
    )]
    New {
        /// The study, which determines the measures
        #[arg(required_unless_present = "estimator", value_parser = PossibleValuesParser::new(Study::ALL.iter().map(|study| study.name())).try_map(parse_study))]
        study: Option<Study>,

        /// Print a working estimator in this language instead
        #[arg(long, value_name = "LANGUAGE", ignore_case = true, conflicts_with = "study")]
        estimator: Option<Language>,
    },

    /// Print the JSON Schema of an experiment, for editors
    #[command(after_help = "Example:\n  intident schema > experiment.schema.json")]
    Schema,

    /// Print a shell completion script
    #[command(after_help = "Example:\n  intident completions bash > intident.bash")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

impl Command {
    pub fn run(self) -> Result<ExitStatus, CliError> {
        match self {
            Self::Check(check) => return check.run(),
            Self::Plan(plan) => return plan.run(),
            Self::Verify(verify) => verify.run(),
            Self::Run(run) => run.run(),
            Self::Report(report) => report.run(),
            Self::Fit(fit) => fit.run(),
            Self::Replay(replay) => replay.run(),
            Self::Export(export) => export.run(),
            Self::Submit(submit) => submit.run(),
            Self::Merge(merge) => merge.run(),
            Self::New { study, estimator } => terminal::print_stdout(
                study.map(Study::example).or(estimator.map(Language::template)).unwrap_or_default(),
            ),
            Self::Schema => terminal::print_stdout(Experiment::schema()),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Arguments::command(), "intident", &mut script);
                terminal::print_stdout(String::from_utf8_lossy(&script))
            }
        }
        .map(|()| ExitStatus::Success)
    }
}
