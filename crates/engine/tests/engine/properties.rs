//! Invariance and equivariance of the fit under transformations of the data.

use intident_engine::{Bounds, Gram};
use nalgebra::DVector;
use rand::RngExt;
use rand::seq::SliceRandom;
use rand_pcg::Pcg64;

use crate::reference::Sample;
use crate::{assert_matrix_near, assert_near, create_rng};

/// Checks `property` on 300 samples of random shapes, half of which have values on the cuts.
fn for_each_sample(mut property: impl FnMut(&Sample, &mut Pcg64)) {
    let mut rng = create_rng();
    for case in 0..300 {
        let n = rng.random_range(1..15);
        let shape = (rng.random_range(3 * n + 2..12 * n), n);
        let t = [1.0, 2.0, 3.0][case % 3];
        let sample = Sample::draw(&mut rng, shape, t, Bounds::Sample, case % 2 == 0);
        property(&sample, &mut rng);
    }
}

#[test]
fn noiseless_response_recovers_the_true_coefficients() {
    let mut iterate_check_count = 0;
    for_each_sample(|sample, rng| {
        let true_coefficients =
            DVector::from_fn(sample.x.ncols() + 1, |_, _| rng.random_range(-9.0..9.0));
        let response = sample.x.clone().insert_column(0, 1.0) * &true_coefficients;
        let fit = Sample { response, ..sample.clone() }.fit();
        assert_matrix_near(&fit.estimate(), &true_coefficients, 1e-9, "limit");
        assert_matrix_near(
            &fit.least_squares().unwrap().estimate,
            &true_coefficients,
            1e-9,
            "least squares",
        );
        if fit.spectral_radius() < 0.8 {
            assert_matrix_near(
                &fit.iterates().nth(300).unwrap(),
                &true_coefficients,
                1e-9,
                "iterate",
            );
            iterate_check_count += 1;
        }
    });
    assert!(iterate_check_count > 0, "no sample had ρ < 0.8");
}

#[test]
fn scaling_regressors_rescales_the_slopes() {
    for_each_sample(|sample, rng| {
        let scales = DVector::from_fn(sample.x.ncols(), |_, _| {
            10_f64.powf(rng.random_range(-20.0..20.0)) * if rng.random() { 1.0 } else { -1.0 }
        });
        let mut scaled = sample.clone();
        scaled.x.column_iter_mut().zip(&scales).for_each(|(mut column, &scale)| column *= scale);
        let (before, after) = (sample.fit(), scaled.fit());

        let swap_if_negative = |((lower, upper), &scale): (_, &f64)| {
            if scale < 0.0 { (upper, lower) } else { (lower, upper) }
        };
        let sizes: Vec<_> =
            before.group_sizes().into_iter().zip(&scales).map(swap_if_negative).collect();
        assert_eq!(after.group_sizes(), sizes);
        assert_eq!(after.converges(), before.converges());
        assert_near(after.spectral_radius(), before.spectral_radius(), 1e-6);
        let scales = scales.insert_row(0, 1.0);
        assert_matrix_near(
            &after.estimate().component_mul(&scales),
            &before.estimate(),
            1e-9,
            "limit",
        );
        let covariance =
            after.covariance(None, Gram::Full).component_mul(&(&scales * scales.transpose()));
        assert_matrix_near(&covariance, &before.covariance(None, Gram::Full), 1e-9, "C");
        let [before, after] = [before, after].map(|fit| fit.least_squares().unwrap().estimate);
        assert_matrix_near(&after.component_mul(&scales), &before, 1e-9, "least squares");
    });
}

#[test]
fn fit_is_row_order_invariant_and_column_order_equivariant() {
    for_each_sample(|sample, rng| {
        let [rows, columns] = [sample.x.nrows(), sample.x.ncols()].map(|count| {
            let mut order = Vec::from_iter(0..count);
            order.shuffle(rng);
            order
        });
        let x = sample.x.select_rows(&rows).select_columns(&columns);
        let shuffled = Sample { x, response: sample.response.select_rows(&rows), ..*sample };
        let (before, after) = (sample.fit(), shuffled.fit());
        let terms: Vec<_> = [0].into_iter().chain(columns.iter().map(|k| k + 1)).collect();
        assert_matrix_near(
            &after.estimate(),
            &before.estimate().select_rows(&terms),
            1e-9,
            "limit",
        );
        let covariance =
            before.covariance(None, Gram::Full).select_rows(&terms).select_columns(&terms);
        assert_matrix_near(&after.covariance(None, Gram::Full), &covariance, 1e-9, "C");
        assert_eq!(after.converges(), before.converges());
    });
}

#[test]
fn large_offset_causes_no_loss_of_precision() {
    for_each_sample(|sample, _| {
        // Multiples of 1/64 stay exact after adding 1e9, so any error comes from the estimator.
        let round = |value: f64| (value * 64.0).round() / 64.0;
        let unshifted =
            Sample { x: sample.x.map(round), response: sample.response.map(round), ..*sample };
        let shifted = Sample {
            x: unshifted.x.add_scalar(1e9),
            response: unshifted.response.add_scalar(1e9),
            ..unshifted
        };
        let (unshifted, shifted) = (unshifted.fit(), shifted.fit());
        assert_eq!(shifted.group_sizes(), unshifted.group_sizes());
        assert_matrix_near(&shifted.iteration_matrix(), &unshifted.iteration_matrix(), 1e-10, "ε");
        assert_matrix_near(
            &shifted.estimate().remove_row(0),
            &unshifted.estimate().remove_row(0),
            1e-9,
            "slopes",
        );
        assert_matrix_near(
            &DVector::from(shifted.residuals()),
            &DVector::from(unshifted.residuals()),
            1e-9,
            "residuals",
        );
        let [unshifted, shifted] =
            [unshifted, shifted].map(|fit| fit.least_squares().unwrap().estimate.remove_row(0));
        assert_matrix_near(&shifted, &unshifted, 1e-9, "least squares");
    });
}
