//! Builds chart descriptions from results. [`intident_chart`] renders them.

mod convergence_map;
mod covariance;
mod curve;
mod eigenvalues;
mod elements;
mod fit;
mod layout;
mod render;
mod series;

use intident_sim::Results;
use intident_sim::experiment::PlotOptions;
use intident_sim::study::{Curve, Plot};
use rayon::prelude::*;

pub use elements::{format_causes, format_coefficient, get_column_name};
pub use fit::build_fit_specs;
use render::ChartSpec;
pub use render::{EXTENSIONS, RenderedCharts};

/// Builds the experiment's `[[plot]]` charts, and then those that its study declares.
pub fn build_study_specs(results: &Results) -> Vec<ChartSpec> {
    let (study, plots) = (results.experiment.study, &results.experiment.plot);
    let default_measure = results.experiment.primary_measure();
    let mut requests = Vec::new();
    for options in &plots.custom {
        let name = options.file_stem(default_measure);
        let declared_plot = (study.plots().iter().copied()).find(|plot| {
            options.measure.is_none() && options.name.is_some() && plot.name() == Some(name)
        });
        let measure = options.measure.unwrap_or(default_measure);
        let plot = declared_plot.unwrap_or(Plot::Curve(Curve::from_measure(measure)));
        requests.push((name, plot, options.clone()));
    }
    let is_replaced = |name: &str| {
        plots
            .custom
            .iter()
            .any(|options| options.file_stem(default_measure).eq_ignore_ascii_case(name))
    };
    let mut named_plots =
        Vec::from_iter(study.plots().iter().filter_map(|plot| Some((plot.name()?, *plot))));
    // Under splitting P(convergence) is indistinguishable from 1, so its complement comes first.
    if results.experiment.is_splitting() {
        named_plots.sort_by_key(|&(name, _)| name != default_measure.name());
    }
    for (index, (name, plot)) in
        named_plots.into_iter().enumerate().filter(|(_, (name, _))| !is_replaced(name))
    {
        let mut options = plots.defaults.clone();
        // These keys describe one quantity, so they apply only to the study's first plot.
        if index > 0 {
            (options.y_scale, options.y_limits, options.y_label) = (None, None, None);
            options.title.take_if(|title| !title.is_empty());
        }
        requests.push((name, plot, options));
    }
    let build_spec = |(name, plot, options): (&str, Plot, PlotOptions)| {
        let mut spec = match plot {
            Plot::Curve(mut curve) => {
                if options.predictions == Some(false) {
                    (curve.predictions, curve.ratio_to) = (&[], None);
                }
                curve::build_spec(results, &curve, &options)
            }
            Plot::CovarianceScatter => covariance::build_scatter_spec(results),
            Plot::CovarianceMaps => covariance::build_heat_maps_spec(results),
            Plot::Eigenvalues => eigenvalues::build_spec(results),
            Plot::ConvergenceMap(measure) => convergence_map::build_spec(results, measure)?,
            Plot::BestT => return None,
        };
        spec.chart.share_scales();
        Some(spec.with_name(name).with_options(&options))
    };
    requests.into_par_iter().filter_map(build_spec).collect()
}
