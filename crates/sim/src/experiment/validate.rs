//! Validation of the limits, and of the constraints between keys.

use super::validation_error::{
    ValidationError, require, require_that, validate_each, validate_range, validate_unique,
    with_key,
};
use super::{
    Cell, Design, Experiment, ExperimentError, Measure, Noise, Observations, RELAXATION_RANGE,
    Regressors, Study, Term, Tolerance, VarianceReduction,
};
use crate::limits::{self, ParameterError, check_range};

impl Experiment {
    pub(super) fn validate_keys(&self) -> Result<(), ValidationError> {
        self.validate_sizes()?;
        validate_unique("regressors", &self.regressors, usize::to_string)?;
        validate_unique("t", &self.t, f64::to_string)?;
        validate_unique("relaxation", &self.relaxation, f64::to_string)?;
        validate_unique("design", &self.design, |design| format!("{design:?}").to_lowercase())?;
        validate_unique("x", &self.x, |x| x.canonical_name().into())?;
        validate_unique("x", &self.x, |x| x.swept.format_with_name(x.base_name()))?;
        validate_each("x", &self.x, |x| {
            self.regressors.iter().try_for_each(|&n| self.validate_regressors(x, n))
        })?;

        let min_regressor_count = self.regressors.iter().copied().min().unwrap_or(1);
        for (key, sweep) in [("noise", &self.noise), ("x_error", &self.x_error)] {
            validate_unique(key, sweep, Noise::canonical_name)?;
            validate_unique(key, sweep, |noise| noise.swept.format_with_name(&noise.base_name()))?;
            validate_each(key, sweep, |noise| {
                noise.spread().map_or(Ok(()), |spread| {
                    check_range("regressor", spread.regressor, 1..=min_regressor_count)
                })
            })?;
        }
        with_key("intercept", limits::check_magnitude("intercept", self.intercept))?;
        if let Some(coefficients) = &self.coefficients {
            validate_each("coefficients", coefficients, |&value| {
                limits::check_magnitude("coefficients", value)
            })?;
            if let Some(n) = self.regressors.iter().find(|&&n| n != coefficients.len()) {
                let message = format!(
                    "found {} coefficients, expected {n}; list one for each regressor, or remove the key",
                    coefficients.len()
                );
                return with_key("coefficients", Err(ParameterError::Conflict(message)));
            }
        }
        with_key("tolerance", check_range("tolerance", self.tolerance, 1e-15..=1.0))?;
        let title = self.title.as_deref().unwrap_or_default();
        let is_line = title.len() <= 500 && !title.contains(char::is_control);
        require("title", is_line, "`title` must be one line of at most 500 bytes")?;
        validate_each("expect", &self.expect, super::Expect::validate)?;

        self.validate_variance_reduction()?;
        self.validate_measures()?;
        self.validate_plots()?;
        self.validate_precision()
    }

    fn validate_variance_reduction(&self) -> Result<(), ValidationError> {
        let (name, study) = match self.variance_reduction {
            VarianceReduction::None => return Ok(()),
            VarianceReduction::Conditional => ("conditional", Study::Variance),
            VarianceReduction::Splitting => ("splitting", Study::Convergence),
        };
        let message = format!("\"{name}\" applies only to the {} study", study.name());
        require("variance_reduction", self.study == study, message)?;
        let reason = self.cells().iter().find_map(|cell| {
            if self.is_splitting() {
                return cell.check_splitting().err().map(String::from);
            }
            let reason = cell.iid_noise_sd().err()?;
            Some(format!("averages σ²C, which is not the variance given X when {reason}"))
        });
        let Some(reason) = reason else { return Ok(()) };
        require("variance_reduction", false, format!("\"{name}\" {reason}; remove the key"))
    }

    fn validate_measures(&self) -> Result<(), ValidationError> {
        if self.expect.is_empty() {
            return Ok(());
        }
        let Some(largest_cell) = self.cells().into_iter().max_by_key(|cell| cell.regressors) else {
            return Ok(());
        };
        validate_each("expect", &self.expect, |expect| {
            self.check_measure(&largest_cell, expect.measure, None)
        })
    }

    /// Checks that `cell` has a row of `measure` for `term`, or for any term if `term` is `None`.
    pub(super) fn check_measure(
        &self,
        cell: &Cell,
        measure: Measure,
        term: Option<Term>,
    ) -> Result<(), ParameterError> {
        let measures = Vec::from_iter(
            self.study.measures().filter(|&measure| self.variance_reduction.estimates(measure)),
        );
        let is_selected = |other: &Term| term.is_none_or(|term| term == *other);
        if measures.contains(&measure) && measure.list_terms(cell).iter().any(is_selected) {
            return Ok(());
        }
        Err(ParameterError::Conflict(format!(
            "`measure` {measure}{} matches no row; this study measures {}",
            term.map_or_default(|term| format!(" with the term {term}")),
            Vec::from_iter(measures.into_iter().map(Measure::name)).join(", ")
        )))
    }

    /// Returns the number of cells if x, noise and x_error have `distribution_counts` levels.
    pub(super) fn validate_cell_count(
        &self,
        distribution_counts: [usize; 3],
    ) -> Result<usize, ValidationError> {
        let lengths = [
            ("regressors", self.regressors.len()),
            ("observations", self.observations.as_ref().map_or(1, Observations::len)),
            ("t", self.t.len()),
            ("relaxation", self.relaxation.len()),
            ("design", self.design.len()),
        ];
        let lengths = lengths
            .into_iter()
            .chain(["x", "noise", "x_error"].into_iter().zip(distribution_counts));
        let cell_count = lengths
            .clone()
            .fold(1, |count: usize, (_, length)| count.saturating_mul(length.max(1)));
        let longest_key =
            lengths.max_by_key(|&(_, length)| length).map_or("observations", |(key, _)| key);
        let message = format!(
            "the grid has {cell_count} cells and the limit is {}; split the experiment",
            limits::MAX_CELLS
        );
        require(longest_key, cell_count <= limits::MAX_CELLS, message).map(|()| cell_count)
    }

