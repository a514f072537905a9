//! Group sums for many regressors, by the method of the Four Russians.
//!
//! All groups are subsets of the same observations. Give an observation the sign + if it is in the
//! group and − if not: the group's sum is then the mean of the signed sum and the total. A block of
//! five observations has 16 signed sums, and their negatives. They are tabulated once, and each
//! group then needs one multiply-add per block. The groups differ between samples, so here the
//! lanes hold a *strip* of eight columns of one sample.

use bytemuck::{Pod, Zeroable, cast, cast_slice};
use fearless_simd::{f64x4, f64x8, prelude::*, u64x8};

use super::{has_wide_registers, transpose};
use crate::chunk::{Chunk, MembershipMask};
use crate::lanes::{LANES, Lanes};
use crate::simd::with_constant;
use crate::vectorized;

const BLOCK_ROWS: usize = 5;
const ENTRY_COUNT: usize = 1 << (BLOCK_ROWS - 1);
/// The blocks that are tabulated at once. A chunk is one or two such *passes*.
const PASS_BLOCKS: usize = 6;
const PASS_ROWS: usize = PASS_BLOCKS * BLOCK_ROWS;
/// Two strips share each [`Selector`], and their tables still fit the L1 cache.
const MAX_STRIPS: usize = 2;
const BAND_WIDTH: usize = MAX_STRIPS * LANES;

type Band = [Lanes; MAX_STRIPS];

/// The signed sums that one group of one sample needs in one pass.
#[derive(Debug, Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Selector {
    /// For each block, the offset of the entry in its table, in scalars.
    offsets: [u8; 8],
    /// For each block, the only non-zero byte of the entry's factor, ±2. The last byte is zero.
    factors: [u8; 8],
}

/// The kernel's buffers and running sums.
#[derive(Debug, Clone)]
pub(super) struct SubsetTables {
    /// The number of groups, including a last one that holds every row and so gives the total.
    group_count: usize,
    /// For each strip and sample, the observations.
    observations: Vec<[[Lanes; Chunk::MAX_ROWS]; LANES]>,
    /// For each sample and group, the selectors of the passes.
    selectors: Vec<[Selector; Chunk::MAX_ROWS / PASS_ROWS]>,
    /// For each band of columns, sample and group, twice the signed sums.
    signed_sums: Vec<Band>,
    /// For each block, the signed sums in which its last row has the sign +. One more table is padding,
    /// so that no `u8` offset needs a bounds check.
    tables: Vec<[Band; ENTRY_COUNT]>,
}

impl SubsetTables {
    pub fn new(group_count: usize) -> Self {
        let mut tables = Self {
            group_count: group_count + 1,
            observations: vec![[[Lanes::ZERO; Chunk::MAX_ROWS]; LANES]; MAX_STRIPS],
            selectors: vec![Default::default(); LANES * (group_count + 1)],
            signed_sums: Vec::new(),
            tables: vec![Default::default(); PASS_BLOCKS + 1],
        };
        tables.set_selectors(group_count, &[MembershipMask([u64::MAX; LANES])]);
        tables
    }

    pub fn clear(&mut self) {
        self.signed_sums.clear();
    }

    pub fn add_chunk(&mut self, masks: &[MembershipMask], chunk: Chunk) {
        self.set_selectors(0, masks);
        for band in 0..chunk.column_count().div_ceil(BAND_WIDTH) {
            vectorized!(simd => self.add_band(simd, band, chunk));
        }
    }

    fn set_selectors(&mut self, first_group: usize, masks: &[MembershipMask]) {
        vectorized!(simd => for (group, mask) in (first_group..).zip(masks) {
            let mask = mask.load(simd);
            let (first, second) = (to_selectors(mask), to_selectors(mask >> PASS_ROWS as u32));
            for lane in 0..LANES {
                self.selectors[lane * self.group_count + group] = [first[lane], second[lane]];
            }
        });
    }

