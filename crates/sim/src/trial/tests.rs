//! The seed key and the draws of format 1, on which `replay` of stored results depends.

use super::replay;
use crate::experiment::Experiment;

/// A trial in the second block, past its first batch.
const TRIAL: u64 = 16_395;

/// Each line of the fixture has a TOML key, the cell's seed key, and the last observation of `TRIAL`.
#[test]
fn seed_keys_and_draws_match_format_1() {
    let cases: Vec<_> = include_str!("../../tests/format-1/draws.tsv").lines().collect();
    assert_eq!(cases.len(), 24);
    for case in cases {
        let [key, seed_key, expected] = Vec::from_iter(case.split('\t'))[..] else {
            panic!("expected 3 fields: {case}")
        };
        let text = format!("study = 'variance'\nregressors = 2\nobservations = 8\n{key}");
        let cell = Experiment::parse(&text).unwrap().cells().remove(0);
        assert_eq!(cell.seed_key(), seed_key);

        let mut csv = Vec::new();
        replay(&cell, TRIAL, &mut csv).unwrap();
        let csv = String::from_utf8(csv).unwrap();
        let parse_row = |row: &str| Vec::from_iter(row.split(',').map(|x| x.parse().unwrap()));
        let [actual, expected]: [Vec<f64>; 2] =
            [csv.lines().last().unwrap(), expected].map(parse_row);
        // Processors without fused multiply-add round differently.
        let is_close = |index: usize| (actual[index] - expected[index]).abs() < 1e-11;
        assert!((0..3).all(is_close), "{key}: {actual:?}, expected {expected:?}");
    }
}
