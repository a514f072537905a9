//! Computes the iteration matrix, its convergence and the limit (12) from the group sums.

use fearless_simd::{f64x8, prelude::*};

use crate::convergence::ConvergenceChecker;
use crate::cuts::Cuts;
use crate::group_sums::GroupSums;
use crate::kernel::Lu;
use crate::lanes::{Lanes, Mask};
use crate::simd::unrolled;
use crate::vectorized;

/// A pivot below this fraction of its column's diagonal contrast is treated as zero.
const RELATIVE_PIVOT_TOLERANCE: f64 = 1e-11;

/// The outcome of each lane's sample. Each mask is a subset of the previous one.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Outcomes {
    /// No group is empty, so ε exists.
    pub non_empty_groups: Mask,
    /// I − ε is nonsingular, so the estimate (12) exists.
    pub identified: Mask,
    /// The iteration (5) converges to that estimate.
    pub converged: Mask,
}

/// The integral identification estimator, on eight samples at once.
///
/// A column's *contrast* for regressor k is its mean over the upper group of k minus its mean over
/// the lower group. Divided by τₖ, the regressors' contrasts are row k of W·X = I − ε (6), and the
/// response's is entry k of B⁰ (3). A lane's results are valid only if it is in the corresponding
/// mask of [`Outcomes`].
#[derive(Debug, Clone)]
pub struct Estimator {
    pub(crate) regressor_count: usize,
    pub(crate) observation_count: usize,
    pub(crate) contrasts: Vec<Lanes>,
    /// The response's contrasts, and then its mean.
    pub(crate) response: Vec<Lanes>,
    /// ω/τ for each regressor.
    pub(crate) inverse_tau: Vec<Lanes>,
    relaxation: f64,
    /// a, the regressors' means.
    pub(crate) means: Vec<Lanes>,
    pub(crate) group_sizes: Vec<[Lanes; 2]>,
    pub(crate) lu: Lu,
    convergence: ConvergenceChecker,
    outcomes: Outcomes,
}

impl Estimator {
    /// Allocates the buffers for `regressor_count` regressors.
    pub fn new(regressor_count: usize) -> Self {
        Self {
            regressor_count,
            observation_count: 0,
            contrasts: Lanes::zeros(regressor_count * regressor_count),
            response: Lanes::zeros(regressor_count + 1),
            inverse_tau: Lanes::zeros(regressor_count),
            relaxation: 1.0,
            means: Lanes::zeros(regressor_count),
            group_sizes: vec![[Lanes::ZERO; 2]; regressor_count],
            lu: Lu::new(regressor_count),
            convergence: ConvergenceChecker::new(regressor_count),
            outcomes: Outcomes::default(),
        }
    }

    /// Sets the relaxation factor ω, which is 1 by default. The iteration then has τ/ω in place of
    /// τ, with the same groups: ε, the iterates and convergence change, and the limit does not.
    #[must_use]
    pub fn with_relaxation(self, relaxation: f64) -> Self {
        Self { relaxation, ..self }
    }

    /// Computes the contrasts from `sums` and `cuts`, and returns each lane's outcome.
    pub fn update(&mut self, sums: &mut GroupSums, cuts: &[Cuts]) -> Outcomes {
        sums.flush();
        self.observation_count = sums.observation_count;
        let non_empty_groups = vectorized!(simd => unrolled!(n = self.regressor_count =>
            self.compute_contrasts(simd, n, sums, cuts)));
        // The weights of each row of W sum to zero, so W·X has rank N − 1 at most.
        let identifiable = if self.observation_count > self.regressor_count {
            non_empty_groups
        } else {
            Mask::NONE
        };
        let converged = self.convergence.find_convergent_lanes(
            &self.contrasts,
            &self.inverse_tau,
            identifiable,
        );
        // The limit and its covariance both need the LU factors.
        let needs_factors = sums.column_count > self.regressor_count || sums.has_overlaps;
        let nonsingular = if needs_factors || converged != identifiable {
            vectorized!(simd => self.load_lu_system(simd, cuts));
            self.lu.factor()
        } else {
            Mask::NONE
        };
        self.outcomes = Outcomes {
            non_empty_groups,
            identified: converged | (identifiable & nonsingular),
            converged,
        };
        self.outcomes
    }

