//! Estimates against their influence functions, and intervals against exact probabilities.

mod derived;
mod quantile;
mod summaries;

use statrs::distribution::{Binomial, Discrete, Hypergeometric};

use super::permutation::Scores;
use super::test_support::{assert_close, mean, moments_of, skewed};
use super::*;

const TRIALS: u32 = 400;

fn contains(interval: Interval, value: f64) -> bool {
    (interval.lower..=interval.upper).contains(&value)
}

#[track_caller]
fn assert_interval(actual: Interval, lower: f64, upper: f64) {
    let error = (actual.lower - lower).abs().max((actual.upper - upper).abs());
    assert!(error < 1e-8 * (1.0 + upper.abs()), "{actual:?} is not [{lower}, {upper}]");
}

/// The probability of the counts of Binomial(`trials`, `probability`) that satisfy `predicate`.
fn sum_binomial(trials: u64, probability: f64, predicate: impl Fn(u64) -> bool) -> f64 {
    let distribution = Binomial::new(probability, trials).unwrap();
    let is_possible = |&count: &u64| distribution.pmf(count) > 1e-30;
    (0..=trials)
        .filter(is_possible)
        .filter(|&count| predicate(count))
        .map(|count| distribution.pmf(count))
        .sum()
}

/// The moments of `successes` ones and `trials` − `successes` zeros.
fn bernoulli_moments(successes: u64, trials: u64) -> Moments {
    let mut moments = Moments::from((trials - successes, 0.0, [0.0; 3], 0.0, 0.0));
    moments.merge((successes, 1.0, [0.0; 3], 1.0, 1.0).into());
    moments
}

#[test]
fn critical_values_match_scipy() {
    assert_close(normal_critical(1e-9), 6.109_410_204_869);
    for (degrees_of_freedom, t) in [
        (1.0, 12.706_204_736),
        (2.0, 4.302_652_730),
        (89.0, 1.986_978_700),
        (90.0, 1.986_674_541),
        (1e9, 1.959_963_987),
    ] {
        assert!((student_quantile(degrees_of_freedom) - t).abs() < 5e-8, "{degrees_of_freedom}");
    }
}

#[test]
fn containment_requires_the_whole_interval() {
    use Containment::{Inside, Outside, Overlapping};
    let allowed = Interval::around(5.0, 2.0);
    let actual = [1.0, 2.0, 3.5, 4.0, 6.0, 6.5, 8.0, 9.0]
        .map(|centre| Interval::around(centre, 1.0).containment(allowed));
    assert_eq!(
        actual,
        [Outside, Overlapping, Overlapping, Inside, Inside, Overlapping, Overlapping, Outside]
    );
    assert_eq!(Interval::EVERYTHING.containment(allowed), Overlapping);
    assert_eq!(allowed.to_string(), "[3.0000, 7.0000]");
}

#[test]
fn binomial_bound_exceeds_the_exact_tail_by_little() {
    for (trials, probability) in [(5_u64, 0.3), (64, 0.5), (1000, 0.002), (3000, 0.95)] {
        for successes in (0..=trials).step_by(trials.div_ceil(150) as usize) {
            let exact = sum_binomial(trials, probability, |count| count >= successes);
            let bound = binomial_upper_tail(successes as f64, trials as f64, probability);
            assert!(bound >= exact * (1.0 - 1e-9), "{successes} of {trials}: {bound} < {exact}");
            assert!(
                !(1e-20..1e-6).contains(&exact) || bound < 1.15 * exact,
                "{successes} of {trials}"
            );
        }
    }
    // At 10¹³ trials the tail is normal: P(Z > 6) = 9.87e-10.
    let bound = binomial_upper_tail(5e12 + 6.0 * 2.5e12_f64.sqrt(), 1e13, 0.5);
    assert!((9.87e-10..1.03e-9).contains(&bound), "{bound}");
}

