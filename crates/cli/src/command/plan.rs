//! `intident plan`

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use intident_sim::Experiment;
use intident_sim::experiment::{
    Bounds, Conditioning, Noise, Regressors, Study, Sweep, VarianceReduction, parse_count,
};
use intident_sim::format::{format_count, format_significant, format_thousands};
use intident_sim::plan::{
    self, PrecisionPlan, ProbabilityEstimate, Progress, Request, SearchEvidence,
};

use super::experiment_file::{ExperimentFile, Overrides};
use super::value_parser::{
    build_number_parser, parse_bounds, parse_regressors, parse_relaxation, parse_t,
};
use crate::error::{CliError, ExitStatus};
use crate::terminal::{self, format_paragraph, progress};

/// The interval between progress messages when standard error is not a terminal.
const PROGRESS_LOG_INTERVAL: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub struct Plan {
    /// An experiment file with the settings, which may name a data table; options override them
    #[arg(value_name = "FILE")]
    file: Option<PathBuf>,

    /// The number of regressors, unless FILE or --x determines it
    #[arg(long, value_name = "n", required_unless_present_any = ["file", "x"])]
    regressors: Option<usize>,

    /// The target probability of convergence, jointly with --std-error if that is given
    #[arg(long, value_name = "P", default_value = "0.95", value_parser = build_number_parser("from 0.001 to 0.999999999999", |target| plan::PROBABILITY_RANGE.contains(&target)))]
    probability: f64,

    /// Each group spans 1/(T+1) of a regressor's bounds [default: 1]
    #[arg(long, value_parser = parse_t)]
    t: Option<f64>,

    /// The relaxation factor of the iteration, from 0.0001 to 2 [default: 1]
    #[arg(long, value_name = "W", value_parser = parse_relaxation)]
    relaxation: Option<f64>,

    /// The regressors' distribution: a name, or inline TOML as for an experiment's `x`, such as `{ table = "data.csv" }` [default: uniform]
    #[arg(long, value_name = "DISTRIBUTION", value_parser = parse_regressors)]
    x: Option<Regressors>,

    /// The regressors' bounds: LOW:HIGH, or `sample` for the sample's range, the default of `fit`
    #[arg(long, value_parser = parse_bounds, allow_hyphen_values = true)]
    bounds: Option<intident_engine::Bounds>,

    /// A common correlation of the regressors, by a Gaussian copula
    #[arg(long, value_name = "R", value_parser = build_number_parser("between -1 and 1", |correlation| correlation.abs() < 1.0), allow_negative_numbers = true)]
    correlation: Option<f64>,

    /// Plan for the direct solution to exist, and not for the iteration to converge
    #[arg(long)]
    identified: bool,

    /// Also require that no slope's standard error, given X, exceeds E
    #[arg(long, value_name = "E", value_parser = build_number_parser("above 0", |std_error| std_error > 0.0))]
    std_error: Option<f64>,

    /// The noise's standard deviation, for --std-error
    #[arg(long, visible_alias = "sd", value_name = "SD", requires = "std_error", value_parser = build_number_parser("above 0", |sd| sd > 0.0))]
    noise_sd: Option<f64>,

    /// The seed of the trials
    #[arg(long, value_name = "S")]
    seed: Option<u64>,

    /// The maximum number of trials for one N, unless splitting is used. More trials can decide an inconclusive N
    #[arg(long, value_name = "R", value_parser = parse_count)]
    trials: Option<u64>,

    /// Print the plan as JSON
    #[arg(long)]
    json: bool,
}

impl Plan {
    pub fn run(self) -> Result<ExitStatus, CliError> {
        let request = Request {
            probability: self.probability,
            trials: self.trials,
            std_error: self.std_error,
        };
        let plan = run_with_progress(&self.build_experiment()?, &request)?;
        if self.json {
            terminal::print_json(&plan)?;
            plan.reason.iter().for_each(|reason| terminal::print_info(format_refusal(reason)));
        } else {
            terminal::print_stdout(format_plan(&plan))?;
        }
        Ok(match plan.recommended_observations {
            Some(_) => ExitStatus::Success,
            None => ExitStatus::Failure,
        })
    }

