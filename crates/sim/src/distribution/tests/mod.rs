//! Tests of every distribution against a CDF that shares no code with its sampler.

mod two_sample;

use intident_engine::theory::integrate;
use intident_engine::{LANES, Lanes};
use statrs::distribution::{
    Beta, Cauchy, ContinuousCDF, Exp, Gamma, Laplace, LogNormal, Normal, StudentsT, Triangular,
    Uniform,
};

use statrs::statistics::Distribution;

use super::{Marginal, NoiseDistributionKind, RegressorDistributionKind};
use crate::random::{SeedKey, Stream, StreamKind};
use crate::stats::{bisect, normal_cdf};

const DRAW_COUNT: usize = 1 << 21;

type Cdf = Box<dyn Fn(f64) -> f64>;

fn to_cdf<E: std::fmt::Debug>(
    distribution: Result<impl ContinuousCDF<f64, f64> + 'static, E>,
) -> Cdf {
    let distribution = distribution.unwrap();
    Box::new(move |x| distribution.cdf(x))
}

/// The CDF of `low + width·x`.
fn rescale_cdf(cdf: Cdf, low: f64, width: f64) -> Cdf {
    Box::new(move |x| cdf((x - low) / width))
}

fn levels_cdf(count: f64, low: f64, high: f64) -> Cdf {
    Box::new(move |x| {
        (((x - low) / (high - low) * (count - 1.0)).floor() + 1.0).clamp(0.0, count) / count
    })
}

/// Each case has a distribution's name, its parameters and its CDF.
fn list_regressor_cases() -> Vec<(&'static str, &'static str, Cdf)> {
    let log_variance = 1.25_f64.ln();
    vec![
        ("uniform", "", to_cdf(Uniform::new(-1.0, 1.0))),
        ("uniform", "low = 2, high = 7", to_cdf(Uniform::new(2.0, 7.0))),
        ("normal", "mean = 3, sd = 2", to_cdf(Normal::new(3.0, 2.0))),
        ("triangular", "", to_cdf(Triangular::new(-1.0, 1.0, 0.0))),
        ("triangular", "low = 1, high = 5, mode = 2", to_cdf(Triangular::new(1.0, 5.0, 2.0))),
        ("triangular", "mode = 1", to_cdf(Triangular::new(-1.0, 1.0, 1.0))),
        ("arcsine", "low = 1, high = 4", rescale_cdf(to_cdf(Beta::new(0.5, 0.5)), 1.0, 3.0)),
        (
            "beta",
            "alpha = 2, beta = 5, low = -1, high = 3",
            rescale_cdf(to_cdf(Beta::new(2.0, 5.0)), -1.0, 4.0),
        ),
        ("beta", "alpha = 0.6, beta = 0.8", to_cdf(Beta::new(0.6, 0.8))),
        ("log_normal", "log_mean = 0.5, log_sd = 0.8", to_cdf(LogNormal::new(0.5, 0.8))),
        (
            "log_normal",
            "mean = 2, sd = 1",
            to_cdf(LogNormal::new(2_f64.ln() - log_variance / 2.0, log_variance.sqrt())),
        ),
        ("levels", "count = 2", levels_cdf(2.0, -1.0, 1.0)),
        ("levels", "count = 7, low = 1, high = 4", levels_cdf(7.0, 1.0, 4.0)),
    ]
}

fn centred_log_normal_cdf(log_sd: f64, sd: f64) -> Cdf {
    let log_normal = LogNormal::new(0.0, log_sd);
    let distribution = log_normal.as_ref().unwrap();
    let scale = sd / distribution.std_dev().unwrap();
    let offset = -distribution.mean().unwrap() * scale;
    rescale_cdf(to_cdf(log_normal), offset, scale)
}

fn list_noise_cases() -> Vec<(&'static str, &'static str, Cdf)> {
    let inlier_sd = 2.0 / 2.5_f64.sqrt();
    let mixture =
        move |x: f64| 0.9 * normal_cdf(x / inlier_sd) + 0.1 * normal_cdf(x / inlier_sd / 4.0);
    vec![
        ("normal", "sd = 2", to_cdf(Normal::new(0.0, 2.0))),
        ("uniform", "sd = 2", to_cdf(Uniform::new(-(12_f64.sqrt()), 12_f64.sqrt()))),
        ("laplace", "sd = 2", to_cdf(Laplace::new(0.0, 2_f64.sqrt()))),
        ("exponential", "sd = 2", rescale_cdf(to_cdf(Exp::new(1.0)), -2.0, 2.0)),
        ("student_t", "df = 10, sd = 2", to_cdf(StudentsT::new(0.0, 3.2_f64.sqrt(), 10.0))),
        ("student_t", "df = 3.5, scale = 2", to_cdf(StudentsT::new(0.0, 2.0, 3.5))),
        ("student_t", "df = 1.5", to_cdf(StudentsT::new(0.0, 1.0, 1.5))),
        ("student_t", "df = 1e9", to_cdf(Normal::new(0.0, 1.0))),
        ("cauchy", "scale = 2", to_cdf(Cauchy::new(0.0, 2.0))),
        ("contaminated_normal", "sd = 2, fraction = 0.1, ratio = 4", Box::new(mixture)),
        ("gamma", "shape = 4, sd = 2", rescale_cdf(to_cdf(Gamma::new(4.0, 1.0)), -4.0, 1.0)),
        ("gamma", "shape = 0.64", rescale_cdf(to_cdf(Gamma::new(0.64, 1.0)), -0.8, 1.25)),
        ("gamma", "shape = 100", rescale_cdf(to_cdf(Gamma::new(100.0, 1.0)), -10.0, 0.1)),
        ("log_normal", "log_sd = 0.5, sd = 2", centred_log_normal_cdf(0.5, 2.0)),
        ("log_normal", "log_sd = 0.01", centred_log_normal_cdf(0.01, 1.0)),
    ]
}

