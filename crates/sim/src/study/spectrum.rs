//! The entries, determinant and eigenvalues of ε, against the distributions of the paper's section 3.

use std::sync::Arc;

use intident_engine::theory::{Grouping, bound_w};
use intident_engine::{LANES, Lanes, Mask, Spectrum};
use statrs::function::gamma::ln_gamma;

use super::tails::TailResult;
use super::{AsymptoticLimits, Curve, Definition, Plot, RowBuilder, YScale};
use crate::experiment::{Cell, Conditioning, Measure, Prediction, Term};
use crate::stats::{Estimate, Histogram, Moments, Support, Tails, normal_cdf};
use crate::tally::{BlockAccumulator, HistogramResolution, MAX_SAMPLE_POINTS, Series};
use crate::trial::{Batch, Recorder, TrialRequirements};

/// ε₁₁.
const DIAGONAL_ENTRY: Series<Moments> = Series::new("diagonal_entry");
/// ε₁₂, ε₂₁, their sum and their difference.
const OPPOSITE_ENTRIES: Series<Moments> = Series::new("opposite_entries");
/// S, the sum of the squared entries.
const SUM_OF_SQUARES: Series<Moments> = Series::new("s");
/// det ε in units of the paper's standard deviation, and its square.
const DETERMINANT: Series<Moments> = Series::new("determinant");
/// Trials with a determinant within `NEAR_ZERO`.
const DETERMINANT_NEAR_0: Series<u64> = Series::new("determinant_near_0");
/// Spearman's correlation of S and det² within each batch.
const RANK_CORRELATION: Series<Moments> = Series::new("rank_correlation");
/// ρ(ε).
const RADIUS: Series<Histogram> = Series::new("radius");
/// ρ² and w.
const BOUND: Series<Histogram> = Series::new("bound");
/// Trials with w < 1, ρ² ≤ w, w ≤ min|λ|² and ρ² ≤ S − w.
const INEQUALITIES: Series<u64> = Series::new("inequalities");

pub(super) const STUDY: Definition = Definition {
    plots: &[
        Plot::Eigenvalues,
        Plot::Curve(Curve {
            name: "bound",
            y_scale: YScale::Log,
            secondary_measure: Some((Measure::WQ50, "w, the paper's upper bound on ρ²")),
            ..Curve::of(
                Measure::SquaredRadiusQ50,
                "The squared spectral radius ρ², and the paper's bound",
                "median of ρ² and of w",
            )
        }),
        Plot::Curve(Curve {
            name: "sum_of_squares",
            y_scale: YScale::Log,
            predictions: &[
                (Prediction::Paper, "paper: (15)"),
                (Prediction::Corrected, "corrected"),
            ],
            ratio_to: Some(Prediction::Corrected),
            ..Curve::of(
                Measure::SVariance,
                "Variance of S, the sum of the squared entries of ε",
                "Var S",
            )
        }),
        Plot::Curve(Curve {
            name: "entries",
            predictions: &[
                (Prediction::Paper, "paper: uncorrelated"),
                (Prediction::Corrected, "corrected: r"),
            ],
            ..Curve::of(
                Measure::EntryCorrelation,
                "Correlation of transposed entries of ε",
                "Corr(ε₁₂, ε₂₁)",
            )
        }),
        Plot::Curve(Curve {
            name: "determinant",
            predictions: &[(Prediction::Paper, "paper: normal, (16)")],
            ..Curve::of(
                Measure::PDeterminantNear0,
                "Probability that det ε is near 0",
                "P(|det ε| < 0.1·√(n!·vⁿ))",
            )
        }),
    ],
    requirements: |_| TrialRequirements::DESIGN_ONLY,
    recorder: |cell| Box::new(SpectrumRecorder::new(cell)),
    add_rows,
};

/// A determinant within this many of the paper's standard deviations is near 0.
const NEAR_ZERO: f64 = 0.1;

struct SpectrumRecorder {
    spectrum: Spectrum,
    regressors: usize,
    /// ln √(n!·vⁿ), the paper's standard deviation of the determinant.
    log_determinant_sd: Option<f64>,
}

