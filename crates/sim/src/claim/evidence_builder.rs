//! The comparison of estimates with a formula.

use super::row_filter::{RowFilter, SelectedRow, join_distinct};
use super::{BuiltIn, Constant, Evidence, Role, Verdict};
use crate::experiment::{Measure, Prediction, Tolerance};
use crate::results::{CellResult, Results};
use crate::stats::{Containment, Interval};
use crate::study::Row;

/// Collects the evidence on one claim.
pub(super) struct EvidenceBuilder<'a> {
    results: &'a [(String, Results)],
    /// The probability that one interval misses the true value.
    alpha: f64,
    pub evidence: Vec<Evidence>,
    pub constants: Vec<Constant>,
    /// The experiments from which the evidence selects rows.
    pub experiments: Vec<BuiltIn>,
}

/// An estimate, and the values that a formula allows for it.
pub(super) struct Comparison {
    /// The name of the estimated quantity.
    pub quantity: String,
    pub value: Option<f64>,
    pub mcse: Option<f64>,
    pub interval: Interval,
    /// The formula's value, and the tolerance interval.
    pub expected: Option<(f64, Interval)>,
}

impl Comparison {
    fn verdict(&self) -> Verdict {
        match self.expected.map(|(_, allowed)| self.interval.containment(allowed)) {
            Some(Containment::Inside) => Verdict::Holds,
            Some(Containment::Outside) => Verdict::Refuted,
            Some(Containment::Overlapping) | None => Verdict::Inconclusive,
        }
    }

    /// The distance of the estimate from the centre of the tolerance interval, over its width.
    fn normalised_deviation(&self) -> f64 {
        self.expected.zip(self.value).map_or(0.0, |((_, Interval { lower, upper }), value)| {
            (value - lower.midpoint(upper)).abs() / (upper - lower)
        })
    }

    /// The distance of the interval from the nearest end of the tolerance interval, over `mcse`.
    fn margin(&self) -> Option<f64> {
        let (_, allowed) = self.expected?;
        let distances = [self.interval.lower, self.interval.upper]
            .map(|end| (end - allowed.lower).abs().min((end - allowed.upper).abs()));
        Some(distances[0].min(distances[1]) / self.mcse?).filter(|margin| margin.is_finite())
    }
}

impl<'a> EvidenceBuilder<'a> {
    pub fn new(results: &'a [(String, Results)], alpha: f64) -> Self {
        Self {
            results,
            alpha,
            evidence: Vec::new(),
            constants: Vec::new(),
            experiments: Vec::new(),
        }
    }

