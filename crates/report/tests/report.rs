//! Tests of the generated files.

use intident_report::{RenderedReport, junit, render};
use intident_sim::Experiment;
use intident_sim::experiment::Study;
use intident_sim::gate::{CheckReport, CheckResult, Outcome};

fn run_and_render(experiment: &str) -> RenderedReport {
    let mut experiment = Experiment::parse(experiment).unwrap();
    experiment.set_trials(64);
    render("test", &experiment.run().unwrap()).unwrap()
}

fn get_file_text<'a>(rendered: &'a RenderedReport, name: &str) -> &'a str {
    let file = rendered.files.iter().find(|file| file.name == name).expect(name);
    str::from_utf8(&file.bytes).unwrap()
}

fn parse_records(rendered: &RenderedReport) -> Vec<csv::StringRecord> {
    let mut reader = csv::Reader::from_reader(get_file_text(rendered, "results.csv").as_bytes());
    reader.records().map(Result::unwrap).collect()
}

#[test]
fn results_csv_has_expected_columns_and_output_is_deterministic() {
    let experiment = "study = 'convergence'\nregressors = 2\nobservations = [2, 20]";
    let report = run_and_render(experiment);
    assert!(get_file_text(&report, "results.csv").starts_with(
        "regressors,observations,t,design,x,noise,measure,term,step,empirical,mcse,lower,upper,\
        paper,corrected,exact,trials,given,status,x_error,note,relaxation,estimator\n"
    ));
    let first = &parse_records(&report)[0];
    assert_eq!([&first[6], &first[9], &first[15], &first[16]], ["p_converged", "0.0", "", "64"]);
    assert!(report.files == run_and_render(experiment).files);
}

