//! The coverage of `fit`'s default 95% intervals on generated tables.

use intident_engine::Bounds;
use intident_sim::analysis::Analysis;
use intident_sim::table::Table;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg64;

const TRIAL_COUNT: usize = 4000;
const ROW_COUNT: usize = 200;

/// The coverage of the first slope by the default interval, and by the equal-variance one.
fn measure_coverage(transform: fn(f64) -> f64, get_noise_sd: fn(f64) -> f64) -> (f64, f64) {
    let mut rng = Pcg64::seed_from_u64(crate::get_test_seed());
    let mut draw = || rng.sample::<f64, _>(StandardNormal);
    let mut table = Table::parse(b"x1,x2,y\n1,2,3", &Default::default()).unwrap();
    table.line_numbers = vec![0; ROW_COUNT];
    let (mut fit_count, mut default_count, mut equal_variance_count) = (0.0, 0.0, 0.0);
    for _ in 0..TRIAL_COUNT {
        let [x1, x2]: [Vec<_>; 2] =
            [(); 2].map(|()| (0..ROW_COUNT).map(|_| transform(draw())).collect());
        let y = x1
            .iter()
            .zip(&x2)
            .map(|(&x1, x2)| 1.0 + 2.0 * x1 + x2 + get_noise_sd(x1) * draw())
            .collect();
        table.columns = vec![x1, x2, y];
        let Ok(analysis) = Analysis::new(&table, 1.0, &[Bounds::Sample; 2]) else { continue };
        let slope = &analysis.terms[1];
        fit_count += 1.0;
        default_count += f64::from((slope.lower.unwrap()..slope.upper.unwrap()).contains(&2.0));
        equal_variance_count +=
            f64::from((slope.estimate - 2.0).abs() < 1.972 * slope.std_error.unwrap());
    }
    let coverage = (default_count / fit_count, equal_variance_count / fit_count);
    println!("{coverage:.3?} in {fit_count} fits");
    coverage
}

// The Monte Carlo error of a coverage is 0.003 at 95%, and 0.005 at 90%.

#[test]
fn default_interval_covers_under_equal_variance() {
    for transform in [|z| z, f64::exp] {
        assert!((0.93..0.99).contains(&measure_coverage(transform, |_| 1.0).0));
    }
}

#[test]
fn default_interval_covers_when_the_noise_grows_with_x() {
    let (default, equal_variance) = measure_coverage(|z| z, f64::abs);
    assert!(default > 0.92 && default > equal_variance);
    let (default, equal_variance) = measure_coverage(f64::exp, |x| 0.2 * x);
    assert!(default > 0.85 && equal_variance < 0.7);
}
