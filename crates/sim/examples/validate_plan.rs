//! Checks `plan` on generated designs against fresh trials, which use rand_distr and `Fit` and none
//! of the simulation's samplers or tallies.
//!
//! Usage: `cargo run --release --example validate_plan [DESIGN_COUNT [SEED]]`

use std::error::Error;
use std::f64::consts::PI;
use std::process::ExitCode;

use intident_engine::{Bounds, Fit, Gram};
use intident_sim::Experiment;
use intident_sim::plan::{Request, plan};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg64;
use statrs::distribution::{Binomial, ContinuousCDF, DiscreteCDF, Normal};

/// The maximum number of fresh trials at a recommended N.
const RECOMMENDATION_TRIALS: usize = 10_000;
/// The maximum number of fresh trials at any other N.
const GRID_TRIALS: usize = 1000;
/// The maximum number of observations, over all trials, at a recommended N.
const MAX_TOTAL_OBSERVATIONS: usize = 1_000_000;
/// A refusal is checked up to this N.
const MAX_GRID_OBSERVATIONS: usize = 2000;

/// A distribution's keys in an experiment, and its quantile function at Φ(z).
type Marginal = (&'static str, fn(f64) -> f64);

const MARGINALS: [Marginal; 7] = [
    ("'uniform'", |z| 2.0 * normal_cdf(z) - 1.0),
    ("'normal'", |z| z),
    ("'arcsine'", |z| -(PI * normal_cdf(z)).cos()),
    ("'log_normal', log_sd = 0.5", |z| (0.5 * z).exp()),
    ("'beta', alpha = 1, beta = 4", |z| 1.0 - normal_cdf(-z).powf(0.25)),
    ("'levels', count = 3", |z| (3.0 * normal_cdf(z)).floor().min(2.0) - 1.0),
    ("'levels', count = 2", f64::signum),
];

fn normal_cdf(z: f64) -> f64 {
    Normal::standard().cdf(z)
}

struct Design {
    regressors: usize,
    t: f64,
    marginal: Marginal,
    has_sample_bounds: bool,
    correlation: f64,
    requires_convergence: bool,
    request: Request,
}

impl Design {
    fn generate(rng: &mut Pcg64) -> Self {
        let regressors = rng.random_range(1..=5);
        Self {
            regressors,
            t: [1.0, 1.0, 2.0, rng.random_range(1.0..3.0)][rng.random_range(0..4)],
            marginal: MARGINALS[rng.random_range(0..MARGINALS.len())],
            has_sample_bounds: rng.random_bool(0.3),
            correlation: if rng.random() { rng.random_range(0.0..0.7) } else { 0.0 },
            requires_convergence: rng.random_bool(0.8),
            request: Request {
                probability: [0.2, 0.5, 0.8, 0.9, 0.95, 0.99][rng.random_range(0..6)],
                // The default limit is slower, so only some designs use it.
                trials: rng.random_bool(0.75).then_some(4000),
                std_error: rng.random_bool(0.5).then(|| rng.random_range(0.15..0.6)),
            },
        }
    }

    fn format_experiment(&self) -> String {
        let Self { regressors, t, marginal: (distribution, _), correlation, .. } = self;
        let bounds = if self.has_sample_bounds { ", bounds = 'sample'" } else { "" };
        let given = if self.requires_convergence { "converged" } else { "identified" };
        format!(
            "study = 'convergence'; observations = 1; regressors = {regressors}; t = {t}; given = '{given}'; \
             x = {{ distribution = {distribution}, correlation = {correlation}{bounds} }}"
        )
    }

    /// Whether one fresh X meets every target. The noise's standard deviation is 1.
    fn run_trial(&self, observations: usize, bounds: Bounds, rng: &mut Pcg64) -> bool {
        let mut draw_normal = || rng.sample::<f64, _>(StandardNormal);
        let common: Vec<_> =
            (0..observations).map(|_| self.correlation.sqrt() * draw_normal()).collect();
        let own_weight = (1.0 - self.correlation).sqrt();
        let x: Vec<Vec<_>> = (0..self.regressors)
            .map(|_| {
                common.iter().map(|z| self.marginal.1(z + own_weight * draw_normal())).collect()
            })
            .collect();
        let Ok(fit) = Fit::new(&x, &x[0], self.t, &vec![bounds; self.regressors]) else {
            return false;
        };
        (!self.requires_convergence || fit.converges())
            && self.request.std_error.is_none_or(|std_error| {
                let variances = fit.covariance(None, Gram::Full).diagonal();
                variances.iter().skip(1).all(|variance| variance.sqrt() <= std_error)
            })
    }
}

/// The outcome over all designs.
#[derive(Debug, Default)]
pub(crate) struct Summary {
    pub(crate) recommendation_count: usize,
    /// The recommendations whose fresh estimate is below the target, significantly or not.
    estimate_below_target_count: usize,
    pub(crate) refusal_count: usize,
    /// The N that were tested because `plan` implies that they miss the target.
    grid_point_count: usize,
    /// The statements of `plan` that a binomial test rejects.
    pub(crate) contradictions: Vec<String>,
}

/// Validates `design_count` plans, with each binomial test at level `alpha`.
pub(crate) fn validate(
    design_count: usize,
    seed: u64,
    alpha: f64,
) -> Result<Summary, Box<dyn Error>> {
    let (mut design_rng, mut summary) = (Pcg64::seed_from_u64(seed), Summary::default());
    for _ in 0..design_count {
        let design = Design::generate(&mut design_rng);
        let (text, target) = (design.format_experiment(), design.request.probability);
        let mut experiment = Experiment::parse(&text.replace("; ", "\n"))?;
        experiment.seed = design_rng.random();
        let plan = plan(&experiment, &design.request)?;
        let (bounds, mut rng) = (experiment.x[0].bounds(0), Pcg64::seed_from_u64(experiment.seed));
        let evidence =
            plan.precision.as_ref().map_or(&plan.evidence, |precision| &precision.evidence);

        // Each N is paired with whether the plan says that it meets the target.
        let mut statements = Vec::new();
        if let Some(observations) = plan.recommended_observations {
            summary.recommendation_count += 1;
            statements.push((observations, true));
            let misses = evidence.largest_insufficient.iter().chain(&evidence.falls_again);
            statements.extend(misses.map(|estimate| (estimate.observations, false)));
        } else {
            summary.refusal_count += 1;
            let grid =
                std::iter::successors(Some(design.regressors + 1), |count| Some(count * 3 / 2));
            statements.extend(
                grid.take_while(|&count| count <= MAX_GRID_OBSERVATIONS)
                    .map(|count| (count, false)),
            );
        }
        for (observations, meets_target) in statements {
            let trials = if meets_target {
                RECOMMENDATION_TRIALS.min(MAX_TOTAL_OBSERVATIONS / observations).max(200)
            } else {
                GRID_TRIALS.min(MAX_TOTAL_OBSERVATIONS / 10 / observations).max(20)
            };
            let successes = (0..trials)
                .filter(|_| design.run_trial(observations, bounds, &mut rng))
                .count() as u64;
            let (binomial, fraction) =
                (Binomial::new(target, trials as u64)?, successes as f64 / trials as f64);
            let p_value = if meets_target {
                summary.estimate_below_target_count += usize::from(fraction < target);
                binomial.cdf(successes)
            } else {
                summary.grid_point_count += 1;
                successes.checked_sub(1).map_or(1.0, |count| binomial.sf(count))
            };
            if p_value < alpha {
                summary.contradictions.push(format!(
                    "{text}; {:?}: P = {fraction} at N = {observations}, but plan recommends {:?} ({:?})",
                    design.request, plan.recommended_observations, plan.reason
                ));
            }
        }
    }
    Ok(summary)
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let design_count = arguments.next().map_or(Ok(200), |text| text.parse())?;
    let seed = arguments.next().map_or(Ok(1), |text| text.parse())?;
    let summary = validate(design_count, seed, 1e-3)?;
    println!("{summary:#?}");
    // The stated confidence allows 1% of the plans to be wrong.
    Ok(if summary.contradictions.len() <= design_count / 100 {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}
