//! The moments that are exact given X: every standardised error has mean 0 and variance 1.
//!
//! The bounds here hold at any number of trials and any significance level.

use super::{Check, CheckResult, Comparison, Kind, PendingCheck};
use crate::experiment::{Cell, Experiment, Study, Term};
use crate::results::Results;
use crate::simulation::Simulation;
use crate::stats::{
    Interval, MIN_TRIALS, Moments, bisect, normal_critical, self_normalised_radius,
};
use crate::study::{self, describe, standardised};

/// A bound on the kurtosis of the standardised errors, or the reason that their moments are unknown.
/// A weighted sum of noise is no more heavy-tailed than the noise, or than a normal distribution.
fn bound_kurtosis(cell: &Cell) -> Result<f64, &'static str> {
    if !study::has_estimates(cell) {
        return Err("this study makes no estimates");
    }
    if cell.iid_noise_sd()? == 0.0 {
        return Err("there is no noise");
    }
    cell.noise
        .distribution
        .kurtosis()
        .map(|kurtosis| kurtosis.max(3.0))
        .ok_or("the noise has no fourth moment")
}

/// The standardised study, on the same draws as each cell whose moments are known.
pub(super) fn create_simulation(experiment: &Experiment, results: Option<&Results>) -> Simulation {
    let study = Study::Standardised;
    let cells = experiment
        .cells()
        .into_iter()
        .enumerate()
        .filter(|(_, cell)| bound_kurtosis(cell).is_ok())
        .map(|(index, cell)| {
            let trials = results
                .map_or(experiment.max_trials(), |results| results.cells[index].tally.trials);
            let steps = if cell.steps.is_empty() || cell.study == Study::Expectation {
                study.default_steps().into()
            } else {
                cell.steps.clone()
            };
            (Cell { study, steps, ..cell }, trials)
        });
    Simulation::from_cells(experiment, cells)
}

pub(super) fn list_checks<'a>(check: &Check, simulation: &Simulation) -> Vec<PendingCheck<'a>> {
    let (mut pending, mut tallies) = (Vec::new(), simulation.tallies());
    for cell in check.experiment.cells() {
        let template = |name| CheckResult::for_cell(check, &cell, Kind::ExactMoment, name);
        let skip = |reason| {
            CheckResult { figure: "mean and variance".into(), ..template("exact laws") }
                .skip(reason)
        };
        let kurtosis = match bound_kurtosis(&cell) {
            Ok(kurtosis) => kurtosis,
            Err(reason) => {
                pending.push(skip(reason.to_owned()));
                continue;
            }
        };
        let (cell, tally) = tallies.next().expect("`create_simulation` includes each such cell");
        let count = tally.moments(standardised::STANDARDISED, 0).count;
        if count < MIN_TRIALS {
            let has_divergent_trials = tally.identified() > cell.given.count_trials(&tally);
            let remedy = if has_divergent_trials {
                "; given = \"identified\" includes the divergent ones"
            } else {
                ""
            };
            let given = cell.given.name();
            pending.push(
                skip(format!("only {count} trials satisfy given = \"{given}\", and {MIN_TRIALS} are needed{remedy}"))
            );
            continue;
        }
        let model = StandardisedErrorModel { kurtosis, is_normal: cell.noise.is_normal() };
        let (mut means, mut variances, mut pair_variances) = (Vec::new(), Vec::new(), Vec::new());
        for (step, term, moments) in standardised::list_series(cell, &tally) {
            let compare = |name, test: Test, expected| -> Comparison {
                let template = template(name);
                Box::new(move |alpha| {
                    let (value, interval) = test(model, &moments, alpha);
                    // Only a fault makes a standardised error saturate.
                    let interval = if moments.is_saturated() {
                        Interval::around(value, 0.0)
                    } else {
                        interval
                    };
                    template.compare_with_expected(
                        describe(name, term, step),
                        value,
                        interval,
                        expected,
                    )
                })
            };
            if let Term::Pair(..) = term {
                pair_variances.push(compare(
                    "standardised pair variance",
                    StandardisedErrorModel::bound_mean_square,
                    1.0,
                ));
            } else {
                means.push(compare("standardised mean", StandardisedErrorModel::bound_mean, 0.0));
                variances.push(compare(
                    "standardised variance",
                    StandardisedErrorModel::bound_mean_square,
                    1.0,
                ));
            }
        }
        pending.extend([means, variances, pair_variances].map(PendingCheck::Compared));
    }
    pending
}

/// Maps a sample's moments and a significance level to a statistic and its interval.
type Test = fn(StandardisedErrorModel, &Moments, f64) -> (f64, Interval);

/// What is known of the standardised errors' distribution.
#[derive(Clone, Copy)]
struct StandardisedErrorModel {
    kurtosis: f64,
    is_normal: bool,
}

impl StandardisedErrorModel {
    fn bound_mean(self, moments: &Moments, alpha: f64) -> (f64, Interval) {
        let trials = moments.count as f64;
        let radius = if self.is_normal {
            normal_critical(alpha) / trials.sqrt()
        } else {
            self_normalised_radius(trials, moments.moment_about(0.0, 2), 1.0, alpha)
        };
        (moments.mean, Interval::around(moments.mean, radius))
    }

    fn bound_mean_square(self, moments: &Moments, alpha: f64) -> (f64, Interval) {
        let (trials, square) = (moments.count as f64, moments.moment_about(0.0, 2));
        let interval = if self.is_normal {
            // Chernoff's bound on χ²(R)/R: P(at least as extreme as m) ≤ exp(−R·(m − 1 − ln m)/2).
            let is_excluded = |m: f64| trials * (m - 1.0 - m.ln()) / 2.0 > (2.0 / alpha).ln();
            Interval {
                lower: square / bisect(1.0, 100.0, is_excluded),
                upper: square / bisect(0.0, 1.0, |m| !is_excluded(m)),
            }
        } else {
            let observed_square = moments.moment_about(0.0, 4) - 2.0 * square + 1.0;
            Interval::around(
                square,
                self_normalised_radius(trials, observed_square, self.kurtosis - 1.0, alpha),
            )
        };
        (square, interval)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::test_support::{assert_close, mean, moments_of, skewed};

    #[test]
    fn intervals_match_chernoff_and_self_normalised_bounds() {
        let values = skewed(400);
        let (moments, square) = (moments_of(&values), mean(&values, |z| z * z));
        // The ends of Chernoff's interval are from SciPy.
        let normal = StandardisedErrorModel { kurtosis: 3.0, is_normal: true };
        let (value, interval) = normal.bound_mean_square(&moments, 1e-6);
        assert_close(value, square);
        assert_close(interval.lower, square * 0.698_946_991_551);
        assert_close(interval.upper, square * 1.501_850_673_778);

        let heavy = StandardisedErrorModel { kurtosis: 9.0, is_normal: false };
        let radius =
            self_normalised_radius(400.0, mean(&values, |z| (z * z - 1.0).powi(2)), 8.0, 1e-6);
        assert_close(heavy.bound_mean_square(&moments, 1e-6).1.upper, square + radius);
        let radius = self_normalised_radius(400.0, square, 1.0, 1e-6);
        assert_close(heavy.bound_mean(&moments, 1e-6).1.upper, moments.mean + radius);
    }
}
