//! Transposition between eight entries of eight samples and eight single-sample vectors.

use fearless_simd::{f64x2, f64x4, f64x8, prelude::*};

use super::has_wide_registers;
use crate::lanes::{LANES, Lanes};

/// Transposes the 8×8 block with these `rows`. A −0 may become +0.
#[inline(always)]
pub(crate) fn transpose<S: Simd>(simd: S, rows: [&Lanes; LANES]) -> [f64x8<S>; LANES] {
    let mut block = [f64x8::splat(simd, 0.0); LANES];
    if has_wide_registers::<S>() {
        for (vector, row) in block.iter_mut().zip(rows) {
            *vector = row.load(simd);
        }
        // Three perfect shuffles.
        for _ in 0..3 {
            let input = block;
            for i in 0..LANES / 2 {
                (block[2 * i], block[2 * i + 1]) = input[i].interleave(input[i + LANES / 2]);
            }
        }
        return block;
    }
    // AVX2 is slow to shuffle between the halves of a register, so each half has its own load.
    for pair in 0..LANES / 2 {
        let mut halves = [[f64x4::splat(simd, 0.0); 2]; 2];
        for (half, rows) in rows.as_chunks::<4>().0.iter().enumerate() {
            let mut pairs = [f64x2::splat(simd, 0.0); 4];
            for (vector, row) in pairs.iter_mut().zip(rows) {
                *vector = f64x2::from_slice(simd, &row.0[2 * pair..][..2]);
            }
            // Adding 0 stops the compiler from merging these shuffles and the next into slower ones.
            let (even, odd) = (pairs[0].combine(pairs[2]) + 0.0, pairs[1].combine(pairs[3]) + 0.0);
            halves[0][half] = f64x4::load_array(simd, [even[0], odd[0], even[2], odd[2]]);
            halves[1][half] = f64x4::load_array(simd, [even[1], odd[1], even[3], odd[3]]);
        }
        block[2 * pair] = halves[0][0].combine(halves[0][1]);
        block[2 * pair + 1] = halves[1][0].combine(halves[1][1]);
    }
    block
}