impl SpectrumRecorder {
    fn new(cell: &Cell) -> Self {
        let n = cell.regressors as f64;
        let grouping = match cell.x.correlation() {
            Some(_) => None,
            None => AsymptoticLimits::of(cell).ok().and_then(|limits| limits.grouping),
        };
        let v = grouping.map(|grouping| grouping.entry_variance_paper() / cell.observations as f64);
        Self {
            spectrum: Spectrum::new(cell.regressors),
            regressors: cell.regressors,
            log_determinant_sd: v.map(|v| (ln_gamma(n + 1.0) + n * v.ln()) / 2.0),
        }
    }
}

impl Recorder for SpectrumRecorder {
    fn record(&mut self, batch: &Batch, accumulator: &mut BlockAccumulator) {
        let (n, non_empty_groups) = (self.regressors, batch.non_empty_groups);
        if batch.has_new_design {
            self.spectrum.update(batch.estimator, batch.design_lanes);
        }
        let Spectrum {
            ref matrix,
            sum_of_squares,
            determinant_sign,
            log_determinant,
            max_modulus: largest,
            min_modulus: smallest,
            ..
        } = self.spectrum;
        accumulator.add_moments(DIAGONAL_ENTRY, &matrix[..1], non_empty_groups);
        if n > 1 {
            let (upper, lower) = (matrix[1], matrix[n]);
            let entries = [upper, lower, upper + lower, upper - lower];
            accumulator.add_moments(OPPOSITE_ENTRIES, &entries, non_empty_groups);
        }
        accumulator.add_moments(SUM_OF_SQUARES, &[sum_of_squares], non_empty_groups);
        if let Some(log_sd) = self.log_determinant_sd {
            let determinant = determinant_sign * (log_determinant - log_sd).map(f64::exp);
            let powers = [determinant, determinant * determinant];
            accumulator.add_moments(DETERMINANT, &powers, non_empty_groups);
            let is_near_zero = Mask::from_fn(|lane| determinant[lane].abs() < NEAR_ZERO);
            accumulator.add_counts(DETERMINANT_NEAR_0, &[is_near_zero], non_empty_groups);
        }
        if non_empty_groups == Mask::ALL {
            let correlation = Lanes::splat(estimate_spearman(sum_of_squares, log_determinant));
            accumulator.add_moments(RANK_CORRELATION, &[correlation], Mask::from_lane(0));
        }
        let w = Lanes::from_fn(|lane| bound_w(n, sum_of_squares[lane], log_determinant[lane]));
        accumulator.add_histograms(RADIUS, HistogramResolution::Fine, &[largest], non_empty_groups);
        let bound = [largest * largest, w];
        accumulator.add_histograms(BOUND, HistogramResolution::Coarse, &bound, non_empty_groups);
        // The tolerance allows for the numerical error of the moduli.
        let is_at_most = |left: Lanes, right: Lanes| {
            Mask::from_fn(|lane| {
                left[lane] <= right[lane] * (1.0 + 4.0 * Spectrum::RELATIVE_ERROR) + 1e-24
            })
        };
        let inequalities = [
            Mask::from_fn(|lane| w[lane] < 1.0),
            is_at_most(largest * largest, w),
            is_at_most(w, smallest * smallest),
            is_at_most(largest * largest, sum_of_squares - w),
        ];
        accumulator.add_counts(INEQUALITIES, &inequalities, non_empty_groups);
        for lane in non_empty_groups.lanes().take_while(|&lane| {
            (batch.first_trial + lane as u64) < MAX_SAMPLE_POINTS.div_ceil(n) as u64
        }) {
            let values = self.spectrum.eigenvalues(lane).unwrap_or_default();
            let points = values.iter().map(|value| [value.re as f32, value.im as f32]);
            accumulator
                .points_mut()
                .extend(points.filter(|point| point.iter().all(|part| part.is_finite())));
        }
    }
}

/// An unbiased estimate of Spearman's ρ from eight pairs: three times the mean of
/// sign(aᵢ − aⱼ)·sign(bᵢ − bₖ) over distinct i, j and k. Batches are independent, so these average.
fn estimate_spearman(a: Lanes, b: Lanes) -> f64 {
    let signs = |values: Lanes, other: usize| {
        values.map(|value| f64::from(value > values[other]) - f64::from(value < values[other]))
    };
    let (mut a_sums, mut b_sums, mut product_sums) = (Lanes::ZERO, Lanes::ZERO, Lanes::ZERO);
    for other in 0..LANES {
        let (a_signs, b_signs) = (signs(a, other), signs(b, other));
        (a_sums, b_sums, product_sums) =
            (a_sums + a_signs, b_sums + b_signs, product_sums + a_signs * b_signs);
    }
    3.0 * (a_sums * b_sums - product_sums).0.iter().sum::<f64>()
        / (LANES * (LANES - 1) * (LANES - 2)) as f64
}

