//! `intident verify`

use std::path::PathBuf;

use intident_sim::claim::{self, ClaimResult, Verdict};

use super::experiment_file::Overrides;
use crate::error::CliError;
use crate::output::{Collection, LockMode, OutputDirectory};
use crate::terminal::{self, progress};

#[derive(clap::Args)]
pub struct Verify {
    /// The output directory for the report and the results
    #[arg(long, value_name = "DIR", default_value = "results/verify")]
    out: PathBuf,

    /// Print the verdicts and their evidence as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    overrides: Overrides,
}

impl Verify {
    pub fn run(self) -> Result<(), CliError> {
        let mut collection =
            Collection::new(OutputDirectory::open(&self.out, LockMode::NonBlocking)?);
        let simulations =
            claim::create_simulations(|experiment| self.overrides.apply_to(experiment))?;
        let count = simulations.len();
        for (number, (built_in, simulation)) in (1..).zip(simulations) {
            let name = built_in.name();
            let subdirectory = collection.open_subdirectory(name, LockMode::NonBlocking)?;
            progress::run_simulation(&format!("{number}/{count} {name}"), &simulation);
            let results = simulation.results();
            let results_json = results.to_json().into();
            collection.add_results(name, &subdirectory, results, results_json)?;
        }
        let claim_results = claim::evaluate(&collection.experiments);
        if self.json {
            terminal::print_json(&serde_json::json!({ "claims": claim_results }))?;
        } else {
            terminal::print_stdout(format_verdict_table(&claim_results))?;
        }
        collection.write_report(Some(&claim_results))
    }
}

/// Formats the paper's claims, and then the project's own.
fn format_verdict_table(claim_results: &[ClaimResult]) -> String {
    let rows = claim_results.iter().map(|claim_result| {
        let prefix = if claim_result.is_from_paper { "" } else { "New result: " };
        vec![
            format!("{prefix}{}", claim_result.title),
            format_verdict(claim_result.verdict, claim_result.conditions),
            claim_result.correction_verdict.map_or_default(|verdict| {
                format_verdict(verdict, claim_result.correction_conditions)
            }),
        ]
    });
    terminal::format_table(["Claim", "Verdict", "Our correction or addition"], rows, 3)
}

fn format_verdict(verdict: Verdict, conditions: Option<&str>) -> String {
    let suffix = conditions.map_or_default(|conditions| format!(": {conditions}"));
    format!("{}{suffix}", verdict.name())
}
