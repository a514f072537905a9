//! The errors of an external estimator.

use std::io;
use std::process::ExitStatus;
use std::time::Duration;

const MAX_STDERR_LINES: usize = 20;

/// Why an external estimator ended a simulation.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum EstimatorError {
    /// A program failed.
    #[error("the estimator `{command}` {cause}{}", format_stderr(stderr_tail))]
    Process {
        /// The program and its arguments.
        command: String,
        /// How it failed.
        cause: ProcessError,
        /// The end of its standard error.
        stderr_tail: String,
    },
    /// A reply does not match its request.
    #[error("the estimator sent an invalid reply: {0}")]
    Reply(#[from] ReplyError),
    /// The simulation was stopped during a request. It does not count as a failure.
    #[error("the request to the estimator was cancelled")]
    Cancelled,
    /// An error of an estimator that is implemented in Rust.
    #[error("the estimator failed: {0}")]
    Other(#[from] Box<dyn std::error::Error + Send + Sync>),
}

fn format_stderr(tail: &str) -> String {
    let skipped_count = tail.lines().count().saturating_sub(MAX_STDERR_LINES);
    let lines: String =
        tail.lines().skip(skipped_count).map(|line| format!("\n  {line}")).collect();
    if lines.is_empty() { lines } else { format!("\nThe end of its standard error:{lines}") }
}

/// How a program failed. The message follows the program's name.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ProcessError {
    /// It could not be started.
    #[error("cannot be started: {0}")]
    Spawn(io::Error),
    /// It exited during a request.
    #[error("exited before it replied ({0}); it must serve requests until its input closes")]
    Exited(ExitStatus),
    /// It closed a pipe during a request, and kept running.
    #[error("closed its standard input or output before it replied")]
    PipeClosed,
    /// It did not read a request and reply within this time.
    #[error(
        "exceeded the timeout of {} s for one request; it must read the whole request, and flush a reply that ends with a newline. If it is only slow, raise --estimator-timeout",
        .0.as_secs_f64()
    )]
    Timeout(Duration),
    /// It wrote this text to its standard output, outside a reply.
    #[error("printed text that is not a reply: `{0}`; print messages to standard error")]
    StrayOutput(String),
    /// Its reply is invalid.
    #[error("sent an invalid reply: {0}")]
    Reply(#[from] ReplyError),
}

/// Why a reply is invalid.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReplyError {
    /// It is not one line of JSON with the keys and types of a reply.
    #[error("{cause}; expected one line of JSON with `estimates`, and found `{excerpt}`")]
    Syntax {
        /// The parser's error.
        cause: serde_json::Error,
        /// The start of the line.
        excerpt: String,
    },
    /// A list does not have one entry for each trial.
    #[error("`{key}` has length {found}, expected {expected}: one entry for each trial")]
    TrialCount {
        /// `estimates` or `std_errors`.
        key: &'static str,
        /// The length of the list.
        found: usize,
        /// The number of trials in the request.
        expected: usize,
    },
    /// A trial does not have one number for each term.
    #[error(
        "`{key}[{index}]` has length {found}, expected {expected}: the intercept, then each slope"
    )]
    TermCount {
        /// `estimates` or `std_errors`.
        key: &'static str,
        /// The trial's index in the request.
        index: usize,
        /// The length of its list.
        found: usize,
        /// n + 1.
        expected: usize,
    },
    /// The trial with this index in the request has a negative standard error.
    #[error("`std_errors[{0}]` has a negative value")]
    NegativeStdError(usize),
}
