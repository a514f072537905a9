//! The `intident` command: argument parsing, terminal and file output, and the exit status.
//!
//! To do the same from Rust, use the crates `intident-engine`, `intident-sim` and `intident-report`.

mod command;
mod error;
mod output;
mod terminal;

use std::process::ExitCode;

use clap::Parser;
use intident_engine::simd;

use command::Arguments;
use error::{CliError, ExitStatus};

fn run_command(arguments: Arguments) -> Result<ExitStatus, CliError> {
    terminal::set_quiet(arguments.quiet);
    terminal::install_signal_handlers()?;
    if let Ok(requested) = std::env::var("INTIDENT_SIMD")
        && !simd::select_instruction_set(&requested)
    {
        return Err(CliError::UnsupportedSimd {
            requested,
            supported: simd::available_instruction_sets().join(", "),
        });
    }
    let thread_count = arguments.threads.map_or(0, usize::from);
    rayon::ThreadPoolBuilder::new().num_threads(thread_count).build_global()?;
    arguments.command.run()
}

fn main() -> ExitCode {
    let status = run_command(Arguments::parse()).unwrap_or_else(|error| {
        terminal::print_error(&error);
        error.exit_status()
    });
    ExitCode::from(status as u8)
}
