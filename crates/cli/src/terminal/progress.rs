//! Runs a simulation and reports its progress, until it finishes or a signal stops it.

use std::sync::Mutex;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};
use intident_sim::Simulation;
use intident_sim::format::format_count;

use super::print::{is_quiet, print_info};
use super::signal::{EXIT_ON_SIGNAL, STOP_REQUESTED};
use crate::error::CliError;

const MIN_SAVE_INTERVAL: Duration = Duration::from_secs(2);
/// The interval between saves is at least this multiple of the last save's duration, which limits
/// the overhead of saving to about 3%.
const SAVE_INTERVAL_FACTOR: u32 = 30;
const BAR_LENGTH: f64 = 1e6;
/// The interval between progress lines is half the elapsed time, within these limits.
const MIN_LINE_INTERVAL: Duration = Duration::from_secs(5);
const MAX_LINE_INTERVAL: Duration = Duration::from_secs(600);

fn create_bar(label: &str) -> ProgressBar {
    if is_quiet() {
        return ProgressBar::hidden();
    }
    let style = ProgressStyle::with_template("{msg:30!} [{bar:28}] {percent:>3}% {eta:>4} left")
        .expect("the template is valid");
    let bar = ProgressBar::new(BAR_LENGTH as u64)
        .with_style(style.progress_chars("=> "))
        .with_message(label.to_owned());
    bar.with_finish(ProgressFinish::AndClear)
}

/// Formats `seconds`, which may be infinite or NaN, in the largest unit that fits.
pub fn format_duration(seconds: f64) -> String {
    HumanDuration(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX / 2)).to_string()
}

/// Shows a spinner with `message` until the returned value is dropped.
pub fn start_spinner(message: &'static str) -> ProgressBar {
    let spinner = if is_quiet() { ProgressBar::hidden() } else { ProgressBar::new_spinner() };
    spinner.enable_steady_tick(Duration::from_millis(150));
    spinner.with_message(message).with_finish(ProgressFinish::AndClear)
}

/// A progress bar on a terminal, and otherwise an occasional line on standard error.
struct Progress<'a> {
    label: &'a str,
    simulation: &'a Simulation,
    bar: ProgressBar,
    /// The work that came from checkpoints, which does not count towards the speed.
    resumed_work: f64,
    start: Instant,
    /// The elapsed time at which the next line is due.
    next_line_time: Mutex<Duration>,
}

impl<'a> Progress<'a> {
    fn new(label: &'a str, simulation: &'a Simulation) -> Self {
        let (remaining_work, total_work) = simulation.estimate_work();
        Self {
            label,
            simulation,
            bar: create_bar(label),
            resumed_work: total_work - remaining_work,
            start: Instant::now(),
            next_line_time: Mutex::new(MIN_LINE_INTERVAL),
        }
    }

    fn update(&self) {
        let elapsed = self.start.elapsed();
        if !self.bar.is_hidden() {
            let (remaining_work, total_work) = self.simulation.estimate_work();
            let fraction = 1.0 - remaining_work / (total_work - self.resumed_work);
            self.bar.set_position((BAR_LENGTH * fraction) as u64);
        } else if let Ok(mut next_line_time) = self.next_line_time.lock()
            && elapsed >= *next_line_time
        {
            *next_line_time = elapsed + (elapsed / 2).clamp(MIN_LINE_INTERVAL, MAX_LINE_INTERVAL);
            print_info(self.format_line(elapsed));
        }
    }

    fn format_line(&self, elapsed: Duration) -> String {
        let trials = format_count(self.simulation.trials(), "trial");
        // Under `precision` the total is unknown.
        if self.simulation.experiment().precision.is_some() {
            return format!("{}: {trials} after {}", self.label, HumanDuration(elapsed));
        }
        let (remaining_work, total_work) = self.simulation.estimate_work();
        let speed = (total_work - remaining_work - self.resumed_work) / elapsed.as_secs_f64();
        let remaining_time = format_duration(remaining_work / speed);
        let percentage = (100.0 * (1.0 - remaining_work / total_work)).floor();
        format!("{}: {percentage}%, {trials}, about {remaining_time} left", self.label)
    }
}

/// Runs `simulation` without checkpoints.
pub fn run_simulation(label: &str, simulation: &Simulation) {
    let progress = Progress::new(label, simulation);
    simulation.run(&STOP_REQUESTED, &|| progress.update());
}

/// Runs `simulation`, and calls `save_checkpoint` periodically, at the end, and after a signal.
pub fn run_simulation_with_saves(
    label: &str,
    simulation: &Simulation,
    save_checkpoint: impl Fn() -> Result<(), CliError> + Sync,
) -> Result<(), CliError> {
    let progress = Progress::new(label, simulation);
    let save_state = Mutex::new((Instant::now() + MIN_SAVE_INTERVAL, Ok(())));
    EXIT_ON_SIGNAL.store(false, Ordering::SeqCst);
    simulation.run(&STOP_REQUESTED, &|| {
        progress.update();
        let start = Instant::now();
        // While one thread saves, the others go on with their trials.
        if let Ok((next_save, save_result @ Ok(()))) = save_state.try_lock().as_deref_mut()
            && start >= *next_save
        {
            *save_result =
                save_checkpoint().inspect_err(|_| STOP_REQUESTED.store(true, Ordering::SeqCst));
            *next_save =
                Instant::now() + MIN_SAVE_INTERVAL.max(SAVE_INTERVAL_FACTOR * start.elapsed());
        }
    });
    drop(progress);
    save_state
        .into_inner()
        .map_or(Ok(()), |(_, save_result)| save_result)
        .and_then(|()| save_checkpoint())
        .map_err(|error| CliError::CheckpointWrite(Box::new(error)))?;
    EXIT_ON_SIGNAL.store(true, Ordering::SeqCst);
    if STOP_REQUESTED.load(Ordering::SeqCst) {
        let needs_resume_option = simulation.experiment().has_external_estimator();
        return Err(CliError::Interrupted { needs_resume_option });
    }
    Ok(simulation.take_estimator_error()?)
}
