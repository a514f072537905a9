//! Verdicts come from the trials, and from the formulas that they are compared with.

use std::assert_matches;

use intident_sim::claim::{self, ClaimResult, Evidence, Verdict};
use intident_sim::{Experiment, Measure, Results, Row};

use crate::get_test_seed;

fn depends_on_trials(claim_result: &ClaimResult) -> bool {
    claim_result.evidence.iter().any(|evidence| !evidence.experiment.is_empty())
}

#[test]
fn verdict_is_never_holds_with_20_trials() {
    let configure = |mut experiment: Experiment| {
        experiment.seed = get_test_seed();
        experiment.set_trials(20);
        experiment
    };
    let simulated = claim::verify(configure).unwrap();
    assert!(simulated[0].evidence.iter().any(|evidence| evidence.trials > 0));
    for claim_results in [simulated, claim::evaluate(&[])] {
        let claim_results: Vec<_> = claim_results.into_iter().filter(depends_on_trials).collect();
        assert!(claim_results.len() >= 12);
        for claim_result in claim_results {
            assert_matches!(
                claim_result.verdict,
                Verdict::Inconclusive | Verdict::Refuted,
                "{}",
                claim_result.id
            );
            assert_matches!(
                claim_result.correction_verdict,
                None | Some(Verdict::Inconclusive | Verdict::Refuted),
                "{}",
                claim_result.id
            );
        }
    }
}

/// The verdicts on the paper and on the correction, after `modify_row` is applied to every row.
fn evaluate_verdicts(
    results: &[(String, Results)],
    id: &str,
    modify_row: fn(&mut Row),
) -> (Verdict, Option<Verdict>) {
    let mut results = results.to_vec();
    let cells = results.iter_mut().flat_map(|(_, results)| &mut results.cells);
    cells.flat_map(|result| &mut result.rows).for_each(modify_row);
    let claim_result =
        claim::evaluate(&results).into_iter().find(|claim_result| claim_result.id == id).unwrap();
    (claim_result.verdict, claim_result.correction_verdict)
}

fn read_reference_results() -> Vec<(String, Results)> {
    let directory =
        std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../results/reference");
    let read_results = |built_in: &claim::BuiltIn| {
        let json = std::fs::read(directory.join(built_in.name()).join("results.json")).unwrap();
        (built_in.name().to_owned(), Results::from_json(&json).unwrap())
    };
    claim::BuiltIn::ALL.iter().map(read_results).collect()
}

#[test]
fn verdict_changes_with_the_predicted_values() {
    use Verdict::{Conditional, Holds, Refuted};
    let results = read_reference_results();
    for id in ["entries_uncorrelated", "chi_square_15"] {
        assert_eq!(
            evaluate_verdicts(&results, id, |row| row.paper = row.corrected),
            (Holds, Some(Holds)),
            "{id}"
        );
        assert_eq!(
            evaluate_verdicts(&results, id, |row| row.corrected = row.paper),
            (Refuted, Some(Refuted)),
            "{id}"
        );
    }
    let evaluate_variance_14 = |modify_row| evaluate_verdicts(&results, "variance_14", modify_row);
    assert_eq!(evaluate_variance_14(|row| row.corrected = row.paper), (Conditional, Some(Refuted)));
    assert_eq!(
        evaluate_variance_14(|row| row.paper = row.paper.map(|paper| 1.2 * paper)),
        (Refuted, Some(Conditional))
    );
    assert_eq!(
        evaluate_variance_14(
            |row| (row.paper, row.corrected) = (row.figure.value(), row.figure.value())
        ),
        (Holds, Some(Holds))
    );
    let inflate = |row: &mut Row| {
        row.exact = row
            .exact
            .map(|exact| if row.measure == Measure::Variance { 1.04 * exact } else { exact });
    };
    assert_eq!(evaluate_verdicts(&results, "covariance_full_g", inflate), (Refuted, None));
    for id in ["variance_finite_n", "relaxation"] {
        let modify_row = |row: &mut Row| row.corrected = row.corrected.map(|value| 0.9 * value);
        assert_eq!(evaluate_verdicts(&results, id, modify_row), (Refuted, None), "{id}");
    }
}

#[test]
fn order_is_refuted_if_the_variance_does_not_decrease() {
    let mut results = read_reference_results();
    let (_, variance) = results.iter_mut().find(|(name, _)| name == "variance").unwrap();
    let rows = variance.cells[1].rows.clone();
    variance.cells.iter_mut().for_each(|result| result.rows.clone_from(&rows));
    assert_eq!(evaluate_verdicts(&results, "orthogonal_order", |_| {}).0, Verdict::Refuted);
}

