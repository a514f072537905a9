//! `--estimator` and `export`, with shell scripts as programs. `scripts/test_estimators.sh` tests
//! the templates.

use std::process::{Command, Stdio};
use std::time::Duration;

use crate::TestDirectory;

const EXPERIMENT: &str =
    "study = 'comparison'\nregressors = 1\nobservations = [10, 20]\ntrials = 300\n";

/// Replies with the file `trial` for each trial, and logs each request.
const CONSTANT_ESTIMATOR: &str = r#"while read -r header; do
    echo "$header" >>requests
    set -- $(echo "$header" | tr -c 0-9 ' ')
    head -c $((8 * $2 * $3 * ($4 + 1))) >/dev/null
    echo "{\"estimates\": [$(yes "$(cat trial)" | head -n $2 | paste -sd,)]}"
done
"#;

pub fn create_directory() -> TestDirectory {
    let directory = TestDirectory::new();
    directory.write("e.toml", EXPERIMENT);
    directory.write("constant.sh", CONSTANT_ESTIMATOR);
    directory.write("trial", "[1, 3]");
    directory
}

/// The external estimator's `measure` for `term` in the first cell of `out`.
pub fn read_external_value(directory: &TestDirectory, measure: &str, term: &str) -> String {
    let (text, key) = (directory.read("out/results.csv"), format!(",{measure},{term},limit,"));
    let line =
        text.lines().find(|line| line.contains(&key) && line.ends_with(",external")).unwrap();
    line.split_once(&key).unwrap().1.split(',').next().unwrap().into()
}

fn wait_until(description: &str, is_done: impl Fn() -> bool) {
    let is_done = (0..3000).any(|_| {
        is_done() || {
            std::thread::sleep(Duration::from_millis(10));
            false
        }
    });
    assert!(is_done, "timed out waiting until {description}");
}

/// Asserts that every process in the file `pids` ends. A zombie has ended.
fn assert_processes_end(directory: &TestDirectory) {
    for pid in directory.read("pids").split_whitespace() {
        wait_until("the estimator's processes end", || {
            std::fs::read_to_string(format!("/proc/{pid}/stat"))
                .ok()
                .is_none_or(|stat| stat.contains(") Z "))
        });
    }
}

#[test]
fn earlier_trials_are_reused_only_under_resume() {
    let directory = create_directory();
    let run = |options: &str| {
        directory.run_expecting_status(
            0,
            &format!("intident run e.toml --out out --estimator 'sh constant.sh' {options}"),
        )
    };
    let (table, _) = run("");
    assert!(table.contains("least_squares") && table.contains("external"), "{table}");
    assert!(table.lines().all(|line| line.chars().count() <= 80), "{table}");
    assert!(directory.read("requests").contains(
        r#"{"protocol":1,"trials":256,"observations":10,"regressors":1,"t":1.0,"bounds":[[-1.0,1.0]]}"#
    ));
    assert_eq!(read_external_value(&directory, "bias", "b1"), "2.0");
    directory.write("trial", "[1, 4]");
    assert!(!run("").1.contains("reusing"));
    assert_eq!(read_external_value(&directory, "bias", "b1"), "3.0");
    directory.write("trial", "[1, NaN]");
    assert!(run("--resume").1.contains("reusing 600 trials"));
    assert_eq!(read_external_value(&directory, "bias", "b1"), "3.0");

    // After a crash, `--resume` does not fall back on the archived trials of older code.
    directory.run_expecting_status(0, "mv constant.sh saved.sh");
    directory.run_expecting_status(2, "intident run e.toml --out out --estimator 'sh constant.sh'");
    directory.run_expecting_status(0, "mv saved.sh constant.sh");
    assert!(run("--resume").1.contains("failed in every trial"));
    assert_eq!(read_external_value(&directory, "p_failed", "all"), "1.0");
}

#[test]
fn shards_of_different_commands_do_not_merge() {
    let directory = create_directory();
    for (shard, command) in [("1/2", "sh constant.sh"), ("2/2", "sh constant.sh other")] {
        directory.run_expecting_status(
            0,
            &format!("intident run e.toml --out shards --shard {shard} --estimator '{command}'"),
        );
    }
    let (_, error) = directory.run_expecting_status(2, "intident merge shards --out out");
    assert!(error.contains("another --estimator command"), "{error}");
}

