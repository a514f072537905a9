//! Values derived by hand, or simulated independently with NumPy.

use std::f64::consts::PI;

use intident_engine::{Bounds, Fit, Gram};
use intident_sim::plan::{Plan, Request, plan};
use intident_sim::{Experiment, Prediction, Status, Term};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::{
    B1, Z, assert_agrees, assert_near, get_row, get_test_seed, get_value, parse_experiment,
    run_cell, run_experiment,
};

const NORMAL: &str = "x = { distribution = 'normal', bounds = [-3, 3] }";
const TRIANGULAR: &str = "x = { distribution = 'triangular' }";
const ARCSINE: &str = "x = { distribution = 'arcsine' }";

#[test]
fn convergence_probability_matches_reference_values() {
    for (n, count, case, simulated, error, paper_probability, finite_n) in [
        (2, 4, "", 0.5858, 5e-4, Some(0.9805), None),
        (2, 8, "", 0.9524, 2e-4, Some(0.9999), Some(0.9514)),
        (3, 5, "", 0.4202, 6e-4, Some(0.9514), None),
        (3, 12, "", 0.9406, 2e-4, Some(0.9999), Some(0.9368)),
        (5, 15, "", 0.7398, 4e-4, Some(0.9944), Some(0.7330)),
        (5, 26, "", 0.9572, 2e-4, Some(1.0), Some(0.9596)),
        (10, 30, "", 0.4308, 9e-4, Some(1.0), Some(0.4292)),
        (10, 60, "", 0.9628, 3e-4, Some(1.0), Some(0.9685)),
        (20, 120, "", 0.9454, 9e-4, Some(1.0), Some(0.9549)),
        (5, 26, "t = 2", 0.9736, 3e-4, None, Some(0.9619)),
        (5, 26, "x = { distribution = 'uniform', bounds = 'sample' }", 0.8826, 5e-4, None, None),
        (5, 10, NORMAL, 0.8878, 5e-4, None, None),
        (5, 50, ARCSINE, 0.8624, 6e-4, None, Some(0.8521)),
    ] {
        let trials = 2_000_000 / n;
        let result = run_cell(&format!(
            "study = 'convergence'; regressors = {n}; observations = {count}; trials = {trials}; {case}"
        ));
        assert_agrees(&result, ("p_converged", Term::All), simulated, error, 5e-5);
        let row = get_row(&result, "p_converged", Term::All);
        if let Some(expected) = paper_probability {
            assert_near(row.paper.unwrap(), expected, 5e-5);
        }
        // The formula is withheld where it has not been validated, which is at low probabilities.
        if let Some(expected) =
            finite_n.filter(|&expected| expected > 0.8 || row.corrected.is_some())
        {
            assert_near(row.corrected.unwrap(), expected, 5e-5);
        }
    }
}

#[test]
fn variance_at_large_n_matches_reference_values() {
    for (case, term, simulated, paper_variance, corrected) in [
        ("", 1, 4.028, Some(4.0), 4.0),
        ("t = 2", 2, 3.399, Some(2.25), 3.375),
        (TRIANGULAR, 3, 9.079, Some(4.0), 9.0),
        (NORMAL, 4, 1.585, Some(4.0 / 9.0), PI / 2.0),
        ("x = { distribution = 'uniform', low = 0, high = 10 }", 5, 0.1612, Some(0.16), 0.16),
        ("x = { distribution = 'uniform', low = 0, high = 10 }", 0, 21.17, None, 21.0),
    ] {
        let result = run_cell(&format!(
            "study = 'variance'; regressors = 5; observations = 1000; trials = 100_000; {case}"
        ));
        let (term, simulated) = (Term::Coefficient(term), simulated / 1000.0);
        assert_agrees(&result, ("variance", term), simulated, 1e-3 * simulated, 3e-4 * simulated);
        assert_agrees(&result, ("bias", term), 0.0, 0.0, 0.0);
        let row = get_row(&result, "variance", term);
        assert_near(1000.0 * row.paper.unwrap_or(0.0), paper_variance.unwrap_or(0.0), 1e-7);
        // The simulated values are accurate to about 0.1%, and the large-N limit is up to 1% lower.
        assert_near(row.corrected.unwrap(), simulated, 3e-3 * simulated);
        assert_near(1000.0 * row.corrected.unwrap(), 1.007 * corrected, 0.004 * corrected);
    }
}

