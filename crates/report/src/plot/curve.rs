//! Plots one measure and its predictions against a factor or the iteration step.

use intident_chart::{
    Axis, Colour, DashPattern, LegendKey, Mark, Panel, PanelContent, Plot, Scale, Subplot,
};
use intident_sim::experiment::{AxisScale, PlotOptions};
use intident_sim::format::format_count;
use intident_sim::study::{Curve, YScale};
use intident_sim::{Prediction, Results, Row, Status, Step, Term};

use super::elements::{
    build_axis, format_causes, format_coefficient, format_subtitle, get_column_name,
};
use super::layout::{CurveLayout, Facet, to_limits};
use super::render::ChartSpec;
use super::series::{self, Series, select_dash};
use crate::grouping::collect_distinct;

/// The ratio axis is logarithmic if a ratio is above this value or below its reciprocal.
const LOG_RATIO_THRESHOLD: f64 = 5.0;

struct CurveBuilder<'a> {
    results: &'a Results,
    curve: &'a Curve,
    term: Term,
    layout: CurveLayout<'a>,
    y: Axis,
    /// The rows of the primary measure with their x values, from all panels.
    rows: Vec<(f64, Row)>,
}

pub fn build_spec(results: &Results, curve: &Curve, options: &PlotOptions) -> ChartSpec {
    let layout = CurveLayout::new(results, curve, options);
    let term = options.term.unwrap_or(Term::Coefficient(1));
    let cells = Vec::from_iter(&results.cells);
    let rows: Vec<_> = (layout.estimators.iter())
        .flat_map(|&estimator| {
            series::collect_rows(&layout, &cells, estimator, curve.measure, term)
        })
        .collect();
    let symbol = format_term(results, rows.first().map_or(term, |(_, row)| row.term));
    let y = build_y_axis(curve, options, &rows, &symbol);
    let builder = CurveBuilder { results, curve, term, layout, y, rows };
    let given = builder.list_rows().next().map_or(results.experiment.given, |row| row.given);
    let title = match curve.title {
        "" => format!("{} against {}", builder.y.label, builder.layout.x.label),
        title => title.into(),
    };
    let subtitle = format_subtitle(results, given) + " Bars are 95% intervals.";
    let mut spec = ChartSpec::new(&title, subtitle, &builder.layout.facets, |facet| {
        builder.build_panel(facet)
    });
    builder.add_legend(&mut spec);
    spec.warnings.extend(builder.layout.warning.clone());
    spec.with_notes(builder.build_notes(options))
}

fn has_grey_connector(panel: &Panel) -> bool {
    let PanelContent::Plot(plot) = &panel.content else { return false };
    plot.marks.iter().any(|mark| matches!(mark, Mark::Line { colour: Colour::Grey, .. }))
}

fn build_y_axis(curve: &Curve, options: &PlotOptions, rows: &[(f64, Row)], symbol: &str) -> Axis {
    let upper_end =
        |row: &Row| row.figure.interval().map(|interval| interval.upper).or(row.figure.value());
    let suits_log_scale = rows.iter().any(|(_, row)| upper_end(row) > Some(0.0))
        && options.y_limits.is_none_or(|[low, _]| low > 0.0);
    let scale = match (options.y_scale, curve.y_scale) {
        (Some(AxisScale::Log), _) => Scale::Log,
        (None, YScale::Log) if suits_log_scale => Scale::Log,
        (_, YScale::Probability) => Scale::Probability,
        _ => Scale::Linear,
    };
    let label = match (&options.y_label, curve.label) {
        (Some(label), _) => label.clone(),
        (None, "") if symbol.is_empty() => curve.measure.name().replace('_', " "),
        (None, "") => format!("{} of {symbol}", curve.measure.name().replace('_', " ")),
        (None, label) => label.replace("{}", symbol),
    };
    Axis { label, scale, limits: to_limits(options.y_limits) }
}

