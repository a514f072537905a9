//! The intervals and tests of quantiles.

use std::sync::Arc;

use super::*;
use crate::stats::test_support::histogram_of;

fn estimate_quantile(
    values: impl Iterator<Item = f64>,
    probability: f64,
    support: Support,
) -> Estimate {
    Estimate::quantile(&histogram_of(&Vec::from_iter(values)).into(), probability, support)
}

/// Each of the integers from 0 to 199, which have a bucket each, `copy_count` times.
fn list_integers(copy_count: usize) -> impl Iterator<Item = f64> {
    (0..200).cycle().take(200 * copy_count).map(f64::from)
}

#[test]
fn quantile_interval_includes_its_bucket_and_order_statistics() {
    let mut values = skewed(TRIALS);
    let histogram = Arc::new(histogram_of(&values));
    values.sort_by(f64::total_cmp);
    let interval =
        Estimate::quantile(&histogram, 0.25, Support::Continuous(0.0)).safe_interval(1e-3, 1.0);
    // The true quantile lies below the interval if this few values are below it, and likewise above.
    let [below, above] =
        [interval.lower, interval.upper].map(|end| values.partition_point(|&x| x < end) as u64);
    let miss_rate = sum_binomial(400, 0.25, |count| count <= below || count >= above);
    assert!((1e-4..1e-3).contains(&miss_rate), "{miss_rate}");

    // A tenth of the values are an atom on a bucket's edge, and the others share its bucket.
    let values: Vec<_> =
        (0..10_000).map(|index| 0.5 + f64::from((index % 10).min(1)) * 0.003).collect();
    let estimate = Estimate::quantile(&histogram_of(&values).into(), 0.05, Support::Rounded(1e-9));
    assert!(contains(estimate.interval().unwrap(), 0.5 - 1e-12) && estimate.mcse() > Some(5e-4));

    let extreme = Estimate::quantile(&histogram, 0.005, Support::Integer);
    assert_eq!((extreme.value(), extreme.mcse()), (Some(-1.0), None));
    assert_eq!(extreme.safe_interval(1e-6, 1.0).lower, f64::NEG_INFINITY);
}

#[test]
fn histogram_tests_ignore_differences_within_rounding() {
    let rejected_count = |scale: f64, rounding| {
        let [run, baseline] = [scale, 1e-16].map(|scale| {
            let values = Vec::from_iter(skewed(TRIALS).iter().map(|value| value * scale));
            Estimate::quantile(&histogram_of(&values).into(), 0.5, Support::Continuous(rounding))
        });
        let tests = run.list_tests(&baseline);
        tests.iter().filter(|test| !contains((test.accepted_range)(1e-6), test.values[1])).count()
    };
    assert_eq!([rejected_count(1e-16, 0.0), rejected_count(-4e-15, 1e-12)], [0, 0]);
    assert!(rejected_count(-4e-15, 0.0) > 0 && rejected_count(1e-9, 1e-12) > 0);
}

#[test]
fn integer_quantile_is_bounded_by_order_statistics() {
    let estimate =
        |copy_count| estimate_quantile(list_integers(copy_count), 0.25, Support::Integer);
    let counts = Interval::binomial_count(0.25, 200.0, 0.01);
    assert_interval(estimate(1).safe_interval(0.01, 1.0), counts.lower - 1.0, counts.upper);
    assert_eq!(estimate(1).safe_interval(0.01, 3.0), estimate(3).safe_interval(0.01, 1.0));
    let extreme = estimate_quantile(list_integers(1), 0.995, Support::Integer);
    assert_eq!((extreme.mcse(), extreme.safe_interval(0.01, 1.0).upper), (None, f64::INFINITY));
}

#[test]
fn quantile_error_combines_sampling_bucket_and_rounding() {
    // Uniform on (0, 8), so the density is 1/8 and the bucket that holds 2.4 is 1/64 wide.
    let values = || (0..10_000).map(|index| (f64::from(index) + 0.5) * 8e-4);
    let sampling_error = 8.0 * (0.3 * 0.7 / 1e4_f64).sqrt();
    for (support, width) in [
        (Support::Continuous(0.0), 1.0 / 64.0),
        (Support::Continuous(0.1), 1.0 / 64.0 + 0.2),
        (Support::Rounded(0.1), 1.0 / 64.0 + 0.2 * 3.4),
    ] {
        let mcse = estimate_quantile(values(), 0.3, support).mcse().unwrap();
        let ratio = mcse / sampling_error.hypot(width / 12_f64.sqrt());
        assert!((ratio - 1.0).abs() < 0.01, "{support:?}: {ratio}");
    }
}

#[test]
fn median_is_tested_by_its_sides_and_by_ranks() {
    let [run, baseline] = [[-9.0, -5.0, -1.0, 3.0, 5.0], [-3.0, 0.0, 1.0, 7.0, 9.0]]
        .map(|values| estimate_quantile(values.into_iter(), 0.5, Support::Continuous(0.0)));
    let tests = run.list_tests(&baseline);
    // The pooled median is 1. A score is (midrank − ½)/10.
    let expected = [[0.6, 0.6], [0.39, 0.61], [0.54, 0.46]];
    assert_eq!(tests.len(), expected.len());
    assert_eq!(tests[0].statistic, "fraction below 1.008");
    for (test, expected) in tests.iter().zip(expected) {
        test.values
            .into_iter()
            .zip(expected)
            .for_each(|(actual, expected)| assert_close(actual, expected));
    }
}

#[test]
fn integer_quantiles_agree_if_their_intervals_overlap() {
    let run = estimate_quantile(list_integers(1), 0.25, Support::Integer);
    let baseline =
        estimate_quantile(list_integers(2).map(|value| value + 7.0), 0.25, Support::Integer);
    let [own, stored] = [&run, &baseline].map(|estimate| estimate.safe_interval(0.005, 1.0));
    let accepted = (run.list_tests(&baseline)[0].accepted_range)(0.01);
    assert_interval(accepted, own.lower - (stored.upper - 57.0), own.upper + (57.0 - stored.lower));
}