#[test]
fn kappa_efficiency_and_threshold_match_for_each_distribution() {
    const OBSERVATION_COUNT: f64 = 2000.0;
    for (case, kappa, efficiency, threshold, rounding) in [
        ("", 1.0, 0.75, 5.914_f64, 5e-4),
        ("t = 2", 1.0, 8.0 / 9.0, 5.84, 5e-3),
        (TRIANGULAR, 2.0 / 3.0, 2.0 / 3.0, 1.91, 5e-3),
        (ARCSINE, 4.0 / PI, 8.0 / (PI * PI), 15.7, 5e-2),
        (NORMAL, (8.0 / PI).sqrt() / 3.0, 2.0 / PI, 1.57, 5e-3),
    ] {
        let design =
            format!("regressors = 2; observations = {OBSERVATION_COUNT}; trials = 20_000; {case}");
        let [spectrum, efficiency_result] = ["spectrum", "efficiency"]
            .map(|study| run_cell(&format!("study = '{study}'; {design}")));
        for (result, measure, expected) in [
            (&spectrum, ("entry_mean", Term::Pair(1, 1)), 1.0 - kappa),
            (&spectrum, ("entry_correlation", Term::Pair(1, 2)), efficiency),
            (&efficiency_result, ("efficiency", B1), efficiency),
        ] {
            // The efficiency includes a term in 1/N.
            let tolerance = if measure.0 == "efficiency" { 1.0 / OBSERVATION_COUNT } else { 1e-7 };
            assert_near(
                get_row(result, measure.0, measure.1).corrected.unwrap(),
                expected,
                tolerance,
            );
            // These are large-N limits, with an error of about 1/N.
            assert_agrees(result, measure, expected, 0.0, 2.0 / OBSERVATION_COUNT);
        }
        // Above the threshold, the left end of the ellipse exceeds −1, and n/N is below r.
        let converges = |ratio: f64| {
            let mut result = spectrum.clone();
            (result.cell.regressors, result.cell.observations) = (100_000, (1e5 * ratio) as usize);
            let ellipse = result.ellipse().unwrap();
            ellipse.centre - ellipse.real_semi_axis > -1.0 && ratio * efficiency > 1.0
        };
        assert!(!converges(threshold - rounding) && converges(threshold + rounding), "{case}");
    }
}

#[test]
fn efficiency_on_normal_x_is_maximal_with_27_percent_in_each_group() {
    let results = run_experiment(&format!(
        "study = 'efficiency'; regressors = 1; observations = 100_000; trials = 8; t = [1.49, 1.5126, 1.53]; {NORMAL}"
    ));
    let [before, peak, after] =
        [0, 1, 2].map(|index| get_row(&results.cells[index], "efficiency", B1).corrected.unwrap());
    assert!(before < peak && peak > after);
    assert_near(peak, 0.8098, 5e-5);
    assert_near(
        get_row(&results.cells[1], "upper_group_size", Term::All).corrected.unwrap(),
        27_030.0,
        5.0,
    );
}

fn run_plan(design: &str, probability: f64, trials: u64) -> Plan {
    let experiment =
        parse_experiment(&format!("study = 'convergence'; observations = 100; {design}"));
    let request = Request { probability, trials: Some(trials), std_error: None };
    plan(&experiment, &request).unwrap()
}

