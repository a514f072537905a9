//! The rules by which estimates become verdicts.

use std::collections::BTreeSet;

use super::Verdict::{Conditional, Holds, Inconclusive, Refuted};
use super::row_filter::RowFilter;
use super::*;
use crate::experiment::Tolerance::{Absolute, Percent};
use crate::experiment::{Measure, Prediction, Step};
use crate::stats::Estimate;

#[test]
fn combined_verdict_is_the_most_severe() {
    let most_severe = |verdicts: &[Verdict]| Verdict::most_severe(verdicts.iter().copied());
    assert_eq!(most_severe(&[]), None);
    assert_eq!(most_severe(&[Holds, Inconclusive, Holds]), Some(Inconclusive));
    assert_eq!(most_severe(&[Holds, Refuted, Inconclusive]), Some(Refuted));
    let all = [None, Some(Holds), Some(Inconclusive), Some(Refuted)];
    assert_eq!(
        all.map(|under_conditions| all
            .map(|outside_conditions| Verdict::combine(under_conditions, outside_conditions))),
        [
            [Inconclusive; 4],
            [Holds, Holds, Inconclusive, Conditional],
            [Inconclusive; 4],
            [Refuted; 4]
        ]
    );
}

/// Results whose probabilities of convergence, at N = 10, 20 and 30, are `probabilities` in 10⁶ trials.
fn create_results(probabilities: [f64; 3], paper: [f64; 3]) -> [(String, Results); 1] {
    let text = "study = 'convergence'\nregressors = 2\nobservations = [10, 20, 30]\ntrials = 8";
    let mut results = Experiment::parse(text).unwrap().run().unwrap();
    for (index, result) in results.cells.iter_mut().enumerate() {
        let estimate = Estimate::proportion((probabilities[index] * 1e6) as u64, 1_000_000);
        (result.rows[0].figure, result.rows[0].paper) = (estimate, Some(paper[index]));
    }
    [(BuiltIn::Convergence.name().into(), results)]
}

#[test]
fn evidence_describes_the_worst_estimate() {
    let results = create_results([0.25, 0.5, 0.75], [0.27, 0.47, 0.71]);
    let mut builder = EvidenceBuilder::new(&results, 1e-9);
    let rows =
        builder.select_rows(&[BuiltIn::Convergence], &[Measure::PConverged]).at_step(Step::Limit);
    for tolerance in [Percent(20.0), Absolute(0.05), Absolute(0.04), Absolute(0.03)] {
        builder.expect_near_prediction(
            Role::UnderConditions,
            "",
            &rows,
            Prediction::Paper,
            tolerance,
        );
    }
    let mut expect_near_value = |rows, value, tolerance| {
        builder
            .expect_near(Role::UnderConditions, "", &rows, Absolute(tolerance), |_, _| Some(value))
    };
    expect_near_value(rows.filter(|_, row| row.paper < Some(0.5)), 0.4, 0.2);
    expect_near_value(rows.at_step(Step::At(0)), 0.5, 1.0);
    expect_near_value(
        RowFilter::new(&results, &[BuiltIn::Threshold], &[Measure::PConverged]),
        0.5,
        1.0,
    );
    expect_near_value(
        RowFilter::new(
            &results,
            &[BuiltIn::Convergence, BuiltIn::Threshold],
            &[Measure::PConverged],
        ),
        0.5,
        1.0,
    );
    let actual = builder
        .evidence
        .iter()
        .map(|evidence| (evidence.verdict, evidence.estimate_count, evidence.predicted));
    assert_eq!(
        Vec::from_iter(actual),
        [
            (Holds, 3, Some(0.27)),
            (Holds, 3, Some(0.71)),
            (Inconclusive, 3, Some(0.71)),
            (Refuted, 3, Some(0.71)),
            (Holds, 2, Some(0.4)),
            (Inconclusive, 0, None),
            (Inconclusive, 0, None),
            (Inconclusive, 3, Some(0.5)),
        ]
    );
    let evidence = &builder.evidence[0];
    assert_eq!(
        (evidence.experiment, evidence.measured, evidence.trials),
        ("convergence", Some(0.25), 1_000_000)
    );
    assert!(evidence.shown.contains("N=10"), "{}", evidence.shown);
    assert_eq!(evidence.cases, "n = 2; N = 10, 20, 30; t = 1; x: uniform");
    // The nearest end of a tolerance interval is 0.8 × 0.27.
    let expected_margin = (evidence.interval.unwrap().lower - 0.216) / evidence.mcse.unwrap();
    assert!((evidence.margin.unwrap() - expected_margin).abs() < 1e-6);
}