    fn build_experiment(&self) -> Result<Experiment, CliError> {
        let overrides = Overrides { seed: self.seed, trials: Some(1) };
        let mut experiment = match &self.file {
            Some(file) => ExperimentFile::read(file, &overrides)?.experiment,
            None if self.std_error.is_some() && self.noise_sd.is_none() => {
                return Err(CliError::MissingNoiseSd);
            }
            None => overrides.apply_to(Experiment::new(Study::Convergence, 1, 1)),
        };
        if let Some(x) = &self.x {
            experiment.set_x(x.clone())?.into_iter().for_each(terminal::print_info);
        }
        let regressors = self.regressors.or(self.x.as_ref().and(experiment.x[0].regressor_count()));
        if regressors.is_none() && self.file.is_none() {
            return Err(CliError::MissingRegressors);
        }
        if let Some(regressors) = regressors.filter(|&count| experiment.regressors[..] != [count]) {
            (experiment.regressors, experiment.coefficients, experiment.plot) =
                (Sweep::one(regressors), None, Default::default());
        }
        experiment.t = self.t.map_or(experiment.t, Sweep::one);
        experiment.relaxation = self.relaxation.map_or(experiment.relaxation, Sweep::one);
        experiment.x = Sweep(
            (experiment.x.iter())
                .map(|x| Arc::new(x.with_overrides(self.bounds.map(Bounds), self.correlation)))
                .collect(),
        );
        if let Some(sd) = self.noise_sd {
            experiment.noise = Sweep::one(
                Noise::normal(sd).map_err(|error| CliError::InvalidNoiseSd(error.into()))?,
            );
        }
        if self.identified {
            experiment.given = Conditioning::Identified;
        }
        Ok(experiment)
    }
}

fn run_with_progress(experiment: &Experiment, request: &Request) -> Result<plan::Plan, CliError> {
    let spinner = progress::start_spinner("Simulating");
    let last_log_time = Mutex::new(Instant::now());
    let show_progress = |progress: Progress| {
        let message = format!(
            "Simulating N = {}: {} of {} trials",
            format_observations(progress.observations),
            format_thousands(progress.trials),
            format_thousands(progress.target_trials)
        );
        if !spinner.is_hidden() {
            spinner.set_message(message);
        } else if let Ok(mut time) = last_log_time.lock()
            && time.elapsed() >= PROGRESS_LOG_INTERVAL
        {
            *time = Instant::now();
            terminal::print_info(message);
        }
    };
    Ok(plan::plan_with_progress(experiment, request, &show_progress)?)
}

fn format_observations(observations: usize) -> String {
    format_thousands(observations as u64)
}

fn format_estimate(estimate: ProbabilityEstimate, plan: &plan::Plan) -> String {
    let (probability, mcse) = (estimate.probability, format_significant(estimate.mcse, 1));
    let value = match 1.0 - probability {
        failure if 0.0 < failure && failure < 1e-4 => {
            format!("1 − P = {}", format_significant(failure, 3))
        }
        _ => format!("P = {probability:.*}", (-estimate.mcse.log10()).ceil().min(15.0) as usize),
    };
    let is_splitting = plan.variance_reduction == VarianceReduction::Splitting;
    let unit = if is_splitting { "replicate" } else { "trial" };
    format!("{value} ± {mcse} from {}", format_count(estimate.trials, unit))
}

/// Converts the clause `reason` to a sentence.
fn format_refusal(reason: &str) -> String {
    let mut characters = reason.chars();
    let initial = characters.next().map(|initial| initial.to_ascii_uppercase());
    initial.into_iter().chain(characters).chain(['.']).collect()
}

fn format_section(heading: &str, lines: impl IntoIterator<Item = String>) -> String {
    let lines = lines.into_iter().map(|line| terminal::wrap_text(&line, "  ", "    "));
    format_paragraph(heading) + "\n" + &lines.collect::<String>()
}

