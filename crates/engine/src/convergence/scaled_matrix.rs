//! A matrix whose entries are computed when they are read, which saves a pass over memory.

use fearless_simd::prelude::*;

use crate::lanes::Lanes;

/// `values`·diag(`column_scales`) + `shift`·I, for eight samples.
#[derive(Clone, Copy)]
pub(super) struct ScaledMatrix<'a> {
    pub values: &'a [Lanes],
    pub column_scales: &'a [Lanes],
    pub shift: f64,
}

impl ScaledMatrix<'_> {
    /// Sets `row` to the row with this `index`.
    #[inline(always)]
    pub fn write_row<S: Simd>(&self, simd: S, index: usize, row: &mut [Lanes]) {
        let n = row.len();
        let factors = self.values[index * n..][..n].iter().zip(&self.column_scales[..n]);
        for (entry, (value, scale)) in row.iter_mut().zip(factors) {
            *entry = (value.load(simd) * scale.load(simd)).into();
        }
        row[index] = (row[index].load(simd) + self.shift).into();
    }

    /// Sets the start of `entries` to the `n`×`n` matrix.
    #[inline(always)]
    pub fn write<S: Simd>(&self, simd: S, n: usize, entries: &mut [Lanes]) {
        for index in 0..n {
            self.write_row(simd, index, &mut entries[index * n..][..n]);
        }
    }
}
