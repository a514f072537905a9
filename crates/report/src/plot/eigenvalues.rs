//! The eigenvalues of ε in the complex plane.

use std::f64::consts::TAU;

use intident_chart::{Colour, DashPattern, LegendKey, Mark, Plot, Scale};
use intident_sim::experiment::Conditioning;
use intident_sim::{CellResult, Results};

use super::elements::{build_axis, format_subtitle};
use super::render::ChartSpec;

const EIGENVALUE_COLOUR: Colour = Colour::Series(0);
const ELLIPSE_COLOUR: Colour = Colour::Series(1);
const SEGMENT_COUNT: u32 = 120;

pub fn build_spec(results: &Results) -> ChartSpec {
    let subtitle = format_subtitle(results, Conditioning::NonEmptyGroups);
    let mut spec = ChartSpec::from_cells("Eigenvalues of ε", subtitle, results, build_plot);
    spec.add_legend_entry("eigenvalues", EIGENVALUE_COLOUR, LegendKey::Point);
    spec.add_legend_entry("unit circle", Colour::Foreground, LegendKey::Line(DashPattern::Dashed));
    if results.cells.iter().any(|result| result.ellipse().is_some()) {
        let key = LegendKey::Line(DashPattern::Solid);
        spec.add_legend_entry("predicted ellipse, large n", ELLIPSE_COLOUR, key);
    }
    let note = "The eigenvalues are those of the first few trials. \
        A trial converges if all its eigenvalues lie inside the unit circle.";
    spec.with_notes(vec![note.into()])
}

fn build_plot(result: &CellResult) -> Plot {
    let points = result.tally.points.iter().map(|&[x, y]| (x.into(), y.into())).collect();
    let mut marks = vec![
        Mark::Scatter { points, colour: EIGENVALUE_COLOUR },
        Mark::Line {
            points: sample_ellipse(0.0, 1.0, 1.0),
            colour: Colour::Foreground,
            dash: DashPattern::Dashed,
        },
    ];
    marks.extend(result.ellipse().map(|ellipse| Mark::Line {
        points: sample_ellipse(ellipse.centre, ellipse.real_semi_axis, ellipse.imaginary_semi_axis),
        colour: ELLIPSE_COLOUR,
        dash: DashPattern::Solid,
    }));
    let x = build_axis("real part of the eigenvalue", Scale::Linear);
    let y = build_axis("imaginary part", Scale::Linear);
    if result.tally.points.is_empty() {
        marks.clear();
    }
    Plot { x, y, marks, subplot: None, equal_aspect: true }
}

/// Samples an ellipse centred at (`centre`, 0), with semi-axes `real` and `imaginary`.
fn sample_ellipse(centre: f64, real: f64, imaginary: f64) -> Vec<(f64, f64)> {
    let angles = (0..=SEGMENT_COUNT).map(|index| TAU * f64::from(index) / f64::from(SEGMENT_COUNT));
    angles.map(|angle| (centre + real * angle.cos(), imaginary * angle.sin())).collect()
}
