use crate::TestDirectory;

const BASE_EXPERIMENT: &str =
    "study = 'variance'\nregressors = 2\nobservations = 200\ntrials = 50_000\n";

fn create_expectation_directory(condition: &str) -> TestDirectory {
    let directory = TestDirectory::new();
    directory.write(
        "e.toml",
        &format!("{BASE_EXPERIMENT}t = 2\n[[expect]]\nmeasure = 'variance'\n{condition}\n"),
    );
    directory
}

#[test]
fn expectation_outcome_sets_exit_status() {
    create_expectation_directory("near = 'corrected'\nwithin = '15%'")
        .run_expecting_status(0, "intident check e.toml");
    create_expectation_directory("term = 'b1'\nat_least = 'paper'\nat_most = 0.1")
        .run_expecting_status(0, "intident check e.toml");

    let directory = create_expectation_directory("near = 'paper'\nwithin = '5%'");
    assert!(
        directory
            .run_expecting_status(1, "intident check e.toml --junit ci/out.xml")
            .0
            .contains("intident check e.toml")
    );
    assert!(directory.read("ci/out.xml").contains("<failure"));
    assert!(!directory.path("results").exists());

    let directory = create_expectation_directory("term = 'b1'\nnear = 'corrected'\nwithin = '40%'");
    assert!(
        directory
            .run_expecting_status(3, "intident check e.toml --trials 20")
            .0
            .contains("Inconclusive: ")
    );
    let check_report = directory.run_json(3, "intident check e.toml --trials 60 --json");
    assert!(
        check_report["checks"]
            .as_array()
            .unwrap()
            .iter()
            .any(|check| check["trials_needed"].as_u64() > Some(60))
    );
}

#[test]
fn invalid_expectation_exits_2() {
    let conditions = [
        "term = 'b9'\nat_least = 0",
        "where = { observations = [200, 7] }\nat_least = 0",
        "near = 'exact'\nwithin = 1",
        "term = 'b0'\nat_most = 'paper'",
        "near = 1",
    ];
    for condition in conditions {
        create_expectation_directory(condition).run_expecting_status(2, "intident check e.toml");
    }
}

#[test]
fn check_without_comparisons_is_inconclusive() {
    let directory = TestDirectory::new();
    directory.write("e.toml", &format!("{BASE_EXPERIMENT}noise = {{ distribution = 'cauchy' }}"));
    assert!(
        directory.run_expecting_status(3, "intident check e.toml").0.contains("no finite variance")
    );
}

#[test]
fn baseline_fails_only_when_the_distribution_changes() {
    let directory = TestDirectory::new();
    let write_experiment_with_noise = |noise: &str| {
        directory.write(
            "e.toml",
            &format!("{BASE_EXPERIMENT}noise = {{ distribution = 'normal', {noise} }}"),
        )
    };
    write_experiment_with_noise("label = 'a'");
    directory.run_expecting_status(0, "intident run e.toml --out base");
    let check_command = "intident check e.toml --baseline base --seed 2 --trials 30000";
    directory.run_expecting_status(0, check_command);
    directory.run_expecting_status(
        3,
        "intident run e.toml --out few --trials 20 && intident check e.toml --baseline few",
    );
    write_experiment_with_noise("label = 'renamed'");
    directory.run_expecting_status(0, check_command);
    write_experiment_with_noise("label = 'a', sd = 1.1");
    assert!(
        directory
            .run_expecting_status(1, check_command)
            .0
            .contains("FAIL e [n=2, N=200] baseline: variance")
    );
    write_experiment_with_noise("sd = 1.1");
    assert!(directory.run_expecting_status(2, check_command).1.contains("shares no cell"));
}

const LABELLED: &str = "study = 'variance'\nregressors = 2\nobservations = [50, 100]\ntrials = 5000
noise = { distribution = 'normal', sd = 1, label = 'n' }\n";

fn create_baseline_directory() -> TestDirectory {
    let directory = TestDirectory::new();
    directory.write("all/e.toml", LABELLED);
    directory.run_expecting_status(0, "intident run all/e.toml --out base");
    directory
}