/// Formats the symbol of `term`, with its column's name if all cells have the same.
fn format_term(results: &Results, term: Term) -> String {
    match term {
        Term::Coefficient(k) => {
            let names = results.cells.iter().map(|result| get_column_name(&result.cell, k));
            match collect_distinct(names)[..] {
                [Some(name)] => format!("{} ({name})", format_coefficient(k)),
                _ => format_coefficient(k),
            }
        }
        Term::All => String::new(),
        pair => pair.to_string(),
    }
}

impl CurveBuilder<'_> {
    fn list_rows(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter().map(|(_, row)| row)
    }

    fn has_prediction(&self, prediction: Prediction) -> bool {
        self.list_rows().any(|row| row.predicted(prediction).is_some())
    }

    /// Whether `prediction` has a value that the y axis can show.
    fn is_drawn(&self, prediction: Prediction) -> bool {
        let mut values = self.list_rows().filter_map(|row| row.predicted(prediction));
        values.any(|value| value > 0.0 || self.y.scale != Scale::Log)
    }

    /// The predictions that the curve requests, with their names.
    fn list_predictions(&self) -> impl Iterator<Item = (Prediction, &'static str)> {
        let study = self.results.experiment.study;
        self.curve.predictions.iter().map(move |&(prediction, name)| match name {
            "" => (prediction, study.prediction_label(self.curve.measure, prediction)),
            name => (prediction, name),
        })
    }

    fn build_panel(&self, facet: &Facet) -> Panel {
        let is_log = self.y.scale == Scale::Log;
        let series: Vec<_> = (facet.series.iter())
            .map(|cells| Series::new(self.curve, &self.layout, self.term, is_log, cells))
            .collect();
        let build_marks = |background: Vec<Mark>, denominator| {
            let lines = series.iter().flat_map(|series| series.build_lines(denominator));
            let points = series.iter().flat_map(|series| series.build_points(denominator));
            background.into_iter().chain(lines).chain(points).collect::<Vec<_>>()
        };
        let subplot = (self.curve.ratio_to)
            .filter(|&denominator| self.has_prediction(denominator))
            .map(|denominator| Subplot {
                y: build_axis(
                    format!("ratio to {}", denominator.name()),
                    self.select_ratio_scale(denominator),
                ),
                marks: build_marks(vec![Mark::HorizontalLine(1.0)], Some(denominator)),
            });
        let mut background = self.build_reference_lines(facet);
        // A connector in the colour of its series could be mistaken for a formula.
        let has_formula = self.list_predictions().any(|(prediction, _)| self.is_drawn(prediction));
        let connector_colour = has_formula.then_some(Colour::Grey);
        background
            .extend(series.iter().flat_map(|series| series.build_connectors(connector_colour)));
        let (x, y) = (self.layout.x.clone(), self.y.clone());
        let plot =
            Plot { x, y, marks: build_marks(background, None), subplot, equal_aspect: false };
        Panel { title: facet.title.clone(), content: PanelContent::Plot(plot) }
    }

    fn select_ratio_scale(&self, denominator: Prediction) -> Scale {
        let mut ratios = self
            .list_rows()
            .filter_map(|row| Some(row.figure.value()? / row.predicted(denominator)?));
        let is_extreme = |ratio: f64| ratio > 0.0 && ratio.ln().abs() > LOG_RATIO_THRESHOLD.ln();
        if ratios.any(is_extreme) { Scale::Log } else { Scale::Linear }
    }

    /// Builds the reference lines: the predicted limits on a step axis, and otherwise 0 for a bias.
    fn build_reference_lines(&self, facet: &Facet) -> Vec<Mark> {
        if self.layout.x_factor.is_some() {
            return Vec::from_iter(self.curve.reference.map(Mark::HorizontalLine));
        }
        let cells = facet.series.iter().flat_map(|(.., cells)| cells);
        let limits = cells.filter_map(|cell| cell.find(self.curve.measure, self.term, Step::Limit));
        limits.filter_map(|row| row.corrected).map(Mark::HorizontalLine).collect()
    }

    fn add_legend(&self, spec: &mut ChartSpec) {
        let colour_labels = &self.layout.colour_labels;
        let key_colour =
            if colour_labels.is_empty() { Colour::Series(0) } else { Colour::Foreground };
        for (index, name) in colour_labels.iter().enumerate() {
            spec.add_legend_entry(name, Colour::Series(index), LegendKey::Point);
        }
        if colour_labels.is_empty() {
            spec.add_legend_entry("simulated", key_colour, LegendKey::Point);
        }
        if let Some((_, name)) = self.curve.secondary_measure {
            spec.add_legend_entry(name, key_colour, LegendKey::HollowPoint);
        }
        if self.list_rows().any(|row| row.status == Status::Dominated) {
            let (colour, key) = match self.curve.secondary_measure {
                Some(_) => (Colour::Grey, LegendKey::Point),
                None => (key_colour, LegendKey::HollowPoint),
            };
            spec.add_legend_entry("unreliable: rare trials dominate", colour, key);
        }
        for (prediction, name) in
            self.list_predictions().filter(|&(prediction, _)| self.is_drawn(prediction))
        {
            let key = LegendKey::Line(select_dash(self.curve, prediction));
            spec.add_legend_entry(name, key_colour, key);
        }
        let thin_line = LegendKey::Line(DashPattern::Thin);
        if self.layout.facets.iter().any(|facet| !self.build_reference_lines(facet).is_empty())
            && self.layout.x_factor.is_none()
        {
            spec.add_legend_entry("predicted limit", Colour::Grey, thin_line);
        }
        if spec.chart.panels.iter().any(has_grey_connector) {
            spec.add_legend_entry("joins the estimates; not a formula", Colour::Grey, thin_line);
        }
    }

    /// Builds the notes that give the cause of each missing point or line.
    fn build_notes(&self, options: &PlotOptions) -> Vec<String> {
        let mut notes = Vec::new();
        let unmeasured_count =
            self.results.cells.len().saturating_sub(self.rows.len() / self.layout.estimators.len());
        if unmeasured_count > 0 {
            let count = format_count(unmeasured_count as u64, "cell");
            notes.push(format!("No value on this axis for {count}."));
        }
        let is_outside = |value: f64, limits: Option<[f64; 2]>| {
            limits.is_some_and(|[low, high]| value < low || value > high)
        };
        let find_omission_cause = |(x, row): &(f64, Row)| match row.figure.value() {
            None if row.status == Status::NoMoments => Some(row.note),
            None if row.measure.needs_std_errors()
                && !row.note.is_empty()
                && self.layout.estimators.len() > 1 =>
            {
                Some(row.note)
            }
            None => Some("too few trials gave a value"),
            Some(y) if !y.is_finite() => Some("the estimate is not finite"),
            Some(y) if y <= 0.0 && self.y.scale == Scale::Log => {
                Some("0 or less on a log axis, where only the upper end of the interval is drawn")
            }
            Some(_) if *x <= 0.0 && self.layout.x.scale == Scale::Log => {
                Some("0 or less on a log axis")
            }
            Some(y) => (is_outside(*x, options.x_limits) || is_outside(y, options.y_limits))
                .then_some("outside the limits"),
        };
        let causes: Vec<_> = self.rows.iter().filter_map(find_omission_cause).collect();
        if !causes.is_empty() {
            let count = format_count(causes.len() as u64, "point");
            notes.push(format!("Not shown: {count}{}.", format_causes(causes.into_iter())));
        }
        for (prediction, name) in self.list_predictions() {
            let causes = format_causes(self.list_rows().map(|row| row.missing_reason(prediction)));
            if self.has_prediction(prediction) && !self.is_drawn(prediction) {
                notes.push(format!("No line for “{name}” (0 or less on a log axis)."));
            } else if !causes.is_empty() {
                let extent =
                    if self.has_prediction(prediction) { "Gaps in" } else { "No line for" };
                notes.push(format!("{extent} “{name}”{causes}."));
            }
        }
        notes
    }
}
