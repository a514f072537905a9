//! Operations on summaries, against the same operations on the values.

use super::*;

#[test]
fn transformed_moments_are_those_of_the_transformed_values() {
    for sign in [1.0, -1.0] {
        let values = Vec::from_iter(skewed(TRIALS).iter().map(|value| sign * value));
        let moments = moments_of(&values);
        let transform = |function: fn(f64) -> f64| {
            moments_of(&Vec::from_iter(values.iter().copied().map(function)))
        };
        let mut symmetric = moments;
        symmetric.merge(transform(|x| -x));
        for (actual, expected, powers) in [
            (moments.scale(3.0), transform(|x| 3.0 * x), 2..=4),
            (moments.square(), transform(|x| x * x), 2..=2),
            (moments.symmetrise(), symmetric, 2..=4),
            (Moments::repeat(sign, 400), moments_of(&[sign; 400]), 2..=4),
        ] {
            assert_eq!(actual.count, 400);
            for power in powers {
                assert_close(actual.moment_about(0.5, power), expected.moment_about(0.5, power));
            }
            assert_close(actual.max_deviation(), expected.max_deviation());
        }
        let max_distance =
            |centre: f64| values.iter().fold(0.0, |max, x| (x - centre).abs().max(max));
        assert_close(moments.max_magnitude(), max_distance(0.0));
        assert_close(moments.max_deviation(), max_distance(moments.mean));
    }
}

#[test]
fn squared_scores_are_the_squared_deviations_from_the_pooled_mean() {
    let values = skewed(TRIALS);
    let centre = mean(&values, |x| x);
    let squares = Vec::from_iter(values.iter().map(|x| (x - centre).powi(2)));
    let split = |values: &[f64]| [moments_of(&values[..90]), moments_of(&values[90..])];
    let actual = Scores::from_squares(split(&values).each_ref());
    let expected = Scores::from_values(split(&squares).each_ref());
    assert_close(actual.means[0], expected.means[0]);
    // Only the bound on the largest score differs, and at this level it has little weight.
    let ratio = actual.critical_difference(0.5) / expected.critical_difference(0.5);
    assert!((1.0..1.05).contains(&ratio), "{ratio}");
}

#[test]
fn interval_arithmetic_gives_the_range_of_the_results() {
    let divisor = Interval { lower: 2.0, upper: 5.0 };
    for (lower, upper, quotient) in [(3.0, 7.0, [0.6, 3.5]), (-7.0, -3.0, [-3.5, -0.6])] {
        let interval = Interval { lower, upper };
        assert_interval(interval.divide(divisor), quotient[0], quotient[1]);
        assert_interval(interval.subtract(divisor), lower - 5.0, upper - 2.0);
        assert_interval(interval.widen(3.0), lower - 3.0, upper + 3.0);
    }
    for (lower, upper) in [(0.0, 1.0), (-1.0, 1.0), (1.0, f64::INFINITY)] {
        assert_eq!(divisor.divide(Interval { lower, upper }), Interval::EVERYTHING);
    }
}
