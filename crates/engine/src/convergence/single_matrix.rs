//! Repeated squaring of one lane's matrix at a time, vectorised along its rows.
//!
//! `f32` is twice as fast as `f64`, so it is tried first. The norm and trace bounds include a
//! running bound on its rounding error, so its decisions are rigorous. `f64` handles the remainder.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use fearless_simd::{f64x8, prelude::*};

use super::scaled_matrix::ScaledMatrix;
use super::state::{ConvergenceState, MAX_SQUARINGS};
use crate::kernel::{MatrixView, ProductOperand, set_product, sum_of_squares, transpose};
use crate::lanes::{LANES, Lanes, Mask};

/// A floating-point type that matrices are squared in.
pub(super) trait Precision: ProductOperand<Scalar = Self> + Pod + Into<f64> {
    /// The relative error of one operation, or 0 if the margin of `CONVERGENCE_LIMIT` covers it.
    const ROUNDING_ERROR: f64;
}

impl Precision for f32 {
    // The unit roundoff is ε/2. The margin covers the higher-order terms of a sum of 10⁵ products.
    const ROUNDING_ERROR: f64 = 0.51 * f32::EPSILON as f64;
}

impl Precision for f64 {
    const ROUNDING_ERROR: f64 = 0.0;
}

/// Squaring stops once the error bound of the computed power exceeds this Frobenius norm.
const MAX_ERROR: f64 = 0.5;

/// The buffers for squaring one lane's matrix at a time. Rows are zero-padded to whole vectors.
#[derive(Debug, Clone)]
pub(super) struct SingleMatrixSquaring {
    size: usize,
    /// Each lane's matrix in `f32`.
    matrices: Vec<Lanes>,
    /// One matrix in `f64`, and a buffer for a square in either precision.
    buffers: [Vec<Lanes>; 2],
    /// One row of every lane's matrix, zero-padded to whole strips.
    row: Vec<Lanes>,
}

impl SingleMatrixSquaring {
    pub fn new(size: usize) -> Self {
        let buffers = [(); 2].map(|()| Lanes::zeros(size * size.div_ceil(LANES)));
        let matrices = Lanes::zeros(LANES * size * size.div_ceil(2 * LANES));
        Self { size, matrices, buffers, row: Lanes::zeros(size.next_multiple_of(LANES)) }
    }

    /// Continues squaring each pending lane of `state`, starting from its matrix in `powers`.
    #[inline(always)]
    pub fn decide_pending_lanes<S: Simd>(
        &mut self,
        simd: S,
        powers: ScaledMatrix,
        state: &mut ConvergenceState,
    ) {
        self.load_matrices(simd, powers);
        let (mut initial_state, lanes) = (*state, std::mem::take(&mut state.pending));
        for lane in lanes.lanes() {
            initial_state.pending = Mask::from_lane(lane);
            let mut lane_state = self.square_in_f32(simd, lane, initial_state);
            if lane_state.undecided().contains(lane) {
                lane_state = self.square_in_f64(simd, powers, lane, initial_state);
            }
            state.converged = state.converged | lane_state.converged;
            state.pending = state.pending | lane_state.undecided();
        }
    }

    /// Rounds each lane's matrix in `interleaved` to `f32`, in contiguous storage.
    #[inline(always)]
    pub fn load_matrices<S: Simd>(&mut self, simd: S, interleaved: ScaledMatrix) {
        let strips: &mut [[f32; LANES]] = cast_slice_mut(&mut self.matrices);
        let (matrix_length, row_length) = (strips.len() / LANES, 2 * self.size.div_ceil(2 * LANES));
        for row in 0..self.size {
            interleaved.write_row(simd, row, &mut self.row[..self.size]);
            for (index, strip) in (row * row_length..).zip(self.row.as_chunks().0) {
                for (lane, vector) in transpose(simd, strip.each_ref()).into_iter().enumerate() {
                    strips[lane * matrix_length + index] =
                        std::array::from_fn(|j| vector[j] as f32);
                }
            }
        }
    }

    /// Squares the loaded matrix of `lane`, and overwrites it.
    #[inline(always)]
    pub fn square_in_f32<S: Simd>(
        &mut self,
        simd: S,
        lane: usize,
        state: ConvergenceState,
    ) -> ConvergenceState {
        let length = self.matrices.len() / LANES;
        let powers =
            [&mut self.matrices[lane * length..][..length], &mut self.buffers[1][..length]];
        square_repeatedly::<S, f32>(simd, self.size, powers, state)
    }

    #[inline(always)]
    fn square_in_f64<S: Simd>(
        &mut self,
        simd: S,
        interleaved: ScaledMatrix,
        lane: usize,
        state: ConvergenceState,
    ) -> ConvergenceState {
        let (n, [power, square]) = (self.size, &mut self.buffers);
        let rows = Lanes::flatten_mut(power).chunks_exact_mut(n.next_multiple_of(LANES));
        for (index, row) in rows.enumerate() {
            interleaved.write_row(simd, index, &mut self.row[..n]);
            row.iter_mut().zip(&self.row).for_each(|(value, entry)| *value = entry[lane]);
        }
        square_repeatedly::<S, f64>(simd, n, [power, square], state)
    }
}

/// Squares `power` in precision `T`, until the pending lane of `state` is decided or a limit is reached.
#[inline(always)]
fn square_repeatedly<S: Simd, T: Precision>(
    simd: S,
    n: usize,
    [mut power, mut square]: [&mut [Lanes]; 2],
    mut state: ConvergenceState,
) -> ConvergenceState {
    let scalars_per_vector = size_of::<Lanes>() / size_of::<T>();
    let (width, stride) = (n.div_ceil(scalars_per_vector), n.next_multiple_of(scalars_per_vector));
    // Upper bounds on the norm of the computed power, and on its distance from the exact power.
    let mut norm = norm_bound::<S, T>(simd, power);
    let mut error = T::ROUNDING_ERROR * norm;
    let mut trace_error = (n as f64).sqrt() * error;
    for _ in 0..MAX_SQUARINGS {
        let diagonal = cast_slice::<_, T>(power).iter().step_by(stride + 1);
        let trace: f64 = diagonal.map(|&entry| entry.into()).sum();
        let min_trace = (trace.abs() - trace_error).max(0.0);
        let squared_norm = f64x8::splat(simd, (norm + error).powi(2));
        state.apply_bounds(squared_norm, f64x8::splat(simd, min_trace));
        if state.pending == Mask::NONE || error > MAX_ERROR {
            break;
        }
        state.tighten_trace_bound(squared_norm);

        let left = MatrixView::<T>::new(cast_slice(power), n, stride).with_column_count(n);
        set_product(square, left, MatrixView::new(power, n, width));
        (power, square) = (square, power);
        error = error * (2.0 * norm + error) + n as f64 * T::ROUNDING_ERROR * norm * norm;
        // The trace of a square is an inner product, so Cauchy–Schwarz gives it the same bound.
        trace_error = error;
        norm = norm_bound::<S, T>(simd, power);
    }
    state
}

/// An upper bound on the Frobenius norm of `matrix`, including rounding error.
#[inline(always)]
fn norm_bound<S: Simd, T: Precision>(simd: S, matrix: &[Lanes]) -> f64 {
    let squared_norm: f64 = sum_of_squares::<S, T>(simd, matrix).reduce_sum().into();
    squared_norm.sqrt() * (1.0 + (matrix.len() + 16) as f64 * T::ROUNDING_ERROR)
}
