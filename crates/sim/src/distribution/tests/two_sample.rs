//! Two-sample tests of the vectorised samplers against rand_distr's.

use intident_engine::Lanes;
use rand::{RngExt, SeedableRng};
use rand_distr::{
    Beta, Cauchy, Distribution, Exp1, LogNormal, Normal, StandardNormal, StudentT, Triangular,
    Uniform,
};
use rand_pcg::Pcg64;

use super::{
    DRAW_COUNT, NoiseDistributionKind, draw_sample, parse_keys, parse_marginal, read_test_seed,
};
use crate::stats::normal_cdf;

type Sampler = Box<dyn Fn(&mut Pcg64) -> f64>;

fn to_sampler<E: std::fmt::Debug>(
    distribution: Result<impl Distribution<f64> + 'static, E>,
) -> Sampler {
    let distribution = distribution.unwrap();
    Box::new(move |rng| distribution.sample(rng))
}

fn rescale(sampler: Sampler, offset: f64, scale: f64) -> Sampler {
    Box::new(move |rng| offset + scale * sampler(rng))
}

fn draw_reference(sampler: &Sampler) -> Vec<f64> {
    let mut rng = Pcg64::seed_from_u64(read_test_seed());
    (0..DRAW_COUNT).map(|_| sampler(&mut rng)).collect()
}

/// Returns a pooled quantile at which two samples of equal size differ significantly.
///
/// If they have the same distribution, the number of values from `sample` among the m pooled values
/// in a tail is hypergeometric, so Chernoff's bound for Binomial(m, ½) applies to it. Each of the 19
/// quantiles gives a false positive with probability at most 2·e⁻²³.
fn find_difference(sample: &[f64], reference: &[f64]) -> Option<f64> {
    assert_eq!(sample.len(), reference.len());
    let mut pooled = [sample, reference].concat();
    pooled.sort_unstable_by(f64::total_cmp);
    (-9..=9).find_map(|index| {
        let rank = normal_cdf(f64::from(index) / 2.0) * pooled.len() as f64;
        // The offset puts both samples' roundings of an atom on the same side of the threshold.
        let threshold = pooled[rank as usize] + 1e-7;
        let is_in_tail = |&&x: &&f64| (x <= threshold) == (index <= 0);
        let counts =
            [sample, reference].map(|values| values.iter().filter(is_in_tail).count() as f64);
        let expected = counts[0].midpoint(counts[1]);
        let exponent: f64 = counts
            .iter()
            .filter(|&&count| count > 0.0)
            .map(|count| count * (count / expected).ln())
            .sum();
        (exponent > 23.0).then_some(threshold)
    })
}

#[test]
fn detects_small_errors_in_scale_location_and_tails() {
    let normals = draw_sample(|stream, out| stream.normal(out, 1.0));
    let reference = draw_reference(&to_sampler(Normal::new(0.0, 1.0)));
    assert_eq!(find_difference(&normals, &reference), None);
    let faults: [fn(&f64) -> f64; 3] = [|z| z * 1.02, |z| z + 0.02, |z| z.clamp(-3.5, 3.5)];
    for (index, fault) in faults.into_iter().enumerate() {
        let faulty = Vec::from_iter(normals.iter().map(fault));
        assert!(find_difference(&faulty, &reference).is_some(), "fault {index}");
    }
}

#[test]
fn noise_samplers_match_rand_distr() {
    let exponential = |rng: &mut Pcg64| rng.sample::<f64, _>(Exp1);
    let mixture = |rng: &mut Pcg64| {
        let multiplier = if rng.random_bool(0.1) { 4.0 } else { 1.0 };
        multiplier * rng.sample::<f64, _>(StandardNormal) / 2.5_f64.sqrt()
    };
    let cases: [(_, _, Sampler); _] = [
        ("normal", "sd = 2", to_sampler(Normal::new(0.0, 2.0))),
        ("uniform", "sd = 2", to_sampler(Uniform::new(-(12_f64.sqrt()), 12_f64.sqrt()))),
        ("exponential", "sd = 2", rescale(Box::new(exponential), -2.0, 2.0)),
        (
            "laplace",
            "sd = 2",
            Box::new(move |rng| 2_f64.sqrt() * (exponential(rng) - exponential(rng))),
        ),
        (
            "student_t",
            "df = 10, sd = 2",
            rescale(to_sampler(StudentT::new(10.0)), 0.0, 3.2_f64.sqrt()),
        ),
        ("student_t", "df = 1.5", to_sampler(StudentT::new(1.5))),
        ("cauchy", "scale = 2", to_sampler(Cauchy::new(0.0, 2.0))),
        ("contaminated_normal", "fraction = 0.1, ratio = 4", Box::new(mixture)),
    ];
    for (name, parameters, sampler) in cases {
        let noise = NoiseDistributionKind::from_keys(parse_keys(name, parameters), &[]).unwrap();
        let sample =
            draw_sample(|stream, out| noise.draw(stream, out, &mut Lanes::zeros(out.len())));
        assert_eq!(
            find_difference(&sample, &draw_reference(&sampler)),
            None,
            "{name} {parameters}"
        );
    }
}

#[test]
fn regressor_samplers_match_rand_distr() {
    let cases: [(_, _, Sampler); _] = [
        ("uniform", "low = 2, high = 7", to_sampler(Uniform::new(2.0, 7.0))),
        ("normal", "mean = 3, sd = 2", to_sampler(Normal::new(3.0, 2.0))),
        ("triangular", "low = 1, high = 5, mode = 2", to_sampler(Triangular::new(1.0, 5.0, 2.0))),
        ("arcsine", "low = 1, high = 4", rescale(to_sampler(Beta::new(0.5, 0.5)), 1.0, 3.0)),
        ("beta", "alpha = 2, beta = 5", to_sampler(Beta::new(2.0, 5.0))),
        ("log_normal", "log_mean = 0.5, log_sd = 0.8", to_sampler(LogNormal::new(0.5, 0.8))),
        ("log_normal", "mean = 2, sd = 1", to_sampler(LogNormal::from_mean_cv(2.0, 0.5))),
        ("levels", "count = 7, low = 1, high = 7", Box::new(|rng| rng.random_range(1..=7).into())),
    ];
    for (name, parameters, sampler) in cases {
        let marginal = parse_marginal(name, parameters);
        let sample = draw_sample(|stream, out| marginal.draw(stream, out));
        let reference = draw_reference(&rescale(sampler, -marginal.distribution.mean(), 1.0));
        assert_eq!(find_difference(&sample, &reference), None, "{name} {parameters}");
    }
}