#[test]
fn each_fault_of_a_program_gives_one_error_and_leaves_no_process() {
    for (script, expected) in [
        ("exit 3", "exited before it replied (exit status: 3)"),
        ("kill -SEGV $$", "SIGSEGV"),
        ("echo hello; . ./constant.sh", "not a reply: `hello`"),
        (". ./constant.sh; echo done", "not a reply: `done`"),
        ("yes", "not a reply: `y`"),
        ("echo '{\"estimates\": []}'; wait", "`estimates` has length 0, expected 256"),
        ("echo '{\"estimate\": []}'; wait", "unknown field `estimate`"),
        ("echo '[1, 2, 3]' >trial; . ./constant.sh", "`estimates[0]` has length 3, expected 2"),
        ("exec >&-; wait", "closed its standard input or output"),
        ("wait", "timeout of 2 s"),
    ] {
        let directory = create_directory();
        let preamble =
            "sleep 1000 >/dev/null & echo $$ $! >>pids; seq 5000 >&2; echo last words >&2";
        directory.write("bad.sh", &format!("{preamble}\n{script}\n"));
        let timeout = if script == "wait" { 2 } else { 60 };
        let command_line = format!(
            "intident run e.toml --out out --estimator 'sh bad.sh' --estimator-timeout {timeout} --threads 1"
        );
        let (_, error) = directory.run_expecting_status(2, &command_line);
        assert!(error.contains(expected) && error.contains("5000 last words"), "{script}: {error}");
        assert!(
            error.matches("error: the estimator").count() == 1 && error.len() < 3000,
            "{script}: {error}"
        );
        assert!(!directory.path("out/results.json").exists());
        assert_processes_end(&directory);
    }
}

#[test]
fn interruption_leaves_no_process() {
    for command in ["run e.toml", "run e.toml --dry-run", "check e.toml", "export out"] {
        let directory = create_directory();
        directory.run_expecting_status(0, "intident run e.toml --out out");
        directory.write("hang.sh", "sleep 1000 & echo $$ $! >>pids; wait");
        let command_line = format!("exec intident {command} --estimator 'sh hang.sh'");
        let mut child =
            directory.build_shell_command(&command_line).stderr(Stdio::null()).spawn().unwrap();
        wait_until("the estimator starts", || directory.path("pids").exists());
        Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(130), "{command}");
        assert_processes_end(&directory);
    }
}

#[test]
fn invalid_use_is_rejected() {
    let directory = create_directory();
    directory.write("variance.toml", &EXPERIMENT.replace("comparison", "variance"));
    directory.write("named.toml", &format!("{EXPERIMENT}estimator = 'sh constant.sh'"));
    directory.write("flag.toml", &format!("{EXPERIMENT}has_external_estimator = true"));
    directory.write(
        "expect.toml",
        &format!("{EXPERIMENT}[[expect]]\nestimator = 'external'\nmeasure = 'rmse'\nat_most = 1"),
    );
    for (arguments, expected) in [
        ("run e.toml --estimator ./missing", "`./missing` cannot be started"),
        ("run e.toml --estimator ''", "expected a program"),
        ("run variance.toml --estimator 'sh constant.sh'", "requires an experiment with study"),
        ("run named.toml", "unknown key `estimator`"),
        ("run flag.toml", "unknown key `has_external_estimator`"),
        ("check expect.toml", "--estimator is required"),
        ("check e.toml --conformance", "--estimator"),
    ] {
        let (_, error) = directory.run_expecting_status(2, &format!("intident {arguments}"));
        assert!(error.contains(expected), "{arguments}: {error}");
    }
}

#[test]
fn conformance_failure_prints_a_command_that_writes_the_trial() {
    let directory = create_directory();
    let (report, _) = directory.run_expecting_status(
        1,
        "intident check e.toml --seed 5 --estimator 'sh constant.sh' --conformance",
    );
    let command_line = report.lines().find(|line| line.contains("intident replay")).unwrap();
    directory.run_expecting_status(0, &format!("{command_line} >trial.csv"));
    let fit = directory.run_json(0, "intident fit trial.csv --response y --bounds -1:1 --json");
    let method_value = report.split("method").nth(1).unwrap().split(';').next().unwrap();
    let difference =
        fit["terms"][0]["estimate"].as_f64().unwrap() - method_value.trim().parse::<f64>().unwrap();
    assert!(difference.abs() < 1e-10, "{report}");
}

#[test]
fn export_selects_cells_and_trials() {
    let directory = create_directory();
    directory.run_expecting_status(0, "intident run e.toml --out out --estimator 'sh constant.sh'");
    let (csv, _) = directory.run_expecting_status(
        0,
        "intident export out --cell 2 --trials 5 --estimator 'sh constant.sh'",
    );
    let lines: Vec<_> = csv.lines().collect();
    assert_eq!(lines.len(), 1 + 5 * 3 * 2);
    assert!(lines[0].ends_with(
        ",trial,estimator,term,true_value,estimate,std_error,converged,spectral_radius"
    ));
    assert!(lines[30].starts_with("1,20,") && lines[30].contains(",4,external,b1,1.0,3.0,,true,"));
    let (csv, warning) = directory.run_expecting_status(0, "intident export out");
    assert!(csv.lines().count() == 1 + 600 * 2 * 2 && warning.contains("omitted"));
    directory.run_expecting_status(2, "intident export out --cell 3");
    directory.write("e.toml", &EXPERIMENT.replace("comparison", "convergence"));
    let (_, error) =
        directory.run_expecting_status(2, "intident run e.toml --out out && intident export out");
    assert!(error.contains("no estimates"), "{error}");
}