#[test]
fn proportion_intervals_cover_at_every_probability() {
    let estimate = Estimate::proportion(30, 200);
    assert_eq!((estimate.value(), estimate.trials()), (Some(0.15), 200));
    assert_close(estimate.mcse().unwrap(), (32.0 * 172.0 / 204_f64.powi(3)).sqrt());
    assert_eq!(
        estimate.safe_interval(1e-6, 2.0),
        Estimate::proportion(60, 400).safe_interval(1e-6, 1.0)
    );
    assert_close(
        Estimate::proportion(100, 100).safe_interval(1e-6, 1.0).lower,
        5e-7_f64.powf(0.01),
    );
    assert_eq!(Estimate::proportion(0, 0).value(), None);
    // Wilson's intervals, from SciPy.
    assert_interval(estimate.interval().unwrap(), 0.107_135_935_6, 0.206_055_792_8);
    assert_interval(
        Estimate::proportion(4, 200).interval().unwrap(),
        0.007_804_426_4,
        0.050_287_086_9,
    );
    for extreme in [3, 197].map(|successes| Estimate::proportion(successes, 200)) {
        assert_eq!(extreme.interval(), Some(extreme.safe_interval(0.05, 1.0)));
    }
    for probability in (1..60).map(|step| 0.5 * 0.88_f64.powi(step)) {
        let miss_rate = |interval: &dyn Fn(Estimate) -> Interval| {
            sum_binomial(200, probability, |count| {
                !contains(interval(Estimate::proportion(count, 200)), probability)
            })
        };
        assert!(miss_rate(&|estimate| estimate.interval().unwrap()) < 0.08, "{probability}");
        assert!(miss_rate(&|estimate| estimate.safe_interval(1e-3, 1.0)) <= 1e-3, "{probability}");
    }
}

/// Checks an estimate's value, and that its standard error is that of the mean `influence`.
#[track_caller]
fn assert_estimate(
    estimate: Estimate,
    value: f64,
    influence: impl Iterator<Item = f64>,
    tolerance: f64,
) {
    let influence = Vec::from_iter(influence);
    let centre = mean(&influence, |x| x);
    let error = (mean(&influence, |x| (x - centre).powi(2)) / f64::from(TRIALS)).sqrt();
    assert_close(estimate.value().unwrap(), value);
    let ratio = estimate.mcse().unwrap() / error;
    assert!((ratio - 1.0).abs() <= tolerance, "the error is {ratio} times the expected one");
}

#[test]
fn variance_of_a_small_sample_has_the_exact_standard_error() {
    // Var s² = σ⁴·(kurtosis − (R − 3)/(R − 1))/R, with s² = 1.2 for σ² and a kurtosis of 1.
    let estimate = Estimate::variance(&moments_of(&[-1.0, 1.0].repeat(3)));
    assert_close(estimate.mcse().unwrap(), 1.2 * (0.4 / 6.0_f64).sqrt());
}

fn centre_values(values: Vec<f64>) -> Vec<f64> {
    let centre = mean(&values, |x| x);
    values.iter().map(|value| value - centre).collect()
}

#[test]
fn standard_errors_match_influence_functions() {
    let u = centre_values(skewed(TRIALS));
    let v = centre_values(u.iter().zip(u.iter().rev()).map(|(a, b)| a - 2.0 * b * b).collect());
    let pairs = || u.iter().copied().zip(v.iter().copied());
    let moments = |function: &dyn Fn(f64, f64) -> f64| {
        moments_of(&Vec::from_iter(pairs().map(|(u, v)| function(u, v))))
    };
    let combinations = |[a, b]: [f64; 2]| -> [Moments; 4] {
        [
            moments(&|u, _| u),
            moments(&|_, v| v),
            moments(&|u, v| a * u + b * v),
            moments(&|u, v| a * u - b * v),
        ]
    };
    let (uu, vv, uv) =
        (moments(&|u, _| u * u).mean, moments(&|_, v| v * v).mean, moments(&|u, v| u * v).mean);
    // The unbiased standard errors differ from the delta method's by O(1/trials).
    let (unbiased, tolerance) = (400.0 / 399.0, 3.0 / 400.0);

    assert_estimate(
        Estimate::shifted_mean(&moments(&|u, _| u + 2.0), 3.0),
        5.0,
        u.iter().copied(),
        tolerance,
    );
    let squares = u.iter().map(|u| u * u);
    assert_estimate(Estimate::variance(&moments_of(&u)), uu * unbiased, squares, tolerance);
    let covariance = Estimate::covariance(combinations([3.0, 0.2]).each_ref(), [3.0, 0.2]);
    assert_estimate(covariance, uv * unbiased, pairs().map(|(u, v)| u * v), tolerance);
    let shifted = moments(&|u, _| u + 1.0);
    let sd = (uu * unbiased).sqrt();
    let influence = u.iter().map(|u| u * u / (2.0 * sd));
    assert_estimate(Estimate::standard_deviation(&shifted), sd, influence, tolerance);
    let rms = (uu + 1.0).sqrt();
    let influence = u.iter().map(|u| (u + 1.0).powi(2) / (2.0 * rms));
    assert_estimate(Estimate::root_mean_square(&shifted), rms, influence, tolerance);
    let ratio_influence = || pairs().map(|(u, v)| uu / vv * (u * u / uu - v * v / vv));
    assert_estimate(
        Estimate::variance_ratio(combinations([1.0; 2]).each_ref(), false),
        uu / vv,
        ratio_influence(),
        1e-9,
    );
    let squares = [moments(&|u, _| u * u), moments(&|_, v| v * v), moments(&|u, v| u * u + v * v)];
    let root = (uu / vv).sqrt();
    let influence = ratio_influence().map(|change| change / (2.0 * root));
    assert_estimate(Estimate::root_of_mean_ratio(squares.each_ref()), root, influence, 1e-9);
    let fourth = moments(&|_, v| v.powi(4)).mean;
    let influence = v.iter().map(|v| (v.powi(4) - 2.0 * fourth * v * v / vv) / (vv * vv));
    assert_estimate(
        Estimate::kurtosis_from_squares(&squares[1]),
        fourth / (vv * vv),
        influence,
        1e-9,
    );

    let equal_variances = [
        moments(&|u, _| u),
        moments(&|_, v| v * root),
        moments(&|u, v| u + v * root),
        moments(&|u, v| u - v * root),
    ];
    let r = uv * root / uu;
    let influence = pairs().map(|(u, v)| (u * v * root - r * (u * u + v * v * uu / vv) / 2.0) / uu);
    assert_estimate(Estimate::correlation(equal_variances.each_ref()), r, influence, 1e-9);
}

