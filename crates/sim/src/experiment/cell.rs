//! One point of an experiment's grid.

use std::collections::BTreeSet;
use std::sync::Arc;

use intident_engine::LANES;

use super::parameter_sweep::SweptParameters;
use super::{
    Conditioning, Design, Experiment, Factor, Noise, Regressors, Study, TableData,
    VarianceReduction,
};
use crate::digest::digest_json;
use crate::external::ExternalEstimator;

/// One point of an experiment's grid, with every parameter on which its trials depend.
#[derive(Debug, Clone)]
#[expect(missing_docs, reason = "each is the experiment's key of the same name")]
pub struct Cell {
    pub regressors: usize,
    pub observations: usize,
    pub t: f64,
    pub relaxation: f64,
    pub design: Design,
    pub x: Arc<Regressors>,
    pub noise: Noise,
    pub x_error: Noise,
    pub study: Study,
    pub(crate) seed: u64,
    pub(crate) design_seed: u64,
    pub(crate) given: Conditioning,
    /// In increasing order.
    pub(crate) steps: Arc<[usize]>,
    pub(crate) tolerance: f64,
    /// The number of terms, from b₀ on, whose pairs are measured.
    pub(crate) paired_terms: usize,
    pub(crate) variance_reduction: VarianceReduction,
    /// Set by `plan`: the convergence study then also counts the trials in which no slope's
    /// variance given X exceeds this multiple of σ².
    pub(crate) max_slope_variance: Option<f64>,
    /// The true b₀ to bₙ.
    pub(crate) true_coefficients: Arc<[f64]>,
    pub(crate) has_external_estimator: bool,
    /// `None` in stored results, even if `has_external_estimator` is set.
    pub(crate) external_estimator: Option<Arc<dyn ExternalEstimator>>,
}

impl Cell {
    /// The value of `factor`, as text. It is part of the seed key, so its format must not change.
    pub fn level(&self, factor: Factor) -> String {
        match factor {
            Factor::Regressors => self.regressors.to_string(),
            Factor::Observations => self.observations.to_string(),
            Factor::T => self.t.to_string(),
            Factor::Design => if self.design == Design::Fixed { "fixed" } else { "random" }.into(),
            Factor::X => self.x.name().into(),
            Factor::Noise => self.noise.name(),
            Factor::XError => self.x_error.name(),
            Factor::Relaxation | Factor::Parameter(_) => {
                self.numeric_level(factor).map_or_default(|value| value.to_string())
            }
        }
    }

    /// The value of `factor`, if it is a number. A parameter has one only if it is swept.
    pub fn numeric_level(&self, factor: Factor) -> Option<f64> {
        match factor {
            Factor::Regressors => Some(self.regressors as f64),
            Factor::Observations => Some(self.observations as f64),
            Factor::T => Some(self.t),
            Factor::Relaxation => Some(self.relaxation),
            Factor::Parameter(_) => [&self.x.swept, &self.noise.swept, &self.x_error.swept]
                .iter()
                .find_map(|swept| swept.get(factor)),
            Factor::Design | Factor::X | Factor::Noise | Factor::XError => None,
        }
    }

    /// The label and the swept parameters of `factor`, if it is a distribution.
    fn get_distribution(&self, factor: Factor) -> Option<(Option<&str>, &SweptParameters)> {
        match factor {
            Factor::X => Some((self.x.label(), &self.x.swept)),
            Factor::Noise => Some((self.noise.label(), &self.noise.swept)),
            Factor::XError => Some((self.x_error.label(), &self.x_error.swept)),
            _ => None,
        }
    }

    /// The label of the distribution `factor`, if it has one.
    pub fn label(&self, factor: Factor) -> Option<&str> {
        self.get_distribution(factor)?.0
    }

    /// The value of `factor` as text, ignoring any label.
    fn canonical_level(&self, factor: Factor) -> String {
        match factor {
            Factor::X => self.x.canonical_name().into(),
            Factor::Noise => self.noise.canonical_name(),
            Factor::XError => self.x_error.canonical_name(),
            _ => self.level(factor),
        }
    }

    /// The value of `factor` as text, ignoring any label and omitting swept parameters.
    pub fn base_level(&self, factor: Factor) -> String {
        let base_name =
            self.get_distribution(factor).and_then(|(_, swept)| swept.base_name.as_deref());
        base_name.map_or_else(|| self.canonical_level(factor), String::from)
    }

    /// The true b₀ to bₙ.
    pub fn true_coefficients(&self) -> &[f64] {
        &self.true_coefficients
    }

    /// Whether `text` matches the value of `factor`. A distribution matches its label, its
    /// canonical name, or its name without parameters.
    pub(crate) fn has_level(&self, factor: Factor, text: &str) -> bool {
        let canonical_name = self.canonical_level(factor);
        self.level(factor) == text
            || canonical_name == text
            || self.base_level(factor) == text
            || canonical_name.split('(').next() == Some(text)
    }

