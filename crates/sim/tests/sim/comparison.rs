//! The comparison study, with external estimators that are implemented in Rust.

use std::sync::Arc;

use intident_engine::Fit;
use intident_sim::export::export_trials;
use intident_sim::external::{EstimatorError, ExternalEstimator, Reply, Request, Samples};
use intident_sim::gate::{self, Check, CheckReport, Kind, Outcome};
use intident_sim::{
    CellResult, EstimatorKind, Experiment, Measure, Results, Row, Shard, Simulation, Status,
};

use crate::{B1, get_test_seed, parse_experiment, simulate_check};

#[expect(dead_code, reason = "the example uses the rest")]
#[path = "../../examples/calibrate/generator.rs"]
mod generator;

/// The method by `Fit`, with each trial's estimates passed through a function.
struct TransformedMethod(fn(Vec<f64>) -> Option<Vec<f64>>);

const METHOD: TransformedMethod = TransformedMethod(Some);

impl ExternalEstimator for TransformedMethod {
    fn estimate(&self, request: &Request, samples: Samples) -> Result<Reply, EstimatorError> {
        let (values, n) = (samples.into_vec(), request.regressors);
        assert_eq!(values.len(), request.trials * request.values_per_trial());
        let estimates = values.chunks(request.values_per_trial()).map(|rows| {
            let columns: Vec<Vec<_>> =
                (0..=n).map(|k| rows[k..].iter().step_by(n + 1).copied().collect()).collect();
            let fit = Fit::new(&columns[..n], &columns[n], request.t, &request.bounds).ok()?;
            self.0(fit.estimate().as_slice().to_vec())
        });
        Ok(Reply { estimates: estimates.collect(), std_errors: None })
    }
}

fn parse_comparison(keys: &str) -> Experiment {
    parse_experiment(&format!("study = 'comparison'; {keys}"))
}

fn attach_estimator(
    mut experiment: Experiment,
    estimator: impl ExternalEstimator + 'static,
) -> Experiment {
    experiment.attach_estimator(Arc::new(estimator)).unwrap();
    experiment
}

fn evaluate_check(check: Check) -> CheckReport {
    gate::evaluate(&[simulate_check(check)], gate::DEFAULT_FAMILYWISE_ALPHA)
}

fn check_conformance(experiment: Experiment) -> gate::CheckResult {
    let check = Check::new("", experiment, None).unwrap().with_conformance("replay".into());
    let mut results = evaluate_check(check).check_results.into_iter();
    results.find(|result| result.kind == Kind::Conformance).unwrap()
}

fn get_estimator_row(result: &CellResult, estimator: EstimatorKind, measure: Measure) -> &Row {
    result.find_estimator_row(estimator, measure, B1).unwrap()
}

#[test]
fn method_conforms_on_generated_experiments() {
    let mut pass_count = 0;
    for seed in 150 * get_test_seed()..150 * (get_test_seed() + 1) {
        let (mut generator, table) =
            (generator::Generator::new(seed), tempfile::NamedTempFile::new().unwrap());
        let design = generator.draw_design(
            &[intident_sim::experiment::Study::Comparison],
            false,
            table.path(),
        );
        let text = design.to_text(generator.draw_log_uniform(2.0, 400.0) as usize);
        let result = check_conformance(attach_estimator(generator::parse(&text, seed, 43), METHOD));
        assert_ne!(result.outcome, Outcome::Fail, "{}\n{text}", result.note);
        pass_count += usize::from(result.outcome == Outcome::Pass);
    }
    assert!(pass_count > 50);
}

#[test]
fn streamed_trials_conform() {
    let experiment = parse_comparison("regressors = 1; observations = 140_000; trials = 19");
    assert_eq!(check_conformance(attach_estimator(experiment, METHOD)).outcome, Outcome::Pass);
}

#[test]
fn conformance_detects_a_small_error_and_a_missing_estimate() {
    let experiment = parse_comparison("regressors = 2; observations = 100; trials = 100");
    let shifted = TransformedMethod(|terms| Some(vec![terms[0], terms[1], terms[2] + 1e-5]));
    let result = check_conformance(attach_estimator(experiment.clone(), shifted));
    assert_eq!((result.outcome, &result.figure[..]), (Outcome::Fail, "trial 0, b2"));
    assert!(result.note.ends_with("replay --cell 1 --trial 0"), "{}", result.note);
    let result = check_conformance(attach_estimator(experiment, TransformedMethod(|_| None)));
    assert!(result.note.contains("gives no estimate"), "{}", result.note);
    let unidentified = parse_comparison("regressors = 2; observations = 2; trials = 100");
    let result = check_conformance(attach_estimator(unidentified, METHOD));
    assert_eq!(result.outcome, Outcome::Inconclusive, "{}", result.note);
}