#[test]
fn correction_is_tested_on_the_rows_of_the_paper() {
    let mut results = create_results([0.25, 0.5, 0.75], [0.25; 3]);
    for (result, corrected) in results[0].1.cells.iter_mut().zip([None, Some(0.5), Some(0.75)]) {
        result.rows[0].corrected = corrected;
    }
    let mut builder = EvidenceBuilder::new(&results, 1e-9);
    let rows = builder.select_rows(&[BuiltIn::Convergence], &[Measure::PConverged]);
    builder.expect_near_both(Role::UnderConditions, "", &rows, Absolute(0.05));
    let actual = builder.evidence.iter().map(|evidence| {
        (
            evidence.role,
            evidence.effective_verdict(),
            evidence.estimate_count,
            evidence.comparison_count(),
        )
    });
    assert_eq!(
        Vec::from_iter(actual),
        [
            (Role::UnderConditions, Refuted, 3, 3),
            (Role::Correction, Holds, 2, 2),
            (Role::CorrectionOutsideConditions, Refuted, 1, 0)
        ]
    );
}

#[test]
fn an_exact_computation_holds_within_its_tolerance() {
    let mut builder = EvidenceBuilder::new(&[], 1e-9);
    for value in [10.9, 8.9, f64::NAN] {
        let cases = vec![("far".into(), value, 10.0), ("near".into(), 105.0, 100.0)];
        builder.compare_exact_values(Role::UnderConditions, "", cases, Percent(10.0));
    }
    let actual = builder
        .evidence
        .iter()
        .map(|evidence| (evidence.verdict, &evidence.shown[..], evidence.estimate_count));
    assert_eq!(
        Vec::from_iter(actual),
        [(Holds, "far", 2), (Refuted, "far", 2), (Refuted, "far", 2)]
    );
    assert_eq!(
        (builder.evidence[0].measured, builder.evidence[0].predicted),
        (Some(10.9), Some(10.0))
    );
}

#[test]
fn claim_ids_are_unique_and_only_conditional_verdicts_have_conditions() {
    let claim_results = evaluate(&[]);
    let ids = BTreeSet::from_iter(claim_results.iter().map(|claim_result| claim_result.id));
    assert_eq!(ids.len(), CLAIMS.len());
    let get_summary = |id| {
        let claim_result = claim_results.iter().find(|claim_result| claim_result.id == id).unwrap();
        (claim_result.verdict.name(), claim_result.conditions.is_some())
    };
    // The first is an exact computation; the second needs trials.
    assert_eq!(get_summary("matrix_form"), ("holds", false));
    assert_eq!(get_summary("variance_14"), ("inconclusive", false));
}

#[test]
fn every_built_in_experiment_is_used_by_a_claim() {
    let claim_results = evaluate(&[]);
    for built_in in BuiltIn::ALL {
        let is_used = |result: &ClaimResult| {
            result.experiments.contains(built_in)
                || result.claim.plots.iter().any(|(plotted, _)| plotted == built_in)
        };
        assert!(claim_results.iter().any(is_used), "{built_in:?}");
    }
}

#[test]
fn every_claim_has_the_texts_that_its_evidence_needs() {
    for ClaimResult { claim, evidence, is_from_paper, .. } in evaluate(&[]) {
        let has_role = |role| evidence.iter().any(|evidence| evidence.role == role);
        let required = [claim.id, claim.title, claim.short_name, claim.formula, claim.discussion];
        assert!(!required.contains(&"") && has_role(Role::UnderConditions), "{claim:?}");
        assert_eq!(is_from_paper, !claim.location.is_empty(), "{claim:?}");
        assert_eq!(has_role(Role::OutsideConditions), !claim.conditions.is_empty(), "{claim:?}");
        let has_correction = evidence.iter().any(|evidence| evidence.role.is_correction());
        assert_eq!(has_correction, !claim.correction.is_empty(), "{claim:?}");
        let mut misprints = evidence.iter().filter(|evidence| evidence.role == Role::Misprint);
        assert!(misprints.all(|evidence| evidence.verdict != Holds), "{claim:?}");
    }
}

#[test]
fn experiment_text_is_found_only_for_the_built_in_cells() {
    let (name, text) = (BuiltIn::Variance.name(), BuiltIn::Variance.text());
    let mut experiment = Experiment::parse(text).unwrap();
    experiment.seed += 1;
    assert_eq!(find_experiment_text(name, &experiment), Some(text));
    assert_eq!(find_experiment_text(BuiltIn::VarianceSmall.name(), &experiment), None);
}

#[test]
fn printed_count_of_independent_pairs_is_evaluated_as_printed() {
    let result = evaluate_claim(&independent_pairs::CLAIM, &[], 1e-9);
    let misprint = result.evidence.iter().find(|evidence| evidence.role == Role::Misprint).unwrap();
    // The worst case is n = 6: the printed terms are 105 + 432 + 36 + 6, and the count is 15·21.
    assert_eq!((misprint.predicted, misprint.measured), (Some(579.0), Some(315.0)));
}
