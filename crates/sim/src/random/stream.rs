//! A stream of uniform and normal variates.

use fearless_simd::prelude::*;
use intident_engine::{Lanes, Mask, vectorized};
use rand::distr::Open01;
use rand::{Rng, RngExt, SeedableRng};
use rand_distr::Distribution;
use rand_pcg::Pcg64;

use super::math::{cos_sin, ln};
use super::pcg::PcgBanks;

/// A uniform variate below this is redrawn within that range, for more precision in the tails.
const REFINEMENT_THRESHOLD: f64 = 1.0 / 16384.0;

/// A source of uniform and normal variates, whose order does not depend on the processor.
#[derive(Debug, Clone)]
pub(crate) struct Stream {
    pub(super) banks: PcgBanks,
    /// Seeds the vector generators, redraws small uniforms, and drives [`Self::sample`].
    scalar: Pcg64,
}

impl Stream {
    pub fn new(seed: [u8; 32]) -> Self {
        let mut scalar = Pcg64::from_seed(seed);
        let mut draw_words =
            |low_bit| std::array::from_fn(|_| std::array::from_fn(|_| scalar.next_u64() | low_bit));
        Self { banks: PcgBanks::new(draw_words(0), draw_words(1)), scalar }
    }

    /// Uniform numbers strictly between `low` and `high`: the midpoints of 2³² equal intervals.
    pub fn uniform(&mut self, out: &mut [Lanes], low: f64, high: f64) {
        vectorized!(simd => self.banks.fill(simd, out, low, high));
    }

    /// Uniform variates in (0, 1) with extra precision near 0, so that their logarithms and powers
    /// have accurate tails. A draw below `REFINEMENT_THRESHOLD` is conditionally uniform on that
    /// range, so redrawing it there with 52 bits preserves the distribution.
    pub fn fine_uniform(&mut self, out: &mut [Lanes]) {
        self.uniform(out, 0.0, 1.0);
        let has_small_value = vectorized!(simd => {
            let mut is_small = Mask::NONE.load(simd);
            for value in &*out {
                is_small |= value.load(simd).simd_lt(REFINEMENT_THRESHOLD);
            }
            is_small.any_true()
        });
        if has_small_value {
            for value in
                Lanes::flatten_mut(out).iter_mut().filter(|value| **value < REFINEMENT_THRESHOLD)
            {
                *value = REFINEMENT_THRESHOLD * self.scalar.sample::<f64, _>(Open01);
            }
        }
    }

    /// Fills `out` with draws from any rand_distr `distribution`. They come from the scalar
    /// generator in index order, so they do not depend on the instruction set.
    pub fn sample(&mut self, out: &mut [Lanes], distribution: impl Distribution<f64>) {
        Lanes::flatten_mut(out).fill_with(|| distribution.sample(&mut self.scalar));
    }

    /// Normal numbers with mean 0, by the Box–Muller transform.
    pub fn normal(&mut self, out: &mut [Lanes], sd: f64) {
        if out.len() % 2 == 1 {
            let mut pair = [Lanes::ZERO; 2];
            self.normal(&mut pair, sd);
            out[out.len() - 1] = pair[0];
        }
        let pairs = out.len() / 2;
        let (radii, angles) = out[..2 * pairs].split_at_mut(pairs);
        self.fine_uniform(radii);
        self.uniform(angles, -1.0, 1.0);
        vectorized!(simd => {
            // In one loop, the chain of dependent instructions would be too long to overlap.
            for radius in radii.iter_mut() {
                *radius = (ln(radius.load(simd)) * (-2.0 * sd * sd)).into();
            }
            for (first, second) in radii.iter_mut().zip(angles) {
                let radius = first.load(simd).sqrt();
                let (cos, sin) = cos_sin(second.load(simd));
                (*first, *second) = ((radius * cos).into(), (radius * sin).into());
            }
        });
    }
}