#[test]
fn expectation_without_external_values_names_what_is_missing() {
    for (estimator, measure, expected) in [
        (METHOD, "coverage", "no trial gave standard errors"),
        (TransformedMethod(|_| None), "bias", "no trial gave an estimate"),
    ] {
        let experiment = parse_comparison(&format!(
            "regressors = 1; observations = 40; trials = 64; [[expect]]; measure = '{measure}'; at_least = 0"
        ));
        let check = Check::new("", attach_estimator(experiment, estimator), None).unwrap();
        let result = evaluate_check(check).check_results.pop().unwrap();
        assert_eq!((result.outcome, &result.note[..]), (Outcome::Inconclusive, expected));
    }
}

#[test]
fn built_in_estimators_match_their_predictions() {
    let experiment =
        parse_comparison("regressors = 2; observations = 200; design = ['random', 'fixed']");
    for result in experiment.run().unwrap().cells {
        assert!(result.rows.iter().all(|row| row.status == Status::Ok));
        for row in result.rows.iter().filter(|row| !row.measure.is_outcome()) {
            let interval = row.figure.safe_interval(1e-9, 1.0);
            let is_covered = |value| (interval.lower..=interval.upper).contains(&value);
            assert!(row.exact.or(row.corrected).is_none_or(is_covered), "{}", row.describe());
        }
        for estimator in [EstimatorKind::Method, EstimatorKind::LeastSquares] {
            let [model, empirical] = [Measure::ModelSe, Measure::EmpiricalSe].map(|measure| {
                get_estimator_row(&result, estimator, measure).figure.value().unwrap()
            });
            assert!((model / empirical - 1.0).abs() < 0.02);
        }
    }
}

#[test]
fn mcse_matches_the_sd_across_seeds() {
    let mut experiment = parse_comparison(
        "regressors = 1; observations = 40; trials = 1000; x_error = { distribution = 'normal', sd = 0.3 }",
    );
    let runs: Vec<_> = (0..300)
        .map(|index| {
            experiment.seed = 1000 * get_test_seed() + index;
            experiment.run().unwrap().cells.remove(0)
        })
        .collect();
    for measure in [Measure::EmpiricalSe, Measure::Rmse, Measure::ModelSe, Measure::RelativeMse] {
        let estimates = runs
            .iter()
            .map(|run| &get_estimator_row(run, EstimatorKind::LeastSquares, measure).figure);
        let mean = |values: &mut dyn Iterator<Item = f64>| values.sum::<f64>() / runs.len() as f64;
        let values = estimates.clone().map(|estimate| estimate.value().unwrap());
        let centre = mean(&mut values.clone());
        let sd = mean(&mut values.map(|value| (value - centre).powi(2))).sqrt();
        let mcse = mean(&mut estimates.map(|estimate| estimate.mcse().unwrap()));
        assert!((sd / mcse - 1.0).abs() < 0.25, "{measure}: sd {sd}, mcse {mcse}");
    }
}

#[test]
fn least_squares_fails_exactly_when_x_is_constant() {
    let keys = "regressors = 1; observations = 3; x = { distribution = 'levels', count = 3, low = 0.1, high = 0.7 }";
    let result = parse_comparison(keys).run().unwrap().cells.remove(0);
    let interval = get_estimator_row(&result, EstimatorKind::LeastSquares, Measure::PFailed)
        .figure
        .safe_interval(1e-9, 1.0);
    assert!((interval.lower..interval.upper).contains(&(1.0 / 9.0)), "{interval}");
}

#[test]
fn external_bias_and_rmse_are_decided_by_clipped_moments() {
    let shifted = || TransformedMethod(|terms| Some(vec![terms[0], terms[1] + 500.0]));
    let cauchy = "noise = { distribution = 'cauchy' }";
    // The standard deviation of b1 is 0.317.
    for (keys, estimator, condition, expected) in [
        ("", METHOD, "measure = 'bias'; near = 0; within = 0.03", Outcome::Pass),
        ("", METHOD, "measure = 'rmse'; near = 0.32; within = '8%'", Outcome::Pass),
        ("", METHOD, "measure = 'rmse'; at_most = 0.28", Outcome::Fail),
        ("", METHOD, "measure = 'variance'; at_most = 1", Outcome::Inconclusive),
        ("", shifted(), "measure = 'bias'; near = 0; within = 100", Outcome::Fail),
        ("", shifted(), "measure = 'rmse'; at_most = 400", Outcome::Fail),
        ("", shifted(), "measure = 'rmse'; at_most = 1e9", Outcome::Pass),
        (cauchy, METHOD, "measure = 'bias'; near = 0; within = 1", Outcome::Pass),
    ] {
        let keys = format!(
            "regressors = 1; observations = 40; trials = 60_000; {keys}; [[expect]]; term = 'b1'; {condition}"
        );
        let report = evaluate_check(
            Check::new("", attach_estimator(parse_comparison(&keys), estimator), None).unwrap(),
        );
        let result =
            report.check_results.iter().find(|result| result.kind == Kind::Expect).unwrap();
        assert_eq!(result.outcome, expected, "{keys}: {}", result.details());
        assert_eq!(result.figure.contains("clipped at"), expected != Outcome::Inconclusive);
    }
}

