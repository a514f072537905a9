//! Tests of the engine against a reference implementation of the paper and against known values.

mod agreement;
mod convergence;
mod errors;
mod fit;
mod lanes;
mod properties;
mod reference;
mod theory;

use std::collections::HashSet;
use std::sync::{Mutex, PoisonError};

use intident_engine::simd;
use nalgebra::{Dim, Matrix, Storage};
use rand::SeedableRng;
use rand_pcg::Pcg64;

/// Runs `test` once per instruction set. The selection is process-wide, so callers hold a mutex.
fn for_each_instruction_set(test: impl Fn(&str)) {
    static SELECTION_LOCK: Mutex<()> = Mutex::new(());
    let _guard = SELECTION_LOCK.lock().unwrap_or_else(PoisonError::into_inner);
    let mut levels = HashSet::new();
    for name in simd::available_instruction_sets().into_iter().rev() {
        assert!(simd::select_instruction_set(name));
        let is_new_level = levels.insert(std::mem::discriminant(&simd::current_level()));
        assert!(is_new_level, "selecting {name} did not change the SIMD level");
        test(name);
    }
    assert!(!levels.is_empty() && !simd::select_instruction_set("no such set"));
}

/// A generator seeded from `INTIDENT_TEST_SEED` (default 1). Every test must pass for any seed.
fn create_rng() -> Pcg64 {
    let seed = std::env::var("INTIDENT_TEST_SEED").map_or(1, |seed| seed.parse().unwrap());
    Pcg64::seed_from_u64(seed)
}

#[track_caller]
fn assert_near(actual: f64, expected: f64, tolerance: f64) {
    assert!(
        (actual - expected).abs() <= tolerance,
        "got {actual}, expected {expected} ± {tolerance}"
    );
}

/// Compares entrywise, with `tolerance` relative to the largest absolute entry of `expected`.
#[track_caller]
fn assert_matrix_near<R: Dim, C: Dim>(
    actual: &Matrix<f64, R, C, impl Storage<f64, R, C>>,
    expected: &Matrix<f64, R, C, impl Storage<f64, R, C>>,
    tolerance: f64,
    label: &str,
) {
    assert_eq!(actual.shape(), expected.shape(), "{label}");
    let absolute_tolerance = tolerance * expected.amax().max(1e-3);
    for (actual, expected) in actual.iter().zip(expected.iter()) {
        assert!(
            (actual - expected).abs() <= absolute_tolerance,
            "{label}: got {actual}, expected {expected}"
        );
    }
}
