//! Calls Slurm's `sbatch` and `squeue`.

use std::io::{self, Write};
use std::process::{Command, Stdio};

use crate::error::CliError;

/// Whether the sbatch `argument` is the option `--long_name`, an abbreviation of it, or a group of
/// short options with `short_name`.
fn is_option(argument: &str, long_name: &str, short_name: Option<char>) -> bool {
    const SHORT_FLAGS: [char; 5] = ['H', 'O', 's', 'v', 'W'];
    match argument.strip_prefix("--") {
        Some(option) => option
            .split('=')
            .next()
            .is_some_and(|name| name.len() >= 2 && long_name.starts_with(name)),
        None => argument.strip_prefix('-').zip(short_name).is_some_and(|(group, short_name)| {
            group.trim_start_matches(SHORT_FLAGS).starts_with(short_name)
        }),
    }
}

/// Removes `--quiet`, which would suppress the job id, from the user's sbatch `options`, and rejects
/// those that conflict with `submit`.
pub fn validate_options(options: &mut Vec<String>) -> Result<(), CliError> {
    options.retain(|option| option != "--quiet" && option != "-Q");
    let reserved = [("array", Some('a')), ("wrap", None), ("quiet", Some('Q'))];
    let conflict = options.iter().find(|option| {
        reserved.iter().any(|&(long_name, short_name)| is_option(option, long_name, short_name))
    });
    conflict.map_or(Ok(()), |option| Err(CliError::ReservedSbatchOption(option.clone())))
}

/// Submits `script`, and returns the job id and the cluster, if sbatch names one. The `arguments`
/// must include `--parsable`.
pub fn submit_script(
    job_name: &str,
    arguments: &[String],
    script: &str,
) -> Result<(u64, Option<String>), CliError> {
    let run_sbatch = || {
        let mut sbatch = Command::new("sbatch")
            .args(arguments)
            .env_remove("SBATCH_ARRAY_INX")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        // If sbatch rejects its options, it closes the pipe and prints its own error.
        let _ = sbatch.stdin.take().map(|mut stdin| stdin.write_all(script.as_bytes()));
        sbatch.wait_with_output()
    };
    let output = run_sbatch().map_err(CliError::SbatchSpawn)?;
    let stdout = String::from_utf8_lossy(&output.stdout);
    let mut fields = stdout.lines().last().unwrap_or_default().trim().split(';');
    match fields.next().and_then(|job_id| job_id.parse().ok()).filter(|_| output.status.success()) {
        Some(job_id) => Ok((job_id, fields.next().map(Into::into))),
        None => Err(CliError::JobRejected { job_name: job_name.into(), status: output.status }),
    }
}

/// Lists the user's pending, running and suspended jobs on `cluster`: the job id, and the task
/// index for an array.
pub fn list_active_jobs(cluster: Option<&str>) -> io::Result<Vec<(u64, Option<u32>)>> {
    let mut squeue = Command::new("squeue");
    squeue
        .args(["--noheader", "--me", "--all", "--array", "--states=PD,CF,R,S", "--format=%F %K"])
        .args(cluster.map(|cluster| format!("--clusters={cluster}")));
    // These variables set default filters, which would hide jobs.
    for (name, _) in
        std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"SQUEUE_"))
    {
        squeue.env_remove(name);
    }
    let output = squeue.output()?;
    if !output.status.success() {
        return Err(io::Error::other(String::from_utf8_lossy(&output.stderr).trim()));
    }
    let parse_line = |line: &str| {
        let (job_id, task_index) = line.trim().split_once(' ')?;
        Some((job_id.parse().ok()?, task_index.parse().ok()))
    };
    Ok(String::from_utf8_lossy(&output.stdout).lines().filter_map(parse_line).collect())
}

/// Formats a shell here-document of `text`. Its delimiter is `label`, extended until `text` does
/// not contain it.
pub fn format_here_document(label: &str, text: &str) -> String {
    let mut delimiter = label.to_owned();
    while text.contains(&delimiter) {
        delimiter.push('_');
    }
    format!("<<'{delimiter}'\n{}\n{delimiter}", text.strip_suffix('\n').unwrap_or(text))
}

/// Formats increasing `indexes` for `--array`, such as `1-3,7`.
pub fn format_index_ranges(indexes: &[u32]) -> String {
    let format_range = |range: &[u32]| {
        if let [first, .., last] = range { format!("{first}-{last}") } else { range[0].to_string() }
    };
    let ranges = indexes.chunk_by(|previous, next| previous + 1 == *next);
    ranges.map(format_range).collect::<Vec<_>>().join(",")
}