    #[inline(always)]
    fn add_band<S: Simd>(&mut self, simd: S, band: usize, chunk: Chunk) {
        // The sums are zeroed just before their first use, so that they are then in the cache.
        if self.signed_sums.len() == band * self.selectors.len() {
            self.signed_sums.extend(std::iter::repeat_n(Band::default(), self.selectors.len()));
        }
        let starts = (band * BAND_WIDTH..chunk.column_count()).step_by(LANES).take(MAX_STRIPS);
        for (strip, start) in starts.enumerate() {
            self.gather_strip(simd, strip, chunk, start);
        }
        let width = BAND_WIDTH.min(chunk.column_count() - band * BAND_WIDTH);
        let block_count = chunk.row_count().div_ceil(BLOCK_ROWS);
        if has_wide_registers::<S>() {
            with_constant!(VECTORS = width.div_ceil(8), [1 2] =>
                self.add_signed_sums::<S, f64x8<S>, VECTORS>(simd, band, block_count));
        } else {
            with_constant!(VECTORS = width.div_ceil(4), [1 2 3 4] =>
                self.add_signed_sums::<S, f64x4<S>, VECTORS>(simd, band, block_count));
        }
    }

    /// Moves the running sums to `sums`, which has `column_count` entries per group. With
    /// `accumulate`, they are added to it instead of overwriting it.
    pub fn flush(&mut self, sums: &mut [Lanes], column_count: usize, accumulate: bool) {
        if !self.signed_sums.is_empty() {
            vectorized!(simd => for start in (0..column_count).step_by(LANES) {
                self.scatter_strip(simd, sums, column_count, start, accumulate);
            });
        } else if !accumulate {
            sums.fill(Lanes::ZERO);
        }
        self.clear();
    }

    /// Transposes the eight columns from `start` into `strip`, and pads it with zeros to
    /// whole blocks. Unused lanes repeat the last column.
    #[inline(always)]
    fn gather_strip<S: Simd>(&mut self, simd: S, strip: usize, chunk: Chunk, start: usize) {
        let columns: [_; LANES] =
            std::array::from_fn(|j| chunk.column((start + j).min(chunk.column_count() - 1)));
        let samples = &mut self.observations[strip];
        for row in 0..chunk.row_count() {
            let block = std::array::from_fn(|j| &columns[j][row]);
            for (sample, vector) in samples.iter_mut().zip(transpose(simd, block)) {
                sample[row] = vector.into();
            }
        }
        for row in chunk.row_count()..chunk.row_count().next_multiple_of(BLOCK_ROWS) {
            samples.iter_mut().for_each(|sample| sample[row] = Lanes::ZERO);
        }
    }

    /// Adds each group's signed sums to `signed_sums`, for the first `VECTORS` vectors of the band.
    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "constant ranges unroll")]
    fn add_signed_sums<S: Simd, V: SimdFloat<S, Element = f64>, const VECTORS: usize>(
        &mut self,
        simd: S,
        band: usize,
        block_count: usize,
    ) {
        let (tables, group_count) = (&mut self.tables[..=PASS_BLOCKS], self.group_count);
        for lane in 0..LANES {
            let signed_sums =
                &mut self.signed_sums[(band * LANES + lane) * group_count..][..group_count];
            let selectors = &self.selectors[lane * group_count..][..group_count];
            for pass in 0..block_count.div_ceil(PASS_BLOCKS).min(Chunk::MAX_ROWS / PASS_ROWS) {
                let pass_blocks = PASS_BLOCKS.min(block_count - pass * PASS_BLOCKS);
                for strip in 0..(VECTORS * V::LEN).div_ceil(LANES) {
                    let rows = &self.observations[strip][lane][pass * PASS_ROWS..][..PASS_ROWS];
                    for (table, row_block) in
                        tables[..pass_blocks].iter_mut().zip(rows.as_chunks().0)
                    {
                        for column in
                            (strip * LANES..VECTORS * V::LEN).step_by(V::LEN).take(LANES / V::LEN)
                        {
                            fill_table::<S, V>(simd, table, column, row_block);
                        }
                    }
                }
                let entries: &[f64] = cast_slice(tables);
                for (signed_sums, selectors) in signed_sums.iter_mut().zip(selectors) {
                    let Selector { offsets, factors } = &selectors[pass];
                    let factors = V::splat(simd, f64::from_le_bytes(*factors));
                    let mut sums = [V::splat(simd, 0.0); VECTORS];
                    for index in 0..VECTORS {
                        sums[index] = load_vector(simd, signed_sums, index * V::LEN);
                    }
                    for block in 0..PASS_BLOCKS {
                        let start = block * ENTRY_COUNT * BAND_WIDTH + usize::from(offsets[block]);
                        let (entry, factor) =
                            (&entries[start..], expand_factor(simd, factors, block));
                        for index in 0..VECTORS {
                            let entry = V::from_slice(simd, &entry[index * V::LEN..][..V::LEN]);
                            sums[index] = entry.mul_add(factor, sums[index]);
                        }
                        if block + 1 == pass_blocks {
                            break;
                        }
                    }
                    for index in 0..VECTORS {
                        store_vector(signed_sums, index * V::LEN, sums[index]);
                    }
                }
            }
        }
    }

    /// Flushes the strip that begins at column `start`.
    #[inline(always)]
    fn scatter_strip<S: Simd>(
        &self,
        simd: S,
        sums: &mut [Lanes],
        column_count: usize,
        start: usize,
        accumulate: bool,
    ) {
        let (group_count, strip) = (self.group_count, start % BAND_WIDTH / LANES);
        let band = &self.signed_sums[start / BAND_WIDTH * LANES * group_count..];
        let block =
            |group: usize| std::array::from_fn(|lane| &band[lane * group_count + group][strip]);
        let totals = transpose(simd, block(group_count - 1));
        for (group, sums) in sums.chunks_exact_mut(column_count).enumerate() {
            for (j, vector) in transpose(simd, block(group)).into_iter().enumerate() {
                if let Some(sum) = sums.get_mut(start + j) {
                    let previous = if accumulate { &*sum } else { &Lanes::ZERO };
                    *sum = (vector + totals[j]).mul_add(0.25, previous.load(simd)).into();
                }
            }
        }
    }
}

