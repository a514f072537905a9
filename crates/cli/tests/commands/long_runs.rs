mod submit;

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::TestDirectory;

const EXPERIMENT: &str =
    "study = 'variance'\nregressors = 3\nobservations = [9, 300]\ntrials = 70_001\n";

/// Writes `e.toml`, runs it into `reference/`, and returns the directory and that `results.json`.
fn create_reference_run() -> (TestDirectory, String) {
    let directory = TestDirectory::new();
    directory.write("e.toml", EXPERIMENT);
    directory.run_expecting_status(0, "intident run e.toml --out reference");
    let results = directory.read("reference/results.json");
    (directory, results)
}

#[test]
fn run_extends_a_valid_checkpoint_and_rejects_a_corrupt_one() {
    let (directory, expected_results) = create_reference_run();
    directory.run_expecting_status(0, "intident run e.toml --out out --trials 40000 --threads 1");
    assert!(
        directory
            .run_expecting_status(0, "intident run e.toml --out out --threads 3")
            .1
            .contains("reusing")
    );
    assert_eq!(directory.read("out/results.json"), expected_results);

    directory.write(
        "out/checkpoint.json",
        &directory.read("out/checkpoint.json").replacen("\"diverged\":", "\"diverged\":1", 1),
    );
    assert!(
        directory
            .run_expecting_status(0, "intident run e.toml --out out")
            .1
            .contains("checkpoint.json is not reused: it is damaged")
    );
    assert_eq!(directory.read("out/results.json"), expected_results);
}

/// Returns the names of the entries in `out/previous`.
fn list_archive_entries(directory: &TestDirectory) -> String {
    directory.run_expecting_status(0, "ls -A out/previous | xargs").0.trim().into()
}

#[test]
fn archive_keeps_one_copy_of_each_result_and_its_checkpoint_is_reused() {
    let directory = TestDirectory::new();
    directory.write("e.toml", EXPERIMENT);
    let run = |options: &str| {
        directory.run_expecting_status(0, &format!("intident run e.toml --out out {options}")).1
    };
    run("");
    let expected_results = directory.read("out/results.json");
    for _ in 0..2 {
        run("--trials 100");
        assert_eq!(
            directory.read("out/previous/001/differences.txt"),
            "trials: 70001 here, 100 now\n"
        );
        let stderr = run("");
        assert!(
            stderr.contains("reusing 140,002 trials from out/previous/001/checkpoint.json"),
            "{stderr}"
        );
        assert_eq!(directory.read("out/results.json"), expected_results);
        assert_eq!(list_archive_entries(&directory), "001 002");
    }
    assert_eq!(directory.read("out/previous/002/differences.txt"), "trials: 100 here, 70001 now\n");

    // An extended run leaves the shorter one reusable, and an empty entry is removed.
    std::fs::create_dir(directory.path("out/previous/007")).unwrap();
    directory.run_expecting_status(0, "rm -r out/previous/001");
    run("--trials 90000");
    assert!(run("").contains("reusing 140,002 trials"));
    assert_eq!(list_archive_entries(&directory), "002 003 004");
}

#[test]
fn failed_write_leaves_no_archive_entry() {
    let directory = TestDirectory::new();
    directory.write("e.toml", EXPERIMENT);
    directory.run_expecting_status(0, "intident run e.toml --out out");
    let checkpoint = directory.read("out/checkpoint.json");
    directory.run_expecting_status(2, "ulimit -f 4; intident run e.toml --out out --seed 2");
    assert!(!directory.path("out/previous").exists());
    assert_eq!(directory.read("out/checkpoint.json"), checkpoint);
}

#[test]
fn shards_are_extended_in_separate_directories_and_reused_by_an_unsharded_run() {
    let (directory, expected_results) = create_reference_run();
    let run_shards = |options: &str| {
        let command_line = format!(
            "for i in 1 2 3 4 5 6 7 8; do intident run e.toml --shard $i/8 --out s$i {options}; done"
        );
        directory.run_expecting_status(0, &command_line).1
    };
    run_shards("--trials 49152");
    let stderr = run_shards("");
    let parse_count =
        |text: &str| text.split(' ').next().unwrap().replace(',', "").parse::<u64>().unwrap();
    assert_eq!(stderr.split("reusing ").skip(1).map(parse_count).sum::<u64>(), 2 * 49_152);
    assert!(!stderr.contains("previous"), "{stderr}");

    directory.run_expecting_status(0, "mkdir -p out/shards-of-8 && cp s?/shard-* out/shards-of-8");
    let (_, stderr) = directory.run_expecting_status(0, "intident run e.toml --out out");
    assert!(stderr.contains("reusing 140,002 trials"), "{stderr}");
    assert_eq!(directory.read("out/results.json"), expected_results);
}

#[test]
fn merge_names_the_shards_of_each_build() {
    let (directory, expected_results) = create_reference_run();
    let (_, stderr) = directory.run_expecting_status(
        0,
        "cp \"$(command -v intident)\" other && echo >> other && ./other -q run e.toml --shard 1/2 --out s && intident -q run e.toml --shard 2/2 --out s && intident merge s --out merged",
    );
    assert!(
        stderr.contains("different builds") && stderr.contains(": s/shard-1-of-2.json"),
        "{stderr}"
    );
    assert_eq!(directory.read("merged/results.json"), expected_results);
    assert_eq!(directory.read("merged/experiment.toml"), EXPERIMENT);
}