fn parse_keys(name: &str, parameters: &str) -> super::keys::Keys {
    toml::from_str(&format!("distribution = '{name}'\n{}", parameters.replace(", ", "\n"))).unwrap()
}

fn parse_marginal(name: &str, parameters: &str) -> Marginal {
    Marginal::new(RegressorDistributionKind::from_keys(parse_keys(name, parameters), &[]).unwrap())
}

/// Every test must pass whatever `INTIDENT_TEST_SEED` is.
fn read_test_seed() -> u64 {
    std::env::var("INTIDENT_TEST_SEED").map_or(1, |seed| seed.parse().unwrap())
}

fn draw_sample(draw: impl Fn(&mut Stream, &mut [Lanes])) -> Vec<f64> {
    let mut stream = SeedKey::new(read_test_seed(), "distributions").stream(0, StreamKind::Noise);
    let mut values = Lanes::zeros(DRAW_COUNT / LANES);
    values.chunks_mut(77).for_each(|chunk| draw(&mut stream, chunk));
    Lanes::flatten_mut(&mut values).to_vec()
}

/// Returns a quantile at which the empirical CDF of `sample` differs significantly from `cdf`. By
/// Chernoff's bound, each of the 19 gives a false positive with probability at most 2·e⁻²³.
fn find_cdf_mismatch(sample: &[f64], cdf: &Cdf) -> Option<f64> {
    let kl_term = |observed: f64, expected: f64| {
        if observed == 0.0 { 0.0 } else { observed * (observed / expected).ln() }
    };
    let points = (-9..=9).map(|index| {
        let probability = normal_cdf(f64::from(index) / 2.0);
        // The offset moves the point off any atom.
        bisect(-20.0, 20.0, |y| cdf(y.sinh()) >= probability).sinh() + 1e-7
    });
    points.into_iter().find(|&point| {
        let probability = sample.iter().filter(|&&x| x <= point).count() as f64 / DRAW_COUNT as f64;
        let kl_divergence =
            kl_term(probability, cdf(point)) + kl_term(1.0 - probability, 1.0 - cdf(point));
        kl_divergence.is_nan() || DRAW_COUNT as f64 * kl_divergence > 23.0
    })
}

/// Computes the raw moment of order `power` from the tails of `cdf`.
fn compute_moment(cdf: &Cdf, power: i32) -> f64 {
    let sign = (-1_f64).powi(power);
    let tails = |x: f64| f64::from(power) * x.powi(power - 1) * (1.0 - cdf(x) + sign * cdf(-x));
    integrate(0.0, 6.5, 3000, |y| tails(y.sinh()) * y.cosh())
}

#[test]
fn cdf_test_detects_small_errors_in_a_normal_sampler() {
    let (normals, distribution) =
        (draw_sample(|stream, out| stream.normal(out, 1.0)), to_cdf(Normal::new(0.0, 1.0)));
    assert_eq!(find_cdf_mismatch(&normals, &distribution), None);
    let faults: [fn(&f64) -> f64; 3] = [|z| z * 1.01, |z| z.clamp(-3.5, 3.5), |z| z + 0.01];
    for fault in faults {
        assert!(
            find_cdf_mismatch(&Vec::from_iter(normals.iter().map(fault)), &distribution).is_some()
        );
    }
}

#[test]
fn regressors_match_their_cdfs_with_and_without_a_copula() {
    for (name, parameters, cdf) in list_regressor_cases() {
        let marginal = parse_marginal(name, parameters);
        let centred = rescale_cdf(cdf, -marginal.distribution.mean(), 1.0);
        let independent_draws = draw_sample(|stream, out| marginal.draw(stream, out));
        assert_eq!(find_cdf_mismatch(&independent_draws, &centred), None, "{name} {parameters}");
        let copula_draws = draw_sample(|stream, out| {
            stream.normal(out, 1.0);
            marginal.transform_normals(out);
        });
        assert_eq!(
            find_cdf_mismatch(&copula_draws, &centred),
            None,
            "{name} {parameters}, in a copula"
        );

        let (low, high) = marginal.distribution.support().unwrap_or((f64::MIN, f64::MAX));
        let is_in_support =
            |x: &f64| (low - 1e-9..=high + 1e-9).contains(&(x + marginal.distribution.mean()));
        assert!(
            independent_draws.iter().chain(&copula_draws).all(is_in_support),
            "{name} {parameters}"
        );
        assert!(compute_moment(&centred, 1).abs() < 1e-3, "the mean of {name} {parameters}");
        assert!(
            (compute_moment(&centred, 2) / marginal.variance() - 1.0).abs() < 1e-3,
            "{name} {parameters}"
        );
    }
}

