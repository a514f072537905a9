//! The gate's decisions.

use super::*;
use crate::stats::test_support::assert_close;
use crate::stats::{Estimate, Interval, normal_critical};

const CONVERGENCE: &str = "study = 'convergence'; regressors = 1; observations = 40; trials = 100";

/// Parses an experiment whose lines are separated by semicolons.
fn parse(text: &str) -> Experiment {
    let mut experiment = Experiment::parse(&text.replace(';', "\n")).unwrap();
    experiment.seed = std::env::var("INTIDENT_TEST_SEED").map_or(1, |seed| seed.parse().unwrap());
    experiment
}

/// Runs an experiment with a seed that `parse` does not give.
fn run_baseline(text: &str) -> Results {
    let mut experiment = parse(text);
    experiment.seed += 1 << 32;
    experiment.run().unwrap()
}

fn simulate(text: &str, baseline: Option<Results>) -> Check {
    let mut check = Check::new("e", parse(text), baseline).unwrap();
    check.simulate(false, |simulation| assert!(simulation.run(&false.into(), &|| {}))).unwrap();
    check
}

/// Removes every row but the probability of convergence, and sets that.
fn set_proportion(results: &mut Results, successes: u64, trials: u64) {
    let result = &mut results.cells[0];
    result.rows.truncate(1);
    (result.rows[0].figure, result.tally.trials) =
        (Estimate::proportion(successes, trials), trials);
}

fn evaluate_kind(check: Check, kind: Kind) -> Vec<CheckResult> {
    evaluate(&[check], 1e-6)
        .check_results
        .into_iter()
        .filter(|result| result.kind == kind)
        .collect()
}

fn list_outcomes(results: &[CheckResult]) -> Vec<(&str, Outcome)> {
    results.iter().map(|result| (&result.check[..], result.outcome)).collect()
}

#[test]
fn expectation_is_decided_by_its_whole_interval() {
    let evaluate_condition = |condition: &str, trials: u64| {
        let text = format!("{CONVERGENCE}; [[expect]]; measure = 'p_converged'; {condition}");
        let mut check = simulate(&text, None);
        set_proportion(check.results.as_mut().unwrap(), trials * 3 / 10, trials);
        evaluate_kind(check, Kind::Expect).remove(0)
    };
    // The Clopper–Pearson interval of 60 in 200 at this level is from 0.160 to 0.473.
    for (condition, outcome) in [
        ("at_least = 0.155", Outcome::Pass),
        ("at_least = 0.165", Outcome::Inconclusive),
        ("at_least = 0.48", Outcome::Fail),
        ("at_most = 0.48", Outcome::Pass),
        ("at_most = 0.155", Outcome::Fail),
        ("near = 0.4; within = 0.26", Outcome::Pass),
        ("near = 0.4; within = '50%'", Outcome::Inconclusive),
    ] {
        assert_eq!(evaluate_condition(condition, 200).outcome, outcome, "{condition}");
    }
    let trials_needed = evaluate_condition("at_least = 0.28", 200).trials_needed.unwrap();
    assert_eq!(evaluate_condition("at_least = 0.28", trials_needed / 2).outcome, Outcome::Pass);
    assert_eq!(
        evaluate_condition("at_least = 0.28", trials_needed / 4).outcome,
        Outcome::Inconclusive
    );
    let on_edge = evaluate_condition("at_least = 0.3000001", 200);
    assert!(
        on_edge.trials_needed.is_none() && on_edge.note.starts_with("the estimate is too close")
    );
    assert!(evaluate_condition("at_least = 0.3", 0).note.contains("no trial"));
}

#[test]
fn quantile_condition_within_one_bucket_names_the_resolution() {
    let text = "study = 'spectrum'; regressors = 2; observations = 16; t = 2; trials = 2000
        x = { distribution = 'levels', count = 2 }; [[expect]]; measure = 'radius_q05'; near = 0.5; within = 1e-9";
    let result = evaluate_kind(simulate(text, None), Kind::Expect).remove(0);
    assert_eq!((result.outcome, result.trials_needed), (Outcome::Inconclusive, None));
    assert!(result.note.contains("histogram bucket"), "{}", result.note);
}