#[test]
fn baseline_compares_the_external_estimator() {
    let experiment = parse_comparison(
        "regressors = 1; observations = 40; trials = 20_000; noise = { distribution = 'cauchy' }",
    );
    let mut baseline = experiment.clone();
    baseline.seed += 1;
    let stored = attach_estimator(baseline.clone(), METHOD).run().unwrap().to_json();
    let stored = Results::from_json(stored.as_bytes()).unwrap();
    let scaled = TransformedMethod(|terms| Some(vec![terms[0], 1.0 + 1.3 * (terms[1] - 1.0)]));
    for (experiment, baseline, expected) in [
        (attach_estimator(experiment.clone(), METHOD), stored.clone(), Outcome::Pass),
        (attach_estimator(experiment.clone(), scaled), stored.clone(), Outcome::Fail),
        (
            attach_estimator(experiment.clone(), METHOD),
            baseline.run().unwrap(),
            Outcome::Inconclusive,
        ),
        (experiment, stored.clone(), Outcome::Inconclusive),
    ] {
        assert_eq!(
            evaluate_check(Check::new("", experiment, Some(baseline)).unwrap()).outcome,
            expected
        );
    }
    assert!(stored.experiment.run().unwrap_err().to_string().contains("not attached"));
}

#[test]
fn failed_trials_are_counted_and_precision_stops_on_the_external_estimator() {
    let keys =
        "regressors = 1; observations = 400; precision = { mcse = '0.5%', max_trials = 1e6 }";
    let one_sided = TransformedMethod(|terms| (terms[1] > 1.0).then_some(terms));
    let result = attach_estimator(parse_comparison(keys), one_sided).run().unwrap().cells.remove(0);
    let rmse = get_estimator_row(&result, EstimatorKind::External, Measure::Rmse);
    assert_eq!((rmse.status, result.reached_max_trials), (Status::UnknownTails, false));
    assert!(rmse.figure.mcse().unwrap() <= 0.005 * rmse.figure.value().unwrap());
    assert!(rmse.figure.interval().is_some() && result.tally.trials < 100_000);
    let failed = get_estimator_row(&result, EstimatorKind::External, Measure::PFailed)
        .figure
        .safe_interval(1e-9, 1.0);
    assert!((failed.lower..failed.upper).contains(&0.5));
}

#[test]
fn shards_merge_to_the_bytes_of_one_run() {
    let experiment = attach_estimator(
        parse_comparison("regressors = 2; observations = 3000; trials = 1203"),
        METHOD,
    );
    let shards = Shard::all(2).map(|shard| {
        let simulation = Simulation::new(&experiment, Some(shard)).unwrap();
        assert!(simulation.run(&false.into(), &|| {}));
        (shard.to_string(), simulation.checkpoint("test"))
    });
    let merged = intident_sim::merge(shards.collect()).unwrap().results();
    assert!(merged.to_json() == experiment.run().unwrap().to_json());
}

#[test]
fn reply_of_the_wrong_shape_is_an_error() {
    let experiment = parse_comparison("regressors = 2; observations = 20; trials = 9");
    let error =
        attach_estimator(experiment, TransformedMethod(|_| Some(vec![0.0]))).run().unwrap_err();
    assert!(error.to_string().contains("`estimates[0]` has length 1, expected 3"), "{error}");
}

#[test]
fn exported_trials_reproduce_the_bias_of_every_study_with_estimates() {
    for study in ["expectation", "variance", "covariance", "efficiency", "comparison"] {
        let text = format!(
            "study = '{study}'\nregressors = 3\nobservations = 12\ntrials = 20_003\ndesign = ['random', 'fixed']\ngiven = 'identified'"
        );
        for result in Experiment::parse(&text).unwrap().run().unwrap().cells {
            let mut errors = Vec::new();
            let collect_errors = |trials: Vec<intident_sim::export::TrialEstimate>| {
                let slopes = trials
                    .iter()
                    .filter(|trial| (trial.estimator, trial.term) == (EstimatorKind::Method, 1));
                errors.extend(slopes.filter_map(|trial| Some(trial.estimate? - 1.0)));
                true
            };
            let cells = [(result.cell.clone(), result.tally.trials)];
            export_trials(&cells, &false.into(), |_, trials| trials.to_vec(), collect_errors)
                .unwrap();
            let bias = &result.row("bias", B1).unwrap().figure;
            assert_eq!(errors.len() as u64, bias.trials());
            let mean = errors.iter().sum::<f64>() / errors.len() as f64;
            assert!(bias.value().is_none_or(|bias| (mean - bias).abs() < 1e-7), "{study}");
        }
    }
}
