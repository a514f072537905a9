//! Fits a user's table by the method and by least squares.

mod coefficient;
mod error;

use intident_engine::{Bounds, Fit};
use intident_table::Table;
use serde::Serialize;

use coefficient::Estimates;
pub use coefficient::{Coefficient, count_significant_digits};
pub use error::{AnalysisError, IdentificationError};

use crate::format::{format_count, format_significant, format_thousands};
use crate::limits::MAX_REGRESSORS;

/// The relative distance from the limit at which the iteration's steps are counted.
pub const TOLERANCE: f64 = 1e-6;

/// A group with fewer rows than this, and fewer than 5% of all rows, causes a warning.
const MIN_GROUP_SIZE: usize = 10;
/// The last step of [`Analysis::iterates`], for a convergent and for a divergent iteration.
const MAX_CONVERGENT_STEP: usize = 1000;
const MAX_DIVERGENT_STEP: usize = 30;

/// The fit of a table's last column to its other columns.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Analysis {
    /// The response's name.
    pub response: String,
    /// N, the number of rows used.
    pub observations: usize,
    /// The number of rows excluded for a missing value.
    #[serde(rename = "rows_left_out")]
    pub excluded_row_count: usize,
    /// The names of the excluded columns.
    #[serde(rename = "columns_left_out")]
    pub excluded_columns: Vec<String>,
    /// Each group spans 1/(t+1) of a regressor's bounds.
    pub t: f64,
    /// The relaxation factor ω of the iteration that the next three fields describe.
    pub relaxation: f64,
    /// The spectral radius ρ of I − ω·(I−ε), which is ε at ω = 1.
    pub spectral_radius: f64,
    /// Whether the iteration converges to the estimate.
    pub converges: bool,
    /// The number of steps to come within [`TOLERANCE`] of the estimate, if at most `max_steps`.
    pub steps: Option<usize>,
    /// The step at which counting stops.
    #[serde(rename = "most_steps")]
    pub max_steps: usize,
    /// The ω in (0, 2] that minimises ρ. `None` if no ω converges.
    pub best_relaxation: Option<f64>,
    /// ρ at `best_relaxation`.
    pub best_spectral_radius: Option<f64>,
    /// `steps` at `best_relaxation`.
    pub best_steps: Option<usize>,
    /// The square root of the residual sum of squares divided by N − n − 1.
    pub residual_sd: Option<f64>,
    /// The intercept, and then the slopes.
    pub terms: Vec<Coefficient>,
    /// The line number, fitted value and residual of each row used.
    #[serde(skip)]
    pub residuals: Vec<(u32, f64, f64)>,
    #[serde(skip)]
    fit: Fit,
}

impl Analysis {
    /// Fits `table`, with one entry of `bounds` for each regressor, and ω = 1.
    ///
    /// # Errors
    ///
    /// Returns [`AnalysisError::NotIdentified`] if the data do not determine the coefficients, and
    /// another variant if the number of regressors, `t`, a bound or a column's scale is invalid.
    pub fn new(table: &Table, t: f64, bounds: &[Bounds]) -> Result<Self, AnalysisError> {
        let n = table.columns.len().saturating_sub(1);
        if !(1..=MAX_REGRESSORS).contains(&n) {
            return Err(AnalysisError::RegressorCount(n));
        }
        let response = &table.columns[n];
        let fit = Fit::new(&table.columns[..n], response, t, bounds)
            .map_err(|error| AnalysisError::from_fit_error(error, &table.names, t))?;
        let (best_relaxation, (ols, mut method)) = rayon::join(
            || fit.best_relaxation(),
            || {
                rayon::join(
                    || fit.least_squares_jackknife().map(Estimates::new),
                    || Estimates::new(fit.jackknife()),
                )
            },
        );
        if let Some(ols) = &ols {
            method.jackknife.impute_from(&ols.jackknife);
        }
        let names = std::iter::once("intercept").chain(table.names.iter().map(String::as_str));
        let group_sizes = std::iter::once(None).chain(fit.group_sizes().into_iter().map(Some));
        let build_term = |(k, (name, group_sizes))| {
            Coefficient::new(name, k, (&method, ols.as_ref()), group_sizes, &table.line_numbers)
        };
        let rows = table.line_numbers.iter().zip(response).zip(&method.jackknife.residuals);
        // A step costs n² operations.
        let max_steps = (200_000_000 / (n * n)).min(1_000_000);
        let best_iteration = best_relaxation.map(|relaxation| fit.iteration(relaxation));
        Ok(Self {
            response: table.names[n].clone(),
            observations: response.len(),
            excluded_row_count: table.incomplete_row_count,
            excluded_columns: table
                .excluded_columns
                .iter()
                .map(|column| column.name.clone())
                .collect(),
            t,
            relaxation: 1.0,
            spectral_radius: fit.spectral_radius(),
            converges: fit.converges(),
            steps: fit.steps_to_converge(TOLERANCE, max_steps),
            max_steps,
            best_relaxation,
            best_spectral_radius: best_iteration.map(|best| best.spectral_radius()),
            best_steps: best_iteration
                .and_then(|best| best.steps_to_converge(TOLERANCE, max_steps)),
            residual_sd: method.residual_sd,
            terms: names.zip(group_sizes).enumerate().map(build_term).collect(),
            residuals: rows
                .map(|((&line, value), &residual)| (line, value - residual, residual))
                .collect(),
            fit,
        })
    }

