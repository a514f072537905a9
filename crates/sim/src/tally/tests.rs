//! Compares tallies with direct computation on the same values.

use intident_engine::{LANES, Lanes, Mask, Outcomes, vectorized};

use super::*;
use crate::stats::test_support::{assert_close, mean, skewed};

const VALUE: Series<Moments> = Series::new("value");
const VALUE_HISTOGRAM: Series<Histogram> = Series::new("value");
const POSITIVE: Series<u64> = Series::new("positive");

/// Records `values` as one block. Each excluded lane holds −9e9, which must not reach the tally.
fn record_block(accumulator: &mut BlockAccumulator, values: &[f64]) -> Tally {
    for batch in values.chunks(LANES - 1) {
        let lanes = Lanes::from_fn(|lane| *batch.get(lane.wrapping_sub(1)).unwrap_or(&-9e9));
        let included = Mask::first(batch.len() + 1) & !Mask::from_lane(0);
        accumulator.add_moments(VALUE, &[lanes, -lanes], included);
        accumulator.add_histograms(
            VALUE_HISTOGRAM,
            HistogramResolution::Fine,
            &[lanes, -lanes],
            included,
        );
        accumulator.add_counts(
            POSITIVE,
            &[Mask::from_fn(|lane| lanes[lane] > 0.0), Mask::ALL],
            included,
        );
    }
    accumulator.finish()
}

fn compute_tally(values: &[f64]) -> Tally {
    record_block(&mut BlockAccumulator::default(), values)
}

fn compute_moments(values: &[f64]) -> Moments {
    compute_tally(values).moments(VALUE, 0)
}

#[test]
fn merged_blocks_match_direct_computation() {
    let (values, mut accumulator) = (skewed(300), BlockAccumulator::default());
    let mut merged = Tally::default();
    for block in [&values[..5], &[], &values[5..100], &values[100..]] {
        merged.merge(record_block(&mut accumulator, block));
    }
    let (single_block, expected_mean) = (compute_tally(&values), mean(&values, |x| x));
    for moments in [&merged, &single_block].map(|tally| tally.moments(VALUE, 0)) {
        assert_eq!(moments.count, 300);
        assert_close(moments.mean, expected_mean);
        assert_close(
            moments.variance(),
            mean(&values, |x| (x - expected_mean).powi(2)) * 300.0 / 299.0,
        );
        for power in 2..=4 {
            assert_close(
                moments.central_moment(power),
                mean(&values, |x| (x - expected_mean).powi(power as i32)),
            );
            assert_close(
                moments.moment_about(3.0, power),
                mean(&values, |x| (x - 3.0).powi(power as i32)),
            );
        }
    }
    assert_close(merged.moments(VALUE, 1).mean, -expected_mean);
    assert_eq!(merged.histograms, single_block.histograms);
    let positive_count = values.iter().filter(|&&x| x > 0.0).count() as u64;
    assert_eq!([0, 1, 2].map(|entry| merged.count(POSITIVE, entry)), [positive_count, 300, 0]);
    assert_eq!(record_block(&mut accumulator, &[]), Tally::default());
}

#[test]
fn series_with_equal_names_share_their_entries() {
    let mut accumulator = BlockAccumulator::default();
    for name in ["first", "second", String::from("first").leak()] {
        accumulator.add_counts(Series::new(name), &[Mask::ALL], Mask::first(3));
    }
    let tally = accumulator.finish();
    assert_eq!(["first", "second"].map(|name| tally.count(Series::new(name), 0)), [6, 3]);
}

#[test]
fn moments_are_exact_with_an_offset_of_1e9() {
    let moments = compute_moments(&[1e9 + 1.0, 1e9 + 2.0, 1e9 + 6.0]);
    assert_eq!((moments.mean, moments.variance()), (1e9 + 3.0, 7.0));
}

