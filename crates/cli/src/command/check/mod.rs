//! `intident check`

mod baseline;
mod format;
mod overwrite;

use std::path::{Path, PathBuf};

use intident_sim::gate::{self, CheckError, Outcome};
use intident_sim::{Experiment, Results};

use super::estimator::EstimatorOptions;
use super::experiment_file::{Overrides, read_experiment_files, validate_names};
use super::value_parser::build_number_parser;
use crate::error::{CliError, ExitStatus, PathContext, PathError};
use crate::output::{self, Collection, ExperimentSource, LockMode, OutputDirectory};
use crate::terminal::{self, progress};
use baseline::Baseline;

#[derive(clap::Args)]
pub struct Check {
    /// Experiment files, directories of them, or the results.json of an earlier run
    #[arg(required = true, value_name = "FILE_OR_DIR")]
    paths: Vec<PathBuf>,

    /// Stored results to compare every measure with
    #[arg(long, value_name = "DIR")]
    baseline: Option<PathBuf>,

    /// The probability that any check fails although nothing is wrong [default: 1e-6]
    #[arg(long = "budget", value_name = "P", visible_alias = "alpha", value_parser = build_number_parser("from 1e-15 to 0.5", |alpha| (1e-15..=0.5).contains(&alpha)))]
    familywise_alpha: Option<f64>,

    /// Also write the checks as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,

    /// Print the checks as JSON
    #[arg(long)]
    json: bool,

    /// Print every check, and not only those that fail or are inconclusive
    #[arg(long)]
    verbose: bool,

    /// Also write the results, plots and report to this directory
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,

    #[command(flatten)]
    overrides: Overrides,

    #[command(flatten)]
    estimator: EstimatorOptions,

    /// Also require that the estimator equals the method's limit (12) in every trial
    #[arg(long, requires = "estimator")]
    conformance: bool,
}

/// An experiment to run, or stored results.
struct Input {
    name: String,
    path: PathBuf,
    content: Content,
    /// The text that `--out` stores with the results.
    source: Option<ExperimentSource>,
}

enum Content {
    Experiment(Experiment),
    Results(Results),
}

impl Input {
    /// Reads stored results, which are named after their directory.
    fn read_results(path: &Path) -> Result<Self, CliError> {
        let results = Results::from_json(&std::fs::read(path).with_path(path)?).with_path(path)?;
        let directory = path.canonicalize().with_path(path)?.with_file_name("");
        let name = directory.file_name().unwrap_or("results".as_ref()).to_string_lossy().into();
        let source = ExperimentSource::read_if_present(&directory)?;
        Ok(Self { name, path: path.into(), content: Content::Results(results), source })
    }

    fn into_check(
        self,
        baseline: Option<Results>,
        requires_conformance: bool,
    ) -> Result<gate::Check, CliError> {
        let check = match self.content {
            Content::Experiment(experiment) => {
                super::memory::check_memory(&experiment)?;
                let path = terminal::format_shell_command([&self.path]);
                let replay_command = format!("intident replay {path} --seed {}", experiment.seed);
                gate::Check::new(&self.name, experiment, baseline).map(|check| {
                    if requires_conformance {
                        check.with_conformance(replay_command)
                    } else {
                        check
                    }
                })
            }
            Content::Results(results) => gate::Check::from_results(&self.name, results, baseline),
        };
        match check {
            Err(CheckError::Experiment(error)) if !error.has_location() => {
                Err(error).with_path(&self.path)
            }
            check => Ok(check?),
        }
    }
}

impl Check {
    fn read_inputs(&self) -> Result<Vec<Input>, CliError> {
        let (results, experiments): (Vec<_>, Vec<_>) =
            (self.paths.iter().cloned()).partition(|path| {
                path.extension().is_some_and(|extension| extension == "json") && !path.is_dir()
            });
        if let Some(path) = results.first().filter(|_| self.overrides.is_set()) {
            return Err(PathError::OverridesStoredResults.with_path(path));
        }
        let mut files = read_experiment_files(&experiments, &self.overrides)?;
        self.estimator.attach_to(files.iter_mut().map(|file| &mut file.experiment))?;
        let files = files.into_iter().map(|file| {
            Ok(Input {
                name: file.name,
                path: file.path,
                content: Content::Experiment(file.experiment),
                source: Some(file.source),
            })
        });
        files.chain(results.iter().map(|path| Input::read_results(path))).collect()
    }

