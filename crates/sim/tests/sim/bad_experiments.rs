//! The error for an invalid experiment names the line and the key.

use intident_sim::experiment::Study;
use intident_sim::{Experiment, claim};

/// Appends each case's `lines` to a valid experiment, and asserts that the error points at the last
/// line and contains the expected substrings.
fn assert_rejected(cases: &[(&str, &[&str])]) {
    let mut failures = Vec::new();
    for (lines, expected_substrings) in cases {
        let valid_lines = ["study = 'variance'", "regressors = 3", "observations = 40"];
        let included = valid_lines
            .into_iter()
            .filter(|line| !lines.starts_with(&line[..=line.find('=').unwrap()]));
        let text: Vec<_> = included.chain(lines.split("; ")).collect();
        let error = Experiment::parse(&text.join("\n"))
            .err()
            .map_or("accepted".into(), |error| error.to_string());
        // The later lines quote the source, so they would contain any key.
        let message = error.lines().next().unwrap();
        if !message.contains(&format!(":{}: ", text.len()))
            || !expected_substrings.iter().all(|substring| message.contains(substring))
        {
            failures.push(format!("{lines}\n{error}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
fn rejects_unknown_keys_and_names() {
    assert_rejected(&[
        ("trails = 10", &["`trails`", "`trials`"]),
        ("zebra = 10", &["`zebra`"]),
        ("study = 'varaince'", &["`study`", "`variance`"]),
        ("x = { distribution = 'uniform', hihg = 2 }", &["`hihg`", "`high`"]),
        ("x = { distribution = 'unifrom' }", &["`unifrom`", "`uniform`"]),
        ("[x]; distribution = 'normal'; mean = 1; sdd = 2", &["`sdd`", "`sd`"]),
        ("[x]; distribution = 'normal'; corelation = 0.2", &["`corelation`", "`correlation`"]),
        ("[[x]]; distribution = 'normal'; [[x]]; distribution = 'uniform'; sd = 2", &["`sd`"]),
        ("[noise]; distribution = 'cauchy'; sd = 2", &["`sd`"]),
        ("[plot]; panle = 't'", &["`panle`", "`panel`"]),
        ("[[expect]]; measure = 'variance'; near = 1; witin = 1", &["`witin`", "`within`"]),
    ]);
}

#[test]
fn rejects_wrong_types_and_non_finite_values() {
    assert_rejected(&[
        ("regressors = 'three'", &["`regressors`"]),
        ("regressors = 2.5", &["`regressors`"]),
        ("regressors = -1", &["`regressors`"]),
        ("trials = true", &["`trials`"]),
        ("[x]; distribution = 'normal'; sd = 'wide'", &["sd`"]),
        ("t = nan", &["`t`"]),
        ("t = [1, inf]", &["`t`"]),
        ("coefficients = [1, nan, 3]", &["`coefficients`"]),
        ("[noise]; distribution = 'student_t'; df = inf", &["df`"]),
        ("t = = 1", &["invalid TOML"]),
    ]);
}

#[test]
fn rejects_out_of_range_values() {
    assert_rejected(&[
        ("t = 0.5", &["`t`"]),
        ("t = []", &["`t`"]),
        ("regressors = 0", &["`regressors`"]),
        ("observations = []", &["`observations`"]),
        ("observations = { from = 100, to = 10, points = 3 }", &["`to`", "from 100"]),
        ("trials = 0", &["`trials`"]),
        ("coefficients = [1, 2]", &["`coefficients`"]),
        ("[x]; distribution = 'uniform'; low = 2; high = 2", &["`high`"]),
        ("[x]; distribution = 'normal'; bounds = [3, -3]", &["bounds`"]),
        ("[noise]; distribution = 'normal'; sd = -1", &["`sd`"]),
        ("[noise]; distribution = 'student_t'; df = 0.01", &["`df`"]),
        ("[noise]; distribution = 'gamma'; shape = 0", &["`shape`", "from 0.01"]),
        ("[noise]; distribution = 'gamma'; shape = 2; sd = 0", &["`sd`", "`none`"]),
        ("[noise]; distribution = 'log_normal'; log_sd = 3.5", &["`log_sd`", "to 3"]),
        ("noise = { distribution = 'gamma' }", &["missing", "`shape`"]),
        ("[noise]; distribution = 'normal'; autocorrelation = 1", &["autocorrelation`"]),
        (
            "noise = { distribution = 'normal', spread = { regressor = 4, slope = 1 } }",
            &["`regressor`", "from 1 to 3"],
        ),
    ]);
}

#[test]
fn rejects_sizes_above_the_limits() {
    assert_rejected(&[
        ("regressors = 501", &["`regressors`", "500"]),
        ("observations = 100_000_001", &["`observations`"]),
        ("trials = 10_000_000_000_001", &["`trials`"]),
        ("t = 1e7", &["`t`"]),
        ("[x]; distribution = 'normal'; mean = 1e300", &["`mean`"]),
    ]);
}

#[test]
fn rejects_invalid_sweeps() {
    let list = format!("{:?}", Vec::from_iter(1..=1000));
    assert_rejected(&[
        ("relaxation = 0", &["`relaxation`", "to 2"]),
        ("relaxation = [1, 2.5]", &["`relaxation`", "2.5"]),
        ("relaxation = [1, 1]", &["`relaxation`", "twice"]),
        ("[noise]; distribution = 'normal'; sd = []", &["`sd`"]),
        ("[noise]; distribution = 'normal'; sd = [1, 'a']", &["`sd`"]),
        ("[noise]; distribution = 'normal'; sd = [1, -1]", &["`sd`", "-1"]),
        ("[noise]; distribution = 'normal'; sdd = [1, 2]", &["`sdd`", "`sd`"]),
        ("noise = { distribution = 'normal', sd = [1, 1] }", &["twice"]),
        ("[x]; distribution = 'uniform'; correlation = [0.1, 1]", &["`correlation`"]),
        (
            &format!("x = {{ distribution = 'beta', alpha = {list}, beta = {list} }}"),
            &["1000000 cells"],
        ),
        (
            &format!(
                "t = [1, 2, 3]; x = {{ distribution = 'beta', alpha = {list}, beta = [1, 2, 3, 4, 5, 6, 7] }}"
            ),
            &["21000 cells"],
        ),
        (
            "[[expect]]; measure = 'bias'; at_most = 1; where = { observatons = 1 }",
            &["`observations`?"],
        ),
    ]);
}

#[test]
fn rejects_invalid_plots() {
    assert_rejected(&[
        ("[[plot]]; name = '../a'", &["`name`"]),
        ("[[plot]]; name = 'a'; [[plot]]; name = 'A'", &["`name`", "earlier"]),
        ("[[plot]]; measure = 'coverage'", &["`measure`", "variance"]),
        ("[[plot]]; x_axis = 'x.correlation'", &["`x_axis`", "not a list"]),
        ("[[plot]]; x_axis = 'step'", &["`x_axis`", "limit"]),
        ("[[plot]]; panel = 't'; x_axis = 't'", &["`x_axis`", "`panel`"]),
        ("[[plot]]; x_axis = 'x'; x_limits = [0, 1]", &["`x_limits`", "numeric"]),
        ("[[plot]]; y_limits = [1, 1]", &["`y_limits`"]),
        ("[[plot]]; y_scale = 'log'; y_limits = [0, 1]", &["`y_limits`", "above 0"]),
        ("[[plot]]; y_scale = 'logarithmic'", &["`log`"]),
        ("[[plot]]; width_mm = 0", &["`width_mm`"]),
        ("[[plot]]; term = 'b4'", &["`term`", "b3"]),
        (
            "x = { distribution = 'normal', mean = [0, 1] }; [[plot]]; x_axis = 'x.mean'; x_scale = 'log'",
            &["`x_scale`", "value 0"],
        ),
    ]);
}

#[test]
fn rejects_invalid_correlations() {
    for correlation in [
        "1",
        "1.5",
        "-0.6",
        "[[1, 0.5], [0.5, 1]]",
        "[[1, 0.5, 0], [0.2, 1, 0], [0, 0, 1]]",
        "[[2, 0, 0], [0, 1, 0], [0, 0, 1]]",
        "[[1, 0.9, -0.9], [0.9, 1, 0.9], [-0.9, 0.9, 1]]",
    ] {
        assert_rejected(&[(
            &format!("[x]; distribution = 'uniform'; correlation = {correlation}"),
            &["correlation`"],
        )]);
    }
}

#[test]
fn error_names_the_missing_key() {
    for (text, key) in [
        ("regressors = 1\nobservations = 9", "`study`"),
        ("study = 'variance'\nobservations = 9", "`regressors`"),
        ("study = 'variance'\nregressors = 1", "`observations`"),
    ] {
        let error = Experiment::parse(text).unwrap_err().to_string();
        assert!(error.contains(key), "{error}");
    }
}

#[test]
fn examples_and_built_in_experiments_are_valid() {
    for &study in Study::ALL {
        assert_eq!(Experiment::parse(study.example()).unwrap().study, study);
    }
    for built_in in claim::BuiltIn::ALL {
        let error = Experiment::parse(built_in.text()).err();
        assert!(error.is_none(), "{}: {error:?}", built_in.name());
    }
}
