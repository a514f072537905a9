//! SIMD values and masks with one lane for each of eight samples.
//!
//! Each sample occupies one lane of a vector, so the code has the form of scalar code and needs no
//! horizontal sums or remainder loops. A matrix is a row-major slice of [`Lanes`].

use std::ops::{Add, AddAssign, BitAnd, BitOr, Div, Index, Mul, Neg, Not, Sub};

use bytemuck::{Pod, Zeroable};
use fearless_simd::{f64x8, mask64x8, prelude::*};
use nalgebra::DMatrix;

/// The number of samples processed at once, independent of the processor's vector width.
pub const LANES: usize = 8;

/// One number for each of eight samples.
#[derive(Debug, Clone, Copy, Default, PartialEq, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Lanes(pub [f64; LANES]);

impl Lanes {
    /// Zero in every lane.
    pub const ZERO: Self = Self::splat(0.0);

    /// The same value in every lane.
    #[inline(always)]
    pub const fn splat(value: f64) -> Self {
        Self([value; LANES])
    }

    /// A vector or matrix of `length` zeros.
    pub fn zeros(length: usize) -> Vec<Self> {
        vec![Self::ZERO; length]
    }

    /// Sets each lane to `lane_value(lane)`.
    #[inline(always)]
    pub fn from_fn(mut lane_value: impl FnMut(usize) -> f64) -> Self {
        let mut lanes = Self::ZERO;
        for (lane, value) in lanes.0.iter_mut().enumerate() {
            *value = lane_value(lane);
        }
        lanes
    }

    /// Applies `function` to each lane.
    #[inline(always)]
    pub fn map(self, function: impl Fn(f64) -> f64) -> Self {
        Self::from_fn(|lane| function(self.0[lane]))
    }

    /// Loads the lanes into vector registers.
    #[doc(hidden)]
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> f64x8<S> {
        f64x8::load_array_ref(simd, &self.0)
    }

    /// Reinterprets `values` as a flat slice, in which the lane index varies fastest.
    #[doc(hidden)]
    pub fn flatten_mut(values: &mut [Self]) -> &mut [f64] {
        bytemuck::cast_slice_mut(values)
    }
}

/// Copies one `lane` of the row-major `size`×`size` matrix `entries`.
pub(crate) fn extract_lane_matrix(entries: &[Lanes], size: usize, lane: usize) -> DMatrix<f64> {
    DMatrix::from_fn(size, size, |row, column| entries[row * size + column][lane])
}

impl<S: Simd> From<f64x8<S>> for Lanes {
    #[inline(always)]
    fn from(vector: f64x8<S>) -> Self {
        Self(vector.to_array())
    }
}

impl Index<usize> for Lanes {
    type Output = f64;

    #[inline(always)]
    fn index(&self, lane: usize) -> &f64 {
        &self.0[lane]
    }
}

macro_rules! lanewise {
    ($($operator:ident $method:ident),*) => {$(
        impl $operator for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self::from_fn(|lane| self.0[lane].$method(other.0[lane]))
            }
        }

        impl $operator<f64> for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: f64) -> Self {
                self.$method(Self::splat(other))
            }
        }
    )*};
}
lanewise!(Add add, Sub sub, Mul mul, Div div);

impl AddAssign for Lanes {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Neg for Lanes {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        self * -1.0
    }
}

/// A set of lanes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Mask(u8);

impl Mask {
    /// No lane.
    pub const NONE: Self = Self(0);
    /// Every lane.
    pub const ALL: Self = Self(u8::MAX);

    /// The first `count` lanes.
    #[inline]
    pub fn first(count: usize) -> Self {
        Self(((1_u16 << count.min(LANES)) - 1) as u8)
    }

    /// The set that contains only `lane`.
    #[inline]
    pub fn from_lane(lane: usize) -> Self {
        Self(1 << lane)
    }

    /// The lanes for which `predicate` is true.
    #[inline(always)]
    pub fn from_fn(mut predicate: impl FnMut(usize) -> bool) -> Self {
        Self((0..LANES).fold(0, |bits, lane| bits | u8::from(predicate(lane)) << lane))
    }

    /// Whether the set contains `lane`.
    #[inline]
    pub fn contains(self, lane: usize) -> bool {
        self & Self::from_lane(lane) != Self::NONE
    }

    /// The number of lanes in the set.
    #[inline]
    pub fn count(self) -> u64 {
        self.0.count_ones().into()
    }

    /// The lane indexes in the set, in ascending order.
    #[inline]
    pub fn lanes(self) -> impl Iterator<Item = usize> {
        let mut remaining_bits = self.0;
        std::iter::from_fn(move || {
            let lane = remaining_bits.trailing_zeros() as usize;
            remaining_bits &= remaining_bits.wrapping_sub(1);
            (lane < LANES).then_some(lane)
        })
    }

    /// Loads the set into a vector mask.
    #[doc(hidden)]
    #[inline(always)]
    pub fn load<S: Simd>(self, simd: S) -> mask64x8<S> {
        mask64x8::from_bitmask(simd, self.0.into())
    }
}

impl<S: Simd> From<mask64x8<S>> for Mask {
    #[inline(always)]
    fn from(mask: mask64x8<S>) -> Self {
        Self(mask.to_bitmask() as u8)
    }
}

impl BitAnd for Mask {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for Mask {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Not for Mask {
    type Output = Self;

    #[inline]
    fn not(self) -> Self {
        Self(!self.0)
    }
}