#[test]
fn spectral_radius_limit_under_a_copula_matches_its_closed_form() {
    for (n, critical) in [(3, 0.541), (5, 0.276), (10, 0.123)] {
        // Above the critical correlation no N suffices, so `plan` returns without a search.
        for correlation in [critical + 5e-4, 0.8] {
            let plan = run_plan(
                &format!(
                    "regressors = {n}; x = {{ distribution = 'uniform', correlation = {correlation} }}"
                ),
                0.95,
                1000,
            );
            let expected = f64::from(n - 1) * 4.0 / PI * (correlation / 2_f64.sqrt()).asin();
            assert_near(plan.limit_spectral_radius.unwrap(), expected, 1e-6);
            assert!(plan.observations.is_none() && plan.reason.is_some(), "{plan:?}");
        }
    }
    let result = run_cell(
        "study = 'spectrum'; regressors = 3; observations = 20_000; trials = 1000; x = { distribution = 'uniform', correlation = 0.541 }",
    );
    assert_agrees(&result, ("radius_q50", Term::All), 1.0, 0.0, 2e-3);
}

#[test]
fn plan_gives_the_simulated_n_and_the_n_of_equation_18() {
    let plan = run_plan("regressors = 3", 0.95, 200_000);
    assert_eq!((plan.observations, plan.paper_observations), (Some(13), Some(5)));
    assert_near(plan.paper_probability.unwrap(), 0.4202, 0.01);
}

/// For normal entries the kurtosis about 0 is 12.11 at n = 2, and by simulation 18.85 ± 0.22 at n = 3
/// and 55 ± 2 at n = 5. Its sampling error grows with n, because rare trials dominate it.
#[test]
fn determinant_kurtosis_exceeds_the_normal_value() {
    let results = run_experiment(
        "study = 'spectrum'; regressors = [2, 3, 5]; observations = 500; trials = 400_000",
    );
    let [two, three, five] = [0, 1, 2]
        .map(|index| &get_row(&results.cells[index], "determinant_kurtosis", Term::All).figure);
    for (estimate, limit, error) in [(two, 12.11_f64, 0.0), (three, 18.85, 0.22)] {
        // The relative error of the limit is about 10/N.
        assert_near(
            get_value(estimate),
            limit,
            Z * estimate.mcse().unwrap().hypot(error) + 0.02 * limit,
        );
    }
    assert!(get_value(five) > 35.0, "{}", get_value(five));
}

#[test]
fn s_and_z_are_dependent() {
    for (n, correlation) in [(2, 0.85), (10, 0.52)] {
        let result = run_cell(&format!(
            "study = 'spectrum'; regressors = {n}; observations = 400; trials = 50_000"
        ));
        assert_agrees(&result, ("s_z_rank_correlation", Term::All), correlation, 0.0, 5e-3);
        for measure in ["p_smallest_above_w", "p_largest_below_s_less_w"] {
            assert_eq!(get_value(&get_row(&result, measure, Term::All).figure), 1.0);
        }
    }
}

#[test]
fn diagonal_g_overstates_covariances() {
    let result =
        run_cell("study = 'covariance'; regressors = 4; observations = 1000; trials = 20_000");
    assert_agrees(&result, ("diagonal_g_covariance_ratio", Term::All), 1.7, 0.0, 0.05);
}

#[test]
fn diagonal_g_overstates_variances() {
    for (n, ratio, error) in
        [(2, 1.1242, 12e-4), (3, 1.1625, 9e-4), (5, 1.1919, 6e-4), (10, 1.2137, 3e-4)]
    {
        let result = run_cell(&format!(
            "study = 'covariance'; regressors = {n}; observations = {}; trials = 20_000",
            10 * n
        ));
        // At small n the status can be `dominated`, so it is not asserted.
        let estimate = &get_row(&result, "diagonal_g_variance_ratio", Term::All).figure;
        assert_near(get_value(estimate), ratio, Z * estimate.mcse().unwrap().hypot(error) + 5e-5);
    }
}