#[test]
fn quantiles_invert_the_cdf_and_match_the_sampler() {
    for (name, parameters, cdf) in list_regressor_cases() {
        let marginal = parse_marginal(name, parameters);
        for step in -600..600 {
            let z = f64::from(step) / 100.0 + 0.003;
            let (quantile, probability) = (marginal.distribution.quantile(z), normal_cdf(z));
            let x = quantile + marginal.distribution.mean();
            let tolerance = 1e-9 * (1.0 + x.abs());
            assert!(
                cdf(x - tolerance) - 1e-9 <= probability
                    && probability <= cdf(x + tolerance) + 1e-9,
                "{name} {parameters} at {z}"
            );
            let mut transformed = [Lanes::splat(z)];
            marginal.transform_normals(&mut transformed);
            let max_error = 1e-4 * marginal.variance().sqrt();
            assert!(
                (transformed[0][0] - quantile).abs() < max_error,
                "{name} {parameters} at {z}: {transformed:?}, {quantile}"
            );
        }
    }
}

#[test]
fn noise_matches_its_cdf_and_moments() {
    for (name, parameters, cdf) in list_noise_cases() {
        let distribution =
            NoiseDistributionKind::from_keys(parse_keys(name, parameters), &[]).unwrap();
        let values =
            draw_sample(|stream, out| distribution.draw(stream, out, &mut Lanes::zeros(out.len())));
        assert!(values.iter().all(|value| value.is_finite()), "{name} {parameters}");
        assert_eq!(find_cdf_mismatch(&values, &cdf), None, "{name} {parameters}");

        // A moment exists if the tail decays faster than x to the minus `power`.
        let has_moment = |power| cdf(-2e3) <= cdf(-1e3) / 2_f64.powi(power);
        assert_eq!(
            [distribution.sd().is_some(), distribution.kurtosis().is_some()],
            [2, 4].map(has_moment),
            "{name} {parameters}"
        );
        let Some(sd) = distribution.sd() else { continue };
        assert!((compute_moment(&cdf, 2) / sd.powi(2) - 1.0).abs() < 2e-3, "{name} {parameters}");
        let Some(kurtosis) = distribution.kurtosis() else { continue };
        assert!(
            (compute_moment(&cdf, 4) / sd.powi(4) / kurtosis - 1.0).abs() < 1e-4,
            "{name} {parameters}"
        );
    }
}

#[test]
fn is_symmetric_agrees_with_the_noise_cdf() {
    for (name, parameters, cdf) in list_noise_cases() {
        let distribution =
            NoiseDistributionKind::from_keys(parse_keys(name, parameters), &[]).unwrap();
        let expected = [0.1, 0.7, 2.5].iter().all(|&x| (cdf(x) + cdf(-x) - 1.0).abs() < 1e-9);
        assert_eq!(distribution.is_symmetric(), expected, "{name} {parameters}");
    }
}

#[test]
fn skewed_noise_is_finite_and_not_constant_at_the_parameter_limits() {
    let cases = [
        ("gamma", "shape = 0.01"),
        ("gamma", "shape = 1e6"),
        ("log_normal", "log_sd = 1e-6"),
        ("log_normal", "log_sd = 3"),
    ];
    for (name, shape) in cases {
        for sd in [1e-15, 1e15] {
            let parameters = format!("{shape}, sd = {sd:e}");
            let distribution =
                NoiseDistributionKind::from_keys(parse_keys(name, &parameters), &[]).unwrap();
            let mut out = Lanes::zeros(1000);
            let mut stream = SeedKey::new(read_test_seed(), "").stream(0, StreamKind::Noise);
            distribution.draw(&mut stream, &mut out, &mut Lanes::zeros(1000));
            let values = Lanes::flatten_mut(&mut out);
            assert!(values.iter().all(|x| x.is_finite()), "{name} {parameters}");
            assert!(
                values.iter().any(|&x| x < 0.0) && values.iter().any(|&x| x > 0.0),
                "{name} {parameters}"
            );
            assert!(
                distribution.kurtosis().is_some_and(|kurtosis| (3.0..1e16).contains(&kurtosis))
            );
        }
    }
}

#[test]
fn none_draws_zeros() {
    let distribution = NoiseDistributionKind::from_keys(parse_keys("none", ""), &[]).unwrap();
    let mut out = [Lanes::splat(1.0)];
    distribution.draw(
        &mut SeedKey::new(1, "").stream(0, StreamKind::Noise),
        &mut out,
        &mut [Lanes::ZERO],
    );
    assert_eq!((out, distribution.sd()), ([Lanes::ZERO], Some(0.0)));
    assert!(distribution.is_symmetric());
}
