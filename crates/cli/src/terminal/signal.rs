//! Handlers for SIGINT and SIGTERM.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use crate::error::{CliError, ExitStatus};

/// Stops the running simulation. A signal or a failed checkpoint write sets it.
pub static STOP_REQUESTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
/// Whether a signal exits the process immediately. It is false while there are trials to checkpoint.
pub static EXIT_ON_SIGNAL: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| Arc::new(true.into()));

/// Runs `operation`. If `is_deferred`, a signal sets its argument instead of exiting at once, so
/// that it can stop its child processes.
pub fn defer_signals<T>(
    is_deferred: bool,
    operation: impl FnOnce(&AtomicBool) -> T,
) -> Result<T, CliError> {
    EXIT_ON_SIGNAL.store(!is_deferred, Ordering::SeqCst);
    let result = operation(&STOP_REQUESTED);
    EXIT_ON_SIGNAL.store(true, Ordering::SeqCst);
    let is_interrupted = STOP_REQUESTED.load(Ordering::SeqCst);
    if is_interrupted { Err(CliError::InterruptedWithoutCheckpoint) } else { Ok(result) }
}

pub fn install_signal_handlers() -> Result<(), CliError> {
    let install_handler = |signal| {
        flag::register_conditional_shutdown(
            signal,
            ExitStatus::Interrupted as i32,
            EXIT_ON_SIGNAL.clone(),
        )?;
        flag::register(signal, STOP_REQUESTED.clone()).map(drop)
    };
    // With SIGXFSZ handled, a write beyond the file size limit returns an error, as on a full disk.
    #[cfg(unix)]
    let _ = flag::register(signal_hook::consts::SIGXFSZ, Arc::default());
    [SIGINT, SIGTERM].into_iter().try_for_each(install_handler).map_err(CliError::SignalHandler)
}