#[test]
fn median_variance_at_10_observations_per_regressor_exceeds_14_by_13_to_15_percent() {
    const DESIGN_COUNT: usize = 20_000;
    let mut rng = Pcg64::seed_from_u64(get_test_seed());
    for n in [2, 3, 5, 10] {
        let mut ratio = || {
            let x: Vec<Vec<f64>> = (0..n)
                .map(|_| (0..10 * n).map(|_| rng.random_range(-1.0..1.0)).collect())
                .collect();
            let fit = Fit::new(&x, &x[0], 1.0, &vec![Bounds::Known(-1.0, 1.0); n]);
            fit.map_or(f64::INFINITY, |fit| {
                fit.covariance(None, Gram::Full)[(1, 1)] * (10 * n) as f64 / 4.0
            })
        };
        let mut ratios: Vec<_> = (0..DESIGN_COUNT).map(|_| ratio()).collect();
        ratios.sort_by(f64::total_cmp);
        let half_width = (Z * (DESIGN_COUNT as f64).sqrt() / 2.0) as usize;
        let (low, high) =
            (ratios[DESIGN_COUNT / 2 - half_width], ratios[DESIGN_COUNT / 2 + half_width]);
        assert!(high >= 1.125 && low <= 1.155, "n={n}: {low} to {high}");
    }
}

#[test]
fn small_sample_has_singular_trials_and_a_dominated_variance() {
    let result =
        run_cell("study = 'variance'; regressors = 2; observations = 8; trials = 2_000_000");
    assert_agrees(&result, ("p_singular", Term::All), 0.008, 0.0, 5e-4);
    assert_agrees(
        &result,
        ("p_empty_group", Term::All),
        1.0 - (127.0_f64 / 128.0).powi(2),
        0.0,
        0.0,
    );
    assert_eq!(get_row(&result, "variance", B1).status, Status::Dominated);
    assert_eq!(get_row(&result, "error_q95", B1).status, Status::Ok);
}

#[test]
fn step_count_quantiles_match_reference_values() {
    let result = run_cell(
        "study = 'expectation'; regressors = 5; observations = 26; trials = 100_000; steps = [0]",
    );
    // 50.8% of trials need 26 steps or fewer, so the sample median can be 27.
    assert!([26.0, 27.0].contains(&get_value(&get_row(&result, "steps_q50", Term::All).figure)));
    assert_agrees(&result, ("steps_q99", Term::All), 482.0, 15.0, 0.5);
}

/// The first expected value is from NumPy.
#[test]
fn corrected_variance_is_within_3_percent_at_finite_n() {
    let predict = |keys| {
        let result = run_cell(&format!("study = 'variance'; regressors = 2; trials = 8; {keys}"));
        get_row(&result, "variance", B1).corrected
    };
    let sample_bounds = predict(
        "observations = 2000; x = { distribution = 'beta', alpha = 2, beta = 20, bounds = 'sample' }",
    );
    assert_near(sample_bounds.unwrap(), 0.378, 0.03 * 0.378);
    // The upper group has about 7 observations, and the formula would be 4% too low.
    assert_eq!(
        predict("observations = 400; t = 2; x = { distribution = 'beta', alpha = 2, beta = 5 }"),
        None
    );
    // For uniform x at t = 1, a = 2 + 4(n − 1)/3.
    let results =
        run_experiment("study = 'variance'; regressors = 7; observations = [99, 101]; trials = 8");
    let [below, above] = [0, 1].map(|index| get_row(&results.cells[index], "variance", B1));
    assert!(
        below.corrected.is_none()
            && below.missing_reason(Prediction::Corrected).contains("N is too small")
    );
    assert_near(above.corrected.unwrap(), 4.0 / 91.0, 1e-6);
}

#[test]
fn normal_x_with_default_bounds_has_both_predictions() {
    let result = run_cell(
        "study = 'variance'; regressors = 3; observations = 200; x = { distribution = 'normal' }
        variance_reduction = 'conditional'",
    );
    let row = get_row(&result, "variance", B1);
    assert_near(row.corrected.unwrap() / get_value(&row.figure), 1.0, 0.03);
    // The mean range of 200 normal values is 5.49, with a standard deviation of 0.57.
    assert_near(200.0 * row.paper.unwrap(), 16.0 / 5.49_f64.powi(2) * 1.031, 0.005);
}