/// Two-point distributions with a rare value are the hardest for a sample's own moments.
#[test]
fn moment_bounds_cover_bernoulli_distributions() {
    let alpha = 0.01;
    for (probability, trials) in [(0.5_f64, 200), (0.2, 500), (0.02, 4000), (0.002, 30_000)] {
        let variance = probability * (1.0 - probability);
        let kurtosis = Tails::Kurtosis(1.0 / variance - 3.0);
        let miss_rate = |estimate: fn(&Moments) -> Estimate, tails, true_value| {
            let interval = |count| {
                estimate(&bernoulli_moments(count, trials))
                    .with_tails(tails)
                    .safe_interval(alpha, 1.0)
            };
            assert!(interval((probability * trials as f64) as u64).is_finite());
            sum_binomial(trials, probability, |count| !contains(interval(count), true_value))
        };
        assert!(miss_rate(Estimate::variance, kurtosis, variance) <= alpha, "{probability}");
        for tails in [kurtosis, Tails::Range(1.0), Tails::Binomial(1.0)] {
            assert!(
                miss_rate(Estimate::mean, tails, probability) <= alpha,
                "{probability}, {tails:?}"
            );
        }
        let is_missed = |count| {
            let moments = bernoulli_moments(count, trials);
            let radius = self_normalised_radius(
                trials as f64,
                moments.moment_about(probability, 2),
                variance,
                alpha,
            );
            (moments.mean - probability).abs() > radius
        };
        assert!(
            (1e-5..alpha).contains(&sum_binomial(trials, probability, is_missed)),
            "{probability}"
        );
    }
}

/// The expected values are roots of the inequalities, found with SciPy.
#[test]
fn moment_bounds_solve_their_inequalities() {
    let moments = moments_of(&skewed(TRIALS));
    let centre = moments.mean;
    for (tails, radius) in [
        (Tails::Symmetric, 0.243_048_437_850),
        (Tails::Kurtosis(5.0), 0.328_277_331_448),
        (Tails::Range(6.0), 0.465_557_945_462),
    ] {
        assert_interval(tails.bound_mean(&moments, 400.0, 0.01), centre - radius, centre + radius);
    }
    assert_close(Tails::Replicates.bound_mean(&moments, 400.0, 0.01).upper, 0.883_991_632_598);
    let variance = Tails::Kurtosis(5.0).bound_variance(&moments, 400.0, 0.01);
    assert_interval(variance, 1.563_955_431_6, 3.453_542_482_3);
    let counts = Tails::Binomial(8.0).bound_mean(&Moments::repeat(2.0, 50), 50.0, 0.01);
    let proportion = Estimate::proportion(100, 400).safe_interval(0.01, 1.0);
    assert_interval(counts, 8.0 * proportion.lower, 8.0 * proportion.upper);
}

