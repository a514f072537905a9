//! Compares `Fit` with the reference implementation.

use intident_engine::{Bounds, Fit, Gram};
use nalgebra::{DMatrix, DVector, dmatrix, dvector};

use crate::reference::{RANGE, Sample, reference_radius};
use crate::{assert_matrix_near, assert_near, create_rng, for_each_instruction_set};

/// Regressor counts on both sides of every threshold at which a different kernel is selected.
pub const SIZES: [usize; 22] =
    [1, 2, 3, 4, 5, 6, 7, 8, 9, 11, 12, 13, 16, 17, 18, 19, 20, 23, 25, 33, 64, 70];
const KNOWN: Bounds = Bounds::Known(RANGE.0, RANGE.1);
/// (t, bounds, whether values lie on the cuts). In the last case some values are out of bounds.
pub const CASES: [(f64, Bounds, bool); 6] = [
    (1.0, KNOWN, false),
    (1.0, KNOWN, true),
    (2.0, KNOWN, true),
    (1.0, Bounds::Sample, false),
    (1.7, Bounds::Sample, false),
    (3.0, Bounds::Known(2.0, 10.0), true),
];
pub const TOLERANCE: f64 = 1e-8;

#[test]
fn fit_matches_the_worked_example() {
    let x1 = [0.0, 1.0, 2.0, 4.0, 6.0, 7.0, 9.0, 10.0];
    let x2 = [1.0, 8.0, 3.0, 10.0, 0.0, 6.0, 2.0, 9.0];
    let response = [3.0, -2.0, 4.0, 0.0, 14.0, 9.0, 18.0, 12.0];
    for_each_instruction_set(|instruction_set| {
        let fit = Fit::new(&[x1, x2], &response, 1.0, &[Bounds::Sample; 2]).unwrap();
        assert_matrix_near(
            &fit.iteration_matrix(),
            &dmatrix![-0.25, 0.25; -0.25, -0.35],
            1e-14,
            instruction_set,
        );
        assert_near(fit.spectral_radius(), 0.387_298_334_6, 1e-10);
        assert!(fit.converges());
        assert_eq!((fit.group_sizes(), fit.taus()), (vec![(4, 4); 2], vec![5.0; 2]));
        assert_matrix_near(
            &fit.iterates().next().unwrap().remove_row(0),
            &dvector![2.4, -1.0],
            1e-14,
            instruction_set,
        );
        let estimate = dvector![4.074_285_714_3, 1.708_571_428_6, -1.057_142_857_1];
        assert_matrix_near(&fit.estimate(), &estimate, 1e-10, instruction_set);
        let slopes = fit.covariance(None, Gram::Full).remove_row(0).remove_column(0);
        let covariance =
            dmatrix![0.012_310_204_1, -0.000_163_265_3; -0.000_163_265_3, 0.010_612_244_9];
        assert_matrix_near(&slopes, &covariance, 1e-8, instruction_set);

        let is_within_tolerance =
            |terms: DVector<f64>| (terms - &estimate).remove_row(0).amax() <= 1e-6 * estimate[1];
        let steps = fit.iterates().take(99).position(is_within_tolerance).unwrap();
        assert_eq!(fit.steps_to_converge(1e-6, steps), Some(steps));
        assert_eq!(fit.steps_to_converge(1e-6, steps - 1), None);
        for scale in [1e-4, 1e4] {
            let x = [x1, x2.map(|x| x * scale)];
            let rescaled = Fit::new(&x, &response, 1.0, &[Bounds::Sample; 2]).unwrap();
            for tolerance in (1..12).map(|digits| 0.1_f64.powi(digits)) {
                let expected = fit.steps_to_converge(tolerance, 99).unwrap();
                assert_eq!(rescaled.steps_to_converge(tolerance, 99), Some(expected));
            }
        }
    });
}

#[test]
fn two_level_factorial_is_identified_but_does_not_converge() {
    let x = [[-1.0, 1.0, -1.0, 1.0], [-1.0, -1.0, 1.0, 1.0]];
    let fit = Fit::new(&x, &[-4.0, 0.0, 2.0, 6.0], 1.0, &[Bounds::Sample; 2]).unwrap();
    assert_matrix_near(&fit.iteration_matrix(), &-DMatrix::identity(2, 2), 1e-14, "ε");
    assert_matrix_near(&fit.estimate(), &dvector![1.0, 2.0, 3.0], 1e-14, "estimate");
    assert!(!fit.converges());
    assert_eq!(fit.steps_to_converge(1e-6, 1000), None);
}

#[test]
fn fit_matches_the_reference_implementation() {
    for_each_instruction_set(|instruction_set| {
        let (mut rng, mut radius_check_count) = (create_rng(), 0);
        for n in SIZES {
            for (index, (t, bounds, has_ties)) in CASES.into_iter().enumerate() {
                let observation_count =
                    if n < 10 && index % 2 == 1 { 1001 } else { 5 * n + index + 1 };
                let sample = Sample::draw(&mut rng, (observation_count, n), t, bounds, has_ties);
                let case = format!("{instruction_set}, n={n}, case {index}");
                radius_check_count += usize::from(check_fit(&sample, &case));
            }
        }
        assert!(2 * radius_check_count > SIZES.len() * CASES.len(), "{radius_check_count}");
    });
}

/// Returns whether ρ was compared too, which requires a reference value that is not close to 1.
fn check_fit(sample: &Sample, case: &str) -> bool {
    let (fit, matrix, limit) = (sample.fit(), sample.iteration_matrix(), sample.limit());
    let label = |part| format!("{part}, {case}");
    let sizes: Vec<_> =
        sample.groups().iter().map(|[lower, upper]| (lower.len(), upper.len())).collect();
    assert_eq!(fit.group_sizes(), sizes, "{case}");
    assert_matrix_near(&fit.iteration_matrix(), &matrix, TOLERANCE, &label("ε"));
    assert_matrix_near(&fit.estimate(), &limit, TOLERANCE, &label("limit"));
    assert_matrix_near(
        &DVector::from(fit.residuals()),
        &sample.residuals(&limit),
        TOLERANCE,
        &label("residuals"),
    );
    let mut iterates = fit.iterates();
    for expected in sample.iterates(3) {
        assert_matrix_near(&iterates.next().unwrap(), &expected, TOLERANCE, &label("iterate"));
    }
    for step in [Some(0), Some(2), None] {
        for gram in [Gram::Full, Gram::Diagonal] {
            assert_matrix_near(
                &fit.covariance(step, gram),
                &sample.covariance(step, gram),
                TOLERANCE,
                &label("C"),
            );
        }
    }
    let radius = reference_radius(&matrix).filter(|radius| (radius - 1.0).abs() > 1e-6);
    if let Some(radius) = radius {
        assert_near(fit.spectral_radius(), radius, 1e-5);
        assert_eq!(fit.converges(), radius < 1.0, "{case}");
    }
    let (actual, (estimate, covariance)) = (fit.least_squares().unwrap(), sample.least_squares());
    assert_matrix_near(&actual.estimate, &estimate, TOLERANCE, &label("least squares"));
    assert_matrix_near(
        &actual.covariance,
        &covariance,
        TOLERANCE,
        &label("least-squares covariance"),
    );
    assert_matrix_near(
        &DVector::from(actual.residuals),
        &sample.residuals(&estimate),
        TOLERANCE,
        &label("least-squares residuals"),
    );
    radius.is_some()
}
