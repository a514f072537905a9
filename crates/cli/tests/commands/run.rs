use crate::{TestDirectory, get_repository_root};

const SMALL_EXPERIMENT: &str =
    "study = 'variance'\nregressors = 2\nobservations = [20, 40]\ntrials = 40_001\n";

#[test]
fn rerun_archives_earlier_results_and_preserves_user_files() {
    let directory = TestDirectory::new();
    directory.write("e.toml", SMALL_EXPERIMENT);
    directory.write("out/notes.txt", "user notes");
    directory.write("out/report.html", "user report");
    directory.run_expecting_status(0, "intident run e.toml --out out");
    assert_eq!(directory.read("out/previous/001/report.html"), "user report");
    let first_results = directory.read("out/results.json");

    directory.run_expecting_status(0, "intident run e.toml --out out && intident report out");
    assert!(!directory.path("out/previous/002").exists());

    directory.write("e.toml", &SMALL_EXPERIMENT.replace("variance", "convergence"));
    assert!(
        directory
            .run_expecting_status(0, "intident run e.toml --out out")
            .1
            .contains("previous/002")
    );
    assert_eq!(directory.read("out/previous/002/results.json"), first_results);
    assert_eq!(directory.read("out/notes.txt"), "user notes");
    assert!(
        directory.path("out/convergence.png").exists()
            && !directory.path("out/variance.png").exists()
    );
}

#[test]
fn stored_experiment_reproduces_the_results() {
    let directory = TestDirectory::new();
    directory.write_sample_table();
    for (index, keys) in [
        "seed = 5 # comment\ntrials = 9\nx = { table = '../data.csv', response = 'y' }",
        "precision = {\n  mcse = '1%',\n  max_trials = 1e6,\n}\nx.table = '../data.csv'",
        "precision.mcse = 0.1\n'seed' = 3\nprecision.max_trials = 9\n[x]\ntable = '../data.csv'",
        "[precision]\nmcse = 0.1\nmax_trials = 9\n[[x]]\ntable = '../data.csv'\n[[x]]\ntable = \"../data.csv\"\nbounds = [-20, 20]",
    ]
    .iter()
    .enumerate()
    {
        directory.write("in/e.toml", &format!("\u{feff}#:schema s.json\nstudy = 'convergence'\n{keys}"));
        directory.run_expecting_status(
            0,
            &format!("intident run in/e.toml --seed {} --trials 2e2 --out a/{index} && intident run a/{index}/experiment.toml --out b/{index}", u64::MAX),
        );
        for name in ["results.json", "experiment.toml"] {
            assert_eq!(directory.read(&format!("a/{index}/{name}")), directory.read(&format!("b/{index}/{name}")));
        }
        assert!(directory.read(&format!("a/{index}/experiment.toml")).starts_with("#:schema"));
    }
}

#[test]
fn stored_experiment_is_kept_by_report_and_ignored_among_other_experiments() {
    let directory = TestDirectory::new();
    directory.write("d/e.toml", SMALL_EXPERIMENT);
    directory.run_expecting_status(
        0,
        "intident run d --out d && intident run d --out d && intident report d && intident check d --out d; intident report d --out copy",
    );
    assert_eq!(directory.read("d/experiment.toml"), SMALL_EXPERIMENT);
    assert_eq!(directory.read("copy/experiment.toml"), SMALL_EXPERIMENT);
    assert!(!directory.path("d/contents.json").exists() && !directory.path("d/previous").exists());
}

#[test]
fn user_file_named_experiment_toml_is_unchanged_as_input_and_otherwise_archived() {
    let directory = TestDirectory::new();
    let text = format!("# user file\n{SMALL_EXPERIMENT}");
    directory.write("experiment.toml", &text);
    directory.run_expecting_status(0, "intident run experiment.toml --out . && intident report .");
    let (_, stderr) =
        directory.run_expecting_status(0, "intident run experiment.toml --out . --trials 99");
    assert!(stderr.contains("does not record --seed or --trials"), "{stderr}");
    assert_eq!(directory.read("experiment.toml"), text);

    directory.write("other.toml", SMALL_EXPERIMENT);
    directory.run_expecting_status(0, "cat other.toml | intident run /dev/stdin --out .");
    assert_eq!(directory.read("experiment.toml"), SMALL_EXPERIMENT);
    assert_eq!(directory.read("previous/002/experiment.toml"), text);
}

