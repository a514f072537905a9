//! The intervals and tests of estimates that are functions of means and variances.

use super::*;

const ALPHA: f64 = 1e-3;
const COUNT: u64 = 40_000;
const TAILS: Tails = Tails::Kurtosis(50.0);

/// The moments of `COUNT` values, half of them at each of `centre` ± `sd`.
fn two_point_moments(centre: f64, sd: f64) -> Moments {
    let mut moments = Moments::repeat(centre - sd, COUNT / 2);
    moments.merge(Moments::repeat(centre + sd, COUNT / 2));
    moments
}

/// The moments of u, v, u + v and u − v, with Var u = 4, Var v = 9 and Cov(u, v) = 4.
fn create_pair_moments() -> [Moments; 4] {
    [4.0, 9.0, 21.0, 5.0].map(|variance: f64| two_point_moments(0.0, variance.sqrt()))
}

/// Checks that the conservative interval of `estimate` is the range of `formula` over the corners
/// of its components' intervals, which share `ALPHA` equally.
#[track_caller]
fn assert_range<const K: usize>(
    estimate: Estimate,
    components: [Estimate; K],
    formula: impl Fn([f64; K]) -> f64,
) {
    let intervals =
        components.map(|part| part.with_tails(TAILS).safe_interval(ALPHA / K as f64, 1.0));
    let values = (0..1 << K).map(|corner| {
        formula(std::array::from_fn(|k| [intervals[k].lower, intervals[k].upper][corner >> k & 1]))
    });
    let [lower, upper] = [f64::min, f64::max].map(|select| values.clone().reduce(select).unwrap());
    assert_interval(estimate.with_tails(TAILS).safe_interval(ALPHA, 1.0), lower, upper);
}

#[test]
fn conservative_interval_is_the_range_of_the_formula() {
    let moments = create_pair_moments();
    let (pair, [u, v, sum, difference]) = (moments.each_ref(), moments.each_ref());
    let variance = Estimate::variance;
    assert_range(Estimate::shifted_mean(u, 3.0), [Estimate::mean(u)], |[mean]| mean + 3.0);
    assert_range(Estimate::standard_deviation(u), [variance(u)], |[u]| u.sqrt());
    assert_range(
        Estimate::covariance(pair, [1.0, 3.0]),
        [sum, difference].map(variance),
        |[s, d]| (s - d) / 12.0,
    );
    assert_range(Estimate::variance_ratio(pair, false), [u, v].map(variance), |[u, v]| u / v);
    assert_range(Estimate::variance_ratio(pair, true), [u, difference].map(variance), |[u, d]| {
        u / (u + d)
    });
    assert_range(Estimate::correlation(pair), moments.each_ref().map(variance), |[u, v, s, d]| {
        (s - d) / (s + d) * (u + v) / (2.0 * (u * v).sqrt())
    });
    let positive =
        [(3.0, 1.0), (7.0, 2.0), (10.0, 2.5)].map(|(centre, sd)| two_point_moments(centre, sd));
    let [u, v, _] = positive.each_ref();
    assert_range(
        Estimate::root_of_mean_ratio(positive.each_ref()),
        [u, v].map(Estimate::mean),
        |[u, v]| (u / v).sqrt(),
    );
    assert_range(
        Estimate::kurtosis_from_squares(u),
        [variance(u), Estimate::mean(u)],
        |[variance, mean]| 1.0 + variance / (mean * mean),
    );
    let negative = Estimate::correlation([pair[0], pair[1], difference, sum]).with_tails(TAILS);
    assert!(contains(negative.safe_interval(ALPHA, 1.0), -2.0 / 3.0));
}

#[test]
fn projected_interval_is_that_of_a_repeated_sample() {
    let moments = moments_of(&skewed(100));
    let mut tripled = moments;
    (0..2).for_each(|_| tripled.merge(moments));
    // 300 trials are the fewest for this kurtosis.
    let [estimate, repeated] =
        [moments, tripled].map(|moments| Estimate::mean(&moments).with_tails(Tails::Kurtosis(8.0)));
    let expected = repeated.safe_interval(0.1, 1.0);
    assert_interval(estimate.safe_interval(0.1, 3.0), expected.lower, expected.upper);
}

/// The sample has a kurtosis of 1, so the standard error must come from the known kurtosis of 50.
#[test]
fn approximate_interval_allows_for_the_known_tails() {
    let moments = create_pair_moments();
    let (pair, square) = (moments.each_ref(), two_point_moments(3.0, 1.0));
    let to_radius = |trial_sd: f64| student_quantile(COUNT as f64 - 1.0) * trial_sd / 200.0;
    let summarise = |estimate: Estimate| {
        (estimate.value().unwrap(), estimate.with_tails(TAILS).interval().unwrap())
    };
    for (estimate, relative_sd) in [
        (Estimate::variance(pair[1]), 7.0),
        (Estimate::standard_deviation(pair[1]), 3.5),
        (Estimate::root_mean_square(pair[1]), 47_f64.sqrt() / 2.0),
        (Estimate::variance_ratio(pair, false), 47_f64.sqrt()),
        (Estimate::kurtosis_from_squares(&square), 0.7),
    ] {
        let ((value, interval), factor) = (summarise(estimate), to_radius(relative_sd).exp());
        assert_interval(interval, value / factor, value * factor);
    }
    let unbiased = COUNT as f64 / (COUNT as f64 - 1.0);
    for (estimate, trial_sd) in [
        (Estimate::mean(pair[1]), 3.0 * unbiased.sqrt()),
        (Estimate::covariance(pair, [1.0; 2]), 6.5 * unbiased * 47_f64.sqrt()),
        (Estimate::correlation(pair), 5.0 / 9.0 * 48_f64.sqrt()),
    ] {
        let ((value, interval), radius) = (summarise(estimate), to_radius(trial_sd));
        assert_interval(interval, value - radius, value + radius);
    }
    let constant = Estimate::mean(&Moments::repeat(0.0, 100)).with_tails(Tails::Range(9.0));
    assert_close(constant.interval().unwrap().upper, student_quantile(99.0) * 0.06);
}

#[test]
fn rounding_error_widens_intervals_and_tests() {
    let constant = |value| Moments::repeat(value, COUNT);
    let round = |estimate: Estimate| estimate.with_tails(TAILS).with_rounding(0.25);
    assert_interval(round(Estimate::mean(&constant(3.0))).interval().unwrap(), 2.75, 3.25);
    let interval = round(Estimate::variance(&constant(3.0))).interval().unwrap();
    assert_interval(interval, -0.03125, 0.03125);
    let sd = Estimate::standard_deviation(&two_point_moments(0.0, 3.0)).with_tails(TAILS);
    assert_close(
        round(sd.clone()).safe_interval(ALPHA, 1.0).upper,
        sd.safe_interval(ALPHA, 1.0).upper + 0.25,
    );

    let [run, baseline] =
        [3.0, 5.0].map(|shift| round(Estimate::shifted_mean(&constant(4.0), shift)));
    let [test] = &run.list_tests(&baseline)[..] else { panic!("a mean has one test") };
    assert_eq!(test.values, [7.0, 9.0]);
    assert_interval((test.accepted_range)(ALPHA), 6.5, 7.5);
}
