//! Compares the jackknife with refitting, and the relaxed iteration with its definition.

use intident_engine::{Bounds, Fit, Gram};
use nalgebra::{DMatrix, DVector};

use crate::reference::{Sample, reference_radius};
use crate::{assert_matrix_near, assert_near, create_rng};

#[test]
fn jackknife_equals_deleting_each_observation() {
    let mut rng = create_rng();
    for (shape, t, has_ties) in [((30, 1), 1.0, false), ((61, 3), 2.0, true), ((270, 9), 1.0, true)]
    {
        let sample = Sample::draw(&mut rng, shape, t, Bounds::Sample, has_ties);
        let (fit, x) = (sample.fit(), sample.x.clone().insert_column(0, 1.0));
        let method_instruments = sample.weights().transpose().insert_column(0, 1.0);
        for (jackknife, instruments, covariance) in [
            (fit.jackknife(), method_instruments, sample.covariance(None, Gram::Full)),
            (fit.least_squares_jackknife().unwrap(), x.clone(), sample.least_squares().1),
        ] {
            let mut changes = DMatrix::zeros(x.ncols(), x.nrows());
            for row in 0..x.nrows() {
                let z = instruments.clone().remove_row(row).transpose();
                let system = (&z * x.clone().remove_row(row)).lu();
                let refit = system.solve(&(z * sample.response.clone().remove_row(row))).unwrap();
                changes.set_column(row, &(refit - &jackknife.estimate));
            }
            for (k, term) in jackknife.terms.iter().enumerate() {
                assert_near(term.weights.sum / covariance[(k, k)], 1.0, 1e-9);
                assert_near(term.changes.sum / changes.row(k).norm_squared(), 1.0, 1e-7);
                assert_eq!(term.changes.max_index, changes.row(k).transpose().iamax());
                assert_eq!(jackknife.find_essential_observation(k), None);
            }
        }
    }
}

#[test]
fn indicator_of_one_observation_makes_it_essential_to_that_slope_only() {
    let x = [0.0, 1.0, 2.0, 4.0, 6.0, 7.0, 9.0, 10.0];
    let indicator = [0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0];
    let response = [3.0, -2.0, 4.0, 0.0, 14.0, 9.0, 18.0, 12.0];
    let fit = Fit::new(&[x, indicator], &response, 1.0, &[Bounds::Sample; 2]).unwrap();
    for jackknife in [fit.jackknife(), fit.least_squares_jackknife().unwrap()] {
        assert!(jackknife.terms.iter().all(|term| term.changes.sum.is_finite()));
        let essential = (0..3).map(|k| jackknife.find_essential_observation(k));
        assert!(essential.eq([None, None, Some(2)]));
    }
}

#[test]
fn only_member_of_a_group_takes_its_deleted_residual_from_least_squares() {
    // The first four observations lie on y = x, which misses the last by 3.
    let (x, response) = ([0.0, 1.0, 2.0, 3.0, 11.5], [0.0, 1.0, 2.0, 3.0, 14.5]);
    let fit = Fit::new(&[x], &response, 1.0, &[Bounds::Sample]).unwrap();
    let mut jackknife = fit.jackknife();
    assert_eq!(jackknife.find_essential_observation(1), Some(4));
    jackknife.impute_from(&fit.least_squares_jackknife().unwrap());
    assert_eq!(
        (jackknife.find_essential_observation(1), jackknife.terms[1].changes.max_index),
        (None, 4)
    );
    assert_near(jackknife.terms[1].changes.max.sqrt(), 3.0 / 10.0, 1e-9);
}

#[test]
fn relaxed_iteration_matches_its_definition_and_no_factor_beats_the_best() {
    let mut rng = create_rng();
    let mut repaired_count = 0;
    for _ in 0..100 {
        let sample = Sample::draw(&mut rng, (14, 6), 1.0, Bounds::Sample, false);
        let (fit, weights) = (sample.fit(), sample.weights());
        let best_radius = fit.best_relaxation().map(|best| fit.iteration(best).spectral_radius());
        repaired_count += usize::from(best_radius.is_some() && !fit.converges());
        for relaxation in [0.01, 0.3, 0.75, 1.0, 2.0] {
            let iteration = fit.iteration(relaxation);
            let matrix = DMatrix::identity(6, 6) - relaxation * &weights * &sample.x;
            if let Some(radius) = reference_radius(&matrix) {
                assert_near(iteration.spectral_radius(), radius, 1e-6);
                assert!(best_radius.unwrap_or(1.0) <= radius + 1e-6);
            }
            let mut slopes = DVector::zeros(6);
            for terms in iteration.iterates().take(4) {
                slopes += relaxation * &weights * (&sample.response - &sample.x * &slopes);
                let intercept = (&sample.response - &sample.x * &slopes).mean();
                assert_matrix_near(
                    &terms,
                    &slopes.clone().insert_row(0, intercept),
                    1e-9,
                    "iterate",
                );
            }
            if let Some(steps) = iteration.steps_to_converge(1e-9, 500) {
                let last = iteration.iterates().nth(steps).unwrap();
                assert_matrix_near(&last, &sample.limit(), 1e-5, "limit");
            }
        }
    }
    assert!(repaired_count > 10, "relaxation repaired only {repaired_count} divergent samples");
}

#[test]
fn large_matrices_have_the_eigenvalues_of_their_block_diagonal_form() {
    let (mut rng, n) = (create_rng(), 130);
    let mut draw = || rand::RngExt::random_range(&mut rng, -1.0..1.0);
    let rotation = DMatrix::from_fn(n, n, |_, _| draw()).qr().q();
    // With 3 distinct blocks, the eigenvalues repeat as they do in a discrete design.
    for distinct_count in [n, 3] {
        let blocks: Vec<(f64, f64)> =
            (0..distinct_count).map(|k| (draw(), f64::from(k % 2 == 0) * draw())).collect();
        let mut matrix = DMatrix::zeros(n, n);
        let mut expected = Vec::new();
        for (k, &(re, im)) in (0..n).step_by(2).zip(blocks.iter().cycle()) {
            matrix.view_mut((k, k), (2, 2)).copy_from_slice(&[re, 2.0 * im, -0.5 * im, re]);
            expected.extend([(re, im), (re, -im)]);
        }
        let mut actual =
            intident_engine::eigenvalues(&(&rotation * matrix * rotation.transpose())).unwrap();
        for (re, im) in expected {
            let index = actual.iter().position(|value| (value.re - re).hypot(value.im - im) < 1e-9);
            actual
                .swap_remove(index.unwrap_or_else(|| panic!("no eigenvalue is near {re} + {im}i")));
        }
        assert!(actual.is_empty());
    }
}