#[test]
fn out_of_range_values_saturate_and_round_trip_through_json() {
    for extreme_value in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 1e80, -1e80] {
        for values in [[extreme_value, 1.0, 2.0], [1.0, 2.0, extreme_value]] {
            let tally = compute_tally(&values);
            assert!(tally.moments(VALUE, 0).is_saturated(), "{values:?}");

            let stored = serde_json::to_string(&tally).unwrap();
            assert_eq!(serde_json::from_str::<Tally>(&stored).unwrap(), tally);
        }
    }
    assert!(!compute_moments(&[-1e60, 1e60]).is_saturated());
    let histogram = compute_tally(&[-1e80, 1.0, 1e80]).histogram(VALUE_HISTOGRAM, 0);
    let quantiles = [0.0, 1.0 / 3.0, 1.0].map(|probability| histogram.quantile(probability));
    assert_eq!(quantiles, [f64::NEG_INFINITY, 1.0, f64::INFINITY]);
}

#[test]
fn quantiles_are_within_a_bucket_of_the_order_statistics() {
    let mut values = skewed(2000);
    let histogram = compute_tally(&values).histogram(VALUE_HISTOGRAM, 0);
    values.sort_by(f64::total_cmp);
    for rank in (0..2000).step_by(37) {
        let quantile = histogram.quantile((rank as f64 + 0.5) / 2000.0);
        assert!((quantile / values[rank] - 1.0).abs() <= 1.0 / 128.0, "rank {rank}: {quantile}");
    }
    assert_eq!(
        [0.0, 1.0].map(|probability| histogram.quantile(probability)),
        [values[0], values[1999]]
    );
    // These four share a bucket, across which the quantiles are spread evenly.
    let histogram =
        compute_tally(&[2.0, 256.25, 256.5, 257.0, 257.25]).histogram(VALUE_HISTOGRAM, 0);
    assert_close(histogram.quantile(0.8), 256.0 + 0.75 * 1.25);
}

#[test]
fn failures_are_counted_by_cause_and_extreme_trials_are_recorded() {
    let build_block = |first: u64, converged: usize, scores: [f64; LANES]| {
        let mut accumulator = BlockAccumulator::default();
        let (non_empty_groups, identified) = (Mask::first(6), Mask::first(converged.max(4)));
        let outcomes = Outcomes { non_empty_groups, identified, converged: Mask::first(converged) };
        for (first, sign) in [(first, 1.0), (first + 8, -1.0)] {
            accumulator.add_outcomes(first, Mask::first(7), outcomes);
            vectorized!(simd => accumulator.add_extremes(first, Lanes(scores).load(simd) * sign, Mask::first(7)));
        }
        accumulator.finish()
    };
    let mut tally = build_block(16, 5, [-1.0, -7.0, 2.0, 2.0, 0.0, 0.0, 0.0, 99.0]);
    assert_eq!(tally.failed_trials, [21, 22, 29]);
    assert_eq!(tally.extreme_trials, [(25, 7.0), (18, 2.0), (19, 2.0)]);
    tally.merge(build_block(32, 1, [2.0, 3.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]));
    tally.merge(build_block(48, 3, [0.0; LANES]));
    assert_eq!(tally.failed_trials, [21, 22, 29]);
    assert_eq!(tally.extreme_trials, [(25, 7.0), (33, 3.0), (18, 2.0)]);
    assert_eq!([tally.trials, tally.empty_group, tally.singular, tally.diverged], [42, 6, 10, 8]);
    let included = [tally.non_empty_groups(), tally.identified(), tally.converged()];
    assert_eq!(included, [36, 26, 18]);
}

#[test]
fn sample_points_are_those_of_the_first_trials() {
    let mut accumulator = BlockAccumulator::default();
    let mut build_block = |points: std::ops::Range<usize>| {
        accumulator.points_mut().extend(points.map(|index| [index as f32, 0.0]));
        accumulator.finish()
    };
    let (mut merged, single_block) = (build_block(0..5), build_block(0..2 * MAX_SAMPLE_POINTS));
    merged.merge(build_block(5..2 * MAX_SAMPLE_POINTS));
    assert_eq!(
        (single_block.points.len(), single_block.points[MAX_SAMPLE_POINTS - 1][0]),
        (MAX_SAMPLE_POINTS, (MAX_SAMPLE_POINTS - 1) as f32)
    );
    assert_eq!(merged.points, single_block.points);
}

