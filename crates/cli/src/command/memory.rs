//! Refuses an experiment that cannot fit in memory.

use intident_sim::Experiment;
use sysinfo::System;

use crate::error::CliError;

/// Compares the estimated peak memory of `experiment` with that of the machine, or of its cgroup,
/// if that is known.
pub fn check_memory(experiment: &Experiment) -> Result<(), CliError> {
    let Ok(mut system) = System::new() else { return Ok(()) };
    system.refresh_memory();
    let total = system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory);
    compare_memory(experiment.estimate_memory_bytes(), total)
}

fn compare_memory(required: u64, total: u64) -> Result<(), CliError> {
    let [required_gb, total_gb] = [required, total].map(|bytes| bytes as f64 / 1e9);
    if required > total { Err(CliError::OutOfMemory { required_gb, total_gb }) } else { Ok(()) }
}

#[cfg(test)]
mod tests {

    use super::*;

    #[test]
    fn every_pair_of_500_regressors_is_refused_in_one_gigabyte() {
        let check = |keys: &str| {
            let text = format!(
                "study = 'covariance'\nregressors = 500\nobservations = [2000, 2001]\ntrials = 2\n{keys}"
            );
            compare_memory(Experiment::parse(&text).unwrap().estimate_memory_bytes(), 1_000_000_000)
        };
        assert!(check("").is_ok());
        assert!(check("paired_regressors = 500").unwrap_err().to_string().contains("about 2.1 GB"));
    }
}