#[test]
fn term_without_the_prediction_is_skipped_and_withheld_correction_is_inconclusive() {
    use Outcome::{Inconclusive, Pass, Skipped};
    let evaluate_terms = |observations: u64, target: &str| {
        let text = format!(
            "study = 'variance'; regressors = 1; observations = {observations}; trials = 5000
            [[expect]]; measure = 'variance'; near = '{target}'; within = '60%'"
        );
        Vec::from_iter(
            evaluate_kind(simulate(&text, None), Kind::Expect).iter().map(|result| result.outcome),
        )
    };
    assert_eq!(evaluate_terms(200, "paper"), [Skipped, Pass]);
    assert_eq!(evaluate_terms(1, "paper"), [Inconclusive; 2]);
    assert_eq!(evaluate_terms(200, "corrected"), [Pass; 2]);
    assert_eq!(evaluate_terms(12, "corrected"), [Inconclusive; 2]);
}

#[test]
fn baseline_comparison_allows_for_the_errors_of_both_runs() {
    let compare = |(successes, trials): (u64, u64)| {
        let mut baseline = run_baseline(CONVERGENCE);
        set_proportion(&mut baseline, successes, trials);
        let mut check = simulate(CONVERGENCE, Some(baseline));
        set_proportion(check.results.as_mut().unwrap(), 60, 200);
        evaluate_kind(check, Kind::Baseline)
    };
    for (stored, outcome) in [
        ((530_000, 1_000_000), Outcome::Fail),
        ((106, 200), Outcome::Pass),
        ((140, 200), Outcome::Fail),
    ] {
        assert_eq!(list_outcomes(&compare(stored)), [("p_converged", outcome)]);
    }
    assert_eq!(list_outcomes(&compare((1, 49))), [("not compared", Outcome::Inconclusive)]);
    // A baseline from a version without the measure has no trials for it.
    assert_eq!(list_outcomes(&compare((0, 0))), [("not in the baseline", Outcome::Skipped)]);
}

#[test]
fn baseline_row_that_the_run_lacks_is_inconclusive() {
    let with_steps = |steps| {
        format!(
            "study = 'expectation'; regressors = 1; observations = 40; trials = 200; steps = {steps}"
        )
    };
    let compare = |run, stored| {
        evaluate(&[simulate(&with_steps(run), Some(run_baseline(&with_steps(stored))))], 1e-6)
    };
    assert_eq!(compare("[0, 1]", "[0]").outcome, Outcome::Pass);
    let report = compare("[0]", "[0, 1]");
    assert_eq!(report.outcome, Outcome::Inconclusive);
    assert_eq!(
        Vec::from_iter(report.changed_settings.iter().map(ToString::to_string)),
        ["`steps` is 0 here and [0, 1] in the baseline"]
    );
}

#[test]
fn cells_that_only_one_side_has_are_inconclusive() {
    let with_sizes = |sizes| {
        format!("study = 'convergence'; regressors = 1; trials = 50; observations = {sizes}")
    };
    let baseline = || Some(run_baseline(&with_sizes("[40, 50]")));
    let results = evaluate_kind(simulate(&with_sizes("[50, 60]"), baseline()), Kind::Baseline);
    let unmatched = results.iter().filter(|result| result.outcome == Outcome::Inconclusive);
    let unmatched =
        Vec::from_iter(unmatched.map(|result| format!("{} {}", result.check, result.cell)));
    assert_eq!(unmatched, ["new cell n=1, N=60", "dropped cell n=1, N=40"]);
    for (text, key) in [
        (with_sizes("60"), "`observations`"),
        (with_sizes("40").replace("convergence", "variance"), "`study`"),
    ] {
        assert!(Check::new("e", parse(&text), baseline()).unwrap_err().to_string().contains(key));
    }
}

/// Eight cells make a miss under Cauchy noise, which has a probability of about 1% in one cell,
/// negligible.
#[test]
fn five_percent_change_of_noise_scale_fails_at_default_trials() {
    for study in ["expectation", "variance", "covariance", "efficiency", "standardised"] {
        for (noise, sizes) in
            [("'normal', sd", "40"), ("'cauchy', scale", "{ from = 40, to = 47, points = 8 }")]
        {
            let with_scale = |scale| {
                format!(
                    "study = '{study}'; regressors = 2; observations = {sizes}
                    noise = {{ label = 'n', distribution = {noise} = {scale} }}"
                )
            };
            let check = simulate(&with_scale(1.05), Some(run_baseline(&with_scale(1.0))));
            assert_eq!(evaluate(&[check], 1e-6).outcome, Outcome::Fail, "{study}, {noise}");
        }
    }
}