    /// Formats the values of `factors`: `n=5, N=1000`. t is followed by `relaxation` unless that is
    /// 1, and a label by its swept parameters, so that `Factor::ALL` identifies a cell.
    pub fn describe(&self, factors: &[Factor]) -> String {
        let with_implied_factors = |&factor: &Factor| {
            let mut implied = match self.get_distribution(factor) {
                Some((Some(_), swept)) => swept.values.iter().map(|&(factor, _)| factor).collect(),
                _ if factor == Factor::T && self.relaxation != 1.0 => vec![Factor::Relaxation],
                _ => Vec::new(),
            };
            implied.retain(|other| !factors.contains(other));
            std::iter::once(factor).chain(implied)
        };
        self.format_levels(factors.iter().flat_map(with_implied_factors))
    }

    fn format_levels(&self, factors: impl Iterator<Item = Factor>) -> String {
        let parts: Vec<_> = factors
            .map(|factor| (factor.symbol(), self.level(factor)))
            .filter(|(_, level)| !level.is_empty())
            .map(|(symbol, level)| format!("{symbol}={level}"))
            .collect();
        parts.join(", ")
    }

    /// The text that is hashed with the seed to seed the streams. It excludes labels, the study and
    /// `relaxation`. Changing it changes every draw.
    pub(crate) fn seed_key(&self) -> String {
        let scalar_factors = self.format_levels(Factor::ALL[..4].iter().copied());
        format!(
            "{scalar_factors}, {}, {}, {}",
            self.x.canonical_name(),
            self.noise.canonical_name(),
            self.x_error.canonical_name()
        )
    }

    /// A digest of every parameter on which the cell's tallies depend.
    pub(crate) fn checkpoint_key(&self) -> String {
        let design_seed = (self.design == Design::Fixed).then_some(self.design_seed);
        // The default adds nothing, so that it leaves the keys of stored checkpoints unchanged.
        let relaxation =
            (self.relaxation != 1.0).then(|| format!(", relaxation={}", self.relaxation));
        let pairs = (self.study.has_pairs() && self.paired_terms <= self.regressors)
            .then(|| format!(", paired_terms={}", self.paired_terms));
        let external = if self.has_external_estimator { ", external" } else { "" };
        digest_json(&(
            self.seed_key()
                + &relaxation.unwrap_or_default()
                + external
                + &pairs.unwrap_or_default(),
            self.study,
            self.seed,
            design_seed,
            self.given,
            &self.steps,
            self.tolerance,
            self.variance_reduction,
            &self.true_coefficients,
        ))
    }

    /// The values of `x.table`, if it is set and loaded.
    pub(crate) fn table_data(&self) -> Option<&TableData> {
        self.x.table()?.data.as_deref()
    }

    /// Whether x is a table whose values are not loaded, as in stored results.
    #[doc(hidden)]
    pub fn is_table_unloaded(&self) -> bool {
        self.x.table().is_some_and(|table| table.data.is_none())
    }

    /// The mean of regressor `k`. Its draws are centred on this value.
    pub(crate) fn regressor_mean(&self, k: usize) -> f64 {
        let distribution_value = self.x.marginal(k).map(|marginal| marginal.distribution.mean());
        distribution_value.or(self.table_data().map(|table| table.means[k])).unwrap_or(0.0)
    }

    /// Regressor k's standard deviation, or 1 for a constant.
    pub(crate) fn regressor_sd(&self, k: usize) -> f64 {
        let distribution_value = self.x.marginal(k).map(|marginal| marginal.variance());
        let variance = distribution_value.or(self.table_data().map(|table| table.variances[k]));
        variance.filter(|variance| *variance > 0.0).map_or(1.0, f64::sqrt)
    }

    /// Whether no regressor takes its bounds from the sample.
    pub fn has_known_bounds(&self) -> bool {
        (0..self.distinct_regressor_count())
            .all(|k| self.x.bounds(k) != intident_engine::Bounds::Sample)
    }

    /// 1 if the regressors are identically distributed, and otherwise n.
    pub(crate) fn distinct_regressor_count(&self) -> usize {
        self.x.regressor_count().unwrap_or(1)
    }

    /// The number of pairs of terms that are measured.
    pub(crate) fn count_pairs(&self) -> usize {
        self.paired_terms * (self.paired_terms - 1) / 2
    }

    /// The indexes k < l of each pair of terms that is measured.
    pub(crate) fn list_pairs(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        let term_count = self.paired_terms;
        (0..term_count).flat_map(move |k| (k + 1..term_count).map(move |l| (k, l)))
    }

    /// N − n − 1, or 0 if that is negative.
    pub(crate) fn degrees_of_freedom(&self) -> usize {
        self.observations.saturating_sub(self.regressors + 1)
    }

    /// The approximate cost of a trial, in units of one draw.
    pub(crate) fn cost(&self) -> f64 {
        let (n, observation_count) = (self.regressors as f64, self.observations as f64);
        let sample_cost =
            observation_count * (n + 1.0) * (1.0 + n / 32.0) + n.powi(3) / 2.0 + 100.0;
        // A replicate evaluates about this many samples, at half their cost each.
        if self.variance_reduction == VarianceReduction::Splitting {
            3e4 * sample_cost
        } else {
            sample_cost
        }
    }