/// The absolute rounding error of an entry of ε, and of the determinant in its units.
const ROUNDING: f64 = 1e-10;

fn add_rows(builder: &mut RowBuilder) {
    let first_row = builder.rows.len();
    add_entry_rows(builder);
    add_determinant_rows(builder);
    add_eigenvalue_rows(builder);
    builder.rows[first_row..].iter_mut().for_each(|row| row.given = Conditioning::NonEmptyGroups);
}

fn add_eigenvalue_rows(builder: &mut RowBuilder) {
    let (cell, tally) = (builder.cell, builder.tally);
    let [radius, squared_radius, w] = [(RADIUS, 0), (BOUND, 0), (BOUND, 1)]
        .map(|(series, index)| Arc::new(tally.histogram(series, index)));
    for (measure, histogram, probability) in [
        (Measure::RadiusQ05, &radius, 0.05),
        (Measure::RadiusQ50, &radius, 0.5),
        (Measure::RadiusQ95, &radius, 0.95),
        (Measure::SquaredRadiusQ50, &squared_radius, 0.5),
        (Measure::WQ50, &w, 0.5),
    ] {
        let support = Support::Rounded(2.0 * Spectrum::RELATIVE_ERROR);
        builder.add_row(measure, Term::All, Estimate::quantile(histogram, probability, support));
    }

    let with_two_regressors =
        (cell.regressors > 1).then_some(1.0).ok_or("the bound needs two regressors");
    let inequalities = [
        (Measure::PWBelow1, builder.predict_probability_18(), Err("")),
        (Measure::PLargestBelowW, Ok(1.0), Err("")),
        (Measure::PSmallestAboveW, Err(""), Ok(1.0)),
        (Measure::PLargestBelowSLessW, Err(""), with_two_regressors),
    ];
    for (index, (measure, paper, corrected)) in inequalities.into_iter().enumerate() {
        let estimate =
            Estimate::proportion(tally.count(INEQUALITIES, index), tally.non_empty_groups());
        builder.add_row(measure, Term::All, estimate).set_paper(paper).set_corrected(corrected);
    }
}

