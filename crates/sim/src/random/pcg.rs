//! Thirty-two PCG generators, advanced in parallel.
//!
//! Most of PCG's arithmetic needs only 32 bits. So the upper halves of two banks' states are packed
//! into one vector, and their lower halves into another, and each instruction serves both banks.

use fearless_simd::{f64x8, prelude::*, u32x16, u64x8};
use intident_engine::{LANES, Lanes, vectorized};

/// The number of banks of eight generators. They fill consecutive vectors in turn.
pub(super) const BANK_COUNT: usize = 4;
/// The multiplier of PCG's 64-bit linear congruence.
const MULTIPLIER: u64 = 6_364_136_223_846_793_005;
const LOWER_HALF: u64 = u32::MAX as u64;

type Words = [u64; LANES];

/// Generators that each give what `rand_pcg::Pcg32` gives from the same state and increment.
#[derive(Debug, Clone)]
#[repr(align(64))]
pub(super) struct PcgBanks {
    /// The initial states. From then on, only the lower halves are those of the states.
    pub words: [Words; BANK_COUNT],
    /// For each pair of banks, the upper halves of the states, in the order of [`pack`].
    upper: [[u32; 2 * LANES]; BANK_COUNT / 2],
    pub increments: [Words; BANK_COUNT],
}

impl PcgBanks {
    pub fn new(states: [Words; BANK_COUNT], increments: [Words; BANK_COUNT]) -> Self {
        let upper = vectorized!(simd => [0, 2].map(|bank| pack(load_pair(simd, &states[bank..]), 1).to_array()));
        Self { words: states, upper, increments }
    }

    /// Fills `out` with the midpoints of 2³² equal intervals between `low` and `high`.
    #[inline(always)]
    pub fn fill<S: Simd>(&mut self, simd: S, out: &mut [Lanes], low: f64, high: f64) {
        let step = (high - low) / 2_f64.powi(32);
        let first = low + step / 2.0;
        let (full_chunks, remainder) = out.as_chunks_mut::<BANK_COUNT>();
        for bank in (0..BANK_COUNT).step_by(2) {
            let increments = load_pair(simd, &self.increments[bank..]);
            let mut pair = BankPair {
                words: load_pair(simd, &self.words[bank..]),
                upper: u32x16::load_array_ref(simd, &self.upper[bank / 2]),
            };
            for values in &mut *full_chunks {
                for (value, output) in values[bank..].iter_mut().zip(pair.draw(increments)) {
                    *value = output.mul_add(step, first).into();
                }
            }
            if let Some([value, rest @ ..]) = remainder.get_mut(bank..) {
                let (previous, outputs) = (pair, pair.draw(increments));
                *value = outputs[0].mul_add(step, first).into();
                match rest.first_mut() {
                    Some(value) => *value = outputs[1].mul_add(step, first).into(),
                    // A bank advances only if its output is used.
                    None => pair.restore_second_bank(previous),
                }
            }
            self.words[bank] = pair.words[0].to_array();
            self.words[bank + 1] = pair.words[1].to_array();
            self.upper[bank / 2] = pair.upper.to_array();
        }
    }
}

/// The states of two banks.
#[derive(Clone, Copy)]
struct BankPair<S: Simd> {
    /// For each bank, words whose low 32 bits are the states' lower halves.
    words: [u64x8<S>; 2],
    /// The upper halves of both banks' states.
    upper: u32x16<S>,
}

impl<S: Simd> BankPair<S> {
    #[inline(always)]
    fn restore_second_bank(&mut self, previous: Self) {
        let zero = u64x8::splat(self.upper.simd, 0);
        self.words[1] = previous.words[1];
        self.upper ^= (self.upper ^ previous.upper) & pack([zero, !zero], 0);
    }

    /// Returns each bank's 32-bit outputs, and advances to state·`MULTIPLIER` + increment.
    #[inline(always)]
    fn draw(&mut self, increments: [u64x8<S>; 2]) -> [f64x8<S>; 2] {
        let (lower, upper) = (pack(self.words, 0), self.upper);
        for (words, increment) in self.words.iter_mut().zip(increments) {
            *words = (*words & LOWER_HALF) * (MULTIPLIER & LOWER_HALF) + increment;
        }
        self.upper =
            lower * (MULTIPLIER >> 32) as u32 + upper * MULTIPLIER as u32 + pack(self.words, 1);

        // XSH RR: the low 32 bits of ((state >> 18) ^ state) >> 27, rotated right by state >> 59.
        let xorshifted = ((upper << 5) | (lower >> 27)) ^ (upper >> 13);
        let (right_shift, zero) = (upper >> 27, u32x16::splat(upper.simd, 0));
        let outputs = (xorshifted >> right_shift) | (xorshifted << ((zero - right_shift) & 31));
        // With the exponent of 2⁵², the mantissa bits are the integer itself.
        let offset = 2_f64.powi(52);
        let [first, second] = unpack(outputs, zero + (offset.to_bits() >> 32) as u32);
        [first.bitcast::<f64x8<S>>() - offset, second.bitcast::<f64x8<S>>() - offset]
    }
}

#[inline(always)]
fn load_pair<S: Simd>(simd: S, words: &[Words]) -> [u64x8<S>; 2] {
    [u64x8::load_array_ref(simd, &words[0]), u64x8::load_array_ref(simd, &words[1])]
}

/// The lower (`half` = 0) or upper (1) halves of two banks' words. Each 128-bit block takes two
/// from each bank, since a shuffle within blocks is one instruction on every processor.
#[inline(always)]
fn pack<S: Simd>(words: [u64x8<S>; 2], half: usize) -> u32x16<S> {
    let (simd, length) = (words[0].simd, S::u32s::LEN);
    let halves: [u32x16<S>; 2] = [words[0].bitcast(), words[1].bitcast()];
    let mut packed = [0; 16];
    for start in (0..16).step_by(length) {
        let first = S::u32s::from_slice(simd, &halves[0].as_slice()[start..][..length]);
        let second = S::u32s::from_slice(simd, &halves[1].as_slice()[start..][..length]);
        let pairs: S::u64s = <[_; 2]>::from(first.deinterleave(second))[half].bitcast();
        let blocks = S::u64s::from_fn(simd, |index| pairs[index / 2 + index % 2 * length / 4]);
        blocks.bitcast::<S::u32s>().store_slice(&mut packed[start..][..length]);
    }
    u32x16::load_array(simd, packed)
}

/// The inverse of [`pack`].
#[inline(always)]
fn unpack<S: Simd>(lower: u32x16<S>, upper: u32x16<S>) -> [u64x8<S>; 2] {
    let mut halves = [[0; 16]; 2];
    for (bank, halves) in halves.iter_mut().enumerate() {
        for (index, value) in halves.iter_mut().enumerate() {
            *value = [lower, upper][index % 2][index / 4 * 4 + bank * 2 + index / 2 % 2];
        }
    }
    [
        u32x16::load_array(lower.simd, halves[0]).bitcast(),
        u32x16::load_array(lower.simd, halves[1]).bitcast(),
    ]
}