    /// Describes the iteration with ω = `relaxation`. The estimates do not change.
    ///
    /// # Errors
    ///
    /// Returns [`AnalysisError::InvalidRelaxation`] unless `relaxation` is from 0.0001 to 2.
    pub fn with_relaxation(mut self, relaxation: f64) -> Result<Self, AnalysisError> {
        if !crate::experiment::RELAXATION_RANGE.contains(&relaxation) {
            return Err(AnalysisError::InvalidRelaxation(relaxation));
        }
        if relaxation != self.relaxation {
            let iteration = self.fit.iteration(relaxation);
            self.relaxation = relaxation;
            self.spectral_radius = iteration.spectral_radius();
            self.converges = iteration.converges();
            self.steps = iteration.steps_to_converge(TOLERANCE, self.max_steps);
        }
        Ok(self)
    }

    /// A message for each slope that depends on one observation, or on a small group.
    pub fn warnings(&self) -> Vec<String> {
        let min_size = MIN_GROUP_SIZE.min(self.observations / 20);
        let format_warning = |term: &Coefficient| {
            let (name, size) = (&term.name, term.lower_group_size.min(term.upper_group_size)?);
            let row_count = format_count(size as u64, "row");
            match term.decisive_line {
                Some(line) => Some(format!(
                    "the observation on line {line} dominates the slope of `{name}`, so its interval is unreliable; check that observation, or use narrower --bounds"
                )),
                None => (size < min_size).then(|| format!(
                    "a group of `{name}` has only {row_count}, so its estimate is imprecise; use narrower --bounds"
                )),
            }
        };
        self.terms.iter().filter_map(format_warning).collect()
    }

    /// The finite iterates, intercept first: up to convergence or step 1,000, or up to step 30 of a
    /// divergent iteration.
    pub fn iterates(&self) -> Vec<Vec<f64>> {
        let max_step = if self.converges { MAX_CONVERGENT_STEP } else { MAX_DIVERGENT_STEP };
        let iterates = self.fit.iteration(self.relaxation).iterates();
        iterates
            .take(self.steps.unwrap_or(max_step).min(max_step) + 1)
            .take_while(|terms| terms.iter().all(|term| term.is_finite()))
            .map(|terms| terms.as_slice().to_vec())
            .collect()
    }

    /// States whether the iteration converges to the estimate, and in how many steps.
    pub fn format_convergence(&self) -> String {
        let radius = format_significant(self.spectral_radius, 4);
        let subject = if self.relaxation == 1.0 {
            "The paper's iteration".into()
        } else {
            format!("The iteration with ω = {}", self.relaxation)
        };
        if self.converges {
            let steps = self.format_steps(self.steps);
            format!(
                "{subject} converges (spectral radius ρ = {radius}): it comes within a relative {TOLERANCE:e} of the estimate in {steps}."
            )
        } else {
            format!(
                "{subject} does not converge (spectral radius ρ = {radius}). The estimate is the direct solution (12), which is valid regardless."
            )
        }
    }

    /// States the best relaxation factor with its ρ and steps, or that none converges.
    pub fn format_best_relaxation(&self) -> String {
        let Some((best, radius)) = self.best_relaxation.zip(self.best_spectral_radius) else {
            return "No relaxation factor makes the iteration converge.".into();
        };
        // Near ρ = 1 a rounded ω can diverge, so add digits until it keeps 99% of 1 − ρ.
        let is_accurate = |text: &String| {
            text.parse().is_ok_and(|rounded| {
                self.fit.iteration(rounded).spectral_radius() <= radius + 0.01 * (1.0 - radius)
            })
        };
        let rounded = (3..16).map(|digits| format_significant(best, digits)).find(is_accurate);
        format!(
            "The best relaxation factor is ω = {} (ρ = {:.4}), which needs {}.",
            rounded.unwrap_or_else(|| best.to_string()),
            radius,
            self.format_steps(self.best_steps)
        )
    }

    fn format_steps(&self, steps: Option<usize>) -> String {
        match steps {
            Some(steps) => format_count(steps as u64, "step"),
            None => format!("more than {} steps", format_thousands(self.max_steps as u64)),
        }
    }
}

/// The bounds of each regressor of `table`. An entry of `requested` without a name is the default.
///
/// # Errors
///
/// Returns an [`AnalysisError`] if two entries have no name, or a name is not a regressor's.
pub fn resolve_bounds(
    table: &Table,
    requested: &[(Option<String>, Bounds)],
) -> Result<Vec<Bounds>, AnalysisError> {
    let mut default_bounds = None;
    let mut named_bounds = vec![None; table.names.len().saturating_sub(1)];
    for (name, bounds) in requested {
        let Some(name) = name.clone() else {
            if default_bounds.replace(*bounds).is_some() {
                return Err(AnalysisError::DuplicateDefaultBounds);
            }
            continue;
        };
        let index = table.find_column(&name).map_err(AnalysisError::UnknownRegressor)?;
        *named_bounds.get_mut(index).ok_or(AnalysisError::ResponseBounds { name })? = Some(*bounds);
    }
    let default_bounds = default_bounds.unwrap_or(Bounds::Sample);
    Ok(named_bounds.iter().map(|bounds| bounds.unwrap_or(default_bounds)).collect())
}
