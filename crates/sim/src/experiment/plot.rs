//! An experiment's `[plot]` table and `[[plot]]` tables.

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::Path;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::parse::{SourceFile, read_text};
use super::schema::add_alias;
use super::validation_error::{ValidationError, require, require_that, validate_each, with_key};
use super::{Cell, Experiment, ExperimentError, Factor, Measure, Term};
use crate::limits::{ParameterError, check_range};

const MAX_PLOTS: usize = 100;

/// The plots that an experiment requests.
#[derive(Debug, Clone, Default)]
pub struct Plots {
    /// The options of the study's own plots: a `[plot]` table with no `name` and no `measure`.
    pub defaults: PlotOptions,
    /// The `[[plot]]` tables. One with the name of a study's plot replaces that plot.
    pub custom: Vec<PlotOptions>,
}

/// The options of a plot.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(transform = add_alias("colour", "color"))]
pub struct PlotOptions {
    /// The sweep that gets a panel for each value.
    pub panel: Option<Factor>,
    /// The sweep that gets a colour for each value.
    #[serde(alias = "color")]
    pub colour: Option<Factor>,
    /// The term to draw, from "b0" to "bn". The default is "b1".
    pub term: Option<Term>,
    /// The name of the files, without an extension. The default is the measure.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 60))]
    pub name: Option<String>,
    /// The measure, as in results.csv. The default is the study's main measure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub measure: Option<Measure>,
    /// The sweep on the horizontal axis, or "step".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub x_axis: Option<PlotAxis>,
    /// The scale of the horizontal axis.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub x_scale: Option<AxisScale>,
    /// The scale of the vertical axis.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub y_scale: Option<AxisScale>,
    /// The ends of the horizontal axis.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub x_limits: Option<[f64; 2]>,
    /// The ends of the vertical axis.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub y_limits: Option<[f64; 2]>,
    /// The label of the horizontal axis.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 200))]
    pub x_label: Option<String>,
    /// The label of the vertical axis.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 200))]
    pub y_label: Option<String>,
    /// Whether to draw the predictions. The default is true.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub predictions: Option<bool>,
    /// The width of the image, in millimetres.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 30, max = 500))]
    pub width_mm: Option<f64>,
    /// The height of the image, in millimetres. By default it follows from the width.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 20, max = 500))]
    pub height_mm: Option<f64>,
    /// The size of the text, in points.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 4, max = 36))]
    pub font_size_pt: Option<f64>,
    /// The title. If it is empty, the image has no title and no caption.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 200))]
    pub title: Option<String>,
}

/// The quantity on a plot's horizontal axis.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "&str")]
pub enum PlotAxis {
    /// The step m of the iteration.
    Step,
    /// A sweep.
    Factor(Factor),
}

/// The scale of a numeric axis.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AxisScale {
    /// Linear.
    Linear,
    /// Logarithmic.
    Log,
}

impl PlotAxis {
    /// The sweep, unless it is the step.
    pub fn factor(self) -> Option<Factor> {
        if let Self::Factor(factor) = self { Some(factor) } else { None }
    }
}

impl TryFrom<String> for PlotAxis {
    type Error = ParameterError;

    fn try_from(name: String) -> Result<Self, ParameterError> {
        if name == "step" { Ok(Self::Step) } else { name.parse().map(Self::Factor) }
    }
}

impl From<PlotAxis> for &str {
    fn from(axis: PlotAxis) -> Self {
        axis.factor().map_or("step", Factor::key)
    }
}

impl JsonSchema for PlotAxis {
    fn schema_name() -> Cow<'static, str> {
        "PlotAxis".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({ "anyOf": [generator.subschema_for::<Factor>(), { "const": "step" }] })
    }
}

impl Serialize for Plots {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.custom.is_empty() {
            self.defaults.serialize(serializer)
        } else {
            self.custom.serialize(serializer)
        }
    }
}

struct PlotsVisitor;