const BLOCK_SIZE: u64 = 10;

fn build_tree(blocks: impl IntoIterator<Item = (u64, u64)>) -> BlockMergeTree {
    let (mut tree, values) = (BlockMergeTree::default(), skewed(200));
    for (block, trials) in blocks {
        let values = &values[(block * BLOCK_SIZE) as usize..][..trials as usize];
        let tally = Tally { trials, failed_trials: vec![block], ..compute_tally(values) };
        tree.add_block(block, tally, BLOCK_SIZE);
    }
    tree
}

fn build_full_tree(blocks: impl IntoIterator<Item = u64>) -> BlockMergeTree {
    build_tree(blocks.into_iter().map(|block| (block, BLOCK_SIZE)))
}

#[test]
fn merge_tree_is_independent_of_block_order_and_partition() {
    let mut in_order = build_full_tree(0..11);
    in_order.merge(build_tree([(11, 3)]));
    let mut shuffled = build_tree([(11, 3)]);
    shuffled.merge(build_full_tree([9, 2, 7, 0, 5]));
    shuffled.merge(build_full_tree([10, 8, 6, 4, 3, 1]));
    assert_eq!(shuffled, in_order);
    let stored = serde_json::to_value(&shuffled).unwrap();
    assert_eq!(stored["whole"].as_array().unwrap().len(), 3, "8 + 2 + 1 blocks");

    shuffled.compact();
    let json_length = |tree: &BlockMergeTree| serde_json::to_string(tree).unwrap().len();
    assert!(json_length(&shuffled) < json_length(&in_order));
    let total = shuffled.total();
    assert_eq!(total, in_order.total());
    assert_eq!((total.trials, shuffled.trials(), shuffled.end_block()), (113, 113, 12));
    assert_eq!(total.failed_trials, [0, 1, 2]);
}

#[test]
fn merge_tree_finds_missing_blocks_and_truncates_the_partial_block() {
    let mut tree = build_tree([(2, 10), (3, 10), (6, 10), (9, 4)]);
    assert_eq!(tree.find_missing_blocks(&[0..5, 5..12]), [0..2, 4..5, 5..6, 7..9, 10..12]);
    assert_eq!(tree.find_missing_blocks(&[3..8, 9..10]), [4..6, 7..8]);
    let requests = [[2..4, 6..10], [3..4, 6..10], [2..4, 6..9]];
    assert_eq!(requests.map(|requested| tree.is_within(&requested)), [true, false, false]);
    assert_eq!(tree.end_trial(BLOCK_SIZE), 94);
    tree.truncate_partial_block(94, BLOCK_SIZE);
    assert_eq!(tree.trials(), 34);
    tree.truncate_partial_block(95, BLOCK_SIZE);
    assert_eq!(tree.trials(), 30);
}

#[test]
fn validation_rejects_invalid_block_ranges() {
    let is_valid = |full_blocks: &[(u64, u64, u64)], (block, trials): (u64, u64)| {
        let tally = |trials| Tally { trials, ..Tally::default() };
        let range_to_json = |&(start, end, trials): &(u64, u64, u64)| serde_json::json!({ "blocks": start..end, "tally": tally(trials) });
        let full_blocks = Vec::from_iter(full_blocks.iter().map(range_to_json));
        let stored = serde_json::json!({ "whole": full_blocks, "partial": (block, tally(trials)) });
        serde_json::from_value::<BlockMergeTree>(stored).unwrap().is_valid(BLOCK_SIZE)
    };
    assert!(is_valid(&[(0, 4, 40), (4, 6, 20)], (6, 9)));
    let huge_index = 1 << 60;
    for range in [
        (0, 3, 30),
        (1, 3, 20),
        (0, 4, 39),
        (4, 0, 0),
        (0, 8, 80),
        (huge_index, huge_index + 1, 10),
    ] {
        assert!(!is_valid(&[range], (6, 9)), "{range:?}");
    }
    assert!(!is_valid(&[], (6, 10)) && !is_valid(&[], (huge_index, 9)));
}