    fn validate_sizes(&self) -> Result<(), ValidationError> {
        let message = "the key is missing; add a line such as regressors = 5";
        require("regressors", !self.regressors.is_missing(), message)?;
        let Some(observations) = &self.observations else {
            let message = "the key is missing; add a line such as observations = [100, 1000]";
            return with_key("observations", Err(ParameterError::Malformed(message.into())));
        };
        let cell_count =
            self.validate_cell_count([self.x.len(), self.noise.len(), self.x_error.len()])?;
        validate_range("regressors", &self.regressors, 1..=limits::MAX_REGRESSORS)?;
        for &n in self.regressors.iter() {
            let observation_counts = observations.values(n);
            validate_range("observations", &observation_counts, 1..=limits::MAX_OBSERVATIONS)?;
            validate_unique("observations", &observation_counts, usize::to_string)?;
        }
        validate_range("t", &self.t, 1.0..=limits::MAX_T)?;
        validate_range("relaxation", &self.relaxation, RELAXATION_RANGE)?;
        if let Some(trials) = self.trials {
            with_key("trials", check_range("trials", trials.0, 1..=limits::MAX_TRIALS))?;
        }

        let study = self.study.name();
        if let Some(steps) = &self.steps {
            let message = format!("the {study} study measures only the limit; remove the key");
            require("steps", !self.study.default_steps().is_empty(), message)?;
            validate_range("steps", steps, 0..=limits::MAX_STEP)?;
            validate_unique("steps", steps, usize::to_string)?;
        }
        if let Some(count) = self.paired_regressors {
            let key = "paired_regressors";
            let message = format!("the {study} study measures no pairs; remove the key");
            require(key, self.study.has_pairs(), message)?;
            with_key(key, check_range(key, count, 2..=limits::MAX_REGRESSORS))?;
        }
        let row_count = self.estimate_row_count(cell_count);
        let message = format!(
            "the results would have about {row_count} rows and the limit is {}; use fewer cells, regressors or steps",
            limits::MAX_RESULT_ROWS
        );
        require("regressors", row_count <= limits::MAX_RESULT_ROWS, message)
    }

    fn validate_regressors(&self, x: &Regressors, n: usize) -> Result<(), ParameterError> {
        let observation_counts =
            self.observations.iter().flat_map(|grid| grid.values(n)).collect::<Vec<_>>();
        let count = x.regressor_count().unwrap_or(n);
        require_that(count == n, || {
            format!("x defines {count} regressors, but regressors = {n}; the counts must be equal")
        })?;
        if let Some(correlation) = x.correlation() {
            require_that(x.table().is_none() && !x.is_factorial(), || {
                "`correlation` cannot be applied to a table or a factorial; remove the key".into()
            })?;
            correlation.validate(n)?;
        }
        if x.is_factorial() {
            require_that(!self.design.contains(&Design::Random), || {
                "a factorial requires a fixed design; remove design = \"random\", or use the distribution levels with count = 2".into()
            })?;
            if let Some(count) =
                observation_counts.iter().find(|count| (count.trailing_zeros() as usize) < n)
            {
                return Err(ParameterError::Conflict(format!(
                    "a factorial of {n} regressors requires observations in multiples of 2^{n}, not {count}"
                )));
            }
        }
        let Some(table) = x.table() else { return Ok(()) };
        let (Some(rows), Some(_)) = (table.rows, &table.columns) else {
            return Err(ParameterError::Malformed("the table is not loaded".into()));
        };
        require_that(!self.design.contains(&Design::Fixed) || observation_counts == [rows], || {
            format!(
                "a fixed design uses all {rows} rows of the table; remove the key observations, or resample with design = \"random\""
            )
        })
    }

    fn validate_precision(&self) -> Result<(), ValidationError> {
        let Some(precision) = &self.precision else { return Ok(()) };
        require(
            "precision",
            self.trials.is_none(),
            "trials and precision are mutually exclusive; set precision.max_trials to cap the trial count",
        )?;
        with_key(
            "precision",
            check_range("max_trials", precision.max_trials.0, 1..=limits::MAX_TRIALS),
        )?;
        let measure = precision.measure_in(self);
        let is_percentage_of_zero = measure == Measure::Bias
            && matches!(precision.mcse, Tolerance::Percent(_))
            && self.x_error.iter().any(Noise::is_none);
        require(
            "precision",
            !is_percentage_of_zero,
            "`mcse` cannot be a percentage of a bias of 0; use an absolute value, or another measure",
        )?;
        let mut cells = self.cells();
        cells.dedup_by_key(|cell| cell.regressors);
        let check = |cell| self.check_measure(cell, measure, precision.term);
        with_key("precision", cells.iter().try_for_each(check))
    }

    /// Validates an experiment that was built or changed in code, or read from results.
    ///
    /// # Errors
    ///
    /// Fails on the first key that is missing, exceeds a limit or conflicts with another key.
    pub fn validate(&self) -> Result<(), ExperimentError> {
        let lengths = [
            self.t.len(),
            self.relaxation.len(),
            self.x.len(),
            self.noise.len(),
            self.x_error.len(),
            self.observations.as_ref().map_or(1, Observations::len),
        ];
        require("study", !lengths.contains(&0), "a sweep is empty")
            .and_then(|()| self.validate_keys())
            .map_err(ValidationError::without_location)
    }
}
