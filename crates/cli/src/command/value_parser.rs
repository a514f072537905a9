//! Parsers for the values of command-line options.

use intident_engine::Bounds;
use intident_sim::experiment::{ParameterError, RELAXATION_RANGE, Regressors, Study};

/// An invalid option value. clap adds the option's name and the value to the message.
#[derive(Debug, thiserror::Error)]
pub enum ValueError {
    #[error("expected a number {expected_range}")]
    Number { expected_range: &'static str },
    #[error("expected LOW:HIGH with LOW < HIGH, such as -1:1, or `sample`")]
    Bounds,
    #[error("expected a program and its arguments, with every quote closed")]
    CommandLine,
    #[error("unknown study")]
    Study,
    #[error(transparent)]
    Regressors(ParameterError),
}

pub fn parse_relaxation(text: &str) -> Result<f64, ValueError> {
    build_number_parser("from 0.0001 to 2", |factor| RELAXATION_RANGE.contains(&factor))(text)
}

/// Returns a parser for finite numbers that satisfy `is_valid`. `expected_range` describes them in
/// the error message.
pub fn build_number_parser(
    expected_range: &'static str,
    is_valid: fn(f64) -> bool,
) -> impl Fn(&str) -> Result<f64, ValueError> + Clone {
    move |text| {
        text.parse()
            .ok()
            .filter(|value: &f64| value.is_finite() && is_valid(*value))
            .ok_or(ValueError::Number { expected_range })
    }
}

pub fn parse_t(text: &str) -> Result<f64, ValueError> {
    build_number_parser("from 1 to 1e6", |t| (1.0..=intident_sim::limits::MAX_T).contains(&t))(text)
}

/// Parses `LOW:HIGH`, `LOW,HIGH` or `sample`.
pub fn parse_bounds(text: &str) -> Result<Bounds, ValueError> {
    if text == "sample" {
        return Ok(Bounds::Sample);
    }
    let endpoints = text.trim_matches(['[', ']']).split_once([':', ',']).and_then(|(low, high)| {
        Some((low.trim().parse::<f64>().ok()?, high.trim().parse::<f64>().ok()?))
    });
    match endpoints {
        Some((low, high)) if low < high && (high - low).is_finite() => Ok(Bounds::Known(low, high)),
        _ => Err(ValueError::Bounds),
    }
}

/// Parses bounds with an optional `NAME=` prefix.
pub fn parse_named_bounds(text: &str) -> Result<(Option<String>, Bounds), ValueError> {
    match text.rsplit_once('=') {
        Some((name, bounds)) => Ok((Some(name.into()), parse_bounds(bounds)?)),
        None => Ok((None, parse_bounds(text)?)),
    }
}

/// Parses a distribution's name, or an inline TOML table as for the experiment key `x`.
pub fn parse_regressors(text: &str) -> Result<Regressors, ValueError> {
    let inline_table = if text.trim_start().starts_with('{') {
        text.into()
    } else {
        format!("{{ distribution = {text:?} }}")
    };
    Regressors::parse(&inline_table).map_err(ValueError::Regressors)
}

/// A program and its arguments, and the text that they were split from.
#[derive(Clone)]
pub struct CommandLine {
    pub text: String,
    pub program: String,
    pub arguments: Vec<String>,
}

/// Splits `text` into words as a POSIX shell does, but expands nothing.
pub fn parse_command_line(text: &str) -> Result<CommandLine, ValueError> {
    let mut words = shlex::split(text).unwrap_or_default().into_iter();
    let program = words.next().ok_or(ValueError::CommandLine)?;
    Ok(CommandLine { text: text.into(), program, arguments: words.collect() })
}

pub fn parse_study(name: String) -> Result<Study, ValueError> {
    Study::ALL.iter().copied().find(|study| study.name() == name).ok_or(ValueError::Study)
}
