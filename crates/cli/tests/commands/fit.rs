use serde_json::Value;

use crate::{TestDirectory, get_repository_root};

/// A directory with a copy of the files in `tests/tables`.
fn create_table_directory() -> TestDirectory {
    let directory = TestDirectory::new();
    for entry in std::fs::read_dir(get_repository_root().join("crates/cli/tests/tables")).unwrap() {
        let entry = entry.unwrap();
        std::fs::copy(entry.path(), directory.path("").join(entry.file_name())).unwrap();
    }
    directory
}

#[track_caller]
fn assert_near(actual: &Value, expected: f64, tolerance: f64) {
    assert!(
        (actual.as_f64().unwrap() - expected).abs() <= tolerance,
        "got {actual}, expected {expected}"
    );
}

#[test]
fn fit_recovers_coefficients_from_a_file_or_stdin() {
    let directory = TestDirectory::new();
    directory.write_sample_table();
    let fit = directory.run_json(0, "intident fit data.csv --response y --json --trace");
    assert_eq!((&fit["observations"], &fit["converges"]), (&200.into(), &true.into()));
    let last_iterate = fit["iterates"].as_array().unwrap().last().unwrap();
    for (index, true_coefficient) in [1.0, 2.0, -1.0, 0.5].into_iter().enumerate() {
        let get_number = |key: &str| fit["terms"][index][key].as_f64().unwrap();
        assert!(
            (get_number("estimate") - true_coefficient).abs() < 0.01
                && (get_number("ols_estimate") - true_coefficient).abs() < 0.01
        );
        assert!((last_iterate[index].as_f64().unwrap() - get_number("estimate")).abs() < 1e-3);
        assert!((1.0..2.0).contains(&get_number("std_error_ratio")));
    }
    directory.run_expecting_status(0, "for t in 1 2; do intident fit data.csv --response y --t $t --out out; done; test -s out/previous/001/residuals.csv");
    assert_eq!(
        directory
            .run_json(0, "tr ',.' ';,' < data.csv | intident fit - --response Y --json --trace"),
        fit
    );
}

#[test]
fn unidentified_fit_exits_1_and_names_the_columns() {
    let directory = TestDirectory::new();
    directory
        .write("d.csv", "a,b,flat,y\n1,10,5,1\n2,30,5,3\n3,20,5,2\n7,80,5,9\n8,70,5,7\n9,90,5,8\n");
    assert!(
        directory
            .run_expecting_status(1, "intident fit d.csv --response y")
            .1
            .contains("`flat` is constant")
    );
    assert!(
        directory
            .run_expecting_status(1, "intident fit d.csv --response y --columns a,b")
            .1
            .contains("`a`, `b` have linearly dependent group assignments")
    );
    assert!(
        directory
            .run_expecting_status(1, "intident fit d.csv --response y --columns a --bounds 0:99")
            .1
            .contains("empty for `a`")
    );
    directory.run_expecting_status(2, "intident fit d.csv --response y --bounds c=0:1");
}