fn add_entry_rows(builder: &mut RowBuilder) {
    let (cell, tally, grouping) = (builder.cell, builder.tally, builder.iid_symmetric_grouping());
    let (n, sample_size) = (cell.regressors, cell.observations as f64);
    // The corrected moments are large-N formulas, whose relative error is about kurtosis/group size.
    let require_group_size = |factor: f64| {
        let grouping = grouping?;
        if !cell.has_known_bounds() {
            return Err("the formula assumes known bounds");
        }
        let expansion = builder.expansion()?;
        let kurtosis = expansion.moments[0].max(expansion.group_moments[0]).max(2.0);
        (expansion.min_group_size >= factor * kurtosis)
            .then_some(grouping)
            .ok_or("the groups are too small for the large-N formula to be within 3%")
    };
    let [for_means, for_variances, for_s_variance] = [0.0, 20.0, 75.0].map(require_group_size);
    let v = grouping.map(|grouping| grouping.entry_variance_paper() / sample_size);
    let zero = grouping.map(|_| 0.0);
    let entry_tails = builder.design_tails(3.0, 1);
    // S is a weighted sum of χ² variables, with n(n − 1)/2 degrees of freedom at the largest weight.
    let s_tails = builder.design_tails(3.0 + 12.0 / (n * (n - 1) / 2).max(1) as f64, 2);
    let mut add_row = |measure, term, estimate: Estimate, tails, paper, corrected| {
        let estimate = estimate.with_rounding(ROUNDING);
        builder
            .add_moment(measure, term, estimate, tails)
            .set_corrected(corrected)
            .set_paper(paper);
    };

    let (entry, term) = (tally.moments(DIAGONAL_ENTRY, 0), Term::Pair(1, 1));
    // Quadrature gives κ = 1 only up to rounding.
    let mean = for_means
        .map(|grouping| 1.0 - grouping.kappa())
        .map(|mean| if mean.abs() < ROUNDING { 0.0 } else { mean });
    add_row(Measure::EntryMean, term, Estimate::mean(&entry), entry_tails, zero, mean);
    // A group of one value has a variance of 0, which quadrature gives only up to rounding.
    let variance = for_variances.map(|grouping| grouping.diagonal_variance() / sample_size);
    let variance =
        variance.map(|variance| if variance < 1e-12 / sample_size { 0.0 } else { variance });
    add_row(Measure::EntryVariance, term, Estimate::variance(&entry), entry_tails, v, variance);
    if n > 1 {
        let entries = [0, 1, 2, 3].map(|index| tally.moments(OPPOSITE_ENTRIES, index));
        let (entry, term) = (entries[0], Term::Pair(1, 2));
        add_row(Measure::EntryMean, term, Estimate::mean(&entry), entry_tails, zero, zero);
        let variance = for_variances.map(|grouping| grouping.off_diagonal_variance() / sample_size);
        add_row(Measure::EntryVariance, term, Estimate::variance(&entry), entry_tails, v, variance);
        let correlation = Estimate::correlation(entries.each_ref());
        let efficiency = for_variances.map(|grouping| grouping.efficiency());
        add_row(Measure::EntryCorrelation, term, correlation, entry_tails, zero, efficiency);
    }
    let (s, entry_count) = (tally.moments(SUM_OF_SQUARES, 0), (n * n) as f64);
    let s_moments = |grouping: Grouping| grouping.sum_of_squares_moments(n, cell.observations);
    let (paper, mean) =
        (v.map(|v| entry_count * v), for_variances.map(|grouping| s_moments(grouping).0));
    add_row(Measure::SMean, Term::All, Estimate::mean(&s), s_tails, paper, mean);
    let paper = v.map(|v| 2.0 * entry_count * v * v);
    let variance = for_s_variance.map(|grouping| s_moments(grouping).1);
    add_row(Measure::SVariance, Term::All, Estimate::variance(&s), s_tails, paper, variance);
}

/// The determinant is in units of the paper's standard deviation, √(n!·vⁿ).
fn add_determinant_rows(builder: &mut RowBuilder) {
    let (tally, grouping) = (builder.tally, builder.iid_symmetric_grouping());
    let [determinant, square] = [0, 1].map(|index| tally.moments(DETERMINANT, index));
    // For normal entries the kurtosis is about 12, 19 and 55 at n = 2, 3 and 5. The tails of the
    // entries compound over the n factors of each term.
    let n = builder.cell.regressors as f64;
    let raise = |tails: TailResult, factor: f64, exponent: f64| match tails {
        Ok(Tails::Kurtosis(kurtosis)) if !builder.has_constant_design() => {
            Ok(Tails::Kurtosis(factor * (kurtosis / 3.0).powf(exponent)))
        }
        tails => tails,
    };
    let kurtosis = (n + 1.0).powi(3) / 2.0;
    let tails = raise(builder.design_tails(3.0, 2), kurtosis, n / 2.0);
    let square_tails = raise(builder.design_tails(3.0, 2), 2.0 * kurtosis * kurtosis, 2.0 * n);
    let near_zero = Estimate::proportion(tally.count(DETERMINANT_NEAR_0, 0), determinant.count);
    let paper_near_zero = 2.0 * normal_cdf(NEAR_ZERO) - 1.0;
    let rank_correlation =
        Estimate::mean(&tally.moments(RANK_CORRELATION, 0)).with_batch_size(LANES as u64);
    for (measure, estimate, tails, paper) in [
        (Measure::DeterminantMean, Estimate::mean(&determinant), tails, 0.0),
        (Measure::DeterminantVariance, Estimate::variance(&determinant), tails, 1.0),
        (Measure::DeterminantKurtosis, Estimate::kurtosis_from_squares(&square), square_tails, 3.0),
        (Measure::PDeterminantNear0, near_zero, Ok(Tails::Range(1.0)), paper_near_zero),
        (Measure::SZRankCorrelation, rank_correlation, Ok(Tails::Range(6.0)), 0.0),
    ] {
        builder
            .add_moment(measure, Term::All, estimate.with_rounding(ROUNDING), tails)
            .set_paper(grouping.map(|_| paper));
    }
}