    #[inline(always)]
    fn compute_contrasts<S: Simd>(
        &mut self,
        simd: S,
        n: usize,
        sums: &GroupSums,
        cuts: &[Cuts],
    ) -> Mask {
        let column_count = sums.column_count;
        let totals = &sums.totals[..column_count];
        let inverse_count = 1.0 / sums.observation_count as f64;
        let mut non_empty_groups = Mask::ALL;
        for k in 0..n {
            self.group_sizes[k] = sums.group_sizes[k];
            let (lower_size, upper_size) =
                (sums.group_sizes[k][0].load(simd), sums.group_sizes[k][1].load(simd));
            non_empty_groups = non_empty_groups & (lower_size * upper_size).simd_gt(0.0).into();
            let inverse = (lower_size * upper_size).recip();
            let weights = [upper_size * inverse, lower_size * inverse];
            let (upper, middle) =
                (&sums.upper.row(k)[..column_count], &sums.middle.row(k)[..column_count]);
            for (l, entry) in self.contrasts[k * n..][..n].iter_mut().enumerate() {
                *entry = compute_contrast(weights, &totals[l], &upper[l], &middle[l]);
            }
            if column_count > n {
                self.response[k] = compute_contrast(weights, &totals[n], &upper[n], &middle[n]);
            }
            self.inverse_tau[k] = (cuts[k].tau.load(simd).recip() * self.relaxation).into();
            self.means[k] = totals[k].load(simd).mul_add(inverse_count, cuts[k].origin).into();
        }
        if column_count > n {
            self.response[n] = (totals[n].load(simd) * inverse_count).into();
        }
        non_empty_groups
    }

    /// Copies the contrasts into the LU workspace and sets its pivot tolerances. No scaling is
    /// needed: each row is a difference of means, and row pivoting is invariant to column scale.
    #[inline(always)]
    fn load_lu_system<S: Simd>(&mut self, simd: S, cuts: &[Cuts]) {
        self.lu.matrix.copy_from_slice(&self.contrasts);
        for (k, cuts) in cuts.iter().enumerate() {
            let diagonal = self.contrasts[k * (self.regressor_count + 1)].load(simd);
            self.lu.pivot_tolerances[k] =
                diagonal.mul_add(RELATIVE_PIVOT_TOLERANCE, cuts.resolution.load(simd)).into();
        }
    }

    /// The outcomes of the last [`Self::update`].
    pub fn outcomes(&self) -> Outcomes {
        self.outcomes
    }

    /// N₁ and N₂, the sizes of each regressor's lower and upper group.
    pub fn group_sizes(&self) -> &[[Lanes; 2]] {
        &self.group_sizes
    }

    /// Sets `matrix` to ε = I − W·X (6). Row k uses the groups of regressor k.
    pub fn write_iteration_matrix(&self, matrix: &mut [Lanes]) {
        let n = self.regressor_count;
        vectorized!(simd => for k in 0..n {
            let scale = -self.inverse_tau[k].load(simd);
            for l in 0..n {
                let identity = f64::from(k == l);
                matrix[k * n + l] =
                    self.contrasts[k * n + l].load(simd).mul_add(scale, identity).into();
            }
        });
    }

    /// Sets `terms` to b₀ and then B = (I−ε)⁻¹B⁰ (12), which is a valid estimate even where the
    /// iteration diverges.
    pub fn solve_limit(&self, terms: &mut [Lanes]) {
        terms[1..].copy_from_slice(&self.response[..self.regressor_count]);
        self.lu.solve(&mut terms[1..]);
        self.set_intercept(terms, self.response[self.regressor_count]);
    }

    /// Sets the intercept `terms[0]` from the slopes `terms[1..]`: b₀ = `mean_response` − a·B (2).
    #[doc(hidden)]
    pub fn set_intercept(&self, terms: &mut [Lanes], mean_response: Lanes) {
        vectorized!(simd => {
            let mut intercept = mean_response.load(simd);
            for (mean, slope) in self.means.iter().zip(&terms[1..]) {
                intercept = (-mean.load(simd)).mul_add(slope.load(simd), intercept);
            }
            terms[0] = intercept.into();
        });
    }
}

/// The upper group's mean minus the lower group's, where `weights` is [1/N₁, 1/N₂].
#[inline(always)]
fn compute_contrast<S: Simd>(
    weights: [f64x8<S>; 2],
    total: &Lanes,
    upper: &Lanes,
    middle: &Lanes,
) -> Lanes {
    let simd = weights[0].simd;
    let lower = total.load(simd) - upper.load(simd) - middle.load(simd);
    upper.load(simd).mul_sub(weights[1], lower * weights[0]).into()
}
