//! Measures the statistical promises on generated experiments, and exits with 1 if one is broken.
//!
//! `cargo run --release --example calibrate -- alarms|coverage|predictions|splitting COUNT [FIRST_SEED]`

mod alarms;
mod coverage;
mod generator;
mod predictions;
mod splitting;

use std::process::ExitCode;

fn create_table_file() -> tempfile::NamedTempFile {
    tempfile::NamedTempFile::new().expect("the temporary directory is writable")
}

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let (measure, count): (fn(_) -> bool, _) = match &arguments[..] {
        [name, count, ..] if name == "alarms" => (alarms::measure, count),
        [name, count, ..] if name == "coverage" => (coverage::measure, count),
        [name, count, ..] if name == "predictions" => (predictions::measure, count),
        [name, count, ..] if name == "splitting" => (splitting::measure, count),
        _ => {
            return Err(
                "usage: calibrate alarms|coverage|predictions|splitting COUNT [FIRST_SEED]".into(),
            );
        }
    };
    let first_seed: u64 = arguments.get(2).map_or(Ok(0), |seed| seed.parse())?;
    let is_valid = measure(first_seed..first_seed + count.parse::<u64>()?);
    Ok(if is_valid { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

#[cfg(test)]
mod tests {
    /// Every test must pass whatever `INTIDENT_TEST_SEED` is.
    fn list_seeds(count: u64) -> std::ops::Range<u64> {
        let seed: u64 = std::env::var("INTIDENT_TEST_SEED").map_or(1, |seed| seed.parse().unwrap());
        seed * count..(seed + 1) * count
    }

    #[test]
    fn generated_experiments_raise_no_false_alarm() {
        assert!(crate::alarms::measure(list_seeds(100)));
    }

    #[test]
    fn generated_predictions_are_within_their_tolerance() {
        assert!(crate::predictions::measure(list_seeds(12)));
    }
}
