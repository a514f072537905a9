//! Compares each of eight SIMD lanes with the reference implementation.

use intident_engine::{
    Chunk, Covariance, Cuts, Estimator, FixedWeights, Gram, GroupSums, Iterates, LANES, Lanes,
    LeastSquares, Mask, Outcomes, Spectrum,
};
use nalgebra::{DMatrix, DVector};
use rand::RngExt;

use crate::agreement::{CASES, SIZES, TOLERANCE};
use crate::reference::{Sample, reference_radius};
use crate::{assert_matrix_near, assert_near, create_rng, for_each_instruction_set};

#[test]
fn each_lane_matches_the_reference_implementation() {
    for_each_instruction_set(|instruction_set| {
        let mut rng = create_rng();
        for n in SIZES {
            for (index, (t, bounds, has_ties)) in
                CASES.into_iter().enumerate().take(if n > 30 { 3 } else { 6 })
            {
                let shape = (6 * n + 2 * index + 3, n);
                let samples =
                    [(); LANES].map(|()| Sample::draw(&mut rng, shape, t, bounds, has_ties));
                let row_count = [Chunk::optimal_row_count(n), Chunk::MAX_ROWS, 7][(index + n) % 3];
                check_lanes(
                    &samples,
                    row_count,
                    &format!("{instruction_set}, n={n}, case {index}"),
                );
            }
        }
    });
}

const ORIGIN: f64 = 5.0;

/// Splits `samples`, one per lane, into chunks of up to `row_count` rows: (values, row count).
fn build_chunks(samples: &[Sample; LANES], row_count: usize) -> Vec<(Vec<Lanes>, usize)> {
    let (observation_count, n) = samples[0].x.shape();
    let value = |i, k| {
        Lanes::from_fn(|lane| {
            if k < n { samples[lane].x[(i, k)] - ORIGIN } else { samples[lane].response[i] }
        })
    };
    let chunk = |start: usize| {
        let row_range = start..observation_count.min(start + row_count);
        (
            (0..=n).flat_map(|k| row_range.clone().map(move |i| value(i, k))).collect(),
            row_range.len(),
        )
    };
    (0..observation_count).step_by(row_count).map(chunk).collect()
}

fn accumulate_sums(
    samples: &[Sample; LANES],
    row_count: usize,
) -> (GroupSums, LeastSquares, Vec<Cuts>) {
    let n = samples[0].x.ncols();
    let regressor_cuts = |k| {
        let low = Lanes::from_fn(|lane| samples[lane].range(k).0 - ORIGIN);
        let high = Lanes::from_fn(|lane| samples[lane].range(k).1 - ORIGIN);
        Cuts::new(ORIGIN, low, high, samples[0].t)
    };
    let cuts: Vec<_> = (0..n).map(regressor_cuts).collect();
    let (mut sums, mut least_squares) =
        (GroupSums::new(n, true).with_overlaps(), LeastSquares::new(n));
    // The second pass checks that `clear` resets all state.
    for _ in 0..2 {
        sums.clear();
        least_squares.clear();
        for (values, row_count) in build_chunks(samples, row_count) {
            sums.add_chunk(Chunk::new(&values, row_count, n + 1), &cuts);
            least_squares.add_chunk(Chunk::new(&values, row_count, n + 1));
        }
    }
    (sums, least_squares, cuts)
}

