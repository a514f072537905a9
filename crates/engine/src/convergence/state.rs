//! Bounds on a matrix's spectral radius from the norms and traces of its powers.

use fearless_simd::{f64x8, prelude::*};

use crate::lanes::{Lanes, Mask};

/// The exponent 2⁴⁴ is well above the 10⁹ needed to distinguish `CONVERGENCE_LIMIT` from 1.
pub(super) const MAX_SQUARINGS: usize = 44;
/// Above this squared norm, the rounding error of a squaring could exceed the limit's margin.
const MAX_SQUARED_NORM: f64 = 1e6;

/// The classification of the lanes so far. An active lane that is in none of the masks diverges.
#[derive(Clone, Copy)]
pub(super) struct ConvergenceState {
    pub pending: Mask,
    pub converged: Mask,
    pub norm_too_large: Mask,
    /// The largest trace that a convergent matrix could have.
    trace_bound: Lanes,
}

impl ConvergenceState {
    #[inline(always)]
    pub fn new(size: usize, active_lanes: Mask) -> Self {
        Self {
            pending: active_lanes,
            converged: Mask::NONE,
            norm_too_large: Mask::NONE,
            trace_bound: Lanes::splat(size as f64),
        }
    }

    /// The lanes that are proved neither to converge nor to diverge.
    #[inline(always)]
    pub fn undecided(&self) -> Mask {
        self.pending | self.norm_too_large
    }

    /// Updates the masks from an upper bound on ‖Mᵏ‖² (`squared_norm`) and a lower bound on
    /// |trace Mᵏ| (`trace`).
    #[inline(always)]
    pub fn apply_bounds<S: Simd>(&mut self, squared_norm: f64x8<S>, trace: f64x8<S>) {
        let trace_bound = self.trace_bound.load(trace.simd);
        let converged = self.pending & squared_norm.simd_lt(1.0).into();
        self.converged = self.converged | converged;
        self.pending = self.pending & !converged & !Mask::from(trace.abs().simd_gt(trace_bound));
        let norm_in_range = Mask::from(squared_norm.simd_lt(MAX_SQUARED_NORM));
        self.norm_too_large = self.norm_too_large | (self.pending & !norm_in_range);
        self.pending = self.pending & norm_in_range;
    }

    /// Bounds the traces of later powers by the `squared_norm` of the power that is about to be squared.
    #[inline(always)]
    pub fn tighten_trace_bound<S: Simd>(&mut self, squared_norm: f64x8<S>) {
        let trace_bound = self.trace_bound.load(squared_norm.simd);
        // A symmetric matrix has trace M² = ‖M‖², so the bound needs a margin for rounding error.
        self.trace_bound = trace_bound.min(squared_norm * (1.0 + 1e-6)).into();
    }
}
