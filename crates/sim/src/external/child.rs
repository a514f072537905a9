//! A child process whose pipes are served by threads, so that no call blocks without a timeout.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{self, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

/// A longer line of output is split. The largest valid reply has about 7 MB.
const MAX_LINE_BYTES: u64 = 32 << 20;
const STDERR_TAIL_BYTES: usize = 2000;
/// The time that the last of a killed process's standard error may take to arrive.
const STDERR_TIMEOUT: Duration = Duration::from_secs(1);
/// There is one process for each core, so numerical libraries should not start threads.
const THREAD_COUNT_VARIABLES: [&str; 3] =
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"];

/// What happened on a child's standard input or output.
pub(super) enum Event {
    /// This buffer was written, and can be reused.
    Written(Vec<u8>),
    /// A write failed.
    InputClosed,
    Line(Vec<u8>),
    OutputClosed,
}

/// A running program. Dropping it kills its process group.
pub(super) struct Child {
    process: process::Child,
    input: Option<Sender<Vec<u8>>>,
    events: Receiver<Event>,
    stderr_tail: Arc<Mutex<VecDeque<u8>>>,
    stderr_thread: Option<JoinHandle<()>>,
    /// Set when the process group has been killed, and the process reaped.
    exit_status: Option<ExitStatus>,
}

/// Polls `is_done` until it is true. Returns false if `timeout` passes first.
fn wait_until(timeout: Duration, mut is_done: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while !is_done() {
        if start.elapsed() >= timeout {
            return false;
        }
        thread::sleep(Duration::from_millis(2));
    }
    true
}

impl Child {
    pub fn spawn(program: &str, arguments: &[String]) -> io::Result<Self> {
        let mut command = Command::new(program);
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        for name in THREAD_COUNT_VARIABLES.iter().filter(|name| std::env::var_os(name).is_none()) {
            command.env(name, "1");
        }
        // In a group of its own, its descendants can be killed with it, and Ctrl-C reaches only us.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut process = command.spawn()?;
        let (Some(mut stdin), Some(stdout), Some(mut stderr)) =
            (process.stdin.take(), process.stdout.take(), process.stderr.take())
        else {
            unreachable!("all three streams are piped")
        };
        // A pipe that holds a whole request saves context switches. The default size also works.
        #[cfg(target_os = "linux")]
        let _ = rustix::pipe::fcntl_setpipe_size(&stdin, 1 << 20);

        let (input, buffers) = mpsc::channel::<Vec<u8>>();
        let (event_sender, events) = mpsc::sync_channel(1);
        let mut child = Self {
            process,
            input: Some(input),
            events,
            stderr_tail: Arc::default(),
            stderr_thread: None,
            exit_status: None,
        };
        let write_sender = event_sender.clone();
        thread::Builder::new().spawn(move || {
            buffers.into_iter().try_for_each(|buffer| {
                let result = stdin.write_all(&buffer);
                write_sender.send(result.map_or(Event::InputClosed, |()| Event::Written(buffer)))
            })
        })?;
        thread::Builder::new().spawn(move || {
            let mut stdout = BufReader::with_capacity(1 << 16, stdout);
            loop {
                let mut line = Vec::new();
                match (&mut stdout).take(MAX_LINE_BYTES).read_until(b'\n', &mut line) {
                    Ok(1..) => event_sender.send(Event::Line(line))?,
                    _ => return event_sender.send(Event::OutputClosed),
                }
            }
        })?;
        let tail = child.stderr_tail.clone();
        child.stderr_thread = Some(thread::Builder::new().spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(length @ 1..) = stderr.read(&mut buffer) {
                let mut tail = tail.lock().unwrap_or_else(PoisonError::into_inner);
                tail.extend(&buffer[..length]);
                let excess = tail.len().saturating_sub(STDERR_TAIL_BYTES);
                tail.drain(..excess);
            }
        })?);
        Ok(child)
    }

    /// Starts to write `buffer`. `Event::Written` or `Event::InputClosed` follows.
    pub fn start_write(&self, buffer: Vec<u8>) {
        self.input.iter().zip([buffer]).for_each(|(input, buffer)| _ = input.send(buffer));
    }

    pub fn close_input(&mut self) {
        self.input = None;
    }

    /// Returns the next event, or `None` after `timeout`.
    pub fn receive_event(&mut self, timeout: Duration) -> Option<Event> {
        match self.events.recv_timeout(timeout) {
            Ok(event) => Some(event),
            Err(mpsc::RecvTimeoutError::Disconnected) => Some(Event::OutputClosed),
            Err(mpsc::RecvTimeoutError::Timeout) => {
                // Descendants of a process that has exited would keep its pipes open.
                self.wait_for_exit(Duration::ZERO);
                None
            }
        }
    }

    /// Waits up to `timeout` for the process to exit, and then kills any descendants of it.
    pub fn wait_for_exit(&mut self, timeout: Duration) -> Option<ExitStatus> {
        if wait_until(timeout, || matches!(self.process.try_wait(), Ok(Some(_)))) {
            self.kill();
        }
        self.exit_status
    }

    fn kill(&mut self) {
        if self.exit_status.is_none() {
            #[cfg(unix)]
            let _ = rustix::process::kill_process_group(
                rustix::process::Pid::from_child(&self.process),
                rustix::process::Signal::KILL,
            );
            let _ = self.process.kill();
            self.exit_status = self.process.wait().ok();
        }
    }

    /// Kills the process, and returns the end of its standard error.
    pub fn into_stderr_tail(mut self) -> String {
        self.kill();
        wait_until(STDERR_TIMEOUT, || self.stderr_thread.iter().all(JoinHandle::is_finished));
        let mut tail = self.stderr_tail.lock().unwrap_or_else(PoisonError::into_inner);
        String::from_utf8_lossy(tail.make_contiguous()).trim_end().into()
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.kill();
    }
}
