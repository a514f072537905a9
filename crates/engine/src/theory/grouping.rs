//! Large-N formulas that follow from the partition of a regressor's distribution into groups.

/// N·Var(bₖ)/σ² by (14): 4/τ².
pub fn variance_14(tau: f64) -> f64 {
    4.0 / (tau * tau)
}

/// The probability and conditional moments of one group of a regressor.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Group {
    /// p, the probability of the group.
    pub probability: f64,
    /// The conditional mean of x, relative to an origin common to both groups.
    pub mean: f64,
    /// The conditional variance of x.
    pub variance: f64,
}

/// The moments of a regressor's distribution that determine the method's asymptotics. The formulas
/// assume independent regressors; those for the spectrum of ε assume i.i.d. regressors.
///
/// ```
/// use intident_engine::theory::Grouping;
///
/// let bartlett = Grouping::uniform(2.0);
/// assert!((bartlett.efficiency() - 8.0 / 9.0).abs() < 1e-12);
/// assert!((bartlett.variance_14() - 2.25).abs() < 1e-12);
/// assert!((bartlett.variance_corrected() - 3.375).abs() < 1e-12);
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Grouping {
    /// The lower group.
    pub lower: Group,
    /// The upper group.
    pub upper: Group,
    /// τ, the distance between the groups' centres.
    pub tau: f64,
    /// σₓ², the variance of x.
    pub variance: f64,
}

/// The region that the eigenvalues of ε fill when n is large.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Ellipse {
    /// Its centre on the real axis.
    pub centre: f64,
    /// Its semi-axis along the real axis.
    pub real_semi_axis: f64,
    /// Its semi-axis along the imaginary axis.
    pub imaginary_semi_axis: f64,
}

impl Grouping {
    /// The grouping of x uniform on (−1, 1), with those bounds.
    pub fn uniform(t: f64) -> Self {
        let delta = 2.0 / (t + 1.0);
        let group = |mean| Group { probability: delta / 2.0, mean, variance: delta * delta / 12.0 };
        let tau = t * delta;
        Self { lower: group(-tau / 2.0), upper: group(tau / 2.0), tau, variance: 1.0 / 3.0 }
    }

    fn inverse_probability_sum(&self) -> f64 {
        1.0 / self.lower.probability + 1.0 / self.upper.probability
    }

    /// κ, the distance between the groups' means divided by τ. ε tends to (1−κ)·I.
    pub fn kappa(&self) -> f64 {
        (self.upper.mean - self.lower.mean) / self.tau
    }

    /// r, the variance of least squares divided by the method's variance.
    pub fn efficiency(&self) -> f64 {
        1.0 / (self.variance * self.variance_corrected())
    }

    /// N·Var(bₖ)/σ² by (14).
    pub fn variance_14(&self) -> f64 {
        variance_14(self.tau)
    }

    /// N·Var(bₖ)/σ², corrected: (1/p₁ + 1/p₂)/(κτ)².
    pub fn variance_corrected(&self) -> f64 {
        self.inverse_probability_sum() / (self.kappa() * self.tau).powi(2)
    }

    /// N·v, where v = 4σₓ²/(τ²N) is the paper's variance of every entry of ε.
    pub fn entry_variance_paper(&self) -> f64 {
        self.variance * self.variance_14()
    }

    /// N times the variance of an entry of ε off the diagonal.
    pub fn off_diagonal_variance(&self) -> f64 {
        self.variance * self.inverse_probability_sum() / self.tau.powi(2)
    }

    /// N times the variance of an entry on the diagonal, whose mean is 1 − κ.
    pub fn diagonal_variance(&self) -> f64 {
        let variance_of_mean = |group: Group| group.variance / group.probability;
        (variance_of_mean(self.lower) + variance_of_mean(self.upper)) / self.tau.powi(2)
    }

    /// The mean and variance of S = Σεᵢⱼ², for normal entries with Corr(εᵢⱼ, εⱼᵢ) = r.
    pub fn sum_of_squares_moments(
        &self,
        regressor_count: usize,
        observation_count: usize,
    ) -> (f64, f64) {
        let (n, sample_size) = (regressor_count as f64, observation_count as f64);
        let (off_diagonal, diagonal) =
            (self.off_diagonal_variance() / sample_size, self.diagonal_variance() / sample_size);
        let squared_diagonal_mean = (1.0 - self.kappa()).powi(2);
        let mean = n * (n - 1.0) * off_diagonal + n * (squared_diagonal_mean + diagonal);
        let off_diagonal_term =
            2.0 * n * (n - 1.0) * off_diagonal * off_diagonal * (1.0 + self.efficiency().powi(2));
        (mean, off_diagonal_term + n * diagonal * (2.0 * diagonal + 4.0 * squared_diagonal_mean))
    }

    /// The ellipse for c = n/N: centre 1 − κ(1+c), and semi-axes κ(1±r)·√(c/r).
    pub fn ellipse(&self, c: f64) -> Ellipse {
        let (kappa, r) = (self.kappa(), self.efficiency());
        let scale = kappa * (c / r).sqrt();
        Ellipse {
            centre: 1.0 - kappa * (1.0 + c),
            real_semi_axis: scale * (1.0 + r),
            imaginary_semi_axis: scale * (1.0 - r),
        }
    }

    /// The N/n above which the iteration converges for large n: the ellipse must lie to the right
    /// of −1, and c = n/N must be below r. `None` if κ ≥ 2, where it diverges for every N/n.
    pub fn convergence_threshold(&self) -> Option<f64> {
        let (margin, r) = (2.0 / self.kappa() - 1.0, self.efficiency());
        let slope = (1.0 + r) / r.sqrt();
        let root_c = ((slope * slope + 4.0 * margin).sqrt() - slope) / 2.0;
        (margin > 0.0).then(|| 1.0 / root_c.powi(2).min(r))
    }
}
