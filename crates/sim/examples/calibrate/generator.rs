//! Random legal experiments of one cell: every study, distribution and option.

use std::fmt::Write;
use std::path::Path;

use intident_sim::Experiment;
use intident_sim::experiment::Study;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

pub struct Generator {
    random: Pcg64,
    /// Whether parameters come from their whole legal range, or from the range that is usual.
    is_extreme: bool,
}

/// An experiment's keys, except for its size.
pub struct Design {
    pub study: Study,
    pub regressors: usize,
    /// N, if the design determines it.
    pub fixed_observations: Option<usize>,
    pub keys: String,
}

impl Design {
    pub fn to_text(&self, observations: usize) -> String {
        let observations = self.fixed_observations.unwrap_or(observations);
        let (study, regressors, keys) = (self.study.name(), self.regressors, &self.keys);
        format!(
            "study = '{study}'\nregressors = {regressors}\nobservations = {observations}\n{keys}"
        )
    }
}

/// Parses `text`, with `seed` and `trials`.
pub fn parse(text: &str, seed: u64, trials: u64) -> Experiment {
    let mut experiment = Experiment::parse(text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    experiment.seed = seed;
    experiment.set_trials(trials);
    experiment
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        let mut random = Pcg64::seed_from_u64(seed);
        Self { is_extreme: random.random_bool(0.4), random }
    }

    pub fn is_chosen(&mut self, probability: f64) -> bool {
        self.random.random_bool(probability)
    }

    pub fn choose<T: Copy>(&mut self, values: &[T]) -> T {
        values[self.random.random_range(..values.len())]
    }

    pub fn draw_log_uniform(&mut self, low: f64, high: f64) -> f64 {
        self.random.random_range(low.ln()..=high.ln()).exp().clamp(low, high)
    }

    /// A positive parameter from its `usual` or its `legal` range, to three digits.
    fn draw_parameter(&mut self, usual: [f64; 2], legal: [f64; 2]) -> f64 {
        let [low, high] = if self.is_extreme && self.is_chosen(0.6) { legal } else { usual };
        format!("{:.2e}", self.draw_log_uniform(low, high)).parse().expect("it is a number")
    }

    fn draw_scale(&mut self) -> f64 {
        self.draw_parameter([0.1, 10.0], [1e-12, 1e12])
    }

    /// The keys of one regressor's distribution and bounds.
    fn draw_marginal(&mut self) -> String {
        let scale = self.draw_scale();
        let centre = scale * self.choose(&[0.0, 0.0, 1.0, -3.0, 100.0]);
        let (low, high) = (centre - scale, centre + scale);
        let range = format!("low = {low:e}, high = {high:e}");
        let mut bounds = (low, high);
        let keys = match self.random.random_range(0..8) {
            0 | 1 => format!("'uniform', {range}"),
            2 => format!("'arcsine', {range}"),
            3 => format!(
                "'triangular', {range}, mode = {:e}",
                self.choose(&[low, centre, centre + scale / 2.0])
            ),
            4 => {
                let [alpha, beta] =
                    [(); 2].map(|()| self.draw_parameter([0.5, 6.0], [0.1, 1000.0]));
                format!("'beta', {range}, alpha = {alpha}, beta = {}", self.choose(&[alpha, beta]))
            }
            5 => format!("'levels', {range}, count = {}", self.choose(&[2, 3, 4, 5, 10, 1000])),
            6 => format!(
                "'normal', mean = {centre:e}, sd = {:e}",
                scale / self.choose(&[1.5, 2.0, 3.0])
            ),
            _ => {
                bounds = (0.0, 2.0);
                format!("'log_normal', log_sd = {}", self.draw_parameter([0.1, 1.0], [0.01, 3.0]))
            }
        };
        let margin = (bounds.1 - bounds.0) * self.choose(&[0.0, 0.0, 0.15, -0.15]);
        let bounds = match self.random.random_range(0..4) {
            0 => ", bounds = 'sample'".into(),
            1 => format!(", bounds = [{:e}, {:e}]", bounds.0 - margin, bounds.1 + margin),
            _ => String::new(),
        };
        format!("distribution = {keys}{bounds}")
    }

    fn draw_correlation(&mut self, n: usize) -> String {
        let correlation = self.draw_parameter([0.05, 0.6], [0.01, 0.999]);
        match self.random.random_range(0..10) {
            0 | 1 => format!(", correlation = {correlation}"),
            2 => format!(", correlation = {}", -correlation / n as f64),
            3 => {
                let row = |k: usize| {
                    Vec::from_iter((0..n).map(|l| correlation.powi(k.abs_diff(l) as i32)))
                };
                format!(", correlation = {:?}", Vec::from_iter((0..n).map(row)))
            }
            _ => String::new(),
        }
    }

    /// Writes a table of `n` dependent columns to `path`, and returns its row count.
    fn write_table(&mut self, n: usize, path: &Path) -> usize {
        let row_count = self.draw_log_uniform(20.0, 500.0) as usize;
        let skews: Vec<_> = (0..n).map(|_| self.choose(&[0.01, 0.01, 1.0, 3.0])).collect();
        let dependence = self.choose(&[0.0, 0.3, 1.0]);
        let mut text = Vec::from_iter((0..n).map(|k| format!("x{k}"))).join(",");
        for _ in 0..row_count {
            let shared = dependence * self.random.random::<f64>();
            let values = skews
                .iter()
                .map(|skew| (skew * (self.random.random::<f64>() + shared)).exp_m1() / skew);
            text += &format!(
                "\n{}",
                Vec::from_iter(values.map(|value| format!("{value:.4}"))).join(",")
            );
        }
        std::fs::write(path, text).expect("the directory is writable");
        row_count
    }

    fn draw_noise(&mut self, n: usize, sd: f64, is_iid: bool) -> String {
        let keys = match self.random.random_range(0..13) {
            0 => "'none'".into(),
            1 => format!("'cauchy', scale = {sd:e}"),
            2 => format!(
                "'student_t', scale = {sd:e}, df = {}",
                self.draw_parameter([2.5, 12.0], [0.5, 1e3])
            ),
            3 | 4 => format!(
                "'contaminated_normal', sd = {sd:e}, fraction = {}, ratio = {}",
                self.draw_parameter([0.01, 0.2], [1e-5, 1.0]),
                self.draw_parameter([2.0, 10.0], [1.0, 1e4])
            ),
            5 => format!(
                "'gamma', sd = {sd:e}, shape = {}",
                self.draw_parameter([0.5, 10.0], [0.01, 1e6])
            ),
            6 => format!(
                "'log_normal', sd = {sd:e}, log_sd = {}",
                self.draw_parameter([0.2, 1.0], [0.01, 3.0])
            ),
            _ => format!(
                "'{}', sd = {sd:e}",
                self.choose(&["normal", "normal", "normal", "uniform", "laplace", "exponential"])
            ),
        };
        let departure = match self.random.random_range(0..12) {
            0 if !is_iid => {
                format!(", autocorrelation = {}", self.choose(&[-0.99, -0.5, 0.5, 0.9, 0.9999]))
            }
            1 if !is_iid => format!(
                ", spread = {{ regressor = {}, slope = {} }}",
                self.random.random_range(1..=n),
                self.draw_parameter([0.2, 2.0], [0.01, 1e3])
            ),
            _ => String::new(),
        };
        format!("{{ distribution = {keys}{departure} }}")
    }

    /// A design of one of `studies`. If `is_iid`, the noise is i.i.d. and x has no measurement error.
    /// A table is written to `table_path`.
    pub fn draw_design(&mut self, studies: &[Study], is_iid: bool, table_path: &Path) -> Design {
        let (study, n) = (self.choose(studies), self.choose(&[1, 1, 2, 2, 2, 3, 3, 4, 5, 8, 12]));
        let (mut is_fixed, mut fixed_observations) = (self.is_chosen(0.25), None);
        let x = match self.random.random_range(0..20) {
            0 if n <= 5 => {
                (is_fixed, fixed_observations) = (true, Some(self.choose(&[1, 2, 8]) << n));
                "distribution = 'factorial'".into()
            }
            1 | 2 => {
                let row_count = self.write_table(n, table_path);
                fixed_observations = is_fixed.then_some(row_count);
                format!("table = '{}'", table_path.display())
            }
            3..=5 => {
                let marginals =
                    Vec::from_iter((0..n).map(|_| format!("{{ {} }}", self.draw_marginal())));
                format!("each = [{}]{}", marginals.join(", "), self.draw_correlation(n))
            }
            _ => self.draw_marginal() + &self.draw_correlation(n),
        };
        let mut keys = format!("x = {{ {x} }}\n");
        let mut add_key = |key: &str, value: String| _ = writeln!(keys, "{key} = {value}");
        add_key("design", if is_fixed { "'fixed'" } else { "'random'" }.into());
        add_key("design_seed", self.random.random_range(1..1000).to_string());
        let t = self.draw_parameter([1.0, 4.0], [1.0, 1e6]);
        add_key("t", self.choose(&[1.0, 1.0, 2.0, t]).to_string());
        let relaxation = self.draw_parameter([0.3, 1.5], [0.001, 2.0]);
        add_key("relaxation", self.choose(&[1.0, 1.0, relaxation]).to_string());
        add_key("given", self.choose(&["'converged'", "'identified'"]).into());
        let sd = self.draw_scale();
        add_key("noise", self.draw_noise(n, sd, is_iid));
        if !is_iid && self.is_chosen(0.15) {
            let sd = self.draw_parameter([0.02, 1.0], [1e-9, 1e9]);
            add_key("x_error", self.draw_noise(n, sd, false));
        }
        if self.is_chosen(0.3) {
            let coefficients = (0..n).map(|_| self.choose(&[0.0, 1.0, -1.0]) * self.draw_scale());
            add_key("coefficients", format!("{:?}", Vec::from_iter(coefficients)));
            add_key("intercept", format!("{:e}", self.draw_scale()));
        }
        if matches!(study, Study::Expectation | Study::Covariance | Study::Standardised)
            && self.is_chosen(0.6)
        {
            let last_step = self.draw_parameter([2.0, 20.0], [2.0, 500.0]) as usize;
            add_key("steps", format!("[{}, {last_step}]", self.choose(&[0, 1])));
            add_key("tolerance", format!("{:e}", self.draw_parameter([1e-8, 1e-2], [1e-12, 1.0])));
        }
        let has_variance = !keys.contains("cauchy") && !keys.contains("student_t");
        if study == Study::Variance && is_iid && has_variance && self.is_chosen(0.4) {
            keys += "variance_reduction = 'conditional'\n";
        }
        if matches!(study, Study::Covariance | Study::Standardised) && self.is_chosen(0.1) {
            keys += "paired_regressors = 2\n";
        }
        Design { study, regressors: n, fixed_observations, keys }
    }

    /// The text of an experiment, and the number of its trials that cost about `max_cost` draws.
    pub fn draw_experiment(&mut self, max_cost: f64, table_path: &Path) -> (String, f64) {
        let is_iid = self.is_chosen(0.3);
        let design = self.draw_design(Study::ALL, is_iid, table_path);
        let n = design.regressors as f64;
        let observations =
            design.fixed_observations.unwrap_or(self.draw_log_uniform(n + 1.0, 300.0 * n) as usize);
        let cost = (observations as f64 + 20.0 * n * n) * (n + 1.0);
        (design.to_text(observations), max_cost / cost)
    }
}