fn check_lanes(samples: &[Sample; LANES], row_count: usize, case: &str) {
    let n = samples[0].x.ncols();
    let (mut sums, mut least_squares, cuts) = accumulate_sums(samples, row_count);
    let mut estimator = Estimator::new(n);
    let outcomes = estimator.update(&mut sums, &cuts);
    assert_eq!(outcomes.identified, Mask::ALL, "{case}");
    assert_eq!(least_squares.update(&sums), Mask::ALL, "{case}");

    let [mut limit, mut least_squares_terms] = [(); 2].map(|()| Lanes::zeros(n + 1));
    estimator.solve_limit(&mut limit);
    least_squares.write_estimate(&estimator, &mut least_squares_terms);
    let mut iterates = Iterates::new(n);
    iterates.reset(&estimator);
    iterates.advance();
    let (mut covariance, mut limit_covariance) =
        (Covariance::new(n), Lanes::zeros((n + 1) * (n + 1)));
    covariance.reset(&estimator, &sums);
    covariance.advance_to_limit(&estimator);
    covariance.write_matrix(&estimator, Gram::Full, &mut limit_covariance);
    let mut spectrum = Spectrum::new(n);
    spectrum.update(&estimator, intident_engine::Mask::ALL);
    let residual_sum_of_squares = least_squares.residual_sum_of_squares(&estimator, &limit[1..]);
    let mut matrix_times_slopes = limit[1..].to_vec();
    iterates.apply_matrix(&mut matrix_times_slopes);

    for (lane, sample) in samples.iter().enumerate() {
        let label = |part| format!("{part}, lane {lane}, {case}");
        let to_vector = |terms: &[Lanes]| DVector::from_fn(n + 1, |k, _| terms[k][lane]);
        let to_matrix = |entries: &[Lanes], size| {
            DMatrix::from_fn(size, size, |k, l| entries[k * size + l][lane])
        };
        let matrix = sample.iteration_matrix();
        assert_matrix_near(&to_matrix(&spectrum.matrix, n), &matrix, TOLERANCE, &label("ε"));
        assert_matrix_near(&to_vector(&limit), &sample.limit(), TOLERANCE, &label("limit"));
        assert_matrix_near(
            &to_vector(iterates.terms(&estimator)),
            &sample.iterates(1)[1],
            TOLERANCE,
            &label("B¹"),
        );
        assert_matrix_near(
            &to_matrix(&limit_covariance, n + 1),
            &sample.covariance(None, Gram::Full),
            TOLERANCE,
            &label("C"),
        );
        assert_matrix_near(
            &to_vector(&least_squares_terms),
            &sample.least_squares().0,
            TOLERANCE,
            &label("least squares"),
        );
        let expected = sample.residuals(&sample.limit()).norm_squared();
        assert_near(residual_sum_of_squares[lane], expected, TOLERANCE * expected);
        let expected = &matrix * sample.limit().remove_row(0);
        assert_matrix_near(
            &DVector::from_fn(n, |k, _| matrix_times_slopes[k][lane]),
            &expected,
            TOLERANCE,
            case,
        );
        assert_near(spectrum.sum_of_squares[lane], matrix.norm_squared(), TOLERANCE);
        let determinant = spectrum.determinant_sign[lane] * spectrum.log_determinant[lane].exp();
        let determinant_scale = (matrix.norm_squared() / n as f64).sqrt().powi(n as i32);
        assert_near(determinant, matrix.determinant(), TOLERANCE * determinant_scale + 1e-14);
        // For large n the determinant is below that absolute tolerance, so compare logarithms too.
        let is_well_conditioned = matrix.singular_values().min() > 1e-4;
        if is_well_conditioned {
            let expected = matrix.determinant();
            assert_eq!(spectrum.determinant_sign[lane], expected.signum(), "{}", label("sign"));
            assert_near(spectrum.log_determinant[lane], expected.abs().ln(), 1e-6);
        }
        if let Some(radius) = reference_radius(&matrix).filter(|radius| (radius - 1.0).abs() > 1e-6)
        {
            assert_eq!(outcomes.converged.contains(lane), radius < 1.0, "{}", label("convergence"));
            assert_near(spectrum.max_modulus[lane], radius, 1e-5);
        }
        if n < 10 && is_well_conditioned {
            let moduli = spectrum.eigenvalues(lane).unwrap().into_iter().map(|z| z.re.hypot(z.im));
            assert_near(spectrum.min_modulus[lane], moduli.fold(f64::MAX, f64::min), 1e-5);
        }
    }
}

