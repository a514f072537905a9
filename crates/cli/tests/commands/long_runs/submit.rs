//! `submit` with mocks of `sbatch` and `squeue`. `scripts/slurm/test.sh` uses a real Slurm.

use super::{EXPERIMENT, create_reference_run};
use crate::TestDirectory;

/// Stores the arguments and script of job N in `jobs/N.args` and `jobs/N.sh`. Like sbatch, it names
/// the selected cluster if `--clusters` is given.
const MOCK_SBATCH: &str = r#"#!/bin/sh
id=$(($(ls jobs | wc -l) / 2 + 1))
echo "$@" > jobs/$id.args
cat > jobs/$id.sh
case "$*" in *--clusters*) echo "$id;west" ;; *) echo $id ;; esac
"#;

fn install_mocks(directory: &TestDirectory) {
    directory.write("mocks/sbatch", MOCK_SBATCH);
    directory.write("mocks/squeue", "#!/bin/sh\necho \"$@\" > squeue.args\ncat queue\n");
    directory.write("queue", "");
    directory.run_expecting_status(0, "chmod +x mocks/* && mkdir jobs");
}

fn submit(directory: &TestDirectory, expected_status: i32, options: &str) -> (String, String) {
    let command_line =
        format!("PATH=$PWD/mocks:$PATH intident submit e.toml --shards 2 --out out {options}");
    directory.run_expecting_status(expected_status, &command_line)
}

/// Runs both tasks of the array `job_id`, and returns their standard error.
fn run_array(directory: &TestDirectory, expected_status: i32, job_id: u32) -> String {
    let command_line = format!(
        "SLURM_ARRAY_TASK_ID=1 sh jobs/{job_id}.sh && SLURM_ARRAY_TASK_ID=2 sh jobs/{job_id}.sh"
    );
    directory.run_expecting_status(expected_status, &command_line).1
}

#[test]
fn older_submission_does_not_replace_newer_results() {
    let (directory, expected_results) = create_reference_run();
    install_mocks(&directory);
    submit(&directory, 0, "--trials 100");
    run_array(&directory, 0, 1);
    directory.run_expecting_status(0, "intident run e.toml --out out");
    let (_, stderr) = directory.run_expecting_status(2, "sh jobs/2.sh");
    assert!(stderr.contains("the results changed after this job was submitted"), "{stderr}");

    submit(&directory, 0, "");
    assert!(run_array(&directory, 2, 1).contains("a later submission"));
    assert!(directory.run_expecting_status(2, "sh jobs/2.sh").1.contains("a later submission"));
    run_array(&directory, 0, 3);
    directory.run_expecting_status(0, "sh jobs/4.sh");
    assert_eq!(directory.read("out/results.json"), expected_results);
}

#[test]
fn merge_and_resubmission_stay_on_the_cluster_of_the_array() {
    let directory = TestDirectory::new();
    directory.write("e.toml", EXPERIMENT);
    install_mocks(&directory);
    assert_eq!(submit(&directory, 0, "-- --clusters=east,west").0, "1\n2\n");
    assert!(directory.read("jobs/2.args").ends_with(" --clusters=west\n"));

    directory.write("queue", "CLUSTER: west\n1 2\n2 N/A\n99 1\n");
    submit(&directory, 0, "--max-parallel 3 -- --clusters=east,west");
    assert!(directory.read("squeue.args").ends_with(" --clusters=west\n"));
    assert!(directory.read("jobs/3.args").ends_with(" --array=1%3 --clusters=west\n"));
    assert!(directory.read("jobs/4.args").contains(" --dependency=afterany:1,afterok:3 "));
}

#[test]
fn conflicting_sbatch_options_are_rejected_before_queueing() {
    let directory = TestDirectory::new();
    directory.write("e.toml", EXPERIMENT);
    install_mocks(&directory);
    for option in ["--array=1-2", "--arr=1", "-a1", "-Ha1", "--wrap=true", "-HQ", "--qui"] {
        assert!(submit(&directory, 2, &format!("-- {option}")).1.ends_with(option));
    }
    assert_eq!(
        submit(&directory, 0, "-- -Q --quiet --qos=a -Aa -qQ --wait-all-nodes=1").0,
        "1\n2\n"
    );
    assert!(directory.read("jobs/1.args").contains(".log --qos=a -Aa -qQ --wait-all-nodes=1 "));
}

#[test]
fn dry_run_output_runs_when_text_contains_the_delimiters() {
    let directory = TestDirectory::new();
    let text = format!("{EXPERIMENT}# $HOME `false` END_OF_EXPERIMENT END_OF_JOB\n");
    directory.write("e.toml", &text.replace('\n', "\r\n"));
    install_mocks(&directory);
    let output_directory = "a\nEND_OF_JOB_\nb";
    directory.run_expecting_status(
        0,
        &format!("intident submit e.toml --shards 2 --out '{output_directory}' --dry-run > commands && test ! -e a* && PATH=$PWD/mocks:$PATH sh -e commands"),
    );
    run_array(&directory, 0, 1);
    directory.run_expecting_status(0, "sh jobs/2.sh");
    assert_eq!(directory.read(&format!("{output_directory}/experiment.toml")), text);
}

#[test]
fn external_estimator_is_reused_only_within_a_submission_or_under_resume() {
    use crate::commands::estimator::{create_directory, read_external_value};

    let directory = create_directory();
    install_mocks(&directory);
    for (array_job_id, trial, expected_bias) in [(1, "[1, 3]", "2.0"), (3, "[1, 4]", "3.0")] {
        directory.write("trial", trial);
        submit(&directory, 0, "--estimator 'sh constant.sh'");
        assert!(!run_array(&directory, 0, array_job_id).contains("reusing"));
        // A requeued task resumes.
        assert!(run_array(&directory, 0, array_job_id).contains("reusing"));
        directory.run_expecting_status(0, &format!("sh jobs/{}.sh", array_job_id + 1));
        assert_eq!(read_external_value(&directory, "bias", "b1"), expected_bias);
    }
    submit(&directory, 0, "--estimator 'sh constant.sh' --resume");
    assert!(directory.read("jobs/5.args").contains("intident-merge"));
}
