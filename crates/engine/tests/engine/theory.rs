//! The formulas against values derived by hand or computed independently.

use std::f64::consts::PI;

use intident_engine::theory::{
    Group, Grouping, bound_w, finite_n_probability, integrate, is_finite_n_validated,
    min_sample_size_18, probability_18,
};
use nalgebra::{DMatrix, DVector};
use rand::RngExt;

use crate::{assert_near, create_rng};

/// The grouping at t = 1 of a distribution symmetric about 0, whose upper half has this `mean`.
fn symmetric_grouping(mean: f64, variance: f64, tau: f64) -> Grouping {
    let half = |mean: f64| Group { probability: 0.5, mean, variance: variance - mean * mean };
    Grouping { lower: half(-mean), upper: half(mean), tau, variance }
}

fn arcsine_grouping() -> Grouping {
    symmetric_grouping(2.0 / PI, 0.5, 1.0)
}

/// Unequal groups, with κ = 1.25, 1/p₁ + 1/p₂ = 6 and r = 1/1.44.
const SKEWED: Grouping = Grouping {
    lower: Group { probability: 0.25, mean: -1.5, variance: 0.2 },
    upper: Group { probability: 0.5, mean: 1.0, variance: 0.3 },
    tau: 2.0,
    variance: 1.5,
};

#[test]
fn estimate_and_entry_variances_match_known_values() {
    let [uniform, skewed] = [Grouping::uniform(2.0), SKEWED].map(|grouping| {
        [
            grouping.variance_14(),
            grouping.variance_corrected(),
            grouping.entry_variance_paper(),
            grouping.off_diagonal_variance(),
            grouping.diagonal_variance(),
        ]
    });
    let expected = [2.25, 3.375, 0.75, 1.125, 0.125, 1.0, 0.96, 1.5, 2.25, 0.35];
    for (actual, expected) in uniform.into_iter().chain(skewed).zip(expected) {
        assert_near(actual, expected, 1e-12);
    }
    let narrower = Grouping { tau: 0.5, ..SKEWED };
    assert_near(narrower.variance_14(), 16.0, 1e-12);
    assert_near(narrower.off_diagonal_variance(), 36.0, 1e-12);
}

/// A normal vector's squared length has mean tr Σ + μ·μ, and variance 2·tr Σ² + 4·μ·Σμ.
#[test]
fn sum_of_squares_moments_match_the_normal_quadratic_form() {
    let (n, observation_count) = (5, 7);
    let (off_diagonal, diagonal) = (2.25 / 7.0, 0.35 / 7.0);
    let is_diagonal = |entry: usize| entry.is_multiple_of(n + 1);
    let means = DVector::from_fn(n * n, |entry, _| if is_diagonal(entry) { -0.25 } else { 0.0 });
    let covariance = DMatrix::from_fn(n * n, n * n, |a, b| match a == b {
        true if is_diagonal(a) => diagonal,
        true => off_diagonal,
        false if b == a % n * n + a / n => off_diagonal / 1.44,
        false => 0.0,
    });
    let (mean, variance) = SKEWED.sum_of_squares_moments(n, observation_count);
    assert_near(mean, covariance.trace() + means.norm_squared(), 1e-12);
    let quadratic_form = means.dot(&(&covariance * &means));
    assert_near(variance, 2.0 * covariance.norm_squared() + 4.0 * quadratic_form, 1e-12);
}

#[test]
fn the_ellipse_reaches_minus_1_at_the_threshold() {
    let ellipse = SKEWED.ellipse(0.25);
    assert_near(ellipse.centre, -0.5625, 1e-12);
    assert_near(ellipse.real_semi_axis, 0.75 * 2.44 / 1.44, 1e-12);
    assert_near(ellipse.imaginary_semi_axis, 0.75 * 0.44 / 1.44, 1e-12);
    let critical = SKEWED.ellipse(1.0 / SKEWED.convergence_threshold().unwrap());
    assert_near(critical.centre - critical.real_semi_axis, -1.0, 1e-12);
}

#[test]
fn finite_n_validation_rejects_arguments_outside_its_range() {
    let with_probabilities = |lower, upper| Grouping {
        lower: Group { probability: lower, ..Grouping::uniform(1.0).lower },
        upper: Group { probability: upper, ..Grouping::uniform(1.0).upper },
        ..Grouping::uniform(1.0)
    };
    for (grouping, n, observation_count, expected) in [
        (Grouping::uniform(1.0), 5, 15, true),
        (Grouping::uniform(1.0), 5, 14, false),
        (Grouping::uniform(1.0), 50, 250, true),
        (Grouping::uniform(1.0), 51, 255, false),
        (Grouping::uniform(1.0), 1, 4, false),
        // The predicted failure probabilities are 0.031 and 0.028.
        (Grouping::uniform(1.0), 10, 60, true),
        (Grouping::uniform(1.0), 10, 61, false),
        (Grouping::uniform(2.0), 5, 25, true),
        (Grouping::uniform(2.0), 5, 24, false),
        (Grouping::uniform(2.0), 11, 55, false),
        (Grouping::uniform(3.0), 5, 25, false),
        (arcsine_grouping(), 5, 40, true),
        (arcsine_grouping(), 5, 39, false),
        (symmetric_grouping(1.0 / 3.0, 1.0 / 6.0, 1.0), 5, 15, false),
        (with_probabilities(0.48, 0.5), 5, 20, false),
    ] {
        let actual = is_finite_n_validated(&grouping, n, observation_count);
        assert_eq!(actual, expected, "n={n}, N={observation_count}, {grouping:?}");
    }
}

