//! Vectorised random number generation.

pub(crate) mod math;
mod pcg;
mod stream;
#[cfg(test)]
mod tests;

pub(crate) use stream::Stream;

use crate::digest::hash;

/// The variable that a stream generates. Each has its own stream, so that a trial has the same X
/// whether or not its study draws noise.
#[derive(Debug, Clone, Copy)]
pub(crate) enum StreamKind {
    Regressors,
    Noise,
    RegressorError,
}

/// The key from which a cell's streams are derived: a hash of the seed and the cell's parameters.
#[derive(Debug, Clone, Copy)]
pub(crate) struct SeedKey([u8; 32]);

impl SeedKey {
    pub fn new(seed: u64, parameters: &str) -> Self {
        Self(hash(format!("{seed} {parameters}")))
    }

    /// Returns the stream of `kind` for `block`. All of its seed comes from the hash, because PCG
    /// streams with related seeds are correlated.
    pub fn stream(&self, block: u64, kind: StreamKind) -> Stream {
        Stream::new(hash([&self.0[..], &block.to_le_bytes(), &[kind as u8]].concat()))
    }
}