impl<'de> Visitor<'de> for PlotsVisitor {
    type Value = Plots;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("a [plot] table or [[plot]] tables")
    }

    fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Plots, A::Error> {
        let options = PlotOptions::deserialize(MapAccessDeserializer::new(table))?;
        Ok(if options.name.is_some() || options.measure.is_some() {
            Plots { custom: vec![options], ..Plots::default() }
        } else {
            Plots { defaults: options, custom: Vec::new() }
        })
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Plots, A::Error> {
        let custom = Vec::deserialize(SeqAccessDeserializer::new(list))?;
        Ok(Plots { custom, ..Plots::default() })
    }
}

impl<'de> Deserialize<'de> for Plots {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(PlotsVisitor)
    }
}

impl JsonSchema for Plots {
    fn schema_name() -> Cow<'static, str> {
        "Plots".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let table = generator.subschema_for::<PlotOptions>();
        json_schema!({ "anyOf": [table, { "type": "array", "items": table, "maxItems": MAX_PLOTS }] })
    }
}

impl PlotOptions {
    /// `name`, or else the name of the measure.
    pub fn file_stem(&self, default_measure: Measure) -> &str {
        self.name.as_deref().unwrap_or(self.measure.unwrap_or(default_measure).name())
    }

    /// Validates the keys that do not depend on the experiment.
    fn validate_appearance(&self) -> Result<(), ParameterError> {
        let is_file_name = |name: &str| {
            name.starts_with(char::is_alphanumeric)
                && name.chars().count() <= 60
                && name.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c))
        };
        require_that(self.name.as_deref().is_none_or(is_file_name), || {
            "`name` must be 1 to 60 letters, digits, '_', '-' or '.', starting with a letter or digit".into()
        })?;
        for (key, text) in
            [("title", &self.title), ("x_label", &self.x_label), ("y_label", &self.y_label)]
        {
            let is_line =
                |text: &str| text.chars().count() <= 200 && !text.contains(char::is_control);
            require_that(text.as_deref().is_none_or(is_line), || {
                format!("`{key}` must be one line of at most 200 characters")
            })?;
        }
        for (key, size, range) in [
            ("width_mm", self.width_mm, 30.0..=500.0),
            ("height_mm", self.height_mm, 20.0..=500.0),
            ("font_size_pt", self.font_size_pt, 4.0..=36.0),
        ] {
            size.map_or(Ok(()), |size| check_range(key, size, range))?;
        }
        for (key, limits, scale) in
            [("x_limits", self.x_limits, self.x_scale), ("y_limits", self.y_limits, self.y_scale)]
        {
            let Some([low, high]) = limits else { continue };
            let magnitude = low.abs().max(high.abs());
            require_that(
                high - low > 1e-9 * magnitude && (1e-300..=1e300).contains(&magnitude),
                || {
                    format!(
                        "`{key}` must be an increasing pair within ±1e300, not [{low:?}, {high:?}]"
                    )
                },
            )?;
            require_that(low >= 1e-300 || scale != Some(AxisScale::Log), || {
                format!("`{key}` must be above 0 on a log scale, not [{low:?}, {high:?}]")
            })?;
        }
        Ok(())
    }

    fn validate_factors(
        &self,
        experiment: &Experiment,
        cells: &[Cell],
    ) -> Result<(), ParameterError> {
        let x_factor = self.x_axis.and_then(PlotAxis::factor);
        let roles = [("x_axis", x_factor), ("colour", self.colour), ("panel", self.panel)];
        for (index, &(key, factor)) in roles.iter().enumerate() {
            let Some(factor) = factor else { continue };
            require_that(experiment.factors().contains(&factor), || {
                let sweeps = Vec::from_iter(
                    experiment.distinguishing_factors().into_iter().map(Factor::key),
                );
                format!(
                    "`{key}` names {}, which is not a list in this experiment; use one of {}",
                    factor.key(),
                    sweeps.join(", ")
                )
            })?;
            for (other_key, other) in &roles[index + 1..] {
                require_that(*other != Some(factor), || {
                    format!("`{key}` and `{other_key}` name the same sweep; change one")
                })?;
            }
        }
        let is_step = self.x_axis == Some(PlotAxis::Step);
        require_that(!is_step || !experiment.study.default_steps().is_empty(), || {
            format!(
                "`x_axis` is \"step\", but the {} study measures only the limit",
                experiment.study.name()
            )
        })?;
        let Some(factor) = x_factor else { return Ok(()) };
        let min = cells.iter().filter_map(|cell| cell.numeric_level(factor)).reduce(f64::min);
        for (key, is_set) in
            [("x_scale", self.x_scale.is_some()), ("x_limits", self.x_limits.is_some())]
        {
            require_that(!is_set || min.is_some(), || {
                format!("`{key}` requires a numeric x_axis, and {} is not numeric", factor.key())
            })?;
        }
        require_that(self.x_scale != Some(AxisScale::Log) || min > Some(0.0), || {
            format!(
                "`x_scale` is \"log\", but {} has the value {}; use \"linear\"",
                factor.key(),
                min.unwrap_or(0.0)
            )
        })
    }

    /// Validates `term`. `cell` has the minimum number of regressors.
    fn validate_term(&self, cell: &Cell) -> Result<(), ParameterError> {
        let terms = self.measure.map_or_default(|measure| measure.list_terms(cell));
        let has_pairs = matches!(terms.first(), Some(Term::Pair(..)));
        let is_valid_term = |term| match term {
            Term::Coefficient(k) if !has_pairs => k <= cell.regressors,
            _ => terms.contains(&term),
        };
        require_that(self.term.is_none_or(is_valid_term), || match &terms[..] {
            [first, ..] if has_pairs => {
                format!("`term` must be a pair that the measure has, such as {first}")
            }
            _ => format!("`term` must be one of b0 to b{}", cell.regressors),
        })
    }
}

