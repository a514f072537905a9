//! Gaussian elimination on eight systems at once.

use fearless_simd::{f64x8, prelude::*};

use crate::lanes::{Lanes, Mask};
use crate::simd::unrolled;
use crate::vectorized;

/// The pivot row is swapped only for a row whose entry is this many times larger. Swaps are per
/// lane and so are slow; this threshold makes them rare, and still bounds the error growth.
const PIVOT_SWAP_RATIO: f64 = 4.0;

/// The number of elimination steps applied to the trailing columns in one pass over memory.
const PANEL_WIDTH: usize = 4;

/// An LU factorisation with threshold pivoting.
#[derive(Debug, Clone)]
pub(crate) struct Lu {
    size: usize,
    /// The matrix to factor, and afterwards its factors.
    pub matrix: Vec<Lanes>,
    /// For each column, the largest absolute pivot that is treated as zero.
    pub pivot_tolerances: Vec<Lanes>,
    inverse_pivots: Vec<Lanes>,
    /// The swaps as (row, other row, lane), in the order applied.
    row_swaps: Vec<(usize, usize, usize)>,
}

impl Lu {
    pub fn new(size: usize) -> Self {
        Self {
            size,
            matrix: Lanes::zeros(size * size),
            pivot_tolerances: Lanes::zeros(size),
            inverse_pivots: Lanes::zeros(size),
            row_swaps: Vec::with_capacity(size * crate::lanes::LANES),
        }
    }

    /// Factors `matrix` in place, and returns the lanes in which it is nonsingular.
    pub fn factor(&mut self) -> Mask {
        vectorized!(simd => unrolled!(size = self.size => self.eliminate(simd, size)))
    }

    #[inline(always)]
    fn eliminate<S: Simd>(&mut self, simd: S, size: usize) -> Mask {
        self.row_swaps.clear();
        let mut nonsingular = Mask::ALL;
        for k in 0..size {
            let mut max_below_diagonal = f64x8::splat(simd, 0.0);
            for row in k + 1..size {
                max_below_diagonal =
                    max_below_diagonal.max(self.matrix[row * size + k].load(simd).abs());
            }
            let needs_swap = max_below_diagonal
                .simd_gt(self.matrix[k * size + k].load(simd).abs() * PIVOT_SWAP_RATIO);
            for lane in Mask::from(needs_swap).lanes() {
                self.swap_pivot_row(k, lane);
            }
            let pivot = self.matrix[k * size + k].load(simd);
            nonsingular =
                nonsingular & pivot.abs().simd_gt(self.pivot_tolerances[k].load(simd)).into();
            let inverse = pivot.recip();
            self.inverse_pivots[k] = inverse.into();

            let (above, below) = self.matrix[..size * size].split_at_mut((k + 1) * size);
            let end = size.min((k + 1).next_multiple_of(PANEL_WIDTH));
            let pivot_row = &above[k * size..][..end];
            for row in 0..size - k - 1 {
                let row = &mut below[row * size..][..size];
                let multiplier = row[k].load(simd) * inverse;
                row[k] = multiplier.into();
                subtract_multiple(simd, &mut row[k + 1..], multiplier, &pivot_row[k + 1..]);
            }
            if k + 1 == end && end < size {
                self.apply_panel(simd, end - PANEL_WIDTH);
            }
        }
        nonsingular
    }

    /// Applies the eliminations of the panel at column `start` to the trailing columns.
    #[inline(always)]
    fn apply_panel<S: Simd>(&mut self, simd: S, start: usize) {
        let (size, end) = (self.size, start + PANEL_WIDTH);
        let (panel, below) = self.matrix[start * size..].split_at_mut(PANEL_WIDTH * size);
        for i in 1..PANEL_WIDTH {
            let (above, row) = panel[..(i + 1) * size].split_at_mut(i * size);
            for (k, pivot_row) in (start..).zip(above.chunks_exact(size)) {
                let multiplier = row[k].load(simd);
                subtract_multiple(simd, &mut row[end..], multiplier, &pivot_row[end..]);
            }
        }
        let pivot_rows: [_; PANEL_WIDTH] =
            std::array::from_fn(|k| &panel[k * size + end..][..size - end]);
        for row in below.chunks_exact_mut(size) {
            let negated: [_; PANEL_WIDTH] = std::array::from_fn(|k| -row[start + k]);
            for (column, entry) in row[end..].iter_mut().enumerate() {
                let mut sum = entry.load(simd);
                for (multiplier, pivot_row) in negated.iter().zip(pivot_rows) {
                    sum = multiplier.load(simd).mul_add(pivot_row[column].load(simd), sum);
                }
                *entry = sum.into();
            }
        }
    }

