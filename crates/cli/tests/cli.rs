//! End-to-end tests of the `intident` executable.

mod commands {
    mod check;
    mod docs;
    pub mod estimator;
    mod fit;
    mod long_runs;
    mod plan;
    mod plots;
    mod run;
}

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

const EXECUTABLE: &str = env!("CARGO_BIN_EXE_intident");

/// An empty temporary working directory.
struct TestDirectory(tempfile::TempDir);

fn get_repository_root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

impl TestDirectory {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// Builds a command that runs `command_line` in this directory, with `intident` on `PATH`.
    fn build_shell_command(&self, command_line: &str) -> Command {
        let search_path = format!(
            "{}:{}",
            Path::new(EXECUTABLE).parent().unwrap().display(),
            std::env::var("PATH").unwrap()
        );
        let mut command = Command::new("sh");
        command.args(["-c", command_line]).current_dir(self.0.path()).env("PATH", search_path);
        command
    }

    /// Runs `command_line`, asserts that it exits with `expected_status`, and returns its standard
    /// output and its standard error, the latter with whitespace collapsed.
    #[track_caller]
    fn run_expecting_status(&self, expected_status: i32, command_line: &str) -> (String, String) {
        let Output { status, stdout, stderr } =
            self.build_shell_command(command_line).output().unwrap();
        let (stdout, stderr) =
            (String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap());
        assert_eq!(status.code(), Some(expected_status), "{command_line}\n{stdout}\n{stderr}");
        (stdout, stderr.split_whitespace().collect::<Vec<_>>().join(" "))
    }

    #[track_caller]
    fn run_json(&self, expected_status: i32, command_line: &str) -> serde_json::Value {
        serde_json::from_str(&self.run_expecting_status(expected_status, command_line).0).unwrap()
    }

    /// Writes `data.csv`, in which y = 1 + 2·x1 − x2 + 0.5·x3 plus small deterministic noise.
    fn write_sample_table(&self) {
        let format_row = |row: i32| {
            let [x1, x2, x3, noise] = [1, 2, 3, 5].map(|k| f64::from(k * row * row + row).sin());
            let (x1, x2) = (5.0 + 5.0 * x1, x2 + 0.3 * x1);
            format!("{x1},{x2},{x3},{}\n", 1.0 + 2.0 * x1 - x2 + 0.5 * x3 + 0.01 * noise)
        };
        self.write(
            "data.csv",
            &format!("x1,x2,x3,y\n{}", (0..200).map(format_row).collect::<String>()),
        );
    }
}
