//! Estimates for new responses on a fixed design matrix.
//!
//! An observation's weight in a contrast depends only on its group. So the regressors are divided
//! into *bands*, and the observations that have the same groups throughout a band form a *class*.
//! A response is summed by class, with one addition per observation and band, and only the sums
//! are weighted.

use fearless_simd::{f64x8, prelude::*};

use crate::chunk::Chunk;
use crate::cuts::Cuts;
use crate::estimator::Estimator;
use crate::kernel::{MatrixView, add_product_transposed};
use crate::lanes::Lanes;
use crate::least_squares::LeastSquares;
use crate::vectorized;

/// With more classes in a band, the sums would not stay in the L1 cache.
const MAX_CLASSES: usize = 81;

/// The weights that map a response to its contrasts and its mean, for one X shared by all lanes.
/// A new response then costs a few sums instead of n², and ε is not recomputed.
#[derive(Debug, Clone)]
pub struct FixedWeights {
    /// 2, or 3 if some observation is in the middle. In this base, a class's index has a digit for
    /// each regressor of the band: 0 for the lower group, 1 for the upper and 2 for the middle.
    radix: usize,
    /// The number of regressors in a band. The last band may have fewer.
    band_size: usize,
    class_count: usize,
    /// The weight of each class, for each regressor and then for the mean.
    weights: Vec<f64>,
    /// For each chunk and band, the class of each observation.
    classes: Vec<Vec<u8>>,
    /// For each chunk, the regressor values, if least squares is requested.
    regressors: Vec<Vec<f64>>,
}

impl FixedWeights {
    /// Creates the weights of the design that `estimator` was updated with. Its chunks must then
    /// be passed to [`Self::push_chunk`].
    pub fn new(estimator: &Estimator) -> Self {
        let (n, observation_count) = (estimator.regressor_count, estimator.observation_count);
        let sizes = estimator.group_sizes.iter().map(|sizes| sizes.map(|size| size[0]));
        let has_middle =
            sizes.clone().any(|[lower, upper]| lower + upper < observation_count as f64);
        let radix = 2 + usize::from(has_middle);
        // An addition to a class takes about as long as two multiply-adds.
        let estimate_cost = |&band_size: &usize| {
            n.div_ceil(band_size)
                * (2 * observation_count + (band_size + 1) * radix.pow(band_size as u32))
        };
        let band_size =
            (1..=MAX_CLASSES.ilog(radix) as usize).min_by_key(estimate_cost).unwrap_or(1);
        let class_count = radix.pow(band_size as u32);
        let mut weights = Vec::new();
        for (k, [lower, upper]) in sizes.enumerate() {
            let digit_value = radix.pow((k % band_size) as u32);
            let group_weights = [-1.0 / lower, 1.0 / upper, 0.0];
            weights
                .extend((0..class_count).map(|class| group_weights[class / digit_value % radix]));
        }
        weights.resize((n + 1) * class_count, 1.0 / observation_count as f64);
        Self { radix, band_size, class_count, weights, classes: Vec::new(), regressors: Vec::new() }
    }

    /// The bytes that [`Self::push_chunk`] stores for each observation of a large design.
    pub fn estimate_row_bytes(regressor_count: usize, with_least_squares: bool) -> usize {
        // A class is one byte, and the bands are narrowest if there is a middle.
        let band_count = regressor_count.div_ceil(MAX_CLASSES.ilog(3) as usize);
        band_count + if with_least_squares { regressor_count * size_of::<f64>() } else { 0 }
    }

    /// Appends the observations of `chunk`.
    pub fn push_chunk(&mut self, chunk: Chunk, cuts: &[Cuts], with_least_squares: bool) {
        let row_count = chunk.row_count();
        let mut classes = vec![0; cuts.len().div_ceil(self.band_size) * row_count];
        for (k, cuts) in cuts.iter().enumerate().rev() {
            for (class, value) in
                classes[k / self.band_size * row_count..].iter_mut().zip(chunk.column(k))
            {
                let digit = match value[0] {
                    x if x < cuts.lower[0] => 0,
                    x if x > cuts.upper[0] => 1,
                    _ => 2,
                };
                *class = *class * self.radix as u8 + digit;
            }
        }
        self.classes.push(classes);
        if with_least_squares {
            let values = &chunk.values()[..cuts.len() * row_count];
            self.regressors.push(values.iter().map(|value| value[0]).collect());
        }
    }

    /// Adds `response`, the values of chunk `index`, to `class_sums` and `least_squares`. The first
    /// chunk starts a new response, and the last stores it in `estimator`.
    pub fn add_response_chunk(
        &self,
        index: usize,
        response: &[Lanes],
        class_sums: &mut Vec<Lanes>,
        estimator: &mut Estimator,
        least_squares: Option<&mut LeastSquares>,
    ) {
        let (n, row_count) = (estimator.regressor_count, response.len());
        let is_last = index + 1 == self.classes.len();
        if index == 0 {
            class_sums.clear();
            class_sums.resize(n.div_ceil(self.band_size) * self.class_count, Lanes::ZERO);
        }
        vectorized!(simd => {
            let bands = self.classes[index].chunks(row_count);
            for (classes, sums) in bands.zip(class_sums.chunks_mut(self.class_count)) {
                for (&class, value) in classes.iter().zip(response) {
                    let sum = &mut sums[usize::from(class)];
                    *sum = (sum.load(simd) + value.load(simd)).into();
                }
            }
            if is_last {
                self.apply_weights(simd, class_sums, &mut estimator.response);
            }
        });
        if let Some(least_squares) = least_squares {
            let products = &mut least_squares.products[n * (n + 1)..];
            if index == 0 {
                products.fill(Lanes::ZERO);
            }
            let regressors = MatrixView::new(&self.regressors[index], n, row_count);
            let response = MatrixView::new(response, 1, row_count);
            add_product_transposed(&mut products[..n], regressors, response);
            add_product_transposed(&mut products[n..], response, response);
            if is_last {
                least_squares.set_response_mean(estimator.response[n]);
            }
        }
    }

    /// Sets `output` to the contrasts and then the mean, which any band's sums give.
    #[inline(always)]
    fn apply_weights<S: Simd>(&self, simd: S, class_sums: &[Lanes], output: &mut [Lanes]) {
        let last_start = class_sums.len() - self.class_count;
        for (k, output) in output.iter_mut().enumerate() {
            let sums = &class_sums[last_start.min(k / self.band_size * self.class_count)..];
            let weights = &self.weights[k * self.class_count..][..self.class_count];
            let mut total = f64x8::splat(simd, 0.0);
            for (sum, &weight) in sums.iter().zip(weights) {
                total = sum.load(simd).mul_add(weight, total);
            }
            *output = total.into();
        }
    }
}