    /// In `lane`, swaps row `k` with the remaining row that has the largest entry in column `k`.
    #[cold]
    fn swap_pivot_row(&mut self, k: usize, lane: usize) {
        let magnitude = |row: usize| self.matrix[row * self.size + k][lane].abs();
        let pivot_row = (k..self.size).max_by(|&a, &b| magnitude(a).total_cmp(&magnitude(b)));
        let row_swap = (k, pivot_row.unwrap_or(k), lane);
        swap_rows(&mut self.matrix, self.size, row_swap);
        self.row_swaps.push(row_swap);
    }

    /// Replaces the right-hand side `rhs`, a vector or a row-major matrix, by the solution.
    pub fn solve(&self, rhs: &mut [Lanes]) {
        if rhs.len() > self.size {
            let column_count = rhs.len() / self.size;
            return vectorized!(simd => self.substitute(simd, self.size, rhs, column_count));
        }
        vectorized!(simd => unrolled!(size = self.size => self.substitute(simd, size, rhs, 1)));
    }

    /// Sets `inverse` to the matrix's inverse.
    pub fn invert(&self, inverse: &mut [Lanes]) {
        inverse.fill(Lanes::ZERO);
        inverse.iter_mut().step_by(self.size + 1).for_each(|entry| *entry = Lanes::splat(1.0));
        self.solve(inverse);
    }

    #[inline(always)]
    fn substitute<S: Simd>(&self, simd: S, size: usize, rhs: &mut [Lanes], column_count: usize) {
        for &row_swap in &self.row_swaps {
            swap_rows(rhs, column_count, row_swap);
        }
        for i in 0..size {
            let (solved, row) = rhs[..(i + 1) * column_count].split_at_mut(i * column_count);
            for k in 0..i {
                let factor = self.matrix[i * size + k].load(simd);
                subtract_multiple(simd, row, factor, &solved[k * column_count..][..column_count]);
            }
        }
        for i in (0..size).rev() {
            let (row, solved) = rhs[i * column_count..].split_at_mut(column_count);
            for k in i + 1..size {
                let factor = self.matrix[i * size + k].load(simd);
                subtract_multiple(
                    simd,
                    row,
                    factor,
                    &solved[(k - i - 1) * column_count..][..column_count],
                );
            }
            for entry in row {
                *entry = (entry.load(simd) * self.inverse_pivots[i].load(simd)).into();
            }
        }
    }

    /// The determinant's sign and the logarithm of its absolute value, which cannot underflow.
    pub fn log_determinant(&self) -> (Lanes, Lanes) {
        let (mut sign, mut logarithm) = (Lanes::splat(1.0), Lanes::ZERO);
        // Take one logarithm per 8 pivots, whose product is still in range.
        for start in (0..self.size).step_by(8) {
            let pivots =
                (start..self.size.min(start + 8)).map(|k| self.matrix[k * (self.size + 1)]);
            let product = pivots.fold(Lanes::splat(1.0), |product, pivot| product * pivot);
            sign = sign * product.map(f64::signum);
            logarithm += product.map(|product| product.abs().ln());
        }
        for &(row, other, lane) in &self.row_swaps {
            sign.0[lane] *= if row == other { 1.0 } else { -1.0 };
        }
        // A zero pivot makes the later ones NaN.
        let is_singular = |lane: usize| logarithm[lane].is_nan();
        (
            Lanes::from_fn(|lane| if is_singular(lane) { 0.0 } else { sign[lane] }),
            Lanes::from_fn(
                |lane| if is_singular(lane) { f64::NEG_INFINITY } else { logarithm[lane] },
            ),
        )
    }
}

#[inline(always)]
fn subtract_multiple<S: Simd>(simd: S, row: &mut [Lanes], factor: f64x8<S>, other: &[Lanes]) {
    for (entry, other) in row.iter_mut().zip(other) {
        *entry = (-factor).mul_add(other.load(simd), entry.load(simd)).into();
    }
}

fn swap_rows(matrix: &mut [Lanes], column_count: usize, (row, other, lane): (usize, usize, usize)) {
    let values = Lanes::flatten_mut(matrix);
    let flat_index =
        |row: usize, column: usize| (row * column_count + column) * crate::lanes::LANES + lane;
    for column in 0..column_count {
        values.swap(flat_index(row, column), flat_index(other, column));
    }
}
