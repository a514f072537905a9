//! Plots the iterates and residuals of a fit to a user's table.

use std::collections::BTreeSet;

use intident_chart::{Colour, DashPattern, Mark, Panel, PanelContent, Plot, Point, Scale};
use intident_sim::analysis::Analysis;
use intident_sim::format::{format_count, format_thousands};

use super::elements::build_axis;
use super::render::ChartSpec;

const MAX_RESIDUALS: usize = 2000;
/// The number of largest absolute residuals that subsampling always keeps.
const LARGEST_RESIDUAL_COUNT: usize = 100;
/// With more iterates than this, the line has no markers.
const MAX_MARKED_STEPS: usize = 40;
const COLOUR: Colour = Colour::Series(0);

/// Builds the iterate and residual charts of a fit.
pub fn build_fit_specs(analysis: &Analysis, iterates: &[Vec<f64>]) -> Vec<ChartSpec> {
    let iterates = build_iterates_spec(analysis, iterates).with_name("iterates");
    vec![iterates, build_residuals_spec(analysis).with_name("residuals")]
}

fn build_iterates_spec(analysis: &Analysis, iterates: &[Vec<f64>]) -> ChartSpec {
    let subtitle = analysis.format_convergence() + " A grey line marks the estimate.";
    let terms: Vec<_> = analysis.terms.iter().enumerate().collect();
    ChartSpec::new("The iterates", subtitle, &terms, |&(k, term)| {
        let trajectory = iterates.iter().enumerate().map(|(step, terms)| (step as f64, terms[k]));
        let points = trajectory.clone().collect();
        let line = Mark::Line { points, colour: COLOUR, dash: DashPattern::Solid };
        let mut marks = vec![Mark::HorizontalLine(term.estimate), line];
        if iterates.len() <= MAX_MARKED_STEPS {
            let points = trajectory.map(|(x, y)| Point { x, y, interval: None }).collect();
            marks.push(Mark::Points { points, colour: COLOUR, is_hollow: false });
        }
        let (x, y) =
            (build_axis("step m", Scale::Integer), build_axis("coefficient", Scale::Linear));
        let plot = Plot { x, y, marks, ..Plot::default() };
        Panel { title: term.name.clone(), content: PanelContent::Plot(plot) }
    })
}

fn build_residuals_spec(analysis: &Analysis) -> ChartSpec {
    let points = subsample_residuals(&analysis.residuals);
    let row_count_text = format_count(analysis.residuals.len() as u64, "row");
    let subtitle = if points.len() < analysis.residuals.len() {
        format!(
            "{} of {row_count_text}: an even sample, the {LARGEST_RESIDUAL_COUNT} largest \
            residuals, and the extreme fitted values. The tails therefore look \
            heavier than they are.",
            format_thousands(points.len() as u64),
        )
    } else {
        format!("All {row_count_text}.")
    };
    ChartSpec::new("Residuals against fitted values", subtitle, &[points], |points| {
        let plot = Plot {
            x: build_axis(format!("fitted {}", analysis.response), Scale::Linear),
            y: build_axis("residual", Scale::Linear),
            marks: vec![
                Mark::HorizontalLine(0.0),
                Mark::Scatter { points: points.clone(), colour: COLOUR },
            ],
            ..Plot::default()
        };
        Panel { title: String::new(), content: PanelContent::Plot(plot) }
    })
}

/// Returns the (fitted, residual) pairs: above `MAX_RESIDUALS`, a regular subsample plus the
/// extremes.
fn subsample_residuals(rows: &[(u32, f64, f64)]) -> Vec<(f64, f64)> {
    let indexes = 0..rows.len();
    let stride = rows.len().div_ceil(MAX_RESIDUALS).max(1);
    let mut selected: BTreeSet<_> = indexes.clone().step_by(stride).collect();
    if stride > 1 {
        let by_fitted = |a: &usize, b: &usize| rows[*a].1.total_cmp(&rows[*b].1);
        selected.extend(indexes.clone().min_by(by_fitted));
        selected.extend(indexes.clone().max_by(by_fitted));
        let mut indexes: Vec<_> = indexes.collect();
        let by_magnitude_descending =
            |a: &usize, b: &usize| rows[*b].2.abs().total_cmp(&rows[*a].2.abs());
        selected.extend(
            &*indexes.select_nth_unstable_by(LARGEST_RESIDUAL_COUNT, by_magnitude_descending).0,
        );
    }
    selected.into_iter().map(|index| (rows[index].1, rows[index].2)).collect()
}