fn format_evidence(evidence: &SearchEvidence, plan: &plan::Plan) -> Vec<String> {
    let Some(estimate) = evidence.at_observations else { return Vec::new() };
    let observations = format_observations(estimate.observations);
    let mut lines = vec![format!(
        "N = {observations} reaches the target, with {:.0}% confidence: {}.",
        100.0 * plan.confidence,
        format_estimate(estimate, plan)
    )];
    if evidence.is_previous_n_inconclusive {
        let remedy = if plan.variance_reduction == VarianceReduction::Splitting {
            "splitting estimates 1 − P only to about 20%"
        } else if estimate.observations < 400 {
            "more --trials may decide it"
        } else {
            "more --trials can determine N to within 0.5%"
        };
        lines.push(format!(
            "N = {} is inconclusive; {remedy}.",
            format_observations(estimate.observations - 1)
        ));
    }
    lines.extend(evidence.largest_insufficient.map(|estimate| {
        format!(
            "N = {} is below the target: {}.",
            format_observations(estimate.observations),
            format_estimate(estimate, plan)
        )
    }));
    lines.extend(evidence.falls_again.zip(evidence.confirmed_up_to).map(|(estimate, end)| {
        format!(
            "P falls again as N grows: the target is met from N = {observations} to {}, and missed at N = {}: {}.",
            format_observations(end),
            format_observations(estimate.observations),
            format_estimate(estimate, plan)
        )
    }));
    lines
}

fn format_plan(plan: &plan::Plan) -> String {
    let mut lines = format_evidence(&plan.evidence, plan);
    lines
        .extend(plan.reason.as_deref().filter(|_| plan.observations.is_none()).map(format_refusal));
    if let Some(radius) = plan.limit_spectral_radius.filter(|&radius| radius >= 1.0)
        && plan.event == Conditioning::Converged.name()
        && plan.evidence.falls_again.is_none()
        && let Some(end) = plan.evidence.confirmed_up_to
    {
        lines.push(format!(
            "The target is confirmed up to N = {}. The spectral radius tends to {}, so P falls at some larger N.",
            format_observations(end),
            format_significant(radius, 4)
        ));
    }
    if plan.variance_reduction == VarianceReduction::Splitting {
        lines.push("These probabilities are from splitting (subset simulation), in which a trial is one replicate. The confidence is approximate.".into());
    }
    lines.push(match plan.paper_observations.zip(plan.paper_probability) {
        Some((observations, probability)) => format!("The paper's (18) gives N = {}, where the simulated P is {probability:.2}.", format_observations(observations)),
        None => "The paper's (18) does not apply: it needs independent regressors with one symmetric distribution and a finite range, and no relaxation.".into(),
    });
    let heading = format!("For P({}) ≥ {} with {}:", plan.event, plan.target, plan.design);
    let precision = plan.precision.as_ref().map(|precision| format_precision(plan, precision));
    let remedy = plan.with_relaxation.map(|relaxed| {
        let sentence = format!(
            "With --relaxation {}, N = {} meets every target.",
            relaxed.relaxation,
            format_observations(relaxed.observations)
        );
        let alternative =
            "The direct solution (12) needs no convergence; --identified plans for it.";
        format!("\n{}{}", format_paragraph(&sentence), format_paragraph(alternative))
    });
    format_section(&heading, lines) + &precision.unwrap_or_default() + &remedy.unwrap_or_default()
}

fn format_precision(plan: &plan::Plan, precision: &PrecisionPlan) -> String {
    let heading = format!(
        "For P({}, and no slope's standard error above {:?}) ≥ {}, with noise sd {:?}:",
        plan.event, precision.std_error, plan.target, precision.noise_sd
    );
    let mut lines = format_evidence(&precision.evidence, plan);
    lines
        .extend(plan.reason.as_deref().filter(|_| plan.observations.is_some()).map(format_refusal));
    for (observations, formula) in [
        (precision.corrected_observations, "the corrected formula"),
        (precision.paper_observations, "the paper's (14)"),
    ] {
        lines.extend(observations.map(|observations| {
            format!(
                "For comparison: by {formula}, the variance averaged over designs meets the target at N = {}.",
                format_thousands(observations)
            )
        }));
    }
    let conclusion = match plan.recommended_observations {
        Some(observations) => {
            format!("For both targets, use N = {}.", format_observations(observations))
        }
        None => "No N was found that meets both targets.".into(),
    };
    format!("\n{}\n{conclusion}\n", format_section(&heading, lines))
}
