use std::ops::RangeInclusive;

use serde_json::Value;

use crate::TestDirectory;

fn run_plan(expected_status: i32, options: &str) -> Value {
    let plan =
        TestDirectory::new().run_json(expected_status, &format!("intident plan {options} --json"));
    assert_eq!(plan["recommended_observations"].is_null(), expected_status == 1, "{plan}");
    assert_eq!(plan["reason"].is_string(), expected_status == 1, "{plan}");
    plan
}

#[track_caller]
fn assert_in_range(value: &Value, expected: RangeInclusive<u64>) {
    assert!(
        value.as_u64().is_some_and(|value| expected.contains(&value)),
        "{value}, expected {expected:?}"
    );
}

#[track_caller]
fn assert_reason_contains(plan: &Value, expected: &str) {
    assert!(plan["reason"].as_str().unwrap().contains(expected), "{plan}");
}

#[test]
fn plan_reaches_target_probability_and_paper_formula_does_not() {
    let plan = run_plan(
        0,
        "--regressors 3 --probability 0.95 --t 1 --std-error 0.1 --noise-sd 2 --trials 300000",
    );
    assert_eq!((&plan["observations"], &plan["paper_observations"]), (&13.into(), &5.into()));
    assert_eq!(plan["falls_short"]["observations"], 12);
    assert!((plan["paper_probability"].as_f64().unwrap() - 0.42).abs() < 0.01);
    let precision = &plan["precision"];
    assert_eq!(precision["paper_observations"], 1600);
    assert_in_range(&precision["corrected_observations"], 1600..=1606);
    // A slope's variance has a relative sd of 1.155/√N, and the worst of three needs z = 2.12.
    assert_in_range(&plan["recommended_observations"], 1690..=1730);
    assert_eq!(precision["at_observations"]["observations"], plan["recommended_observations"]);
}

#[test]
fn too_few_trials_are_rejected() {
    let (_, stderr) =
        TestDirectory::new().run_expecting_status(2, "intident plan --regressors 5 --trials 100");
    assert!(stderr.contains("at least 360 trials"), "{stderr}");
}

#[test]
fn no_n_suffices_when_spectral_radius_tends_to_well_above_1() {
    for option in ["--correlation 0.5", "--bounds -0.4:0.4"] {
        let command_line = format!("intident plan --regressors 5 {option}");
        let (stdout, _) = TestDirectory::new().run_expecting_status(1, &command_line);
        assert!(stdout.contains("No N suffices"), "{stdout}");
    }
}

#[test]
fn refusal_without_asymptotic_evidence_states_where_the_search_ended() {
    let plan = run_plan(1, "--regressors 5 --correlation 0.5 --bounds sample");
    assert_reason_contains(&plan, "where the search ended");
    assert_in_range(&plan["searched_up_to"], 100_000..=1_000_000);
}

#[test]
fn targets_that_are_met_at_disjoint_sample_sizes_are_refused() {
    const DESIGN: &str = "--regressors 3 --correlation 0.6 --probability 0.3 --trials 2000";
    let plan = run_plan(1, &format!("{DESIGN} --std-error 0.05 --noise-sd 1"));
    assert_reason_contains(&plan, "no N suffices");
    let [start, end, miss] =
        [&plan["observations"], &plan["confirmed_up_to"], &plan["falls_again"]["observations"]]
            .map(|value| value.as_u64().unwrap());
    assert!(start < end && end < miss && miss < 3000, "{plan}");
    let (stdout, _) =
        TestDirectory::new().run_expecting_status(0, &format!("intident plan {DESIGN}"));
    assert!(
        stdout
            .contains(&format!("P falls again as N grows: the target is met from N = {start} to")),
        "{stdout}"
    );
}

#[test]
fn recommendation_exceeds_the_n_for_the_mean_standard_error() {
    for (options, expected) in [
        ("--regressors 10 --std-error 0.25", 80..=140),
        (
            r#"--regressors 2 --x '{distribution="beta",alpha=2,beta=20}' --bounds sample --std-error 0.5"#,
            3300..=30_000,
        ),
    ] {
        let plan = run_plan(0, &format!("{options} --noise-sd 1 --trials 2000"));
        assert_in_range(&plan["recommended_observations"], expected);
    }
}