#[test]
fn invalid_input_exits_2_before_simulating() {
    let directory = TestDirectory::new();
    directory.write("all/a.toml", SMALL_EXPERIMENT);
    directory.write("all/b.toml", &format!("{SMALL_EXPERIMENT}seeed = 3\n"));
    let (_, stderr) = directory.run_expecting_status(2, "intident run all");
    assert!(stderr.contains("b.toml:5") && stderr.contains("did you mean `seed`"), "{stderr}");
    assert!(!directory.path("results").exists());
    for arguments in [
        "run none.toml",
        "run all/a.toml --trials 0",
        "run all/a.toml --shard 3/2",
        "report all",
        "new nothing",
    ] {
        directory.run_expecting_status(2, &format!("intident {arguments}"));
    }
}

#[test]
fn multiple_experiments_get_subdirectories_and_one_report() {
    let directory = TestDirectory::new();
    directory.run_expecting_status(
        0,
        &format!(
            "intident run '{}' --trials 300 --out all",
            get_repository_root().join("experiments").display()
        ),
    );
    let report = directory.read("all/report.html");
    directory.run_expecting_status(
        0,
        "test -s all/spectrum/eigenvalues.png && rm all/report.html && intident report all",
    );
    assert_eq!(directory.read("all/report.html"), report);
}

#[test]
fn report_reads_format_1_and_rejects_a_newer_format() {
    let (directory, fixture_directory) =
        (TestDirectory::new(), get_repository_root().join("crates/cli/tests/format-1"));
    directory.run_expecting_status(
        0,
        &format!(
            "intident report '{}' --out opened",
            fixture_directory.join("covariance").display()
        ),
    );
    let expected = std::fs::read_to_string(fixture_directory.join("covariance.csv")).unwrap();
    let actual = directory.read("opened/results.csv");
    // Later releases may add measures and columns, and improve these columns.
    let derived_columns = ["mcse", "lower", "upper", "corrected", "status", "note"];
    let columns: Vec<_> = expected.lines().next().unwrap().split(',').collect();
    let is_same_field = |(actual, expected): (&str, &str)| {
        let numbers = actual.parse::<f64>().ok().zip(expected.parse::<f64>().ok());
        actual == expected
            || numbers.is_some_and(|(actual, expected)| {
                (actual - expected).abs() <= 1e-9 * expected.abs()
            })
    };
    let mut actual_lines = actual.lines();
    assert_eq!(expected.lines().count(), 48);
    for expected_line in expected.lines() {
        let is_same_row = |line: &str| {
            (line.split(',').zip(expected_line.split(',')).zip(&columns))
                .all(|(fields, column)| derived_columns.contains(column) || is_same_field(fields))
        };
        assert!(actual_lines.any(is_same_row), "no row equals {expected_line}\n{actual}");
    }
    directory.write(
        "newer/results.json",
        &directory.read("opened/results.json").replacen("\"format\":1", "\"format\":2", 1),
    );
    assert!(directory.run_expecting_status(2, "intident report newer").1.contains("upgrade"));
}

#[test]
fn no_simulated_claim_holds_with_20_trials() {
    let directory = TestDirectory::new();
    let verdicts = directory.run_json(0, "intident verify --trials 20 --json");
    let claims = verdicts["claims"].as_array().unwrap();
    assert_eq!(claims.len(), intident_sim::claim::CLAIMS.len());
    for claim in claims {
        let is_exact = claim["evidence"][0]["experiment"] == "";
        assert!(
            is_exact || ["refuted", "inconclusive"].contains(&claim["verdict"].as_str().unwrap()),
            "{claim}"
        );
    }

    // Each claim's section of the report starts with "Verdict: <b class=...>NAME</b>".
    let report = directory.read("results/verify/report.html");
    let report_verdicts: Vec<_> = report
        .split("Verdict: <b")
        .skip(1)
        .map(|section| section.split(['>', '<']).nth(1).unwrap())
        .collect();
    assert_eq!(report_verdicts.len(), claims.len());
    for (report_verdict, claim) in report_verdicts.iter().zip(claims) {
        assert_eq!(
            *report_verdict == "inconclusive",
            claim["verdict"] == "inconclusive",
            "{claim}"
        );
    }
    assert!(report_verdicts.contains(&"inconclusive"));
}

#[test]
fn output_fits_80_columns_and_ignores_a_broken_pipe() {
    let directory = TestDirectory::new();
    directory.run_expecting_status(0, "intident new efficiency > e.toml");
    let (output, _) = directory.run_expecting_status(0, "intident run e.toml --dry-run && intident run e.toml --trials 99 2>&1 && intident check e.toml --trials 99");
    assert!(output.lines().count() > 10, "{output}");
    assert!(
        output.lines().all(|line| line.chars().count() <= 80 && !line.contains('\x1b')),
        "{output}"
    );

    // The read end is closed before the process starts, so every write fails with EPIPE.
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = directory.build_shell_command("intident schema").stdout(writer).output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]));
}
