//! One regressor's groups at a finite N, averaged over the sample's range if that sets the cuts.

use std::ops::Range;

use intident_engine::theory::{Group, Grouping};
use intident_engine::{Bounds, Cuts};

use crate::distribution::Marginal;
use crate::experiment::{Cell, TableData};
use crate::stats::normal_cdf;

/// A regressor's distribution as weighted points, measured from its mean.
pub(super) struct Discretisation {
    pub mean: f64,
    /// In increasing order, each with its probability.
    points: Vec<(f64, f64)>,
    /// Entry i has the sums of w, w·x and w·x² over the first i points.
    prefix_sums: Vec<[f64; 3]>,
}

/// The expectations over samples of N observations that the second-order variance needs.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct GroupSummary {
    /// The mean of g/(κτ)², the large-N value of N·Var/σ².
    pub variance_factor: f64,
    /// Its squared coefficient of variation over samples. It is 0 for known bounds.
    pub dispersion: f64,
    /// The regressor's own part of a, from its random group sizes and group means.
    pub own_term: f64,
    /// The mean of 4/τ².
    pub variance_14: f64,
    /// The mean of ωκ plus twice its standard deviation.
    pub max_kappa: f64,
    /// The root mean square of 1 − ωκ.
    pub radius: f64,
    /// The harmonic mean of the smaller group's expected size.
    pub min_group_size: f64,
}

fn normal_density(z: f64) -> f64 {
    (-z * z / 2.0).exp()
}

impl Discretisation {
    fn new(mean: f64, mut points: Vec<(f64, f64)>) -> Self {
        // An atom must be one point, because `group_by_extremes` needs its probability.
        points.dedup_by(|point, previous| {
            let is_equal = point.0 == previous.0;
            previous.1 += if is_equal { point.1 } else { 0.0 };
            is_equal
        });
        let total: f64 = points.iter().map(|point| point.1).sum();
        points.iter_mut().for_each(|point| point.1 /= total);
        let mut prefix_sums = vec![[0.0; 3]];
        for (index, &(x, weight)) in points.iter().enumerate() {
            let [count, sum, squares] = prefix_sums[index];
            prefix_sums.push([count + weight, sum + weight * x, squares + weight * x * x]);
        }
        Self { mean, points, prefix_sums }
    }

    /// The quantiles at normal scores from −10 to 10, in steps of 1/64.
    pub fn from_marginal(marginal: &Marginal) -> Self {
        let scores = (-640..640).map(|step| (f64::from(step) + 0.5) / 64.0);
        let points = scores.map(|z| (marginal.at(z), normal_density(z)));
        Self::new(marginal.distribution.mean(), points.collect())
    }

    pub fn from_column(table: &TableData, k: usize) -> Self {
        Self::new(table.means[k], table.sorted_column(k).iter().map(|&x| (x, 1.0)).collect())
    }

    fn sum_over(&self, range: Range<usize>) -> [f64; 3] {
        let [start, end] = [range.start, range.end].map(|index| self.prefix_sums[index]);
        [0, 1, 2].map(|power| end[power] - start[power])
    }

    pub fn variance(&self) -> f64 {
        self.sum_over(0..self.points.len())[2]
    }

    /// The point that is the minimum (`side` = 0) or the maximum (1) of `sample_size` draws at the
    /// normal score `z` of that extreme's distribution.
    fn find_extreme(&self, side: usize, z: f64, sample_size: f64) -> usize {
        let tail = -(normal_cdf(z).ln() / sample_size).exp_m1();
        let probability = [tail, 1.0 - tail][side];
        self.prefix_sums[1..]
            .partition_point(|sums| sums[0] < probability)
            .min(self.points.len() - 1)
    }

    /// The bounds with the median minimum and the median maximum of `sample_size` draws.
    pub fn median_range(&self, sample_size: f64) -> (f64, f64) {
        let extreme = |side| self.mean + self.points[self.find_extreme(side, 0.0, sample_size)].0;
        (extreme(0), extreme(1))
    }

    /// The points of `span` that lie in the lower and in the upper group, and τ.
    fn split(&self, span: Range<usize>, bounds: (f64, f64), t: f64) -> ([Range<usize>; 2], f64) {
        let cuts = Cuts::from_bounds(self.mean, bounds, t);
        let clamp = |index: usize| index.clamp(span.start, span.end);
        let lower_end = self.points.partition_point(|point| point.0 < cuts.lower[0]);
        let upper_start = self.points.partition_point(|point| point.0 <= cuts.upper[0]);
        ([span.start..clamp(lower_end), clamp(upper_start)..span.end], cuts.tau[0])
    }

    fn to_grouping(&self, sums: [[f64; 3]; 2], tau: f64) -> Grouping {
        let [lower, upper] = sums.map(|[probability, sum, squares]| {
            let mean = sum / probability;
            Group { probability, mean, variance: (squares / probability - mean * mean).max(0.0) }
        });
        Grouping { lower, upper, tau, variance: self.variance() }
    }

    /// The grouping of the whole distribution by known `bounds`.
    pub fn group_by_bounds(&self, bounds: (f64, f64), t: f64) -> Grouping {
        let (ranges, tau) = self.split(0..self.points.len(), bounds, t);
        self.to_grouping(ranges.map(|range| self.sum_over(range)), tau)
    }

