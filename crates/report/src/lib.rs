//! Plots, CSV files and HTML pages of intident's results.
//!
//! Every function renders results to bytes in memory. None runs a simulation or writes a file,
//! and the output is deterministic. Pages work offline and contain no scripts.
//!
//! ```
//! let experiment = intident_sim::Experiment::parse(
//!     r#"
//!     study = "convergence"
//!     regressors = 3
//!     observations = [6, 12, 24]
//!     trials = 1000
//!     "#,
//! )?;
//! let rendered = intident_report::render("small", &experiment.run()?)?;
//! let names: Vec<_> = rendered.files.iter().map(|file| file.name.as_str()).collect();
//! assert_eq!(names[..4], ["results.csv", "convergence.svg", "convergence.png", "convergence.pdf"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`render`] reports one experiment, [`overview`] several, [`verdicts`] the paper's claims,
//! [`fit`] a fit to a user's table, and [`junit`] the gate's check results. Each study declares its
//! own plots, so a new study needs no code in this crate.

mod csv;
mod error;
mod grouping;
mod junit;
mod page;
mod plot;
mod sweep;
mod trials;

use intident_sim::Results;
use intident_sim::analysis::Analysis;
use intident_sim::claim::ClaimResult;

pub use error::ReportError;
pub use junit::junit;
use page::ExperimentReport;
use plot::RenderedCharts;
pub use trials::TrialFormatter;

/// An output file, which the caller writes to disk.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct File {
    /// The file name, without a directory.
    pub name: String,
    /// The file contents.
    pub bytes: Vec<u8>,
}

impl File {
    fn new(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self { name: name.into(), bytes: bytes.into() }
    }
}

/// The rendered report of one experiment.
#[derive(Debug, Clone)]
pub struct RenderedReport {
    /// The files of the experiment's output directory.
    pub files: Vec<File>,
    charts: RenderedCharts,
}

impl RenderedReport {
    /// A message for each plot that could not be drawn as requested. The page also shows them.
    pub fn warnings(&self) -> &[String] {
        &self.charts.warnings
    }
}

/// Renders `results.csv`, each plot as SVG, PNG and PDF, and `report.html`.
/// `name` is the page title if the experiment has no title.
///
/// # Errors
///
/// Returns [`ReportError::Chart`] if a plot cannot be rendered.
pub fn render(name: &str, results: &Results) -> Result<RenderedReport, ReportError> {
    let (results_csv, rendered_charts) = rayon::join(
        || csv::format_results(results),
        || RenderedCharts::render(plot::build_study_specs(results)),
    );
    let (charts, chart_files) = rendered_charts?;
    let mut files = vec![File::new("results.csv", results_csv)];
    files.extend(chart_files);
    files.push(page::render_experiment(name, results, &charts));
    Ok(RenderedReport { files, charts })
}

/// Renders the top-level `report.html` of `experiments`, each in the subdirectory of its name.
/// `reports` must be in the same order as `experiments`.
pub fn overview(experiments: &[(String, Results)], reports: &[RenderedReport]) -> File {
    page::render_overview(&zip_reports(experiments, reports))
}

/// Renders the top-level `report.html` with the verdict of each of `claim_results`.
/// `reports` must be in the same order as `experiments`.
pub fn verdicts(
    claim_results: &[ClaimResult],
    experiments: &[(String, Results)],
    reports: &[RenderedReport],
) -> File {
    page::render_verdicts(claim_results, &zip_reports(experiments, reports))
}

/// Renders a fit's iterates and residuals as CSV, SVG, PNG and PDF, and its `report.html`.
/// `name` identifies the fitted table in the page title.
///
/// # Errors
///
/// Returns [`ReportError::Chart`] if a plot cannot be rendered.
pub fn fit(name: &str, analysis: &Analysis) -> Result<Vec<File>, ReportError> {
    let iterates = analysis.iterates();
    let (charts, chart_files) = RenderedCharts::render(plot::build_fit_specs(analysis, &iterates))?;
    let mut files = vec![
        File::new("iterates.csv", csv::format_iterates(analysis, &iterates)),
        File::new("residuals.csv", csv::format_residuals(analysis)),
    ];
    files.extend(chart_files);
    files.push(page::render_fit(name, analysis, &charts));
    Ok(files)
}

fn zip_reports<'a>(
    experiments: &'a [(String, Results)],
    reports: &'a [RenderedReport],
) -> Vec<ExperimentReport<'a>> {
    (experiments.iter().zip(reports))
        .map(|((name, results), report)| ExperimentReport { name, results, charts: &report.charts })
        .collect()
}