#[test]
fn exact_moments_cover_every_term_step_and_pair() {
    let with_keys =
        |keys: &str| format!("study = 'variance'; regressors = 2; observations = 90; {keys}");
    let report = evaluate(&[simulate(&with_keys("trials = 400"), None)], 1e-7);
    assert_eq!(report.outcome, Outcome::Pass);
    let step_count = crate::experiment::Study::Standardised.default_steps().len() + 1;
    assert_eq!(report.comparisons, 9 * step_count);
    let [mean, variance, pair] = &report.check_results[..] else { panic!("{report:?}") };
    assert_eq!([mean, variance, pair].map(|result| result.comparisons), [3 * step_count; 3]);
    assert_eq!(
        [mean, variance, pair].map(|result| &result.expected[..]),
        ["0", "1.0000", "1.0000"]
    );
    assert_close(
        mean.detectable.unwrap(),
        normal_critical(1e-7 / report.comparisons as f64) / 20.0,
    );
    // A cell that stops at a precision can stop at 1000 trials or at its cap.
    let report = evaluate(
        &[simulate(&with_keys("precision = { mcse = 1e-9, max_trials = 1024 }"), None)],
        1e-7,
    );
    assert_close(
        report.check_results[0].detectable.unwrap(),
        normal_critical(0.5e-7 / report.comparisons as f64) / 32.0,
    );

    for (keys, reason) in [
        ("trials = 49", "only 49 trials satisfy given = \"converged\", and 50 are needed"),
        ("noise = { distribution = 'none' }", "there is no noise"),
        ("noise = { distribution = 'student_t', df = 3 }", "the noise has no fourth moment"),
    ] {
        let report = evaluate(&[simulate(&with_keys(keys), None)], 1e-6);
        assert_eq!(
            (report.outcome, &report.check_results[0].note[..]),
            (Outcome::Inconclusive, reason)
        );
    }
    // They use a covariance study's own steps, but not an expectation study's long list.
    let count_comparisons = |study| {
        let text = with_keys("trials = 50; steps = [7]").replace("variance", study);
        evaluate(&[simulate(&text, None)], 1e-7).comparisons
    };
    assert_eq!(["covariance", "expectation"].map(count_comparisons), [9 * 2, 9 * step_count]);
    let divergent = "study = 'variance'; regressors = 2; observations = 8; x = { distribution = 'factorial' }; trials = 50";
    assert!(
        evaluate_kind(simulate(divergent, None), Kind::ExactMoment)[0].note.contains("identified")
    );
}

#[test]
fn check_reports_the_comparison_closest_to_failing() {
    let template = CheckResult::new("e", "cell".into(), Kind::ExactMoment, "name");
    let compare = |expected: &[f64]| {
        let interval = Interval { lower: 8.0, upper: 16.0 };
        let results = expected.iter().map(|&expected| {
            template.compare_with_expected(String::new(), 10.0, interval, expected)
        });
        CheckResult::most_severe(results.collect()).unwrap()
    };
    assert_eq!(
        compare(&[13.0, 8.5, 10.0]).details(),
        "estimate 10.000, confidence interval [8.0000, 16.000]; expected 8.5000; \
         smallest detectable deviation 6.0"
    );
    assert_eq!(compare(&[15.0, 8.5, 10.0]).expected, "15.000");
    assert_eq!(compare(&[10.0, f64::NAN]).outcome, Outcome::Inconclusive);
    let failed = compare(&[7.0, 22.0, 16.0]);
    assert_eq!((failed.outcome, &failed.expected[..]), (Outcome::Fail, "22.000"));
    assert!(failed.details().ends_with("2 of 3 comparisons fail"));
}

#[test]
fn undecidable_expectation_is_rejected_with_its_line() {
    let find_error = |design: &str, condition: &str| {
        let text = format!(
            "study = 'variance'; regressors = 2; observations = [3, 9]; design = '{design}'; [[expect]]; measure = 'variance'; {condition}"
        );
        Check::new("e", parse(&text), None).err().map(|error| error.to_string())
    };
    for (condition, cause) in [
        ("term = 'b9'; at_least = 0", "matches no row"),
        ("where = { observations = 7 }; at_least = 0", "no cell has observations = 7"),
        ("near = 'exact'; within = 1", "is empty"),
        ("term = 'b0'; at_most = 'paper'", "does not cover the intercept"),
        ("at_least = 1; at_most = 1", "a single value"),
    ] {
        let message = find_error("random", condition).unwrap();
        assert!(message.contains(cause) && message.contains(":5: "), "{message}");
    }
    assert_eq!(find_error("fixed", "near = 'exact'; within = 1"), None);
    assert_eq!(find_error("random", "at_most = 'paper'"), None);
}

