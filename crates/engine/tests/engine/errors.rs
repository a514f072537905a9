//! `Fit::new` rejects a sample that has no estimate, and reports the responsible columns.

use std::assert_matches;

use intident_engine::{Bounds, Fit, FitError};

type Column = [f64; 8];

const A: Column = [0.0, 1.0, 2.0, 4.0, 6.0, 7.0, 9.0, 10.0];
const B: Column = [1.0, 8.0, 3.0, 10.0, 0.0, 6.0, 2.0, 9.0];
const C: Column = [0.0, 1.0, 9.0, 8.0, 7.0, 10.0, 3.0, 2.5];

fn get_fit_error(regressors: &[Column]) -> FitError {
    Fit::new(regressors, &A, 1.0, &vec![Bounds::Sample; regressors.len()]).unwrap_err()
}

#[test]
fn invalid_arguments_are_rejected() {
    let bounds = [Bounds::Sample; 2];
    assert_eq!(get_fit_error(&[]), FitError::ShapeMismatch { regressor_count: 0, bounds_count: 0 });
    assert_eq!(
        Fit::new(&[&A[..], &B[1..]], &A, 1.0, &bounds).unwrap_err(),
        FitError::LengthMismatch { regressor: 1, found: 7, expected: 8 }
    );
    assert_eq!(
        Fit::new(&[A, B], &A[1..], 1.0, &bounds).unwrap_err(),
        FitError::LengthMismatch { regressor: 0, found: 8, expected: 7 }
    );
    assert_eq!(
        Fit::new(&[A], &A, 1.0, &bounds).unwrap_err(),
        FitError::ShapeMismatch { regressor_count: 1, bounds_count: 2 }
    );
    for t in [0.99, f64::NAN, f64::INFINITY] {
        assert_matches!(Fit::new(&[A, B], &A, t, &bounds), Err(FitError::InvalidT(_)), "{t}");
    }
    assert_eq!(
        get_fit_error(&[A; 8]),
        FitError::TooFewObservations { observation_count: 8, regressor_count: 8 }
    );
    for (low, high) in [(1.0, 1.0), (2.0, 1.0), (f64::NAN, 1.0), (0.0, f64::INFINITY)] {
        let error = Fit::new(&[A, B], &A, 1.0, &[Bounds::Sample, Bounds::Known(low, high)]);
        assert_eq!(error.unwrap_err(), FitError::InvalidBounds { regressor: 1 });
    }
}

#[test]
fn out_of_range_values_are_rejected() {
    for value in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 1e61] {
        let mut invalid = B;
        invalid[3] = value;
        assert_eq!(get_fit_error(&[A, invalid]), FitError::OutOfRange { column: 1 });
        let error = Fit::new(&[A, B], &invalid, 1.0, &[Bounds::Sample; 2]).unwrap_err();
        assert_eq!(error, FitError::OutOfRange { column: 2 });
    }
    assert_eq!(get_fit_error(&[A.map(|x| x * 1e-70), B]), FitError::OutOfRange { column: 0 });
}

#[test]
fn constant_regressors_and_empty_groups_are_reported() {
    assert_eq!(get_fit_error(&[A, [0.1; 8], B]), FitError::ConstantRegressor { regressor: 1 });
    let bounds = [Bounds::Known(0.0, 30.0), Bounds::Sample, Bounds::Known(-30.0, 10.0)];
    let error = Fit::new(&[A, B, C], &A, 1.0, &bounds).unwrap_err();
    assert_eq!(error, FitError::EmptyGroups(vec![0, 2]));
}

#[test]
fn dependent_groupings_are_reported_at_any_scale() {
    let same_grouping = [4.0, 0.0, 3.0, 1.0, 10.0, 6.0, 8.0, 7.0];
    for dependent in [A, same_grouping, same_grouping.map(|x| -0.1 * x)] {
        for scale in [1.0, 1e-9, 1e9] {
            let regressors = [A.map(|x| x * scale), B.map(|x| x / scale), dependent];
            assert_eq!(
                get_fit_error(&regressors),
                FitError::DependentGroupings(vec![0, 2]),
                "{scale}"
            );
        }
    }
}

#[test]
fn collinear_regressors_are_reported_at_any_scale() {
    let sum = std::array::from_fn(|i| 0.7 * A[i] + 0.7 * B[i]);
    for scale in [1.0, 1e-9, 1e9] {
        let regressors = [A, C, B.map(|x| x * scale), sum];
        assert_eq!(get_fit_error(&regressors), FitError::Collinear(vec![0, 2, 3]), "{scale}");
    }
}
