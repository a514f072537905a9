//! Equations (5) and (6) restate (1) to (3).

use super::prelude::*;

use intident_engine::{Bounds, Fit};
use nalgebra::{DMatrix, DVector};

pub(super) const CLAIM: Claim = Claim {
    id: "matrix_form",
    title: "The matrix form (5), (6) is the scheme (1) to (3)",
    short_name: "the matrix form",
    topic: Topic::Iteration,
    location: "Equations (5) and (6)",
    formula: r"B^m = B^0 + \varepsilon B^{m-1},\qquad \varepsilon = I - WX",
    reading: "The indices of (6) are exchanged, as listed in the errata.",

    discussion: "One step of (1) to (3) is computed literally, and compared with (5). No simulation is \
        involved.",
    collect_evidence,
    ..Claim::EMPTY
};

fn collect_evidence(builder: &mut EvidenceBuilder) {
    let x: Vec<Vec<f64>> = (1..=3)
        .map(|k| (0..20).map(|j| f64::from(k * (j + 1) * (j + k)).sin()).collect())
        .collect();
    let response: Vec<f64> =
        (0..20).map(|j| x[0][j] + 2.0 * x[1][j] + 3.0 * x[2][j] + (j as f64).cos()).collect();
    let Ok(fit) = Fit::new(&x, &response, 1.0, &[Bounds::Known(-1.0, 1.0); 3]) else { return };

    // With these bounds τ = 1 and the cut is at 0.
    let contrast = |k: usize, values: &[f64]| {
        let mean = |sign: f64| {
            let members = || values.iter().zip(&x[k]).filter(|(_, x)| sign * **x > 0.0);
            members().map(|(value, _)| value).sum::<f64>() / members().count() as f64
        };
        mean(1.0) - mean(-1.0)
    };
    let initial_iterate = DVector::from_fn(3, |k, _| contrast(k, &response));
    let fitted: Vec<f64> =
        (0..20).map(|j| (0..3).map(|k| initial_iterate[k] * x[k][j]).sum()).collect();
    let create_cases = |matrix: DMatrix<f64>| {
        let next_iterate = &initial_iterate + matrix * &initial_iterate;
        (0..3)
            .map(|k| {
                (
                    format!("b{} after one step", k + 1),
                    2.0 * initial_iterate[k] - contrast(k, &fitted),
                    next_iterate[k],
                )
            })
            .collect()
    };
    builder.compare_exact_values(
        UnderConditions,
        "One step on a sample with n = 3 and N = 20",
        create_cases(fit.iteration_matrix()),
        Absolute(1e-9),
    );
    builder.compare_exact_values(
        Misprint,
        "The same step, with the printed indices",
        create_cases(fit.iteration_matrix().transpose()),
        Absolute(1e-9),
    );
}