#[test]
fn table_design_matches_fit_and_report_does_not_read_the_table() {
    let directory = TestDirectory::new();
    directory.write_sample_table();
    directory.write("e.toml", "study = 'variance'\ndesign = 'fixed'\ntrials = 5000\nx = { table = 'data.csv', response = 'y' }");
    directory.run_expecting_status(
        0,
        "intident run e.toml --out out && intident check e.toml && intident plan e.toml",
    );
    let (fit, results_csv) = (
        directory.run_json(0, "intident fit data.csv --response y --json"),
        directory.read("out/results.csv"),
    );
    let expected_variance = (fit["terms"][1]["std_error"].as_f64().unwrap()
        / fit["residual_sd"].as_f64().unwrap())
    .powi(2);
    let row = results_csv.lines().find(|row| row.contains(",variance,b1,")).unwrap();
    let exact_variance: f64 = row.split(',').nth(15).unwrap().parse().unwrap();
    assert!((exact_variance / expected_variance - 1.0).abs() < 1e-9, "{row}");

    directory.run_expecting_status(2, "intident replay out --trial 0");
    directory.run_expecting_status(0, "intident replay out --trial 0 --table data.csv && rm data.csv out/results.csv && intident report out");
    assert_eq!(directory.read("out/results.csv"), results_csv);
    // Results record the table's file name, and no path.
    let json = directory.read("out/results.json");
    assert!(json.contains(r#""file_name":"data.csv""#) && json.matches("data.csv").count() == 1);
}

#[test]
fn ordinary_files_give_the_exact_fit() {
    let directory = create_table_directory();
    for (arguments, expected_note) in [
        ("missing_code.csv --response y --missing -200", "2 rows with a missing value"),
        ("missing_dot.csv --response y", "1 row with a missing value"),
        ("missing_word.csv --response y", "1 row with a missing value"),
        ("comma_in_name.csv --response y", "# (row index)"),
        ("comma_in_name.csv --response y --columns 'Mass, kg' --columns 'speed, m/s'", ""),
        ("comma_in_name.csv --response y --columns 'Mass, kg,Speed, m/s'", ""),
        ("category_codes.csv --response y", "type (text)"),
        ("category_codes.csv --response y --exclude TYPE", "type (on request)"),
        ("no_header.dat --response V3", "no header"),
        ("units_rows.dat --response y", "lines 3, 4"),
        ("windows_1251.csv --response выход --encoding windows-1251", ""),
    ] {
        let (stdout, stderr) =
            directory.run_expecting_status(0, &format!("intident fit {arguments} --json"));
        let fit: Value = serde_json::from_str(&stdout).unwrap();
        assert!(stderr.contains(expected_note), "{arguments}: {stderr}");
        assert_eq!(fit["observations"], 10, "{arguments}");
        assert_eq!(fit["terms"].as_array().unwrap().len(), 3, "{arguments}");
        for (index, expected) in [1.0, 2.0, 3.0].into_iter().enumerate() {
            assert_near(&fit["terms"][index]["estimate"], expected, 1e-9);
        }
    }
}

#[test]
fn ambiguous_files_exit_2_and_name_the_cause() {
    let directory = create_table_directory();
    for (arguments, expected) in [
        ("missing_code.csv --response y", "`--missing -200`"),
        ("summary_rows.csv --response y", "lines 12, 13;"),
        ("subtotals.csv --response loss --columns air_flow", "lines 11, 20, 28;"),
        ("total_first.csv --response loss --columns air_flow", "line 2;"),
        ("windows_1251.csv --response выход", "--encoding"),
        ("windows_1251.csv --response выход --encoding latin-99", "unknown encoding"),
        ("missing_dot.csv --response y --exclude y", "also listed in `exclude`"),
        ("missing_dot.csv --response y --bounds y=0:1", "names the response"),
    ] {
        let (_, stderr) = directory.run_expecting_status(2, &format!("intident fit {arguments}"));
        assert!(stderr.contains(expected), "{arguments}: {stderr}");
    }
}

#[test]
fn labels_counters_and_names_do_not_distort_the_fit() {
    let directory = create_table_directory();
    let run_fit = |arguments| directory.run_json(0, &format!("intident fit {arguments} --json"));
    assert_eq!(run_fit("sum_as_category.csv --response y")["observations"], 12);
    assert_eq!(
        run_fit("missing_code.csv --response y --columns a --missing none")["terms"][1]["decisive_line"],
        12
    );

    let fit = run_fit("id_column.csv --response loss");
    assert_eq!(fit["columns_left_out"][0], "id");
    assert_near(&fit["terms"][1]["estimate"], 0.707, 5e-4);
    assert_near(&fit["terms"][1]["std_error"], 0.027, 5e-4);

    let fit = run_fit("name_case.csv --response y --columns 'größe ä' --bounds 'größe ä=0:20'");
    assert_eq!(fit["terms"][1]["lower_group_size"], 10);
}

#[test]
fn printed_digits_follow_the_standard_error() {
    let directory = create_table_directory();
    let command = "intident fit precise_estimate.csv --response y";
    let intercept = &directory.run_json(0, &format!("{command} --json"))["terms"][0];
    let (stdout, _) = directory.run_expecting_status(0, &format!("{command} --out out"));
    let line = stdout.lines().find(|line| line.starts_with("intercept")).unwrap();
    let fields: Vec<_> = line.split_whitespace().collect();
    for (index, key) in [(1, "estimate"), (4, "lower"), (5, "upper")] {
        assert_near(&intercept[key], fields[index].parse().unwrap(), 1e-7);
        assert!(directory.read("out/report.html").contains(fields[index]));
    }
}

#[test]
fn best_relaxation_repairs_a_divergent_iteration_and_keeps_the_estimate() {
    let directory = TestDirectory::new();
    // On a two-level factorial ε = −I, so ω = 1/2 gives the estimate at step 0.
    directory.write("d.csv", "a,b,y\n-1,-1,-4\n-1,1,0\n1,-1,2\n1,1,7\n");
    let command = "intident fit d.csv --response y";
    let plain = directory.run_json(0, &format!("{command} --json"));
    assert_eq!((&plain["converges"], &plain["best_steps"]), (&false.into(), &0.into()));
    assert_near(&plain["best_relaxation"], 0.5, 1e-9);

    let relaxed = directory.run_json(0, &format!("{command} --relaxation 0.25 --json --trace"));
    assert_eq!((&relaxed["terms"], &relaxed["steps"]), (&plain["terms"], &19.into()));
    assert_near(&relaxed["spectral_radius"], 0.5, 1e-12);
    assert_near(&relaxed["iterates"][0][1], 3.25 / 2.0, 1e-12);

    let (stdout, _) = directory.run_expecting_status(0, &format!("{command} --out out"));
    for text in [stdout.replace('\n', " "), directory.read("out/report.html")] {
        assert!(text.contains("is ω = 0.500"), "{text}");
    }
    directory.run_expecting_status(2, &format!("{command} --relaxation 0"));
}

#[test]
fn experiment_takes_the_table_options_and_replays_with_them() {
    let directory = create_table_directory();
    for (name, keys) in [
        ("missing_code.csv", "missing = [-200, 'n.d.'], exclude = ['y']"),
        ("windows_1251.csv", "encoding = 'windows-1251', response = 'выход'"),
    ] {
        directory.write(
            "e.toml",
            &format!("study = 'variance'\ntrials = 20\nx = {{ table = '{name}', {keys} }}"),
        );
        directory.run_expecting_status(
            0,
            &format!(
                "intident run e.toml --out out && intident replay out --trial 0 --table {name}"
            ),
        );
    }
    directory.write("e.toml", "study = 'variance'\nx = { table = 'missing_code.csv' }");
    assert!(directory.run_expecting_status(2, "intident run e.toml").1.contains("`-200`"));
}

#[test]
fn correlation_matrix_may_be_asymmetric_by_rounding_only() {
    let directory = create_table_directory();
    directory.run_expecting_status(0, "intident run rounded_correlation.toml --dry-run");
    directory.write("e.toml", &directory.read("rounded_correlation.toml").replace("0.3]", "0.31]"));
    assert!(directory.run_expecting_status(2, "intident run e.toml").1.contains("symmetric"));
}
