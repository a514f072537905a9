//! Sweeps of a distribution's parameters, and the key `relaxation`.

use std::collections::HashSet;

use intident_sim::experiment::Factor;
use intident_sim::{CellResult, Experiment, Measure, Results, Step, Term};
use serde_json::{Value, json};

use crate::{Z, parse_experiment, run_experiment, simulate_check};

fn get_slope_value(result: &CellResult, measure: Measure, step: Step) -> f64 {
    result.find(measure, Term::Coefficient(1), step).unwrap().figure.value().unwrap()
}

const SMALL: &str = "study = 'variance'; regressors = 2; observations = 30; trials = 40";

#[test]
fn swept_cells_equal_cells_written_by_hand() {
    for (template, name, values) in [
        ("x = { distribution = 'uniform', correlation = # }", "x.correlation", [0.0, -0.3]),
        (
            "x = { distribution = 'normal', bounds = [-3, 3], sd = #, correlation = [[1, 0.2], [0.2, 1]] }",
            "x.sd",
            [1.0, 2.5],
        ),
        ("x = { distribution = 'levels', count = #, label = 'a' }", "x.count", [2.0, 5.0]),
        (
            "x = { each = [{ distribution = 'uniform' }, { distribution = 'normal', mean = # }] }",
            "x.each.2.mean",
            [0.0, 4.0],
        ),
        ("noise = { distribution = 'gamma', shape = #, label = 'a' }", "noise.shape", [2.0, 0.5]),
        (
            "noise = { distribution = 'normal', spread = { regressor = 1, slope = # } }",
            "noise.spread.slope",
            [0.0, 1.0],
        ),
        ("x_error = { distribution = 'normal', sd = # }", "x_error.sd", [0.1, 0.2]),
    ] {
        let run_with =
            |value: String| run_experiment(&format!("{SMALL}; {}", template.replace('#', &value)));
        let swept = run_with(format!("[{}, {}]", values[0], values[1]));
        let stored = Results::from_json(swept.to_json().as_bytes()).unwrap();
        assert_eq!(stored.to_json(), swept.to_json());
        assert_ne!(swept.cells[0].name(), swept.cells[1].name());

        let factor: Factor = name.parse().unwrap();
        let expected_factors = [Factor::Regressors, Factor::Observations, factor];
        assert_eq!(stored.experiment.distinguishing_factors(), expected_factors);
        assert_eq!(stored.cells.len(), 2);
        for (result, value) in stored.cells.iter().zip(values) {
            assert_eq!(result.cell.numeric_level(factor), Some(value));
            assert_eq!(json!(result.tally), json!(run_with(value.to_string()).cells[0].tally));
        }
    }
}

#[test]
fn several_lists_give_the_full_grid() {
    let experiment = parse_experiment(&format!(
        "{SMALL}; relaxation = [1, 0.5]
        noise = [{{ distribution = 'gamma', shape = [1, 2], sd = [1, 2, 3], label = 'skewed' }},
            {{ distribution = 'student_t', df = 5 }}, {{ distribution = 'cauchy' }}]"
    ));
    let cells = experiment.cells();
    for factors in [experiment.distinguishing_factors(), Factor::ALL.into()] {
        assert_eq!(
            HashSet::<_>::from_iter(cells.iter().map(|cell| cell.describe(&factors))).len(),
            16
        );
    }
    let levels = Vec::from_iter(
        cells[10..].iter().step_by(2).map(|cell| cell.level("noise.sd".parse().unwrap())),
    );
    assert_eq!(levels, ["3", "1", ""]);
}

#[test]
fn where_selects_by_quoted_and_dotted_parameter_names() {
    use intident_sim::gate::{Check, Outcome, evaluate};

    for (selection, expected) in [
        ("'noise.sd' = 1", Outcome::Pass),
        ("noise.sd = [1]", Outcome::Pass),
        ("noise.sd = 100", Outcome::Fail),
    ] {
        let experiment = parse_experiment(&format!(
            "study = 'variance'; regressors = 1; observations = 100; trials = 100_000
            noise = {{ distribution = 'normal', sd = [1, 100] }}
            [[expect]]; measure = 'error_q95'; term = 'b1'; at_most = 1; where = {{ {selection}, relaxation = 1 }}"
        ));
        let check = simulate_check(Check::new("sweep", experiment, None).unwrap());
        assert_eq!(evaluate(&[check], 1e-9).outcome, expected, "{selection}");
    }
}

#[test]
fn schema_ranges_match_the_parser() {
    let schema: Value = serde_json::from_str(&Experiment::schema()).unwrap();
    let mut range_count = 0;
    for (key, definition) in [("x", "Regressors"), ("noise", "Noise")] {
        for table in schema["definitions"][definition]["anyOf"].as_array().unwrap() {
            let properties = table["properties"].as_object().unwrap();
            let Some(distribution) = properties.get("distribution") else { continue };
            for (name, property) in
                properties.iter().filter(|(_, property)| property["items"].is_object())
            {
                let is_accepted = |value: f64| {
                    let required =
                        table["required"].as_array().unwrap().iter().filter_map(Value::as_str);
                    let other_keys: String = required
                        .filter(|other| ![name, "distribution"].contains(other))
                        .map(|other| format!("{other} = 3\n"))
                        .collect();
                    Experiment::parse(&format!(
                        "study = 'variance'\nregressors = 1\nobservations = 8\n[{key}]\n\
                        distribution = {}\n{other_keys}{name} = [{value}]",
                        distribution["const"]
                    ))
                    .is_ok()
                };
                let [min, max] =
                    ["minimum", "maximum"].map(|end| property["items"][end].as_f64().unwrap());
                let context = format!("{} {name}", distribution["const"]);
                assert!(
                    !is_accepted(min - min.abs().max(1e-20) / 2.0) && !is_accepted(max * 1.5),
                    "{context}"
                );
                // The valid locations and scales of x also depend on each other.
                if key == "noise" || !["low", "high", "mode", "mean", "sd"].contains(&name.as_str())
                {
                    assert!(is_accepted(min) && is_accepted(max), "{context}");
                }
                range_count += 1;
            }
        }
    }
    assert!(range_count > 40, "{range_count}");
    assert!(schema["definitions"]["PlotOptions"]["properties"]["color"].is_object());
}