#[test]
fn exact_prediction_is_accepted_for_any_fixed_design() {
    for keys in [
        "regressors = 2; t = 200",
        "regressors = 2; x = { distribution = 'factorial' }",
        "regressors = 6; x = { distribution = 'uniform', correlation = 0.99 }",
        "regressors = 60",
    ] {
        let text = format!(
            "study = 'variance'; design = 'fixed'; observations = 4096; {keys}
            [[expect]]; measure = 'variance'; near = 'exact'; within = 1"
        );
        Check::new("e", parse(&text), None).expect(keys);
    }
}

#[test]
fn study_runs_only_when_its_results_are_needed() {
    for needs_results in [false, true] {
        let mut check = Check::new("name", parse(CONVERGENCE), None).unwrap();
        check.simulate(needs_results, |run| assert!(run.run(&false.into(), &|| {}))).unwrap();
        assert_eq!((check.name(), check.results().is_some()), ("name", needs_results));
    }
}

#[test]
fn stored_results_are_validated_and_checked_without_trials() {
    let text =
        |condition| format!("{CONVERGENCE}; [[expect]]; measure = 'p_converged'; {condition}");
    let check = |condition| Check::from_results("e", run_baseline(&text(condition)), None);
    assert!(
        check("term = 'b9'; at_least = 0.5").unwrap_err().to_string().contains("matches no row")
    );
    let mut report = evaluate(&[check("at_least = 0.5; at_most = 2").unwrap()], 1e-6);
    let [result] = &report.check_results[..] else { panic!("{report:?}") };
    assert_eq!(
        (
            report.outcome,
            result.kind_name(),
            &result.figure[..],
            result.value,
            &result.expected[..]
        ),
        (Outcome::Pass, "expect", "p_converged", Some(1.0), "at least 0.5 and at most 2")
    );
    assert!(!result.is_approximate);
    assert_close(result.detectable.unwrap(), 1.0 - result.interval.unwrap().lower);

    report.add_unmatched_experiment("other", "reason");
    let result = &report.check_results[1];
    assert_eq!([report.outcome, result.outcome], [Outcome::Inconclusive; 2]);
    assert_eq!(result.details(), "reason");
}

#[test]
fn significance_level_allows_for_the_stopping_points_of_both_runs() {
    let text =
        CONVERGENCE.replace("trials = 100", "precision = { mcse = 1e-9, max_trials = 1024 }");
    let check = Check::new("e", parse(&text), Some(run_baseline(&text))).unwrap();
    assert_eq!(check.stopping_point_count(), 4.0);
}

#[test]
fn baseline_rows_under_another_condition_are_not_compared() {
    let text = "study = 'variance'; regressors = 2; observations = 9; trials = 200";
    let check = simulate(&format!("{text}; given = 'identified'"), Some(run_baseline(text)));
    let results = evaluate_kind(check, Kind::Baseline);
    let result = results.iter().find(|result| result.outcome == Outcome::Inconclusive).unwrap();
    assert!(
        result.note.contains("variance") && result.note.contains("`given` differs"),
        "{result:?}"
    );
}

#[test]
fn changed_settings_name_the_innermost_key() {
    let [run, baseline] = ["2", "3.5"].map(|high| {
        parse(&format!(
            "{CONVERGENCE}; x = [{{ distribution = 'normal' }}, {{ distribution = 'uniform', high = {high} }}]"
        ))
    });
    assert_eq!(
        Vec::from_iter(settings::compare("e", &run, &baseline).iter().map(ToString::to_string)),
        ["`x[2].high` is 2 here and 3.5 in the baseline"]
    );
}

#[test]
fn inconclusive_expectation_names_its_cause() {
    for (keys, condition, cause) in [
        ("noise = { distribution = 'cauchy' }", "term = 'b1'; at_most = 1", "no finite variance"),
        ("design = 'fixed'; t = 1e6", "at_most = 1", "no trial satisfies given"),
    ] {
        let text = format!(
            "study = 'variance'; regressors = 1; observations = 40; trials = 100; {keys}
            [[expect]]; measure = 'variance'; {condition}"
        );
        let result = evaluate_kind(simulate(&text, None), Kind::Expect).remove(0);
        assert!(
            result.outcome == Outcome::Inconclusive && result.note.contains(cause),
            "{result:?}"
        );
    }
}
