//! Terminal output in 80 columns, progress bars and signal handling.

mod comparison;
mod format;
mod print;
pub mod progress;
mod signal;
mod summary;

pub use format::{
    format_optional, format_paragraph, format_shell_command, format_table,
    replace_control_characters, wrap_text,
};
pub use print::{
    ignore_broken_pipe, is_quiet, print_always, print_error, print_info, print_json, print_stdout,
    print_warning, set_quiet,
};
pub use signal::{defer_signals, install_signal_handlers};
pub use summary::print_summary;