#[test]
fn kappa_efficiency_and_threshold_match_known_values() {
    let half_normal_mean = (2.0 / PI).sqrt();
    for (grouping, kappa, efficiency, threshold, tolerance) in [
        (Grouping::uniform(1.0), 1.0, 0.75, 5.914, 5e-4),
        (Grouping::uniform(2.0), 1.0, 8.0 / 9.0, 5.84, 5e-3),
        (symmetric_grouping(1.0 / 3.0, 1.0 / 6.0, 1.0), 2.0 / 3.0, 2.0 / 3.0, 1.91, 5e-3),
        (arcsine_grouping(), 4.0 / PI, 8.0 / (PI * PI), 15.7, 5e-2),
        (
            symmetric_grouping(half_normal_mean, 1.0, 3.0),
            2.0 * half_normal_mean / 3.0,
            2.0 / PI,
            1.57,
            5e-3,
        ),
    ] {
        assert_near(grouping.kappa(), kappa, 1e-12);
        assert_near(grouping.efficiency(), efficiency, 1e-12);
        assert_near(grouping.convergence_threshold().unwrap(), threshold, tolerance);
    }
    assert_eq!(
        symmetric_grouping(1.0, 1.0, 1.0).convergence_threshold(),
        None,
        "two levels never converge"
    );
}

#[test]
fn probability_18_matches_reference_values() {
    let uniform = Grouping::uniform(1.0);
    for (n, observation_count, probability) in [
        (2, 4, 0.9805),
        (2, 8, 0.9999),
        (3, 5, 0.9514),
        (3, 12, 0.9999),
        (5, 15, 0.9944),
        (5, 26, 1.0),
        (10, 30, 1.0),
        (10, 60, 1.0),
        (20, 120, 1.0),
    ] {
        assert_near(probability_18(&uniform, n, observation_count), probability, 5e-5);
    }
    // By adaptive quadrature in SciPy.
    for (n, observation_count, probability) in [
        (2, 2, 0.874_539_424),
        (3, 2, 0.869_815_790),
        (4, 3, 0.951_627_379),
        (6, 10, 0.997_784_020),
        (20, 3, 1.0),
        (2, 900, 1.0),
    ] {
        assert_near(probability_18(&uniform, n, observation_count), probability, 1e-6);
    }
    assert_eq!(
        [2, 3, 5, 10].map(|n| min_sample_size_18(&uniform, n, 0.95)),
        [4, 5, 2, 1].map(Some)
    );
}

#[test]
fn finite_n_probability_matches_reference_values() {
    for (n, observation_count, probability) in [
        (2, 8, 0.9514),
        (3, 12, 0.9368),
        (5, 15, 0.7330),
        (5, 26, 0.9596),
        (10, 30, 0.4292),
        (10, 60, 0.9685),
        (20, 120, 0.9549),
    ] {
        assert_near(
            finite_n_probability(&Grouping::uniform(1.0), n, observation_count),
            probability,
            5e-5,
        );
    }
    assert_near(finite_n_probability(&Grouping::uniform(2.0), 5, 26), 0.9619, 5e-5);
    assert_near(finite_n_probability(&arcsine_grouping(), 5, 50), 0.8521, 5e-5);
    assert_near(finite_n_probability(&SKEWED, 3, 9), 0.407_187_684, 1e-8);
    assert_near(finite_n_probability(&SKEWED, 3, 30), 0.944_590_094, 1e-8);
    assert_eq!(
        [(3, 3), (2000, 2001)].map(|(n, observation_count)| finite_n_probability(
            &SKEWED,
            n,
            observation_count
        )),
        [0.0; 2]
    );
}

#[test]
fn w_bounds_the_smallest_singular_value_and_not_the_largest() {
    let mut rng = create_rng();
    for n in (2..30).cycle().take(200) {
        let matrix = DMatrix::<f64>::from_fn(n, n, |_, _| rng.random_range(-1.0..1.0));
        let (sum, values) = (matrix.norm_squared(), matrix.singular_values());
        let w = bound_w(n, sum, matrix.determinant().abs().ln());
        assert!(0.0 < w && w <= values.min().powi(2) * (1.0 + 1e-6), "n={n}");
        assert!(values.max().powi(2) <= (sum - w) * (1.0 + 1e-9), "n={n}");
    }
    // K = 3·2² and 4·3³.
    assert_near(bound_w(3, 5.0, 2_f64.ln()), 5.0 - (125_f64 - 12.0 * 4.0).cbrt(), 1e-12);
    assert_near(bound_w(4, 5.0, 2_f64.ln()), 5.0 - (625_f64 - 108.0 * 4.0).powf(0.25), 1e-12);
    assert_eq!(bound_w(3, 0.0, f64::NEG_INFINITY), 0.0);
}

#[test]
fn integral_of_the_reciprocal_equals_the_logarithm() {
    assert_near(integrate(1.0, 3.0, 5, f64::recip), 3_f64.ln(), 1e-14);
}