#[test]
fn target_is_found_although_the_asymptotic_limit_excludes_it() {
    for (options, expected) in [
        (
            r#"--regressors 8 --x '{distribution="beta",alpha=2,beta=60}' --bounds sample --correlation 0.2 --trials 2000"#,
            9..=1500,
        ),
        ("--regressors 20 --correlation 0.0587 --probability 0.35", 21..=3000),
    ] {
        assert_in_range(&run_plan(0, options)["recommended_observations"], expected);
    }
}

#[test]
fn sample_size_above_the_limit_is_refused() {
    for std_error in ["1e-12", "1e-300", "1.8e-4"] {
        let plan = run_plan(1, &format!("--regressors 1 --std-error {std_error} --noise-sd 1"));
        assert_reason_contains(&plan, "the limit on N is 100,000,000");
        assert!(plan["precision"]["corrected_observations"].is_null(), "{plan}");
    }
}

#[test]
fn refusal_names_a_relaxation_factor_that_meets_the_target() {
    let directory = TestDirectory::new();
    for x in ["--correlation 0.8", "--correlation 0.9 --x normal --bounds -2:2"] {
        let command = format!("intident plan --regressors 4 {x} --trials 3000 --json");
        let remedy = &directory.run_json(1, &command)["with_relaxation"];
        let relaxed =
            directory.run_json(0, &format!("{command} --relaxation {}", remedy["relaxation"]));
        assert_eq!(relaxed["recommended_observations"], remedy["observations"]);
        assert!(
            relaxed["with_relaxation"].is_null()
                && relaxed["limit_spectral_radius"].as_f64() < Some(1.0)
        );
    }
    directory.run_expecting_status(2, "intident plan --regressors 4 --relaxation 2.5");
}

#[test]
fn target_near_one_uses_splitting_or_names_why_it_cannot() {
    // At n = 1 only an empty group prevents convergence, with probability 2^(1 − N).
    let plan = run_plan(0, "--regressors 1 --probability 0.9999999993");
    assert_eq!(plan["variance_reduction"], "splitting");
    assert_in_range(&plan["recommended_observations"], 32..=33);
    let directory = TestDirectory::new();
    directory
        .run_expecting_status(2, "intident plan --regressors 2 --probability 0.9999999 --x normal");
}

#[test]
fn x_option_loads_a_table_and_determines_the_regressors() {
    let directory = TestDirectory::new();
    let rows = (1..60).map(|i| format!("{},{},{}\n", i * i % 23, i * i * i % 17, i % 7));
    directory.write("data.csv", &format!("a,b,y\n{}", String::from_iter(rows)));
    let x = r#"{ table = "data.csv", response = "y" }"#;
    directory.write("design.toml", &format!("study = 'convergence'\nx = {x}"));
    let [from_option, from_file] = [&format!("--x '{x}'"), "design.toml"]
        .map(|source| directory.run_json(0, &format!("intident plan {source} --json")));
    assert_eq!(from_option, from_file);
    let (_, stderr) = directory.run_expecting_status(2, "intident plan --x normal");
    assert!(stderr.contains("give --regressors"), "{stderr}");
}

#[test]
fn formula_for_a_table_does_not_depend_on_the_observations_of_the_file() {
    let directory = TestDirectory::new();
    directory.write(
        "data.csv",
        &format!("a\n{}", String::from_iter((0..100).map(|i| format!("{}\n", i * 37 % 100)))),
    );
    let [small, large] = [12, 5000].map(|observations| {
        directory.write(
            "e.toml",
            &format!(
                "study = 'convergence'\nobservations = {observations}\nx = {{ table = 'data.csv' }}"
            ),
        );
        directory
            .run_json(0, "intident plan e.toml --std-error 0.002 --noise-sd 1 --trials 2000 --json")
            ["precision"]
            .take()
    });
    assert_eq!(small, large);
    // The groups' means are 50 apart, so N = 4/(50·0.002)² and a few more.
    assert_in_range(&small["corrected_observations"], 400..=412);
}
