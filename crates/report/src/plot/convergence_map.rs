//! A heat map of P(convergence) over n and N.

use std::collections::BTreeSet;

use intident_chart::{ColourMap, HeatMap, Panel, PanelContent, Scale};
use intident_sim::experiment::{Conditioning, Factor};
use intident_sim::{CellResult, Measure, Results, Step, Term};

use super::elements::{build_axis, format_subtitle};
use super::render::ChartSpec;
use crate::grouping::group_by;
use crate::sweep;

const SIZE_FACTORS: [Factor; 2] = [Factor::Regressors, Factor::Observations];

/// Builds the heat map, or returns `None` unless both n and N are swept.
pub fn build_spec(results: &Results, measure: Measure) -> Option<ChartSpec> {
    let swept_factors = sweep::list_swept_factors(results);
    SIZE_FACTORS.iter().all(|factor| swept_factors.contains(factor)).then_some(())?;
    let title = "Probability of convergence over n and N";
    let subtitle = format_subtitle(results, Conditioning::All);
    let other_factors = sweep::list_swept_factors_except(results, &SIZE_FACTORS);
    let facets = group_by(&results.cells, |result| {
        sweep::format_levels(results, &result.cell, &other_factors)
    });
    Some(ChartSpec::new(title, subtitle, &facets, |(title, cells)| Panel {
        title: title.clone(),
        content: PanelContent::HeatMap(build_heat_map(cells, measure)),
    }))
}

fn build_heat_map(cells: &[&CellResult], measure: Measure) -> HeatMap {
    let collect_sorted = |key: &dyn Fn(&CellResult) -> usize| {
        Vec::from_iter(cells.iter().map(|result| key(result)).collect::<BTreeSet<_>>())
    };
    let rows = collect_sorted(&|result| result.cell.regressors);
    // If the values of N differ between values of n, the columns are N/n instead of N.
    let is_per_regressor =
        rows.len() * collect_sorted(&|result| result.cell.observations).len() > cells.len();
    let column_key = |result: &CellResult| {
        1000 * result.cell.observations / if is_per_regressor { result.cell.regressors } else { 1 }
    };
    let columns = collect_sorted(&column_key);

    let mut values = vec![vec![None; columns.len()]; rows.len()];
    for result in cells {
        let row = rows.partition_point(|&n| n < result.cell.regressors);
        let column = columns.partition_point(|&column| column < column_key(result));
        values[row][column] =
            result.find(measure, Term::All, Step::Limit).and_then(|row| row.figure.value());
    }
    let columns = columns.iter().map(|&column| (column as f64 / 1000.0).to_string()).collect();
    let rows = rows.iter().map(usize::to_string).collect();
    let x_label =
        if is_per_regressor { "observations per regressor N/n" } else { "observations N" };
    HeatMap {
        x: build_axis(x_label, Scale::Categories(columns)),
        y: build_axis("regressors n", Scale::Categories(rows)),
        values,
        colour_map: ColourMap::Probability,
        label: "P(convergence)".into(),
    }
}
