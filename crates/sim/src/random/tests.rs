use std::collections::HashSet;
use std::f64::consts::{FRAC_PI_2, PI};
use std::sync::{Mutex, PoisonError};

use intident_engine::{LANES, Lanes, simd};
use rand::Rng;
use rand_pcg::Pcg32;

use super::math::{cos_sin, exp_m1, ln, quarter_sin, transform};
use super::pcg::BANK_COUNT;
use super::{SeedKey, Stream, StreamKind};

/// Runs `test` on each instruction set. The selection is process-wide, so a mutex serialises calls.
fn run_on_every_instruction_set<T>(test: impl Fn() -> T) -> Vec<(&'static str, T)> {
    static LOCK: Mutex<()> = Mutex::new(());
    let _guard = LOCK.lock().unwrap_or_else(PoisonError::into_inner);
    let run = |name| {
        assert!(simd::select_instruction_set(name));
        (name, test())
    };
    simd::available_instruction_sets().into_iter().rev().map(run).collect()
}

fn new_stream() -> Stream {
    SeedKey::new(1, "cell").stream(0, StreamKind::Noise)
}

fn collect_draws(vector_count: usize, draw: impl FnOnce(&mut [Lanes])) -> Vec<f64> {
    let mut values = Lanes::zeros(vector_count);
    draw(&mut values);
    Lanes::flatten_mut(&mut values).to_vec()
}

#[test]
fn each_generator_is_pcg32() {
    run_on_every_instruction_set(|| {
        let mut stream = new_stream();
        let mut references: [[Pcg32; LANES]; BANK_COUNT] = std::array::from_fn(|bank| {
            std::array::from_fn(|lane| {
                // The constructor adds the increment to the state, and then takes one step.
                let (state, increment) =
                    (stream.banks.words[bank][lane], stream.banks.increments[bank][lane]);
                let mut reference = Pcg32::new(state.wrapping_sub(increment), increment >> 1);
                reference.advance(u64::MAX);
                reference
            })
        });
        for length in [1, 2, 3, 4, 5, 0, 1003, 64] {
            let values = collect_draws(length, |out| stream.uniform(out, 0.0, 2_f64.powi(32)));
            for (index, value) in values.into_iter().enumerate() {
                let word = references[index / LANES % BANK_COUNT][index % LANES].next_u32();
                assert_eq!(value, f64::from(word) + 0.5);
            }
        }
    });
}

/// Stored results and `replay` depend on these values.
#[test]
fn draws_match_pinned_values() {
    let mut stream = new_stream();
    let words = collect_draws(5, |out| stream.uniform(out, -0.5, 2_f64.powi(32) - 0.5));
    let normals = collect_draws(2, |out| stream.normal(out, 1e9));
    let actual = [words[0], words[9], words[39], normals[0].round(), normals[15].round()];
    assert_eq!(actual, [754906287.0, 3787003089.0, 1560008660.0, -1093715721.0, -139885247.0]);
}

#[test]
fn instruction_sets_give_the_same_draws() {
    let draws_by_instruction_set = run_on_every_instruction_set(|| {
        let mut stream = new_stream();
        [
            collect_draws(1001, |out| stream.uniform(out, -0.3, 1.1)),
            collect_draws(20_001, |out| stream.fine_uniform(out)),
            collect_draws(20_001, |out| stream.normal(out, 1.3)),
            collect_draws(1001, |out| stream.sample(out, rand_distr::Exp1)),
        ]
        .concat()
    });
    let (_, widest) = draws_by_instruction_set.last().unwrap();
    for (name, values) in &draws_by_instruction_set {
        // The baseline may lack a fused multiply-add.
        let tolerance = if *name == "baseline" { 1e-13 } else { 0.0 };
        assert!(values.iter().zip(widest).all(|(a, b)| (a - b).abs() <= tolerance), "{name}");
    }
}

#[test]
fn streams_of_distinct_seed_keys_blocks_and_kinds_are_uncorrelated() {
    const VECTOR_COUNT: usize = 2048;
    let (mut series, mut states) = (Vec::new(), HashSet::new());
    for (seed, cell) in [(1, "n=1"), (2, "n=1"), (1, "n=2"), (1, "1n=1"), (11, "n=1")] {
        for block in [0, 1, 2, 256, 1 << 32] {
            for kind in [StreamKind::Regressors, StreamKind::Noise, StreamKind::RegressorError] {
                let mut stream = SeedKey::new(seed, cell).stream(block, kind);
                assert!((0..BANK_COUNT * LANES).all(|index| {
                    states.insert(stream.banks.words[index / LANES][index % LANES])
                }));
                series.push(collect_draws(VECTOR_COUNT, |out| stream.uniform(out, -1.0, 1.0)));
            }
        }
    }
    let is_uncorrelated = |a: &[f64], b: &[f64]| {
        let sum: f64 = a.iter().zip(b).map(|(a, b)| a * b).sum();
        3.0 * sum.abs() < 6.5 * (b.len() as f64).sqrt()
    };
    for (index, values) in series.iter().enumerate() {
        assert!(
            series[..index].iter().all(|other| is_uncorrelated(values, other)),
            "stream {index}"
        );
        assert!(
            [1, LANES, LANES * BANK_COUNT]
                .iter()
                .all(|&lag| is_uncorrelated(values, &values[lag..]))
        );
    }
}