    /// The number of trials in a block, which takes a few milliseconds. It depends only on n and N.
    /// Under splitting a block is one replicate.
    pub(crate) fn block_size(&self) -> u64 {
        if self.variance_reduction == VarianceReduction::Splitting {
            return 1;
        }
        let trials = ((8e6 / self.cost()) as u64).clamp(LANES as u64, 16_384);
        1 << trials.ilog2()
    }

    /// Whether there is noise or measurement error in x. Otherwise the only error is rounding.
    pub(crate) fn has_random_errors(&self) -> bool {
        !self.noise.is_none() || !self.x_error.is_none()
    }

    /// The standard deviation of the noise if it is i.i.d. with finite variance and x has no
    /// measurement error, which the exact moments given X require. Otherwise the reason, as a row
    /// note.
    pub(crate) fn iid_noise_sd(&self) -> Result<f64, &'static str> {
        if !self.x_error.is_none() {
            Err("x has measurement error")
        } else if self.noise.autocorrelation().is_some() {
            Err("the noise is autocorrelated")
        } else if self.noise.spread().is_some() {
            Err("the noise is heteroscedastic")
        } else {
            self.noise.sd().ok_or("the noise has no finite variance")
        }
    }
}

impl Experiment {
    /// The cells of the grid. N varies fastest.
    pub fn cells(&self) -> Vec<Cell> {
        let mut steps = self.steps.as_deref().unwrap_or(self.study.default_steps()).to_vec();
        steps.sort_unstable();
        let steps: Arc<[usize]> = steps.into();
        let mut cells = Vec::new();
        for x in self.x.iter() {
            let default_design = [if x.is_factorial() { Design::Fixed } else { Design::Random }];
            let designs = if self.design.is_missing() { &default_design[..] } else { &self.design };
            for (noise, x_error) in cartesian_product(&self.noise, &self.x_error) {
                for (&design, &t) in cartesian_product(designs, &self.t) {
                    for (&relaxation, &regressors) in
                        cartesian_product(&self.relaxation, &self.regressors)
                    {
                        let slopes = self
                            .coefficients
                            .clone()
                            .unwrap_or_else(|| (1..=regressors).map(|k| k as f64).collect());
                        let true_coefficients: Arc<[f64]> =
                            std::iter::once(self.intercept).chain(slopes).collect();
                        let observation_counts =
                            self.observations.iter().flat_map(|grid| grid.values(regressors));
                        cells.extend(observation_counts.map(|observations| Cell {
                            regressors,
                            observations,
                            t,
                            relaxation,
                            design,
                            x: x.clone(),
                            noise: noise.clone(),
                            x_error: x_error.clone(),
                            study: self.study,
                            seed: self.seed,
                            design_seed: self.design_seed,
                            given: self.given,
                            steps: steps.clone(),
                            tolerance: self.tolerance,
                            paired_terms: self.count_paired_regressors(regressors) + 1,
                            variance_reduction: self.variance_reduction,
                            max_slope_variance: None,
                            true_coefficients: true_coefficients.clone(),
                            has_external_estimator: self.has_external_estimator,
                            external_estimator: self.external_estimator.clone(),
                        }));
                    }
                }
            }
        }
        cells
    }

    /// `Factor::ALL`, then `relaxation`, then each swept parameter of a distribution.
    pub fn factors(&self) -> Vec<Factor> {
        let of_noise = self.noise.iter().chain(&*self.x_error).map(|noise| &noise.swept);
        let parameters: BTreeSet<_> = (self.x.iter().map(|x| &x.swept).chain(of_noise))
            .flat_map(|swept| swept.values.iter().map(|&(factor, _)| factor))
            .collect();
        Factor::list_top_level().chain(parameters).collect()
    }

    /// The factors that have more than one value, and always n, N and the swept parameters.
    #[doc(hidden)]
    pub fn distinguishing_factors(&self) -> Vec<Factor> {
        let has_several_noises = |sweep: &[Noise]| {
            sweep.iter().skip(1).any(|noise| noise.base_name() != sweep[0].base_name())
        };
        let mut factors = self.factors();
        factors.retain(|factor| match factor {
            Factor::Regressors | Factor::Observations | Factor::Parameter(_) => true,
            Factor::T => self.t.len() > 1,
            Factor::Relaxation => self.relaxation.len() > 1,
            Factor::Design => self.design.len() > 1,
            Factor::X => self.x.iter().any(|x| x.base_name() != self.x[0].base_name()),
            Factor::Noise => has_several_noises(&self.noise),
            Factor::XError => has_several_noises(&self.x_error),
        });
        factors
    }
}

fn cartesian_product<'a, A, B>(
    first: &'a [A],
    second: &'a [B],
) -> impl Iterator<Item = (&'a A, &'a B)> {
    first.iter().flat_map(move |a| second.iter().map(move |b| (a, b)))
}
