//! An estimator that is a program, which exchanges requests and replies over pipes.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::child::{Child, Event};
use super::protocol::format_excerpt;
use super::{EstimatorError, ExternalEstimator, ProcessError, Reply, Request, Samples};

/// The interval at which a waiting request checks for cancellation.
const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// The time that a program gets to exit, after its standard input closes.
const EXIT_TIMEOUT: Duration = Duration::from_secs(2);
/// Samples are written when this many bytes have accumulated, and at the end of a request.
const WRITE_THRESHOLD_BYTES: usize = 1 << 20;

/// A program that implements the protocol of `docs/estimators.md`.
///
/// One process is started for each thread that has work. All are stopped when the simulation stops.
pub struct ProcessEstimator {
    program: String,
    arguments: Vec<String>,
    timeout: Duration,
    /// The processes that are between requests, each with its write buffer.
    idle_children: Mutex<Vec<(Child, Vec<u8>)>>,
}

/// Why an exchange ended without a reply. `None` is a cancellation.
type ExchangeError = Option<ProcessError>;

/// One request and its reply.
struct Exchange<'a> {
    child: &'a mut Child,
    request: &'a Request,
    is_cancelled: &'a dyn Fn() -> bool,
    timeout: Duration,
    /// The time spent waiting for the program, which excludes that of drawing the samples.
    waiting_time: Duration,
    reply: Option<Reply>,
}

impl Exchange<'_> {
    /// Handles one event. Returns the buffer if a write completed.
    fn handle_event(&mut self) -> Result<Option<Vec<u8>>, ExchangeError> {
        if (self.is_cancelled)() {
            return Err(None);
        }
        let start = Instant::now();
        let event = self.child.receive_event(POLL_INTERVAL);
        // The cap excludes the time for which both processes were suspended.
        self.waiting_time += start.elapsed().min(2 * POLL_INTERVAL);
        match event {
            Some(Event::Written(buffer)) => return Ok(Some(buffer)),
            Some(Event::Line(line))
                if self.reply.is_some() || !line.trim_ascii_start().starts_with(b"{") =>
            {
                return Err(Some(ProcessError::StrayOutput(format_excerpt(&line))));
            }
            Some(Event::Line(line)) => {
                let reply = Reply::parse(&line).map_err(ProcessError::from)?;
                reply.validate(self.request).map_err(ProcessError::from)?;
                self.reply = Some(reply);
            }
            Some(Event::InputClosed | Event::OutputClosed) => {
                let status = self.child.wait_for_exit(EXIT_TIMEOUT);
                return Err(Some(status.map_or(ProcessError::PipeClosed, ProcessError::Exited)));
            }
            None if self.waiting_time >= self.timeout => {
                return Err(Some(ProcessError::Timeout(self.timeout)));
            }
            None => {}
        }
        Ok(None)
    }

    /// Writes and clears `buffer`.
    fn write(&mut self, buffer: &mut Vec<u8>) -> Result<(), ExchangeError> {
        self.child.start_write(std::mem::take(buffer));
        loop {
            if let Some(written) = self.handle_event()? {
                *buffer = written;
                buffer.clear();
                return Ok(());
            }
        }
    }

    fn run(mut self, samples: Samples, buffer: &mut Vec<u8>) -> Result<Reply, ExchangeError> {
        if let Some(Event::Line(line)) = self.child.receive_event(Duration::ZERO) {
            return Err(Some(ProcessError::StrayOutput(format_excerpt(&line))));
        }
        buffer.extend(self.request.format_header().bytes());
        let mut result = Ok(());
        samples.for_each_chunk(|values| {
            if buffer.len() >= WRITE_THRESHOLD_BYTES {
                result = self.write(buffer);
            }
            let start = buffer.len();
            buffer.resize(start + size_of_val(values), 0);
            for (bytes, value) in buffer[start..].as_chunks_mut().0.iter_mut().zip(values) {
                *bytes = value.to_le_bytes();
            }
            result.is_ok()
        });
        result?;
        self.write(buffer)?;
        loop {
            match self.reply {
                Some(reply) => return Ok(reply),
                None => self.handle_event()?,
            };
        }
    }
}

impl ProcessEstimator {
    /// The default time for a program to start, read one request and reply.
    pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

    /// An estimator that runs `program` with `arguments`, without a shell. `timeout` applies to
    /// each request.
    pub fn new(program: String, arguments: Vec<String>, timeout: Duration) -> Self {
        Self { program, arguments, timeout, idle_children: Mutex::default() }
    }

    fn lock_idle_children(&self) -> MutexGuard<'_, Vec<(Child, Vec<u8>)>> {
        self.idle_children.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn create_error(&self, cause: ProcessError, child: Option<Child>) -> EstimatorError {
        let words = std::iter::once(&self.program).chain(&self.arguments).map(String::as_str);
        EstimatorError::Process {
            command: Vec::from_iter(words).join(" "),
            cause,
            stderr_tail: child.map_or_default(Child::into_stderr_tail),
        }
    }
}

impl ExternalEstimator for ProcessEstimator {
    fn estimate(&self, request: &Request, samples: Samples) -> Result<Reply, EstimatorError> {
        let idle_child = self.lock_idle_children().pop();
        let (mut child, mut buffer) = match idle_child {
            Some(idle_child) => idle_child,
            None => Child::spawn(&self.program, &self.arguments)
                .map(|child| (child, Vec::new()))
                .map_err(|cause| self.create_error(ProcessError::Spawn(cause), None))?,
        };
        let exchange = Exchange {
            child: &mut child,
            request,
            is_cancelled: samples.is_cancelled,
            timeout: self.timeout,
            waiting_time: Duration::ZERO,
            reply: None,
        };
        match exchange.run(samples, &mut buffer) {
            Ok(reply) => {
                self.lock_idle_children().push((child, buffer));
                Ok(reply)
            }
            Err(Some(cause)) => Err(self.create_error(cause, Some(child))),
            Err(None) => Err(EstimatorError::Cancelled),
        }
    }

    /// Closes each program's input, and kills those that have not exited after two seconds.
    fn finish(&self) -> Result<(), EstimatorError> {
        let mut children = std::mem::take(&mut *self.lock_idle_children());
        children.iter_mut().for_each(|(child, _)| child.close_input());
        let start = Instant::now();
        for (mut child, _) in children {
            let remaining_time = || EXIT_TIMEOUT.saturating_sub(start.elapsed());
            let mut event = None;
            while event.is_none() && !remaining_time().is_zero() {
                event = child.receive_event(POLL_INTERVAL);
            }
            // A surplus line could have been taken for the reply to a later request.
            if let Some(Event::Line(line)) = event {
                let cause = ProcessError::StrayOutput(format_excerpt(&line));
                return Err(self.create_error(cause, Some(child)));
            }
            child.wait_for_exit(remaining_time());
        }
        Ok(())
    }
}
