//! Results stored in format 1 open with the same values, and their experiments draw the same trials.

use std::path::Path;

use intident_sim::Results;

const STUDIES: [&str; 7] = [
    "expectation",
    "variance",
    "covariance",
    "efficiency",
    "spectrum",
    "convergence",
    "standardised",
];

fn read_fixture(file_name: &str) -> String {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/format-1");
    std::fs::read_to_string(directory.join(file_name)).unwrap()
}

/// Asserts that `results` has the rows of `expected_csv`, in order. Newer measures may lie between.
#[track_caller]
fn assert_has_rows(results: &Results, expected_csv: &str) {
    let mut rows = results.cells.iter().flat_map(|result| &result.rows);
    assert!(expected_csv.lines().count() > 6);
    for line in expected_csv.lines().skip(1) {
        let fields: Vec<_> = line.split(',').collect();
        let key = fields[..3].join(",");
        let row = rows.find(|row| format!("{},{},{}", row.measure, row.term, row.step) == key);
        let row = row.unwrap_or_else(|| panic!("missing row: {line}"));
        assert_eq!(row.figure.trials().to_string(), fields[3], "{line}");
        for (actual, expected) in
            [row.figure.value(), row.paper, row.exact].into_iter().zip(&fields[4..])
        {
            let Ok(expected) = expected.parse::<f64>() else { continue };
            let is_close = |actual: f64| (actual - expected).abs() <= 1e-6 * expected.abs() + 1e-12;
            assert!(actual.is_some_and(is_close), "{line}: found {actual:?}");
        }
    }
}

#[test]
fn stored_results_of_every_study_open_and_rerun_with_the_same_values() {
    for study in STUDIES {
        let [json, csv] =
            ["json", "csv"].map(|extension| read_fixture(&format!("{study}.{extension}")));
        let stored = Results::from_json(json.as_bytes()).unwrap();
        assert_eq!(stored.experiment.study.name(), study);
        assert_has_rows(&stored, &csv);
        assert_has_rows(&stored.experiment.run().unwrap(), &csv);
    }
}