    /// The grouping of a sample given that its extremes are the points `first` and `last`. The other
    /// observations then come from the distribution truncated to that range.
    fn group_by_extremes(&self, [first, last]: [usize; 2], t: f64, sample_size: f64) -> Grouping {
        let extremes = [self.points[first].0, self.points[last].0];
        let bounds = (self.mean + extremes[0], self.mean + extremes[1]);
        let (ranges, tau) = self.split(first..last + 1, bounds, t);
        let total = self.sum_over(first..last + 1)[0];
        // Knowing that a point occurs raises its expected count: by 1 if it is rare, and by nothing if it
        // is an atom that nearly every sample has.
        let extra_counts = [first, last].map(|index| {
            let probability = self.points[index].1 / total;
            sample_size * probability / (-sample_size * (-probability).ln_1p()).exp_m1()
        });
        let scale = (sample_size - extra_counts[0] - extra_counts[1]) / total;
        let sums = [0, 1].map(|side| {
            let sums = self.sum_over(ranges[side].clone());
            [0, 1, 2].map(|power| {
                (scale * sums[power] + extra_counts[side] * extremes[side].powi(power as i32))
                    / sample_size
            })
        });
        self.to_grouping(sums, tau)
    }

    pub fn summarise(&self, bounds: Bounds, cell: &Cell) -> GroupSummary {
        let (t, sample_size) = (cell.t, cell.observations as f64);
        let relaxed_kappa = |grouping: &Grouping| cell.relaxation * grouping.kappa();
        let groupings: Vec<_> = match bounds {
            Bounds::Known(low, high) => vec![(1.0, self.group_by_bounds((low, high), t))],
            Bounds::Sample => {
                let [minima, maxima] = [0, 1].map(|side| {
                    let scores = (-16..=16).map(|step| f64::from(step) / 4.0);
                    Vec::from_iter(
                        scores
                            .map(|z| (normal_density(z), self.find_extreme(side, z, sample_size))),
                    )
                });
                let pairs = minima.iter().flat_map(|min| maxima.iter().map(move |max| (min, max)));
                // A sample with no range has empty groups, and so gives no estimate.
                (pairs.filter(|(min, max)| self.points[min.1].0 < self.points[max.1].0))
                    .map(|(min, max)| {
                        (min.0 * max.0, self.group_by_extremes([min.1, max.1], t, sample_size))
                    })
                    .collect()
            }
        };
        let total: f64 = groupings.iter().map(|(weight, _)| weight).sum();
        let mean = |value: &dyn Fn(&Grouping) -> f64| {
            groupings.iter().map(|(weight, grouping)| weight * value(grouping)).sum::<f64>() / total
        };
        let (factor, kappa) = (mean(&Grouping::variance_corrected), mean(&relaxed_kappa));
        let min_probability =
            |grouping: &Grouping| grouping.lower.probability.min(grouping.upper.probability);
        GroupSummary {
            variance_factor: factor,
            dispersion: mean(&|grouping| (grouping.variance_corrected() / factor - 1.0).powi(2)),
            own_term: mean(&|grouping| grouping.variance_corrected() * compute_own_term(grouping))
                / factor,
            variance_14: mean(&Grouping::variance_14),
            max_kappa: kappa
                + 2.0 * mean(&|grouping| (relaxed_kappa(grouping) - kappa).powi(2)).sqrt(),
            radius: mean(&|grouping| (1.0 - relaxed_kappa(grouping)).powi(2)).sqrt(),
            min_group_size: sample_size / mean(&|grouping| 1.0 / min_probability(grouping)),
        }
    }

    /// The fourth and the eighth standardised moments of the whole distribution.
    pub fn compute_moments(&self) -> [f64; 2] {
        self.compute_moments_over(0..self.points.len())
    }

    /// The largest of those moments within either group of `bounds`.
    pub fn compute_group_moments(&self, bounds: (f64, f64), t: f64) -> [f64; 2] {
        let [lower, upper] = self
            .split(0..self.points.len(), bounds, t)
            .0
            .map(|range| self.compute_moments_over(range));
        [0, 1].map(|index| lower[index].max(upper[index]))
    }

    /// They are 1 for a constant.
    fn compute_moments_over(&self, range: Range<usize>) -> [f64; 2] {
        let points = &self.points[range];
        let [total, sum] = points
            .iter()
            .fold([0.0; 2], |[total, sum], (x, weight)| [total + weight, sum + weight * x]);
        let moment = |power| {
            points.iter().map(|(x, weight)| weight * (x - sum / total).powi(power)).sum::<f64>()
                / total
        };
        if points.first().map(|point| point.0) == points.last().map(|point| point.0) {
            return [1.0; 2];
        }
        let variance = moment(2);
        [moment(4) / variance.powi(2), moment(8) / variance.powi(4)]
    }
}

/// [(1−p₁)/p₁² + (1−p₂)/p₂²]/g + 3·(v₁/p₁ + v₂/p₂)/(κτ)².
fn compute_own_term(grouping: &Grouping) -> f64 {
    let [p1, p2] = [grouping.lower.probability, grouping.upper.probability];
    ((1.0 - p1) / (p1 * p1) + (1.0 - p2) / (p2 * p2)) / (1.0 / p1 + 1.0 / p2)
        + 3.0 * grouping.diagonal_variance() / grouping.kappa().powi(2)
}
