//! Typed names of a tally's series.

use std::marker::PhantomData;

/// The name of a list of `T`s in a tally. `T` is `Moments`, `Histogram`, or `u64` for counts.
#[derive(Debug)]
pub(crate) struct Series<T> {
    /// The key in stored results.
    pub(super) name: &'static str,
    entry_type: PhantomData<fn() -> T>,
}

impl<T> Series<T> {
    pub const fn new(name: &'static str) -> Self {
        Self { name, entry_type: PhantomData }
    }
}

impl<T> Clone for Series<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Series<T> {}
