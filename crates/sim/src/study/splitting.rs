//! The convergence study by subset simulation, in which a trial is one independent replicate.

use super::row::Reason;
use super::{Definition, RowBuilder, Status, convergence};
use crate::experiment::Measure;
use crate::stats::{Estimate, Tails};
use crate::tally::Tally;
use crate::trial::{FAILURE_PROBABILITY, MIN_PROBABILITY};

/// Above this ratio of the replicates' standard deviation to their mean, a few of them carry the
/// estimate, and Student's t does not describe its error.
const MAX_COEFFICIENT_OF_VARIATION: f64 = 1.5;

pub(super) const STUDY: Definition = Definition { add_rows, ..convergence::STUDY };

/// P(no convergence), with its approximate intervals.
pub(crate) fn estimate_failure_probability(tally: &Tally) -> Estimate {
    Estimate::mean(&tally.moments(FAILURE_PROBABILITY, 0)).with_tails(Tails::Replicates)
}

/// Why the replicates give no reliable interval, if they give none.
pub(crate) fn find_limitation(tally: &Tally) -> Option<Reason> {
    let moments = tally.moments(FAILURE_PROBABILITY, 0);
    if moments.mean < MIN_PROBABILITY {
        Some("the probability is below 1e-14, the smallest that splitting resolves")
    } else if moments.mean >= 1.0 {
        Some("no sample converged, so splitting gives no error; use plain trials")
    } else if moments.variance().sqrt() > MAX_COEFFICIENT_OF_VARIATION * moments.mean {
        Some("the replicates of splitting vary too much")
    } else {
        None
    }
}

fn add_rows(builder: &mut RowBuilder) {
    let tally = builder.tally;
    let limitation = find_limitation(tally).filter(|_| tally.trials > 0);
    let tails = limitation.map_or(Ok(Tails::Replicates), |reason| Err((Status::Dominated, reason)));
    let moments = tally.moments(FAILURE_PROBABILITY, 0);
    for (measure, estimate) in [
        (Measure::PConverged, Estimate::shifted_mean(&moments.scale(-1.0), 1.0)),
        (Measure::PNotConverged, Estimate::mean(&moments)),
    ] {
        builder.add_convergence_row(measure, estimate, tails);
    }
}