    pub fn run(self) -> Result<ExitStatus, CliError> {
        let inputs = self.read_inputs()?;
        validate_names(&Vec::from_iter(inputs.iter().map(|input| (&input.name, &input.path))))?;
        let names: Vec<_> = inputs.iter().map(|input| input.name.clone()).collect();
        let baseline = match &self.baseline {
            Some(path) => {
                Baseline::read(path, &names, self.paths.iter().any(|path| path.is_dir()))?
            }
            None => Baseline::default(),
        };
        if let Some(path) = &self.junit {
            overwrite::validate_junit_path(path)?;
        }
        if let Some(path) = &self.out {
            let inputs = inputs.iter().map(|input| input.path.as_path());
            overwrite::validate_output_directory(path, &names, self.baseline.as_deref(), inputs)?;
        }
        let sources: Vec<_> = inputs.iter().map(|input| input.source.clone()).collect();
        let mut baseline_results = baseline.results.into_iter();
        let mut checks: Vec<_> = (inputs.into_iter())
            .map(|input| input.into_check(baseline_results.next().flatten(), self.conformance))
            .collect::<Result<_, _>>()?;
        let open_directory = |path| OutputDirectory::open(path, LockMode::NonBlocking);
        let output_directory = self.out.as_deref().map(open_directory).transpose()?;
        for check in &mut checks {
            let name = check.name().to_owned();
            terminal::defer_signals(self.estimator.is_set(), |_| {
                check.simulate(output_directory.is_some(), |simulation| {
                    progress::run_simulation(&name, simulation)
                })
            })??;
        }

        let alpha = self.familywise_alpha.unwrap_or(gate::DEFAULT_FAMILYWISE_ALPHA);
        let mut check_report = gate::evaluate(&checks, alpha);
        for (name, note) in baseline.unmatched {
            check_report.add_unmatched_experiment(&name, note);
        }
        // The arguments determine every random draw, so the same command reproduces the result.
        let reproduction_command = terminal::format_shell_command(
            std::iter::once("intident".into()).chain(std::env::args_os().skip(1)),
        );
        if self.json {
            terminal::print_json(&check_report)?;
        } else {
            terminal::print_stdout(format::format_check_report(&check_report, self.verbose))?;
        }
        if check_report.outcome == Outcome::Fail {
            let message = format!("To reproduce:\n  {reproduction_command}");
            if self.json {
                terminal::print_always(message)
            } else {
                terminal::print_stdout(message + "\n")?
            }
        }
        if let Some(path) = &self.junit {
            let xml = intident_report::junit(&check_report, &reproduction_command);
            output::write_user_file(path, xml.as_bytes())?;
        }
        output_directory.map_or(Ok(()), |directory| write_results(directory, &checks, sources))?;
        Ok(match check_report.outcome {
            Outcome::Pass => ExitStatus::Success,
            Outcome::Fail => ExitStatus::Failure,
            Outcome::Inconclusive | Outcome::Skipped => ExitStatus::Inconclusive,
        })
    }
}

fn write_results(
    directory: OutputDirectory,
    checks: &[gate::Check],
    sources: Vec<Option<ExperimentSource>>,
) -> Result<(), CliError> {
    let outputs: Vec<_> = (checks.iter().zip(sources))
        .filter_map(|(check, source)| Some((check.name(), check.results()?, source)))
        .collect();
    if let [(_, results, source)] = &outputs[..] {
        let directory = directory.with_source(source.clone());
        output::write_results(&directory, results, results.to_json().into())?;
        directory.print_report_path();
        return Ok(());
    }
    let mut collection = Collection::new(directory);
    for (name, results, source) in outputs {
        let subdirectory =
            collection.open_subdirectory(name, LockMode::NonBlocking)?.with_source(source);
        collection.add_results(name, &subdirectory, results.clone(), results.to_json().into())?;
    }
    collection.write_report(None)
}