#[test]
fn changed_settings_and_unmatched_cells_are_named_and_inconclusive() {
    let directory = create_baseline_directory();
    let command = "intident check all/e.toml --baseline base --seed 2";
    assert_eq!(directory.run_expecting_status(0, command).0.matches("ok   e [").count(), 2);
    let verbose = directory.run_expecting_status(0, &format!("{command} --verbose")).0;
    assert!(
        verbose.contains("baseline: variance") && verbose.contains("exact moment: "),
        "{verbose}"
    );

    directory
        .write("all/e.toml", &(LABELLED.replace("sd = 1", "sd = 10") + "given = 'identified'"));
    let output = directory.run_expecting_status(3, &format!("{command} --quiet")).0;
    assert!(output.contains("`noise.sd` is 10 here and 1 in the baseline"), "{output}");
    assert!(output.contains("`given` is \"identified\" here and \"converged\""), "{output}");

    directory.write("all/e.toml", &LABELLED.replace("100]", "101]"));
    let output = directory.run_expecting_status(3, &format!("{command} --quiet")).0;
    assert!(output.contains("N=101] baseline: new") && output.contains("N=100] baseline: dropped"));
}

#[test]
fn check_never_replaces_its_baseline_or_inputs() {
    let directory = create_baseline_directory();
    let baseline = directory.read("base/results.json");
    for option in [
        "--out base",
        "--out new/../base/",
        "--out base/e",
        "--junit base/results.json",
        "--junit base/results.csv",
        "--junit all/e.toml",
    ] {
        directory.run_expecting_status(
            2,
            &format!("intident check all --baseline base --seed 2 {option}"),
        );
    }
    directory.run_expecting_status(2, "intident check base/results.json --out base");
    assert!(
        directory.read("base/results.json") == baseline && directory.read("all/e.toml") == LABELLED
    );
    for _ in 0..2 {
        directory
            .run_expecting_status(0, "intident check all --baseline base --junit c.xml --out new");
    }
    let suite = directory.read("c.xml").split("<testsuite ").nth(1).unwrap().to_owned();
    assert!(suite.split('>').next().unwrap().contains(" time="), "{suite}");
}

#[test]
fn baseline_is_what_was_stored_last_and_must_have_the_same_experiments() {
    let directory = TestDirectory::new();
    for name in ["a", "b", "c"] {
        directory.write(&format!("all/{name}.toml"), LABELLED);
    }
    let check_all = "intident check all --baseline base --seed 2 --quiet";
    directory.run_expecting_status(0, &format!("intident run all --out base && {check_all}"));
    let output =
        directory.run_expecting_status(3, &format!("mv all/c.toml all/d.toml && {check_all}")).0;
    assert!(output.contains("INCONCLUSIVE c [") && output.contains("INCONCLUSIVE d ["), "{output}");
    directory.run_expecting_status(3, &format!("rm all/d.toml base/contents.json && {check_all}"));

    let check_one = "intident check all/a.toml --baseline base --seed 2";
    directory.run_expecting_status(0, check_one);
    directory.write("all/a.toml", &LABELLED.replace("sd = 1", "sd = 2"));
    directory
        .run_expecting_status(0, &format!("intident run all/a.toml --out base && {check_one}"));
    directory.run_expecting_status(2, check_all);
    directory.write("all/a.toml", LABELLED);
    directory.run_expecting_status(1, check_one);
}

#[test]
fn stored_results_are_compared_without_trials() {
    let directory = create_baseline_directory();
    let compare = "intident run all/e.toml --seed 2 --out new && intident check new/results.json --baseline base";
    directory.run_expecting_status(0, compare);
    directory.write("all/e.toml", &LABELLED.replace("sd = 1", "sd = 1.5"));
    directory.run_expecting_status(1, compare);
    directory.run_expecting_status(2, "intident check new/results.json --baseline base --seed 3");
}

#[test]
fn inputs_must_have_distinct_and_unreserved_names() {
    let directory = create_baseline_directory();
    directory.run_expecting_status(0, "cp all/e.toml base.toml && cp all/e.toml Previous.toml");
    for (command, cause) in [
        ("check base.toml base/results.json", "the same name as base.toml"),
        ("check base.toml Previous.toml", "is reserved"),
        ("run base.toml all/e.toml --shard 1/2 --dry-run", "--shard"),
    ] {
        let (_, stderr) = directory.run_expecting_status(2, &format!("intident {command}"));
        assert!(stderr.contains(cause), "{stderr}");
    }
}
