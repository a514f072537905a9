//! Self-contained HTML pages, with no scripts and no network requests.

mod claim;
mod experiment;
mod fit;
mod formula;
mod html;
mod introduction;
mod settings;
mod tables;
mod verdicts;

pub use experiment::{render_experiment, render_overview};
pub use fit::render_fit;
pub use html::ExperimentReport;
pub use verdicts::render_verdicts;