impl Experiment {
    pub(super) fn validate_plots(&self) -> Result<(), ValidationError> {
        let Plots { defaults, custom } = &self.plot;
        let message = format!("found {} plots, and the limit is {MAX_PLOTS}", custom.len());
        require("plot", custom.len() <= MAX_PLOTS, message)?;
        let cells = self.cells();
        let (Some(smallest_cell), Some(largest_cell)) = (
            cells.iter().min_by_key(|cell| cell.regressors),
            cells.iter().max_by_key(|cell| cell.regressors),
        ) else {
            return Ok(());
        };
        let mut names = HashSet::new();
        let mut validate = |options: &PlotOptions| {
            options.validate_appearance()?;
            options.validate_factors(self, &cells)?;
            options
                .measure
                .map_or(Ok(()), |measure| self.check_measure(largest_cell, measure, None))?;
            options.validate_term(smallest_cell)?;
            // Some file systems ignore case.
            let name = options.name.as_deref();
            require_that(name.is_none_or(|name| names.insert(name.to_lowercase())), || {
                format!(
                    "`name` {} is used by an earlier plot; change one",
                    name.unwrap_or_default()
                )
            })
        };
        with_key("plot", validate(defaults))?;
        validate_each("plot", custom, validate)
    }

    /// Adds the plots of the TOML file at `path`, whose other keys are ignored. They replace the
    /// plots that have the same names.
    ///
    /// # Errors
    ///
    /// Fails if the file is unreadable or has no plot, or if a plot is invalid for this experiment.
    pub fn read_plots(&mut self, path: &Path) -> Result<(), ExperimentError> {
        #[derive(Deserialize)]
        struct PlotFile {
            plot: Option<Plots>,
        }

        let (text, name) = (read_text(path)?, path.display().to_string());
        let source = SourceFile::parse(&text, &name)?;
        let PlotFile { plot } = source.deserialize(|key| key == "plot")?;
        let plot = plot.ok_or_else(|| {
            ExperimentError::in_file(path, "the file has no [[plot]] table".into())
        })?;
        let experiment = Self { plot, ..self.clone() };
        experiment.validate_plots().map_err(|invalid| source.locate(invalid))?;
        let Plots { defaults, custom } = experiment.plot;
        if custom.is_empty() {
            self.plot.defaults = defaults;
        }
        let default_measure = self.primary_measure();
        let get_name = |options: &PlotOptions| options.file_stem(default_measure).to_lowercase();
        self.plot.custom.retain(|old| custom.iter().all(|new| get_name(new) != get_name(old)));
        self.plot.custom.extend(custom);
        Ok(())
    }
}
