//! Times the engine as a library: `cargo bench -p intident-engine`.

use std::hint::black_box;
use std::time::Instant;

use intident_engine::{Bounds, Fit, Gram};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

const SIZES: [(usize, usize); 7] =
    [(2, 8), (5, 1001), (3, 10_000_000), (20, 1_000_000), (33, 1999), (100, 10_000), (500, 10_000)];

/// The mean time of `operation` in milliseconds, over 0.5 s of calls after one warm-up call.
fn measure_milliseconds<T>(mut operation: impl FnMut() -> T) -> f64 {
    black_box(operation());
    let (start, mut call_count) = (Instant::now(), 0.0);
    while start.elapsed().as_secs_f64() < 0.5 {
        black_box(operation());
        call_count += 1.0;
    }
    1e3 * start.elapsed().as_secs_f64() / call_count
}

fn main() {
    let mut rng = Pcg64::seed_from_u64(1);
    println!("| n | N | Estimate | Covariance | ρ | Least squares |\n|---|---|---|---|---|---|");
    for (n, observation_count) in SIZES {
        let mut draw_column =
            || Vec::from_iter((0..observation_count).map(|_| rng.random::<f64>()));
        let (response, regressors) = (draw_column(), Vec::from_iter((0..n).map(|_| draw_column())));
        let bounds = vec![Bounds::Sample; n];
        let new_fit = || Fit::new(&regressors, &response, 1.0, &bounds).expect("it is identified");
        let fit = new_fit();
        let times = [
            measure_milliseconds(|| new_fit().estimate()),
            measure_milliseconds(|| fit.covariance(None, Gram::Full)),
            measure_milliseconds(|| fit.spectral_radius()),
            measure_milliseconds(|| fit.least_squares()),
        ];
        println!(
            "| {n} | {observation_count} | {} |",
            times.map(|time| format!("{time:.3}")).join(" | ")
        );
    }
}