#[test]
fn fixed_weights_match_the_reference_on_new_responses() {
    let (mut rng, row_count) = (create_rng(), 20);
    // These give bands of each size, and last bands that are full and partial.
    let shapes =
        [(9, 1), (19, 2), (47, 3), (61, 4), (90, 7), (400, 8), (500, 5), (700, 12), (900, 17)];
    let cases = shapes.into_iter().flat_map(|shape| CASES.map(|case| (shape, case)));
    for ((observation_count, n), (t, bounds, has_ties)) in cases {
        let design = Sample::draw(&mut rng, (observation_count, n), t, bounds, has_ties);
        let mut draw_responses = || {
            [(); LANES].map(|()| Sample {
                response: DVector::from_fn(observation_count, |_, _| rng.random_range(-5.0..9.0)),
                ..design.clone()
            })
        };
        let (first, samples) = (draw_responses(), draw_responses());
        let (mut sums, mut least_squares, cuts) = accumulate_sums(&first, row_count);
        let mut estimator = Estimator::new(n);
        estimator.update(&mut sums, &cuts);
        least_squares.update(&sums);
        let (mut weights, mut class_sums) = (FixedWeights::new(&estimator), Vec::new());
        for (values, row_count) in build_chunks(&first, row_count) {
            weights.push_chunk(Chunk::new(&values, row_count, n + 1), &cuts, true);
        }
        for responses in [&first, &samples] {
            for (index, (values, row_count)) in
                build_chunks(responses, row_count).into_iter().enumerate()
            {
                weights.add_response_chunk(
                    index,
                    &values[n * row_count..],
                    &mut class_sums,
                    &mut estimator,
                    Some(&mut least_squares),
                );
            }
        }

        let [mut limit, mut least_squares_terms] = [(); 2].map(|()| Lanes::zeros(n + 1));
        estimator.solve_limit(&mut limit);
        least_squares.write_estimate(&estimator, &mut least_squares_terms);
        let residual_sum_of_squares =
            least_squares.residual_sum_of_squares(&estimator, &limit[1..]);
        for (lane, sample) in samples.iter().enumerate() {
            let to_vector = |terms: &[Lanes]| DVector::from_fn(n + 1, |k, _| terms[k][lane]);
            assert_matrix_near(&to_vector(&limit), &sample.limit(), TOLERANCE, "limit");
            let expected = sample.least_squares().0;
            assert_matrix_near(
                &to_vector(&least_squares_terms),
                &expected,
                TOLERANCE,
                "least squares",
            );
            let expected = sample.residuals(&sample.limit()).norm_squared();
            assert_near(residual_sum_of_squares[lane], expected, TOLERANCE * expected);
        }
    }
}

/// Without a response, the LU factorisation only separates divergent from unidentified samples.
#[test]
fn outcomes_classify_each_lane() {
    let x1 = [0.0, 1.0, 2.0, 4.0, 6.0, 7.0, 9.0, 10.0];
    let convergent = [1.0, 8.0, 3.0, 10.0, 0.0, 6.0, 2.0, 9.0];
    let divergent = [0.0, 0.0, 0.0, 10.0, 0.0, 10.0, 10.0, 10.0];
    let x2 = [convergent, divergent, x1, [4.0; 8], [6.0; 8], convergent, convergent, convergent];
    let first = x1.map(Lanes::splat).into_iter();
    let values: Vec<_> = first.chain((0..8).map(|i| Lanes::from_fn(|lane| x2[lane][i]))).collect();
    let cuts = [Cuts::from_bounds(0.0, (0.0, 10.0), 1.0); 2];
    let mut sums = GroupSums::new(2, false);
    sums.add_chunk(Chunk::new(&values, 8, 2), &cuts);
    let mut estimator = Estimator::new(2);
    let Outcomes { non_empty_groups, identified, converged } = estimator.update(&mut sums, &cuts);
    let lane_indexes = |mask: Mask| Vec::from_iter(mask.lanes());
    assert_eq!(lane_indexes(!non_empty_groups), [3, 4]);
    assert_eq!(lane_indexes(!identified), [2, 3, 4]);
    assert_eq!(lane_indexes(!converged), [1, 2, 3, 4]);
    assert_eq!(lane_indexes(converged & Mask::first(7)), [0, 5, 6]);
    assert_eq!(converged.count(), 4);
    assert_eq!(estimator.group_sizes()[1].map(|size| size[3]), [8.0, 0.0]);

    // Two observations cannot identify two slopes and an intercept.
    let two_observations = [0.0, 10.0, 9.0, 2.0].map(Lanes::splat);
    sums.clear();
    sums.add_chunk(Chunk::new(&two_observations, 2, 2), &cuts);
    let expected = Outcomes { non_empty_groups: Mask::ALL, ..Outcomes::default() };
    assert_eq!(estimator.update(&mut sums, &cuts), expected);
}