/// A normal's radius is √(−2·ln U), so its tail past 6σ comes from U < e⁻¹⁸, where 32 bits give
/// only 65 values. The small uniforms must be uniform, and not confined to that lattice.
#[test]
fn fine_uniforms_stay_uniform_near_0() {
    let (mut stream, mut small_values, mut values) =
        (new_stream(), Vec::new(), Lanes::zeros(1 << 10));
    for _ in 0..1 << 14 {
        stream.fine_uniform(&mut values);
        small_values
            .extend(Lanes::flatten_mut(&mut values).iter().filter(|&&u| u < 2_f64.powi(-12)));
    }
    for power in 12..=22 {
        let count = small_values.iter().filter(|&&u: &&f64| u < 2_f64.powi(-power)).count() as f64;
        let expected = 2_f64.powi(27 - power);
        assert!((count - expected).abs() < 6.0 * expected.sqrt(), "{count} below 2^-{power}");
    }
    small_values.retain(|&u| u < 2_f64.powi(-14));
    let mut bin_counts = [0.0; 4];
    for u in &small_values {
        assert!(*u > 0.0);
        bin_counts[((u * 2_f64.powi(52)).fract() * 4.0) as usize] += 1.0;
    }
    let expected = small_values.len() as f64 / 4.0;
    assert!(
        bin_counts.iter().all(|count| (count - expected).abs() < 6.0 * expected.sqrt()),
        "{bin_counts:?}"
    );
}

#[test]
fn normals_take_their_radius_from_the_fine_uniforms() {
    let (mut normal, mut reference) = (new_stream(), new_stream());
    for _ in 0..2000 {
        let actual = collect_draws(64, |out| normal.normal(out, 1.0));
        let uniforms = collect_draws(32, |out| reference.fine_uniform(out));
        let angles = collect_draws(32, |out| reference.uniform(out, -PI, PI));
        for (index, (u, angle)) in uniforms.iter().zip(angles).enumerate() {
            let radius = (-2.0 * u.ln()).sqrt();
            assert!((actual[index] - radius * angle.cos()).abs() < 1e-9);
            assert!((actual[index + uniforms.len()] - radius * angle.sin()).abs() < 1e-9);
        }
    }
}

/// Compares `approximation` with `exact` at the values of `input` on a grid over [−1, 1].
#[track_caller]
fn assert_accuracy(
    input: fn(f64) -> f64,
    approximation: fn(&mut [Lanes]),
    exact: fn(f64) -> f64,
    is_relative: bool,
) {
    let inputs: Vec<_> =
        (0..80_000).map(|index| input(f64::from(index) / 39_999.5 - 1.0)).collect();
    let actual = collect_draws(inputs.len() / LANES, |values| {
        Lanes::flatten_mut(values).copy_from_slice(&inputs);
        approximation(values);
    });
    for (x, actual) in inputs.into_iter().zip(actual) {
        let scale = if is_relative { exact(x).abs() } else { 1.0 };
        assert!((actual - exact(x)).abs() <= 1e-10 * scale, "at {x}: {actual} is not {}", exact(x));
    }
}

#[test]
fn elementary_functions_are_accurate_to_1e_minus_10() {
    run_on_every_instruction_set(|| {
        for input in [|x: f64| (700.0 * x).exp(), |x: f64| 1.0 + 0.9 * x.powi(5)] {
            assert_accuracy(input, |values| transform!(values, |x| ln(x)), f64::ln, true);
        }
        for input in [|x: f64| 700.0 * x, |x: f64| x.powi(9)] {
            assert_accuracy(input, |values| transform!(values, |x| exp_m1(x)), f64::exp_m1, true);
        }
        assert_accuracy(
            |x| x,
            |values| transform!(values, |x| quarter_sin(x)),
            |x| (FRAC_PI_2 * x).sin(),
            true,
        );
        assert_accuracy(
            |x| x,
            |values| transform!(values, |x| cos_sin(x).0),
            |x| (PI * x).cos(),
            false,
        );
        assert_accuracy(
            |x| x,
            |values| transform!(values, |x| cos_sin(x).1),
            |x| (PI * x).sin(),
            false,
        );
    });
}