#[test]
fn familywise_alpha_is_split_over_the_comparisons() {
    let results = read_reference_results();
    for results in [&results[..], &results[..3]] {
        let claim_results = claim::evaluate(results);
        let evidence = claim_results.iter().flat_map(|claim_result| &claim_result.evidence);
        let compared = evidence.filter(|evidence| evidence.trials > 0);
        let count: usize = compared.map(|evidence| evidence.estimate_count).sum();
        assert!(count > 100);
        assert_eq!(claim_results[0].alpha, claim::FAMILYWISE_ALPHA / count as f64);
    }
}

#[test]
fn reference_evidence_is_4_standard_errors_from_another_verdict() {
    for claim_result in claim::evaluate(&read_reference_results()) {
        let is_conditional = claim_result.correction_verdict == Some(Verdict::Conditional);
        assert_eq!(claim_result.correction_conditions.is_some(), is_conditional);
        for evidence in claim_result.evidence.iter().filter(|evidence| evidence.trials > 0) {
            assert!(evidence.margin >= Some(4.0), "{}: {evidence:?}", claim_result.id);
        }
    }
}

#[test]
fn order_has_the_asymptotic_exponent_and_constants() {
    let claim_results = claim::evaluate(&read_reference_results());
    let order = claim_results.iter().find(|result| result.id == "orthogonal_order").unwrap();
    let Evidence { measured, mcse, interval, predicted, .. } = order.evidence[0];
    let (measured, interval) = (measured.unwrap(), interval.unwrap());
    assert!(predicted == Some(-1.0) && (interval.lower..interval.upper).contains(&measured));
    // Two conservative intervals, each of about 7 standard errors, add linearly.
    let half_width = (interval.upper - interval.lower) / 2.0 / mcse.unwrap();
    assert!((9.0..14.0).contains(&half_width), "{half_width}");
    // 1/(r·σₓ²) for uniform x on (−1, 1).
    for (case, expected) in [("uniform; t = 1;", 4.0), ("uniform; t = 2;", 27.0 / 8.0)] {
        let constant =
            order.constants.iter().rfind(|constant| constant.case.starts_with(case)).unwrap();
        let mcse = constant.mcse.unwrap();
        assert!((0.002..0.1).contains(&mcse), "{constant:?}");
        assert!((constant.measured.unwrap() - expected).abs() < 5.0 * mcse, "{constant:?}");
    }
}

/// The estimate counts show that each verdict rests on all the rows that its evidence selects.
#[test]
fn reference_results_give_the_published_verdicts() {
    use Verdict::{Conditional, Holds, Refuted};
    let actual = claim::evaluate(&read_reference_results()).into_iter().map(|result| {
        let counts = Vec::from_iter(result.evidence.iter().map(|evidence| evidence.estimate_count));
        (result.id, result.verdict, result.correction_verdict, counts)
    });
    assert_eq!(
        Vec::from_iter(actual),
        [
            ("convergence_in_expectation", Holds, Some(Holds), vec![8, 5, 120, 8]),
            (
                "variance_14",
                Conditional,
                Some(Conditional),
                vec![3, 3, 6, 6, 3, 3, 14, 9, 5, 21, 21, 36, 30, 6, 12, 12]
            ),
            ("covariance_full_g", Holds, None, vec![80, 72, 10]),
            ("diagonal_g", Refuted, Some(Holds), vec![80, 80, 1, 72]),
            ("intercept_covariance", Holds, None, vec![40, 48]),
            (
                "sample_size_18",
                Refuted,
                Some(Conditional),
                vec![90, 19, 71, 63, 9, 54, 3, 3, 5, 5, 132, 2, 1, 4]
            ),
            ("eigenvalue_bound", Refuted, Some(Holds), vec![8, 8, 8]),
            ("iterates_11", Holds, None, vec![112, 48]),
            ("orthogonal_order", Holds, Some(Holds), vec![27, 24]),
            ("group_sizes", Conditional, Some(Holds), vec![4, 4, 20, 20]),
            ("matrix_form", Holds, None, vec![3, 3]),
            ("entry_moments", Conditional, Some(Holds), vec![7, 7, 4, 4, 3, 3, 7, 7, 7, 7]),
            ("entries_uncorrelated", Refuted, Some(Holds), vec![7, 7]),
            ("independent_pairs", Holds, None, vec![1, 7, 7]),
            ("chi_square_15", Refuted, Some(Holds), vec![2, 2, 14, 14]),
            ("determinant_16", Refuted, None, vec![4, 1]),
            ("independence_17", Refuted, None, vec![6, 1]),
            ("variance_finite_n", Holds, None, vec![32, 32]),
            ("relaxation", Holds, None, vec![1, 5, 5, 3, 3, 2, 4]),
        ]
    );
}