#[test]
fn moment_bounds_are_close_to_the_normal_ones() {
    // A million values with mean 0, variance 1 and kurtosis 3.
    let moments = (1_000_000, 0.0, [1e6, 0.0, 3e6], -5.0, 5.0).into();
    let (alpha, z) = (1e-9, normal_critical(1e-9));
    let interval = |estimate: Estimate, tails| estimate.with_tails(tails).safe_interval(alpha, 1.0);
    let variance = interval(Estimate::variance(&moments), Tails::Kurtosis(3.0));
    for distance in [
        interval(Estimate::mean(&moments), Tails::Kurtosis(3.0)).upper,
        interval(Estimate::mean(&moments), Tails::Symmetric).upper,
        (variance.upper - 1.0) / 2_f64.sqrt(),
        (1.0 - variance.lower) / 2_f64.sqrt(),
    ] {
        assert!((1.0..1.17).contains(&(distance * 1e3 / z)), "{distance}");
    }
    // A known kurtosis of 19 triples both intervals, although the sample does not show it.
    let heavy = Estimate::variance(&moments).with_tails(Tails::Kurtosis(19.0));
    assert!(
        (3.0..3.1)
            .contains(&((heavy.safe_interval(alpha, 1.0).upper - 1.0) / (variance.upper - 1.0)))
    );
    assert!((heavy.interval().unwrap().upper - 1.0 - 1.96 * 18e-6_f64.sqrt()).abs() < 1e-4);
}

#[test]
fn moment_without_known_tails_or_enough_trials_has_no_conservative_interval() {
    let is_bounded = |count, tails| {
        Estimate::mean(&moments_of(&skewed(count)))
            .with_tails(tails)
            .safe_interval(0.1, 1.0)
            .is_finite()
    };
    assert!(!is_bounded(49, Tails::Symmetric) && is_bounded(50, Tails::Symmetric));
    assert!(!is_bounded(399, Tails::Kurtosis(10.0)) && is_bounded(400, Tails::Kurtosis(10.0)));
    assert!(!is_bounded(400, Tails::Unknown));
    assert_eq!(Estimate::mean(&moments_of(&skewed(1))).mcse(), None);
    assert_eq!(Estimate::variance(&moments_of(&skewed(9)).square()).mcse(), None);
    assert_eq!(Estimate::mean(&moments_of(&[1.0, 1e99])).value(), None);
}

#[test]
fn permutation_bound_holds_for_the_hypergeometric_distribution() {
    for (counts @ [first, second], successes) in
        [([80, 80], 80), ([10, 150], 40), ([150, 10], 4), ([60, 100], 25)]
    {
        let distribution = Hypergeometric::new(first + second, successes, first).unwrap();
        for alpha in [0.05, 1e-4] {
            let is_rejected = |&count: &u64| {
                let samples = [(count, counts[0]), (successes - count, counts[1])]
                    .map(|(k, n)| bernoulli_moments(k, n));
                let scores = Scores::from_values(samples.each_ref());
                (scores.means[0] - scores.means[1]).abs() > scores.critical_difference(alpha)
            };
            let possible = successes.saturating_sub(second)..=successes.min(first);
            let rate: f64 = possible.filter(is_rejected).map(|count| distribution.pmf(count)).sum();
            assert!(rate <= alpha && (first != 80 || rate > 0.0), "{counts:?}: {rate}");
        }
    }
    // One value of 1 among 99 of 0: sd = √0.0099, and Bernstein's term is 0.99·0.8·level/3.
    let scores = Scores::from_counts(&[(0.0, [19.0, 80.0]), (1.0, [1.0, 0.0])]);
    let level = (200.0 * std::f64::consts::PI.sqrt()).ln();
    let expected = (0.0099_f64.sqrt() * (0.5 + (32.0 * level).sqrt()) + 0.264 * level) / 16.0;
    assert_close(scores.critical_difference(0.01), expected);
    // In large samples it is within a tenth of the normal approximation.
    let scores = Scores::from_counts(&[(0.0, [5e5; 2]), (1.0, [5e5; 2])]);
    let ratio = scores.critical_difference(1e-9) / (normal_critical(1e-9) * 0.5 * 2e-6_f64.sqrt());
    assert!((1.0..1.1).contains(&ratio), "{ratio}");
}