#[test]
fn progress_is_logged_when_stderr_is_not_a_terminal() {
    let directory = TestDirectory::new();
    directory.write("e.toml", EXPERIMENT);
    // Without a progress line, the CPU limit ends the process and the line is empty.
    let mut process = directory
        .build_shell_command("ulimit -t 30; exec intident run e.toml --trials 1e12 --threads 1")
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut line = String::new();
    BufReader::new(process.stderr.take().unwrap()).read_line(&mut line).unwrap();
    process.kill().and_then(|()| process.wait()).unwrap();
    assert!(line.starts_with("e: 0%, ") && line.ends_with(" left\n"), "{line}");
}

#[test]
fn checkpoint_from_another_build_is_not_reused() {
    let (directory, _) = create_reference_run();
    let (_, stderr) = directory.run_expecting_status(
        0,
        "cp \"$(command -v intident)\" other && echo >> other && ./other run e.toml --out reference",
    );
    assert!(stderr.contains("another build") && !stderr.contains("reusing"), "{stderr}");
}

#[test]
fn sigterm_saves_a_checkpoint_and_the_lock_rejects_a_concurrent_run() {
    let directory = TestDirectory::new();
    directory.write("e.toml", EXPERIMENT);
    let mut long_run = directory
        .build_shell_command(
            "exec intident run e.toml --out out --trials 1e12 --threads 1 2>/dev/null",
        )
        .spawn()
        .unwrap();
    while !directory.path("out/checkpoint.json").exists() && long_run.try_wait().unwrap().is_none()
    {
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
    let concurrent_run =
        directory.build_shell_command("intident run e.toml --out out").output().unwrap();
    directory.run_expecting_status(0, &format!("kill -TERM {}", long_run.id()));
    assert_eq!(long_run.wait().unwrap().code(), Some(130));
    assert!(String::from_utf8_lossy(&concurrent_run.stderr).contains("locked by another process"));
    assert!(
        intident_sim::Checkpoint::from_json(directory.read("out/checkpoint.json").as_bytes())
            .is_ok()
    );
}

#[test]
fn merge_accepts_any_order_and_reports_invalid_shard_sets() {
    let (directory, expected_results) = create_reference_run();
    directory.run_expecting_status(
        0,
        "for i in 1 2 3; do intident run e.toml --shard $i/3 --out s$i; done",
    );
    directory.run_expecting_status(
        0,
        "intident merge s3 s1 s2 --out merged && intident run e.toml --shard 2/3 --seed 9 --out other_seed",
    );
    assert_eq!(directory.read("merged/results.json"), expected_results);
    for (shards, expected_message) in [
        ("s1 s3", "missing: shard 2/3"),
        ("s1 s2 s2 s3", "repeats shard 2/3"),
        ("s1 other_seed s3", "other_seed/shard-2-of-3.json is from another experiment"),
    ] {
        assert!(
            directory
                .run_expecting_status(2, &format!("intident merge {shards} --out invalid"))
                .1
                .contains(expected_message),
            "{expected_message}"
        );
    }
    directory.write(
        "p.toml",
        &EXPERIMENT.replace("trials = 70_001", "precision = { mcse = '1%', max_trials = 1e6 }"),
    );
    for command_line in
        ["intident run p.toml --shard 1/2", "intident submit p.toml --shards 2 --dry-run"]
    {
        assert!(directory.run_expecting_status(2, command_line).1.contains("give `trials`"));
    }
}

#[test]
fn fit_agrees_with_replayed_trials() {
    let (directory, expected_results) = create_reference_run();
    let tally =
        &serde_json::from_str::<serde_json::Value>(&expected_results).unwrap()["cells"][0]["tally"];
    let format_fit_command = |trial: &serde_json::Value| {
        format!(
            "intident replay reference --trial {trial} | intident fit - --response y --bounds -1:1 --json"
        )
    };

    let [trial, score] = &tally["extreme_trials"][0].as_array().unwrap()[..] else { panic!() };
    let terms = &directory.run_json(0, &format_fit_command(trial))["terms"];
    let max_error = (1..=3)
        .map(|k| (terms[k]["estimate"].as_f64().unwrap() - k as f64).abs())
        .fold(0.0, f64::max);
    assert!((max_error / 3_f64.sqrt() / score.as_f64().unwrap() - 1.0).abs() < 1e-6);

    let failed_trials = tally["failed_trials"].as_array().unwrap();
    assert!(!failed_trials.is_empty());
    for trial in failed_trials {
        let output = directory.build_shell_command(&format_fit_command(trial)).output().unwrap();
        assert!(
            output.status.code() == Some(1)
                || String::from_utf8_lossy(&output.stdout).contains("\"converges\": false")
        );
    }
}

#[test]
fn precision_target_ignores_cells_without_estimates() {
    let directory = TestDirectory::new();
    directory.write("e.toml", "study = 'variance'\nregressors = 3\nobservations = [3, 300]\nprecision = { mcse = '2%', max_trials = 1e7 }");
    directory.run_expecting_status(0, "intident run e.toml --out out");
    let results =
        intident_sim::Results::from_json(directory.read("out/results.json").as_bytes()).unwrap();
    assert_eq!(results.cells.len(), 2);
    assert!(
        results
            .cells
            .iter()
            .all(|result| !result.reached_max_trials && result.tally.trials < 10_000_000)
    );
}

#[test]
fn failed_write_exits_2_and_preserves_the_checkpoint() {
    let (directory, expected_results) = create_reference_run();
    directory.run_expecting_status(0, "intident run e.toml --out out --trials 40000");
    assert!(
        directory
            .run_expecting_status(2, "ulimit -f 4; intident run e.toml --out out")
            .1
            .contains("cannot write the file")
    );
    assert!(
        directory.run_expecting_status(0, "intident run e.toml --out out").1.contains("reusing")
    );
    assert_eq!(directory.read("out/results.json"), expected_results);
}
