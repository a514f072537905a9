//! How near a sample is to each cause of non-convergence.

use intident_engine::{Chunk, Cuts, Estimator, GroupSums, Lanes, Mask, ShiftedRadius};

use crate::experiment::Cell;
use crate::trial::cuts::CutFinder;

/// A cause of non-convergence. Every sample that does not converge has exactly one.
///
/// One score for all of them would lead to the cause that is likeliest at the first levels, which
/// need not be the likeliest at the last.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Cause {
    EmptyGroup,
    /// The dominant eigenvalue of ε has a negative real part: the steps overshoot.
    Overshoot,
    /// It has a positive real part: I − ε is singular, or nearly so.
    Undershoot,
}

impl Cause {
    pub const ALL: [Self; 3] = [Self::EmptyGroup, Self::Overshoot, Self::Undershoot];
}

/// Applies the method to eight whole samples, and scores them.
pub(super) struct Scorer {
    cut_finder: CutFinder,
    sums: GroupSums,
    estimator: Estimator,
    radius: ShiftedRadius,
}

impl Scorer {
    pub fn new(cell: &Cell, origins: &[f64]) -> Self {
        Self {
            cut_finder: CutFinder::new(cell, origins),
            sums: GroupSums::new(cell.regressors, false),
            estimator: Estimator::new(cell.regressors).with_relaxation(cell.relaxation),
            radius: ShiftedRadius::new(cell.regressors),
        }
    }

    /// A score that rises toward `cause`, and is +∞ exactly if a sample fails by that cause.
    /// `samples` holds consecutive chunks of [`Chunk::MAX_ROWS`] rows. `tie_breakers` are uniform on
    /// (0, 1), and order samples whose smallest groups have equal sizes.
    pub fn compute_scores(
        &mut self,
        samples: &[Lanes],
        cause: Cause,
        tie_breakers: Lanes,
    ) -> Lanes {
        let n = self.cut_finder.cuts.len();
        let chunks = samples
            .chunks(Chunk::MAX_ROWS * n)
            .map(|values| Chunk::new(values, values.len() / n, n));
        self.cut_finder.clear_ranges();
        chunks.clone().for_each(|chunk| self.cut_finder.extend_ranges(chunk));
        let cuts: &[Cuts] = self.cut_finder.update_cuts();
        self.sums.clear();
        chunks.for_each(|chunk| self.sums.add_chunk(chunk, cuts));
        let outcomes = self.estimator.update(&mut self.sums, cuts);

        let (scores, failed) = if cause == Cause::EmptyGroup {
            let sizes = self.estimator.group_sizes().as_flattened();
            let min_size = |lane| sizes.iter().map(|size| size[lane]).fold(f64::MAX, f64::min);
            (tie_breakers - Lanes::from_fn(min_size), !outcomes.non_empty_groups)
        } else {
            let shift = if cause == Cause::Overshoot { -1.0 } else { 1.0 };
            let radii = self.radius.compute(&self.estimator, shift);
            let mut failed = outcomes.non_empty_groups & !outcomes.converged;
            if failed != Mask::NONE {
                let opposite = self.radius.compute(&self.estimator, -shift);
                failed = failed
                    & match cause {
                        Cause::Overshoot => Mask::from_fn(|lane| radii[lane] > opposite[lane]),
                        _ => !Mask::from_fn(|lane| opposite[lane] > radii[lane]),
                    };
            }
            let has_score = |lane| outcomes.non_empty_groups.contains(lane) && radii[lane] >= 0.0;
            (Lanes::from_fn(|lane| if has_score(lane) { radii[lane] } else { f64::MIN }), failed)
        };
        Lanes::from_fn(|lane| if failed.contains(lane) { f64::INFINITY } else { scores[lane] })
    }
}
