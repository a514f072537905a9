//! Section 1: the variance has the order of an orthogonal design's.

use super::Constant;
use super::evidence_builder::Comparison;
use super::prelude::*;
use super::row_filter::SelectedRow;
use crate::results::CellResult;
use crate::stats::Interval;

use intident_engine::Bounds;

pub(super) const CLAIM: Claim = Claim {
    id: "orthogonal_order",
    title: "The variance has the same order, 1/N, as in an orthogonal design",
    short_name: "the order 1/N of the variance",
    topic: Topic::Variance,
    location: "Section 1, after (14)",
    formula: r"\operatorname{Var} b_k = O(1/N)",
    reading: "We take “the same order” to mean the same power of N. The paper says nothing about the \
        constant, so we show it and do not judge it.",
    correction: r"\frac{\text{variance of least squares}}{\operatorname{Var} b_k} \to r = \frac{\kappa^2\tau^2}{\sigma_x^2\,g}",
    correction_reading: "The efficiency against least squares on the same data. The values tested include the \
        terms of second order in 1/N.",
    is_addition: true,
    constants_title: "Var b₁ over 4σ²/((β−α)²N), the variance in a two-level design on the same bounds",
    discussion: "The constant depends strongly on the distribution of x. Most of it is the cost of \
        observing x instead of choosing it, which least squares also pays. The method’s own \
        cost is 1/r. For uniform x, r is 3/4 at t = 1, and has its maximum of 8/9 at t = 2. \
        For one regressor, these two cases correspond to the grouping estimators of Wald (1940) \
        and Bartlett (1949).",
    plots: &[(BuiltIn::Efficiency, "efficiency")],
    collect_evidence,
    ..Claim::EMPTY
};

const EXPONENT_TOLERANCE: f64 = 0.1;

fn collect_evidence(builder: &mut EvidenceBuilder) {
    let slopes = builder
        .select_rows(
            &[BuiltIn::Variance, BuiltIn::VarianceOther, BuiltIn::Correlated],
            &[Measure::Variance],
        )
        .without_intercept()
        .filter_cells(|cell| cell.observations >= 40 * cell.regressors);
    let find_at_min_size = |result: &CellResult, term: Term| {
        let series = slopes.rows.iter().filter(|other| {
            let cell = &other.result.cell;
            other.row.term == term
                && cell.t == result.cell.t
                && cell.x.name() == result.cell.x.name()
        });
        series.min_by_key(|other| other.result.cell.observations)
    };
    let separated = slopes.filter(|result, row| {
        find_at_min_size(result, row.term)
            .is_some_and(|first| result.cell.observations >= 4 * first.result.cell.observations)
    });
    builder.add_comparisons(
        UnderConditions,
        "Exponent of N in the variance, between this N and one at least four times smaller",
        &separated,
        &format!("±{EXPONENT_TOLERANCE}"),
        |last, alpha| {
            compare_exponent(
                [find_at_min_size(last.result, last.row.term).unwrap_or(last), last],
                alpha,
            )
        },
    );
    let first_slopes = separated.filter(|_, row| row.term == Term::Coefficient(1));
    builder
        .constants
        .extend(first_slopes.rows.iter().filter_map(compute_ratio_to_two_level_design));

    let efficiency =
        builder.select_rows(&[BuiltIn::Efficiency], &[Measure::Efficiency]).without_intercept();
    builder.expect_near_prediction(
        Correction,
        "Efficiency against least squares",
        &efficiency,
        Corrected,
        Absolute(0.05),
    );
}

/// Compares the slope of ln Var against ln N between two independent cells with −1.
fn compare_exponent(points: [&SelectedRow; 2], alpha: f64) -> Comparison {
    let sizes = points.map(|point| point.result.cell.observations);
    let log_size_ratio = (sizes[1] as f64 / sizes[0] as f64).ln();
    let to_exponent = |first: f64, last: f64| (last / first).ln() / log_size_ratio;
    let estimates = points.map(|point| &point.row.figure);
    let [first, last] = estimates.map(|estimate| estimate.safe_interval(alpha / 2.0, 1.0));
    let values = estimates.map(|estimate| estimate.value());
    let relative_errors = estimates.map(|estimate| Some(estimate.mcse()? / estimate.value()?));
    Comparison {
        quantity: format!("{} from N={}", points[1].row.describe(), sizes[0]),
        value: values[0].zip(values[1]).map(|(first, last)| to_exponent(first, last)),
        mcse: relative_errors[0]
            .zip(relative_errors[1])
            .map(|(first, last)| first.hypot(last) / log_size_ratio),
        interval: if first.is_finite() && last.is_finite() {
            Interval {
                lower: to_exponent(first.upper, last.lower),
                upper: to_exponent(first.lower, last.upper),
            }
        } else {
            Interval::EVERYTHING
        },
        expected: Some((-1.0, Interval::around(-1.0, EXPONENT_TOLERANCE))),
    }
}

/// The variance divided by that of a two-level design on the same bounds, if those are known.
fn compute_ratio_to_two_level_design(selected: &SelectedRow) -> Option<Constant> {
    let (cell, estimate) = (&selected.result.cell, &selected.row.figure);
    let Bounds::Known(low, high) = cell.x.bounds(0) else { return None };
    let two_level = 4.0 * (cell.noise.sd()? / (high - low)).powi(2) / cell.observations as f64;
    Some(Constant {
        case: format!(
            "{}; t = {}; n = {}; N = {}",
            cell.x.name(),
            cell.t,
            cell.regressors,
            cell.observations
        ),
        measured: estimate.value().map(|value| value / two_level),
        mcse: estimate.mcse().map(|mcse| mcse / two_level),
    })
}