#[test]
fn conditional_variance_agrees_with_plain_trials_and_is_1000_times_as_precise() {
    let keys = "study = 'variance'; regressors = 5; observations = 1000; trials = 20_000
        noise = { distribution = 'laplace', sd = 2 }; x = { distribution = 'uniform', low = 0, high = 10 }";
    let [plain, conditional] = ["none", "conditional"]
        .map(|name| run_cell(&format!("{keys}; variance_reduction = '{name}'")));
    for (term, expected) in [(Term::Coefficient(0), 4.0 * 21.17e-3), (B1, 4.0 * 0.1612e-3)] {
        assert_agrees(&conditional, ("variance", term), expected, 1e-3 * expected, 3e-4 * expected);
    }
    let [plain_error, error] =
        [&plain, &conditional].map(|result| get_row(result, "variance", B1).figure.mcse().unwrap());
    assert!((plain_error / error).powi(2) > 5000.0, "{plain_error}, {error}");
    for keys in ["noise = { distribution = 'cauchy' }", "x_error = { distribution = 'normal' }"] {
        let text = format!(
            "study = 'variance'\nregressors = 1\nobservations = 9\nvariance_reduction = 'conditional'\n{keys}"
        );
        assert!(Experiment::parse(&text).unwrap_err().to_string().contains("`variance_reduction`"));
    }
}

#[test]
fn conditional_variance_of_a_fixed_design_is_its_exact_variance() {
    for n in 1..=3 {
        let [plain, conditional] = ["none", "conditional"].map(|name| {
            run_cell(&format!(
                "study = 'variance'; regressors = {n}; observations = 60; design = 'fixed'; trials = 64; given = 'identified'
                x = {{ distribution = 'uniform', low = 2, high = 3 }}; variance_reduction = '{name}'"
            ))
        });
        for term in (0..=n).map(Term::Coefficient) {
            let expected = get_row(&plain, "variance", term).exact.unwrap();
            assert_near(
                get_value(&get_row(&conditional, "variance", term).figure),
                expected,
                1e-9 * expected,
            );
        }
    }
}

#[test]
fn paired_regressors_omits_pairs_and_changes_no_other_row() {
    for study in ["covariance", "standardised"] {
        let keys = format!("study = '{study}'; regressors = 4; observations = 80; trials = 500");
        let [all, limited] =
            ["", "paired_regressors = 2"].map(|key| run_cell(&format!("{keys}; {key}")));
        let is_omitted = |row: &intident_sim::Row| matches!(row.term, Term::Pair(_, l) if l > 2);
        let expected = Vec::from_iter(all.rows.iter().filter(|row| !is_omitted(row)));
        assert!(limited.rows.len() == expected.len() && expected.len() < all.rows.len());
        for (row, expected) in limited.rows.iter().zip(expected) {
            let summarise = |row: &intident_sim::Row| {
                (row.describe(), row.figure.value(), row.exact, row.paper)
            };
            if row.measure.name() != "diagonal_g_covariance_ratio" {
                assert_eq!(summarise(row), summarise(expected));
            }
        }
    }
}

#[test]
fn sample_bounds_predict_the_known_bounds_variance_if_every_sample_has_both_extremes() {
    let table = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&table, "x\n0\n0\n2\n3\n6\n7\n9\n").unwrap();
    let [known, sample] = ["[0, 9]", "'sample'"].map(|bounds| {
        let result = run_cell(&format!(
            "study = 'variance'; design = 'random'; observations = 120; trials = 1
            x = {{ table = '{}', bounds = {bounds} }}",
            table.path().display()
        ));
        result.row("variance", B1).unwrap().corrected.unwrap()
    });
    assert!((sample / known - 1.0).abs() < 1e-6, "{sample} differs from {known}");
}
