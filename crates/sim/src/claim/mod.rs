//! The paper's claims and the project's own, and their verdicts.
//!
//! A claim names its evidence and tolerances, never its verdict. To add one, write its file, and
//! add a line to the list.

mod errata;
mod evidence;
mod evidence_builder;
mod row_filter;
#[cfg(test)]
mod tests;

mod chi_square_15;
mod convergence_in_expectation;
mod covariance_full_g;
mod determinant_16;
mod diagonal_g;
mod eigenvalue_bound;
mod entries_uncorrelated;
mod entry_moments;
mod group_sizes;
mod independence_17;
mod independent_pairs;
mod intercept_covariance;
mod iterates_11;
mod matrix_form;
mod orthogonal_order;
mod relaxation;
mod sample_size_18;
mod variance_14;
mod variance_finite_n;

pub use intident_experiments::BuiltIn;
use serde::Serialize;

pub use errata::{ERRATA, Erratum};
pub use evidence::{Constant, Evidence, Role, Verdict};
use evidence_builder::EvidenceBuilder;

use crate::experiment::{Cell, Experiment, ExperimentError};
use crate::results::Results;
use crate::simulation::Simulation;

/// The maximum probability that any interval of one evaluation misses its true value.
pub const FAMILYWISE_ALPHA: f64 = 1e-6;

/// The subject under which the report summarises a claim.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Topic {
    /// The scheme and its mean.
    Iteration,
    /// The variance of a coefficient.
    Variance,
    /// The covariance matrix.
    Covariance,
    /// The number of observations.
    SampleSize,
    /// The project's own results, which the paper does not state.
    NewResults,
}

/// One statement. Formulas are in LaTeX, and a text that does not apply is empty.
#[derive(Debug)]
pub struct Claim {
    /// Its name in JSON.
    pub id: &'static str,
    /// The statement, in one line.
    pub title: &'static str,
    /// A noun phrase for the summary.
    pub short_name: &'static str,
    /// Its subject.
    pub topic: Topic,
    /// Where the paper states it.
    pub location: &'static str,
    /// Its formula.
    pub formula: &'static str,
    /// What the statement is taken to mean, with the assumptions that its authors state.
    pub reading: &'static str,
    /// The conditions that separate `Role::UnderConditions` from `Role::OutsideConditions`.
    pub conditions: &'static str,
    /// The corrected formula. `Role::Correction` evidence tests it.
    pub correction: &'static str,
    /// What the correction states, in words.
    pub correction_reading: &'static str,
    /// The conditions that separate `Role::Correction` from `Role::CorrectionOutsideConditions`.
    pub correction_conditions: &'static str,
    /// Whether `correction` extends the claim, and does not replace it.
    pub is_addition: bool,
    /// The heading of [`ClaimResult::constants`].
    pub constants_title: &'static str,
    /// The reasoning behind the verdict and the correction.
    pub discussion: &'static str,
    /// The plots to show, as (experiment, plot).
    pub plots: &'static [(BuiltIn, &'static str)],
    /// Adds the evidence to a builder.
    collect_evidence: fn(&mut EvidenceBuilder),
}

impl Claim {
    /// The default of each field.
    const EMPTY: Self = Self {
        id: "",
        title: "",
        short_name: "",
        topic: Topic::NewResults,
        location: "",
        formula: "",
        reading: "",
        conditions: "",
        correction: "",
        correction_reading: "",
        correction_conditions: "",
        is_addition: false,
        constants_title: "",
        discussion: "",
        plots: &[],
        collect_evidence: |_| {},
    };
}

/// Every claim: the paper's, with the most important first, and then the project's own.
pub const CLAIMS: &[&Claim] = &[
    &convergence_in_expectation::CLAIM,
    &variance_14::CLAIM,
    &covariance_full_g::CLAIM,
    &diagonal_g::CLAIM,
    &intercept_covariance::CLAIM,
    &sample_size_18::CLAIM,
    &eigenvalue_bound::CLAIM,
    &iterates_11::CLAIM,
    &orthogonal_order::CLAIM,
    &group_sizes::CLAIM,
    &matrix_form::CLAIM,
    &entry_moments::CLAIM,
    &entries_uncorrelated::CLAIM,
    &independent_pairs::CLAIM,
    &chi_square_15::CLAIM,
    &determinant_16::CLAIM,
    &independence_17::CLAIM,
    &variance_finite_n::CLAIM,
    &relaxation::CLAIM,
];

/// The imports common to the claims' files.
mod prelude {
    pub(super) use super::row_filter::RowFilter;
    pub(super) use super::{BuiltIn, Claim, EvidenceBuilder, Role::*, Topic};
    pub(super) use crate::experiment::Tolerance::{Absolute, Percent};
    pub(super) use crate::experiment::{Measure, Prediction::*, Step, Term};

    /// The experiments on the distribution of ε.
    pub(super) const SPECTRUM_EXPERIMENTS: &[BuiltIn] =
        &[BuiltIn::Spectrum, BuiltIn::SpectrumLarge, BuiltIn::SpectrumTriangular];
}