    /// Every row of `measures` in `experiments`.
    pub fn select_rows(
        &self,
        experiments: &'static [BuiltIn],
        measures: &[Measure],
    ) -> RowFilter<'a> {
        RowFilter::new(self.results, experiments, measures)
    }

    /// Tests the paper's formula in `role`, and the correction on the same rows with the same
    /// `tolerance`. Rows on which the correction has no value are outside its conditions.
    pub fn expect_near_both(
        &mut self,
        role: Role,
        description: &'static str,
        rows: &RowFilter,
        tolerance: Tolerance,
    ) {
        self.expect_near_prediction(role, description, rows, Prediction::Paper, tolerance);
        let with_value = rows.filter(|_, row| row.corrected.is_some());
        let without_value = rows.filter(|_, row| row.corrected.is_none());
        if !with_value.rows.is_empty() || without_value.rows.is_empty() {
            self.expect_near_prediction(
                Role::Correction,
                description,
                &with_value,
                Prediction::Corrected,
                tolerance,
            );
        }
        if let Some(first) = without_value.rows.first() {
            let reasons = (without_value.rows.iter())
                .map(|selected| selected.row.missing_reason(Prediction::Corrected).into());
            self.evidence.push(Evidence {
                cases: without_value.describe(),
                missing_reason: Some(join_distinct(reasons, "; ")),
                estimate_count: without_value.rows.len(),
                experiment: first.built_in.name(),
                ..Evidence::new(
                    Role::CorrectionOutsideConditions,
                    description,
                    &format!("±{tolerance}"),
                )
            });
        }
    }

    /// Expects each estimate within `tolerance` of its `prediction`.
    pub fn expect_near_prediction(
        &mut self,
        role: Role,
        description: &'static str,
        rows: &RowFilter,
        prediction: Prediction,
        tolerance: Tolerance,
    ) {
        self.expect_near(role, description, rows, tolerance, |_, row| row.predicted(prediction));
    }

    /// Expects each estimate within `tolerance` of the value that `predict` returns.
    pub fn expect_near(
        &mut self,
        role: Role,
        description: &'static str,
        rows: &RowFilter,
        tolerance: Tolerance,
        predict: impl Fn(&CellResult, &Row) -> Option<f64>,
    ) {
        self.compare(role, description, rows, &format!("±{tolerance}"), |result, row| {
            predict(result, row)
                .map(|value| (value, Interval::around(value, tolerance.absolute_size(value))))
        });
    }

    /// Expects each probability above `min`.
    pub fn expect_probability_above(
        &mut self,
        role: Role,
        description: &'static str,
        rows: &RowFilter,
        min: f64,
    ) {
        // The upper end is beyond 1, so that it never determines the margin.
        self.compare(role, description, rows, "at least", |_, _| {
            Some((min, Interval { lower: min, upper: 2.0 }))
        });
    }

    /// Expects each estimate in its tolerance interval. `get_expected` returns the formula's value
    /// and that interval.
    pub fn compare(
        &mut self,
        role: Role,
        description: &'static str,
        rows: &RowFilter,
        tolerance: &str,
        get_expected: impl Fn(&CellResult, &Row) -> Option<(f64, Interval)>,
    ) {
        self.add_comparisons(role, description, rows, tolerance, |selected, alpha| {
            let SelectedRow { result, row, .. } = selected;
            Comparison {
                quantity: row.describe(),
                value: row.figure.value(),
                mcse: row.figure.mcse(),
                interval: row.figure.safe_interval(alpha, 1.0),
                expected: get_expected(result, row),
            }
        });
    }

    /// Adds one piece of evidence. `compare` maps a row and a significance level to a comparison.
    pub fn add_comparisons(
        &mut self,
        role: Role,
        description: &'static str,
        rows: &RowFilter,
        tolerance: &str,
        compare: impl Fn(&SelectedRow, f64) -> Comparison,
    ) {
        for built_in in rows.experiments {
            if !self.experiments.contains(built_in) {
                self.experiments.push(*built_in);
            }
        }
        let comparisons = Vec::from_iter(
            rows.rows.iter().map(|selected| (selected, compare(selected, self.alpha))),
        );
        let worst = comparisons.iter().max_by(|(_, a), (_, b)| {
            (a.verdict().severity().cmp(&b.verdict().severity()))
                .then(a.normalised_deviation().total_cmp(&b.normalised_deviation()))
        });
        let empty = Evidence {
            experiment: rows.experiments[0].name(),
            ..Evidence::new(role, description, tolerance)
        };
        let Some((selected, worst)) = worst else { return self.evidence.push(empty) };

        let margins = (comparisons.iter())
            .filter(|(_, comparison)| comparison.verdict() == worst.verdict())
            .filter_map(|(_, comparison)| comparison.margin());
        let (verdict, margin) = match worst.verdict() {
            Verdict::Refuted => (Verdict::Refuted, margins.reduce(f64::max)),
            Verdict::Holds if rows.is_complete => (Verdict::Holds, margins.reduce(f64::min)),
            _ => (Verdict::Inconclusive, None),
        };
        self.evidence.push(Evidence {
            cases: rows.describe(),
            verdict,
            estimate_count: comparisons.len(),
            experiment: selected.built_in.name(),
            shown: format!("{} at {}", worst.quantity, selected.describe_cell(rows)),
            measured: worst.value,
            mcse: worst.mcse,
            trials: selected.row.figure.trials(),
            interval: Some(worst.interval).filter(|interval| interval.is_finite()),
            predicted: worst.expected.map(|(value, _)| value),
            margin,
            ..empty
        });
    }

    /// Expects the two values of each of `cases`, (name, computed, formula), within `tolerance`.
    pub fn compare_exact_values(
        &mut self,
        role: Role,
        description: &'static str,
        cases: Vec<(String, f64, f64)>,
        tolerance: Tolerance,
    ) {
        let normalised_deviation = |(_, value, formula): &(String, f64, f64)| {
            (value - formula).abs() / tolerance.absolute_size(*formula)
        };
        let mut evidence = Evidence {
            estimate_count: cases.len(),
            ..Evidence::new(role, description, &format!("±{tolerance}"))
        };
        if let Some(worst) = cases
            .into_iter()
            .max_by(|a, b| normalised_deviation(a).total_cmp(&normalised_deviation(b)))
        {
            let verdict =
                if normalised_deviation(&worst) <= 1.0 { Verdict::Holds } else { Verdict::Refuted };
            evidence = Evidence {
                verdict,
                shown: worst.0,
                measured: Some(worst.1),
                predicted: Some(worst.2),
                ..evidence
            };
        }
        self.evidence.push(evidence);
    }
}