#[test]
fn user_labels_are_escaped() {
    let report = run_and_render(
        r#"
        title = "<script>"
        study = "convergence"
        regressors = 2
        observations = 20
        x = { distribution = "uniform", label = '=1,"<script>&' }
        "#,
    );
    assert_eq!(&parse_records(&report)[0][4], r#"'=1,"<script>&"#);
    for name in ["report.html", "convergence.svg"] {
        assert!(get_file_text(&report, name).contains("&lt;script"));
        assert!(!get_file_text(&report, name).contains("<script"));
    }
}

#[test]
fn results_csv_quotes_semicolons() {
    let report = run_and_render(
        "study = 'convergence'\nregressors = 2\nobservations = 20\n\
        x = { distribution = 'uniform', label = 'a;=1' }",
    );
    assert!(get_file_text(&report, "results.csv").contains(",\"a;=1\","));
}

#[test]
fn every_study_renders_when_no_trial_converges() {
    for study in Study::ALL {
        let report = run_and_render(&format!(
            "study = '{}'\nregressors = 3\nobservations = 2",
            study.name()
        ));
        let page = get_file_text(&report, "report.html");
        assert!(page.contains("<svg") && !page.contains("NaN"), "{study:?}");
    }
}

#[test]
fn swept_parameters_are_numeric_columns_and_labels_are_defined() {
    let report = run_and_render(
        "study = 'variance'\nregressors = 2\nobservations = 40\ncoefficients = [7, -3]\ntolerance = 0.25\n\
        x = { distribution = 'beta', alpha = 2, beta = 5, correlation = [-0.2, 0.1], label = 'skewed' }",
    );
    assert!(
        get_file_text(&report, "results.csv")
            .contains(",note,relaxation,x.correlation,estimator\n")
    );
    let first = &parse_records(&report)[0];
    assert_eq!([&first[4], &first[21], &first[22]], ["skewed", "1", "-0.2"]);
    let page = get_file_text(&report, "report.html");
    for expected in
        ["“skewed”: beta(alpha=2,beta=5,low=0,high=1)", "b₁ = 7, b₂ = -3", ">0.25<", "paper: (14)"]
    {
        assert!(page.contains(expected), "{expected}");
    }
    assert!(get_file_text(&report, "variance.svg").contains(">correlation of x</text>"));
}

#[test]
fn custom_plots_replace_restyle_and_add_to_the_declared_plots() {
    let report = run_and_render(
        "study = 'spectrum'\nregressors = 3\nobservations = [20, 40]\n\
        [[plot]]\nname = 'eigenvalues'\ntitle = ''\n\
        [[plot]]\nname = 'bound'\npredictions = false\nmeasure = 'p_converged'\ny_label = 'my label'\n\
        [[plot]]\nmeasure = 's_mean'\n[[plot]]\nmeasure = 's_mean'\ny_limits = [0, 500]",
    );
    let eigenvalues = get_file_text(&report, "eigenvalues.svg");
    assert!(eigenvalues.contains("unit circle") && !eigenvalues.contains("trials"));
    assert!(get_file_text(&report, "bound.svg").contains(">my label</text>"));
    assert!(!get_file_text(&report, "bound.svg").contains("paper"));
    assert!(!get_file_text(&report, "s_mean.svg").contains(">500</text>"));
    assert!(get_file_text(&report, "s_mean_2.svg").contains(">500</text>"));
    assert!(get_file_text(&report, "entries.svg").contains("trials"));
}

#[test]
fn line_that_joins_estimates_is_in_the_legend_only_if_a_formula_is_drawn() {
    let report = run_and_render(
        "study = 'convergence'\nregressors = 3\nobservations = [5, 6]\n\
         [[plot]]\nname = 'plain'\npredictions = false",
    );
    assert!(get_file_text(&report, "convergence.svg").contains("not a formula"));
    assert!(!get_file_text(&report, "plain.svg").contains("not a formula"));
}

#[test]
fn panel_without_values_is_omitted_and_named_in_the_page() {
    let report = run_and_render(
        "study = 'variance'\nregressors = [1, 2, 9]\nobservations = 9\n\
        [[plot]]\nmeasure = 'error_q50'\nx_axis = 't'\npanel = 'regressors'",
    );
    assert_eq!(parse_panel_titles(get_file_text(&report, "error_q50.svg")).len(), 2);
    assert!(get_file_text(&report, "report.html").contains("lack of values: n\u{a0}=\u{a0}9."));
}

#[test]
fn settings_name_bounds_that_come_from_the_sample_by_default() {
    for (distribution, expected) in [("normal", true), ("uniform", false)] {
        let report = run_and_render(&format!(
            "study = 'convergence'\nregressors = 2\nobservations = 20\nx = {{ distribution = '{distribution}' }}"
        ));
        assert_eq!(get_file_text(&report, "report.html").contains("sample’s range"), expected);
    }
}

#[test]
fn splitting_report_starts_with_the_probability_of_no_convergence() {
    let report = run_and_render(
        "study = 'convergence'\nvariance_reduction = 'splitting'\nregressors = 2\nobservations = 8",
    );
    let find_link = |name: &str| get_file_text(&report, "report.html").find(name).expect(name);
    assert!(find_link("p_not_converged.pdf") < find_link("convergence.pdf"));
}

#[test]
fn thirteenth_panel_is_on_the_second_page() {
    let regressors = Vec::from_iter(1..=13);
    let report = run_and_render(&format!(
        "study = 'convergence'\nregressors = {regressors:?}\nobservations = [9, 30]"
    ));
    let expected_titles: Vec<_> = regressors.iter().map(|n| format!("n\u{a0}=\u{a0}{n}")).collect();
    assert_eq!(
        parse_panel_titles(get_file_text(&report, "convergence.svg")),
        expected_titles[..12]
    );
    assert_eq!(
        parse_panel_titles(get_file_text(&report, "convergence-2.svg")),
        expected_titles[12..]
    );
    assert!(get_file_text(&report, "convergence_map.svg").contains(">P(convergence)</text>"));
}

/// Parses the text elements of `svg` that consist of a level of n.
fn parse_panel_titles(svg: &str) -> Vec<&str> {
    let contents = svg.split("</text>").filter_map(|element| Some(element.rsplit_once('>')?.1));
    contents.filter(|content| content.starts_with("n\u{a0}=")).collect()
}

fn build_check_report(check_results: Vec<CheckResult>) -> CheckReport {
    CheckReport {
        outcome: Outcome::Inconclusive,
        false_alarm_budget: 1e-6,
        comparisons: 0,
        check_results,
        changed_settings: Vec::new(),
        durations: Vec::new(),
    }
}

#[test]
fn junit_distinguishes_outcomes() {
    use intident_sim::gate::{Check, evaluate};

    let experiment = "study = 'convergence'\nregressors = 2\nobservations = 20\ntrials = 100";
    let mut check = Check::new("a<b", Experiment::parse(experiment).unwrap(), None).unwrap();
    check.simulate(false, |_| {}).unwrap();
    let check_result = evaluate(&[check], 1e-6).check_results.remove(0);
    let check_results = [Outcome::Pass, Outcome::Fail, Outcome::Inconclusive].map(|outcome| {
        let mut check_result = check_result.clone();
        check_result.outcome = outcome;
        check_result
    });
    let xml = junit(&build_check_report(check_results.into()), "intident check a.toml");
    assert!(xml.contains(r#"<testsuite name="a&lt;b" tests="3" "#));
    assert!(xml.contains(r#" failures="1" errors="1" skipped="0""#));
    assert!(xml.contains(" #2\"") && xml.contains(" #3\""));
    assert_eq!(xml.matches("intident check a.toml").count(), 2);
}

#[test]
fn junit_reports_error_when_no_check_ran() {
    let xml = junit(&build_check_report(Vec::new()), "intident check");
    assert!(xml.contains("<error") && xml.contains("nothing was checked"));
}
