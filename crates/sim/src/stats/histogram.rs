//! Counts in fixed buckets, from which quantiles follow.

use fearless_simd::{prelude::*, u64x8};
use intident_engine::{Lanes, Mask, vectorized};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Interval, SATURATION_LIMIT};

/// A bucket holds the numbers that share a sign, an exponent and the leading `bits` of their
/// mantissa. So buckets have a fixed relative width at every scale, and need no range in advance.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Histogram {
    bits: u8,
    #[serde(rename = "least")]
    min: f64,
    #[serde(rename = "greatest")]
    max: f64,
    /// The occupied buckets in increasing order. Each is stored as its distance from the previous.
    #[serde(
        rename = "gaps",
        serialize_with = "serialize_deltas",
        deserialize_with = "deserialize_deltas"
    )]
    keys: Vec<u32>,
    counts: Vec<u64>,
}

/// The bits of `value`, mapped so that their order is that of the values.
fn to_ordered_bits(value: f64) -> u64 {
    value.to_bits() ^ ((value.to_bits() as i64 >> 63) as u64 | 1 << 63)
}

fn from_ordered_bits(bits: u64) -> f64 {
    f64::from_bits(bits ^ ((!bits as i64 >> 63) as u64 | 1 << 63))
}

/// The number of low bits that a key omits, if it keeps `bits` of the mantissa.
fn dropped_bit_count(bits: u8) -> u32 {
    52 - u32::from(bits.min(12))
}

fn serialize_deltas<S: Serializer>(keys: &[u32], serializer: S) -> Result<S::Ok, S::Error> {
    let previous_keys = std::iter::once(&0).chain(keys);
    serializer.collect_seq(keys.iter().zip(previous_keys).map(|(key, previous)| key - previous))
}

fn deserialize_deltas<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u32>, D::Error> {
    let mut keys = Vec::<u32>::deserialize(deserializer)?;
    for index in 1..keys.len() {
        keys[index] = keys[index].saturating_add(keys[index - 1]);
    }
    Ok(keys)
}

impl Histogram {
    /// Counts the `included` lanes of each vector. `scratch` is all zeros, before and after.
    pub(crate) fn of<'a>(
        values: impl Iterator<Item = (&'a Lanes, Mask)>,
        bits: u8,
        scratch: &mut Vec<u32>,
    ) -> Self {
        let key_count = 1 << (64 - dropped_bit_count(bits));
        if scratch.len() < key_count {
            *scratch = vec![0; key_count];
        }
        let mut keys = Vec::with_capacity(8);
        let (min, max) = vectorized!(simd => {
            let (mut min, mut max) = (u64x8::splat(simd, u64::MAX), u64x8::splat(simd, 0));
            for (lanes, included) in values {
                let ordered = u64x8::from_fn(simd, |lane| to_ordered_bits(lanes[lane]));
                min = included.load(simd).select(min.min(ordered), min);
                max = included.load(simd).select(max.max(ordered), max);
                let lane_keys = (ordered >> dropped_bit_count(bits)).to_array();
                for key in included.lanes().map(|lane| lane_keys[lane] as usize) {
                    if scratch[key] == 0 {
                        keys.push(key as u32);
                    }
                    scratch[key] += 1;
                }
            }
            (min.reduce_min(), max.reduce_max())
        });
        keys.sort_unstable();
        let to_finite = |value: u64| {
            from_ordered_bits(
                value.clamp(to_ordered_bits(-SATURATION_LIMIT), to_ordered_bits(SATURATION_LIMIT)),
            )
        };
        let counts = keys.iter().map(|&key| std::mem::take(&mut scratch[key as usize]).into());
        Self { bits, min: to_finite(min), max: to_finite(max), counts: counts.collect(), keys }
    }

    pub(super) fn buckets(&self) -> impl Iterator<Item = (u32, u64)> {
        self.keys.iter().copied().zip(self.counts.iter().copied())
    }

    pub(crate) fn merge(&mut self, other: Self) {
        if self.counts.is_empty() {
            *self = other;
        } else if !other.counts.is_empty() {
            let lengths = [&*self, &other].map(|side| side.keys.len().min(side.counts.len()));
            let capacity = lengths[0] + lengths[1];
            let (mut keys, mut counts) =
                (Vec::with_capacity(capacity), Vec::with_capacity(capacity));
            // The next bucket's side is unpredictable, so the loop does not branch on it.
            let (mut i, mut j) = (0, 0);
            while i < lengths[0] && j < lengths[1] {
                let (in_self, in_other) =
                    (self.keys[i] <= other.keys[j], self.keys[i] >= other.keys[j]);
                keys.push(self.keys[i].min(other.keys[j]));
                counts.push(
                    self.counts[i] * u64::from(in_self) + other.counts[j] * u64::from(in_other),
                );
                (i, j) = (i + usize::from(in_self), j + usize::from(in_other));
            }
            for (side, rest) in [(&*self, i..lengths[0]), (&other, j..lengths[1])] {
                keys.extend(&side.keys[rest.clone()]);
                counts.extend(&side.counts[rest]);
            }
            (self.keys, self.counts) = (keys, counts);
            (self.min, self.max) = (self.min.min(other.min), self.max.max(other.max));
        }
    }

    pub fn count(&self) -> u64 {
        self.counts.iter().fold(0, |total, &count| total.saturating_add(count))
    }

    /// The range of the values in the bucket with this `key`. A saturated end is infinite.
    pub(super) fn bucket_range(&self, key: u32) -> Interval {
        let edge = |key: u32| from_ordered_bits(u64::from(key) << dropped_bit_count(self.bits));
        let range = Interval { lower: edge(key), upper: edge(key.saturating_add(1)) };
        range.map(|edge| {
            // NaN has the keys beyond those of ±∞.
            let edge = if edge.is_nan() { f64::INFINITY.copysign(edge) } else { edge };
            let edge = edge.max(self.min).min(self.max);
            if edge.abs() >= SATURATION_LIMIT { edge * f64::INFINITY } else { edge }
        })
    }

    /// The key of the bucket that holds the value with `rank` values below it, and the fraction of
    /// that bucket's values below it.
    pub(super) fn find_rank(&self, mut rank: f64) -> (u32, f64) {
        let mut last_key = 0;
        for (key, count) in self.buckets() {
            if rank < count as f64 {
                return (key, rank / count as f64);
            }
            (rank, last_key) = (rank - count as f64, key);
        }
        (last_key, 1.0)
    }

    /// The quantile at `probability`, interpolated within its bucket. It is infinite if saturated.
    pub fn quantile(&self, probability: f64) -> f64 {
        let (key, fraction) = self.find_rank(probability * self.count() as f64);
        match self.bucket_range(key) {
            range if range.is_finite() => range.lower + (range.upper - range.lower) * fraction,
            Interval { lower: f64::NEG_INFINITY, .. } => f64::NEG_INFINITY,
            _ => f64::INFINITY,
        }
    }

    /// A key that increases with the absolute value in the bucket with this `key`.
    pub(super) fn to_magnitude_key(&self, key: u32) -> u32 {
        let zero_key = (to_ordered_bits(0.0) >> dropped_bit_count(self.bits)) as u32;
        if key >= zero_key { key - zero_key } else { zero_key - 1 - key }
    }
}