/// Each sample's selector for the first [`PASS_ROWS`] bits of `mask`.
#[inline(always)]
fn to_selectors<S: Simd>(mask: u64x8<S>) -> [Selector; LANES] {
    /// A 1 in the byte of each block.
    const ONES: u64 = 0x0101_0101_0101;
    let mut blocks = u64x8::splat(mask.simd, 0);
    for block in 0..PASS_BLOCKS as u32 {
        blocks |= (mask << (3 * block)) & (0b11111 << (8 * block));
    }
    // If a block's last row has the sign −, the entry with the opposite signs is negated.
    let is_negated = !blocks & (ONES << 4);
    let offsets = ((blocks ^ (is_negated - (is_negated >> 4))) & (ONES * 0b1111)) << 4;
    let factors = (is_negated << 3) | (ONES * (2_f64.to_bits() >> 56));
    let (first, second) = offsets.interleave(factors);
    cast([first.to_array(), second.to_array()])
}

/// The factor of `block`, from a vector whose every element is [`Selector::factors`].
#[inline(always)]
fn expand_factor<S: Simd, V: SimdFloat<S, Element = f64>>(simd: S, factors: V, block: usize) -> V {
    let source = |byte| if byte % 8 == 7 { block as u8 } else { 7 };
    factors.swizzle_dyn_within_blocks(V::ByteVector::from_fn(simd, source))
}

/// Loads the vector that starts at `column` of `strips`.
#[inline(always)]
fn load_vector<S: Simd, V: SimdFloat<S, Element = f64>>(
    simd: S,
    strips: &[Lanes],
    column: usize,
) -> V {
    V::from_slice(simd, &strips[column / LANES].0[column % LANES..][..V::LEN])
}

#[inline(always)]
fn store_vector<S: Simd, V: SimdFloat<S, Element = f64>>(
    strips: &mut [Lanes],
    column: usize,
    vector: V,
) {
    vector.store_slice(&mut strips[column / LANES].0[column % LANES..][..V::LEN]);
}

/// Sets the vector at `column` of each entry of `table` to a signed sum of `row_block`. Row j has
/// the sign + if bit j of the entry's index is set, and the last row always has.
#[inline(always)]
fn fill_table<S: Simd, V: SimdFloat<S, Element = f64>>(
    simd: S,
    table: &mut [Band; ENTRY_COUNT],
    column: usize,
    row_block: &[Lanes; BLOCK_ROWS],
) {
    let mut rows = [V::splat(simd, 0.0); BLOCK_ROWS];
    for (index, row) in rows.iter_mut().enumerate() {
        *row = load_vector(simd, &row_block[index..], column % LANES);
    }
    let [a, b, c, d, e] = rows;
    let (sum, difference) = (a + b, a - b);
    let (minus, plus) = (e - d, e + d);
    for (entries, rest) in
        table.as_chunks_mut::<4>().0.iter_mut().zip([minus - c, minus + c, plus - c, plus + c])
    {
        store_vector(&mut entries[0], column, rest - sum);
        store_vector(&mut entries[1], column, rest + difference);
        store_vector(&mut entries[2], column, rest - difference);
        store_vector(&mut entries[3], column, rest + sum);
    }
}