#[test]
fn relaxed_convergence_matches_reference_values() {
    for (n, observations, correlation, expected_values) in [
        (5, 15, 0.0, &[(1.0, 0.737), (0.75, 0.991), (0.5, 0.997)][..]),
        (10, 20, 0.0, &[(1.0, 0.119), (0.75, 0.846), (0.5, 0.985)]),
        (20, 50, 0.0, &[(1.0, 0.017), (0.75, 0.933), (0.5, 1.0)]),
        (10, 200, 0.3, &[(1.0, 0.0), (0.5, 0.973)]),
    ] {
        for (relaxation, expected) in expected_values {
            let results = run_experiment(&format!(
                "study = 'convergence'; regressors = {n}; observations = {observations}
                trials = 40_000; relaxation = {relaxation}
                x = {{ distribution = 'uniform', correlation = {correlation} }}"
            ));
            let estimate = &results.cells[0].row("p_converged", Term::All).unwrap().figure;
            // The reference values are accurate to ±0.006.
            let tolerance = 0.006 + Z * estimate.mcse().unwrap();
            let actual = estimate.value().unwrap();
            assert!((actual - expected).abs() < tolerance, "{}: {actual}", results.cells[0].name());
        }
    }
}

#[test]
fn relaxation_scales_the_first_iterate_and_leaves_the_limit() {
    for design in ["random", "fixed"] {
        let results = run_experiment(&format!(
            "study = 'expectation'; regressors = 3; observations = 60; trials = 200; steps = 0
            design = '{design}'; given = 'identified'; relaxation = [1, 0.4, 2, 1e-4]"
        ));
        for result in &results.cells[1..] {
            let relaxation = result.cell.relaxation;
            for (measure, step, expected_ratio) in [
                (Measure::Mean, Step::At(0), relaxation),
                (Measure::Mean, Step::Limit, 1.0),
                (Measure::Variance, Step::Limit, 1.0),
            ] {
                let [actual, unrelaxed] = [result, &results.cells[0]]
                    .map(|result| get_slope_value(result, measure, step));
                assert!(
                    (actual - expected_ratio * unrelaxed).abs() < 1e-9,
                    "{measure} at ω = {relaxation}"
                );
            }
        }
    }
}

#[test]
fn relaxation_scales_the_exact_variance_of_the_first_iterate_only() {
    let results = run_experiment(
        "study = 'covariance'; regressors = 3; observations = 60; trials = 16
        design = 'fixed'; given = 'identified'; relaxation = [1, 0.3]",
    );
    for (step, expected_ratio) in [(Step::At(0), 0.09), (Step::Limit, 1.0)] {
        let get_exact = |index: usize| {
            results.cells[index]
                .find(Measure::Variance, Term::Coefficient(1), step)
                .unwrap()
                .exact
                .unwrap()
        };
        assert!((get_exact(1) / get_exact(0) - expected_ratio).abs() < 1e-9);
    }
}

#[test]
fn smaller_relaxation_converges_in_every_trial_that_a_larger_one_does() {
    let results = run_experiment(
        "study = 'convergence'; regressors = [2, 8]; observations = 12; trials = 2000
        relaxation = [1, 0.1, 1e-4]",
    );
    for [larger, _, smaller] in results.cells.array_windows() {
        assert!(smaller.tally.converged() >= larger.tally.converged(), "{}", smaller.name());
    }
}

#[test]
fn equation_18_is_predicted_only_without_relaxation() {
    let results = run_experiment(
        "study = 'spectrum'; regressors = 3; observations = 12; trials = 8; relaxation = [1, 0.5]",
    );
    for measure in ["p_converged", "p_not_converged", "p_w_below_1"] {
        let has_prediction =
            |index: usize| results.cells[index].row(measure, Term::All).unwrap().paper.is_some();
        assert_eq!([0, 1].map(has_prediction), [true, false], "{measure}");
    }
}

#[test]
fn default_relaxation_is_not_stored() {
    let json = run_experiment(&format!("{SMALL}; relaxation = 1")).to_json();
    assert!(json == run_experiment(SMALL).to_json() && !json.contains("relaxation"));
}

#[test]
fn checkpoint_is_reused_only_at_the_same_relaxation() {
    use intident_sim::Simulation;

    let create_simulation = |relaxation| {
        Simulation::new(&parse_experiment(&format!("{SMALL}; relaxation = {relaxation}")), None)
            .unwrap()
    };
    let simulation = create_simulation(0.5);
    simulation.run(&Default::default(), &|| {});
    for (relaxation, expected) in [(0.5, 40), (1.0, 0)] {
        assert_eq!(
            create_simulation(relaxation)
                .resume_from([(String::new(), simulation.checkpoint(""))])
                .trial_count,
            expected
        );
    }
}
