//! Writes results to standard output and messages to standard error.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use super::format::{replace_control_characters, wrap_text};
use crate::error::{CliError, ExitStatus};

static QUIET: AtomicBool = AtomicBool::new(false);

pub fn set_quiet(quiet: bool) {
    QUIET.store(quiet, Ordering::Relaxed);
}

pub fn is_quiet() -> bool {
    QUIET.load(Ordering::Relaxed)
}

/// Converts the `result` of a write to standard output. A broken pipe is not an error: the reader,
/// such as `head`, needs no more input.
pub fn ignore_broken_pipe(result: io::Result<()>) -> Result<(), CliError> {
    match result {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(CliError::Stdout(error)),
        _ => Ok(()),
    }
}

/// Writes `text` unchanged to standard output.
pub fn print_stdout(text: impl Display) -> Result<(), CliError> {
    ignore_broken_pipe(
        io::stdout().write_all(text.to_string().as_bytes()).and_then(|()| io::stdout().flush()),
    )
}

/// Writes `value` to standard output as indented JSON.
pub fn print_json(value: &impl serde::Serialize) -> Result<(), CliError> {
    print_stdout(serde_json::to_string_pretty(value)? + "\n")
}

fn write_stderr(prefix: &str, message: impl Display) {
    // Only the first line is wrapped: the others are a source excerpt or a list.
    let message = message.to_string();
    let (first_line, remainder) = match message.split_once('\n') {
        Some((first_line, remainder)) => (first_line, replace_control_characters(remainder) + "\n"),
        None => (&message[..], String::new()),
    };
    let _ = io::stderr().write_all((wrap_text(first_line, prefix, "  ") + &remainder).as_bytes());
}

/// Writes `message` to standard error, unless `--quiet` is set.
pub fn print_info(message: impl Display) {
    if !is_quiet() {
        write_stderr("", message);
    }
}

/// Writes `message` to standard error, even if `--quiet` is set.
pub fn print_always(message: impl Display) {
    write_stderr("", message);
}

pub fn print_warning(message: impl Display) {
    write_stderr("warning: ", message);
}

pub fn print_error(error: &CliError) {
    let prefix = if error.exit_status() == ExitStatus::Interrupted { "" } else { "error: " };
    write_stderr(prefix, error);
}