/// Creates the simulation of each [`BuiltIn`] experiment, after `configure` has set its seed or trials.
///
/// # Errors
///
/// If `configure` makes an experiment invalid.
pub fn create_simulations(
    configure: impl Fn(Experiment) -> Experiment,
) -> Result<Vec<(BuiltIn, Simulation)>, ExperimentError> {
    let create = |&built_in: &BuiltIn| {
        let experiment = configure(Experiment::parse(built_in.text())?);
        Ok((built_in, Simulation::new(&experiment, None)?))
    };
    BuiltIn::ALL.iter().map(create).collect()
}

/// The TOML text of the [`BuiltIn`] experiment `name`, if it defines `experiment` apart from the seed
/// and the trial count. Results stored by another version can have other cells.
pub fn find_experiment_text(name: &str, experiment: &Experiment) -> Option<&'static str> {
    let text = BuiltIn::ALL.iter().find(|built_in| built_in.name() == name)?.text();
    let mut built_in = Experiment::parse(text).ok()?;
    built_in.seed = experiment.seed;
    let list_keys = |experiment: &Experiment| {
        Vec::from_iter(experiment.cells().iter().map(Cell::checkpoint_key))
    };
    (list_keys(&built_in) == list_keys(experiment)).then_some(text)
}

/// Runs every [`BuiltIn`] experiment and evaluates the claims, as `intident verify` does.
///
/// # Errors
///
/// If `configure` makes an experiment invalid.
pub fn verify(
    configure: impl Fn(Experiment) -> Experiment,
) -> Result<Vec<ClaimResult>, ExperimentError> {
    let run = |(built_in, simulation): (BuiltIn, Simulation)| {
        simulation.run(&false.into(), &|| {});
        (built_in.name().to_owned(), simulation.results())
    };
    Ok(evaluate(&Vec::from_iter(create_simulations(configure)?.into_iter().map(run))))
}

/// The verdict on one claim.
#[derive(Debug, Clone, Serialize)]
pub struct ClaimResult {
    /// The claim.
    #[serde(skip)]
    pub claim: &'static Claim,
    /// Its id.
    pub id: &'static str,
    /// Its title.
    pub title: &'static str,
    /// Whether the paper states it. Otherwise it is the project's own.
    pub is_from_paper: bool,
    /// The verdict on the claim.
    pub verdict: Verdict,
    /// The conditions of a conditional verdict.
    pub conditions: Option<&'static str>,
    /// The verdict on the corrected formula, if there is one.
    pub correction_verdict: Option<Verdict>,
    /// The conditions of a conditional `correction_verdict`.
    pub correction_conditions: Option<&'static str>,
    /// The probability that one interval misses its true value: [`FAMILYWISE_ALPHA`] divided by the
    /// number of comparisons of all claims.
    pub alpha: f64,
    /// The evidence for both verdicts.
    pub evidence: Vec<Evidence>,
    /// Measured values that have no verdict.
    pub constants: Vec<Constant>,
    /// The experiments that provide the evidence.
    #[serde(skip)]
    pub experiments: Vec<BuiltIn>,
}

/// Evaluates every claim from the results of the [`BuiltIn`] experiments, keyed by name.
pub fn evaluate(results: &[(String, Results)]) -> Vec<ClaimResult> {
    let evaluate_all =
        |alpha| Vec::from_iter(CLAIMS.iter().map(|claim| evaluate_claim(claim, results, alpha)));
    // The number of comparisons does not depend on `alpha`, so a first pass counts them.
    let comparison_count = count_comparisons(&evaluate_all(FAMILYWISE_ALPHA));
    evaluate_all(FAMILYWISE_ALPHA / comparison_count.max(1) as f64)
}

/// The number of confidence intervals that `claim_results` compare with a tolerance.
pub fn count_comparisons(claim_results: &[ClaimResult]) -> usize {
    let evidence = claim_results.iter().flat_map(|claim_result| &claim_result.evidence);
    evidence.map(Evidence::comparison_count).sum()
}

fn evaluate_claim(claim: &'static Claim, results: &[(String, Results)], alpha: f64) -> ClaimResult {
    let mut builder = EvidenceBuilder::new(results, alpha);
    (claim.collect_evidence)(&mut builder);
    let combine_roles = |roles: [Role; 2]| {
        let [under_conditions, outside_conditions] = roles.map(|role| {
            let evidence = builder.evidence.iter().filter(|evidence| evidence.role == role);
            Verdict::most_severe(evidence.map(Evidence::effective_verdict))
        });
        Verdict::combine(under_conditions, outside_conditions)
    };
    let verdict = combine_roles([Role::UnderConditions, Role::OutsideConditions]);
    let correction_verdict = (!claim.correction.is_empty())
        .then(|| combine_roles([Role::Correction, Role::CorrectionOutsideConditions]));
    ClaimResult {
        claim,
        id: claim.id,
        title: claim.title,
        is_from_paper: claim.topic != Topic::NewResults,
        verdict,
        conditions: (verdict == Verdict::Conditional).then_some(claim.conditions),
        correction_verdict,
        correction_conditions: (correction_verdict == Some(Verdict::Conditional))
            .then_some(claim.correction_conditions),
        alpha,
        evidence: builder.evidence,
        constants: builder.constants,
        experiments: builder.experiments,
    }
}
