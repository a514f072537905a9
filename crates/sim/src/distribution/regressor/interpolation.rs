//! Piecewise cubic interpolation of a smooth function of a standard normal variate.

use intident_engine::{Lanes, vectorized};

/// The table covers |z| ≤ 9, beyond which lies a probability of 2·10⁻¹⁹.
const Z_LIMIT: f64 = 9.0;
const INTERVAL_COUNT: usize = 2048;
const NODES_PER_UNIT: f64 = INTERVAL_COUNT as f64 / (2.0 * Z_LIMIT);

/// On each interval, the cubic through the function's four nearest nodes.
#[derive(Debug)]
pub(super) struct CubicInterpolationTable(Box<[[f64; 4]; INTERVAL_COUNT]>);

impl CubicInterpolationTable {
    pub fn new(function: impl Fn(f64) -> f64) -> Self {
        let nodes: Vec<_> = (0..INTERVAL_COUNT + 3)
            .map(|node| function((node as f64 - 1.0) / NODES_PER_UNIT - Z_LIMIT))
            .collect();
        Self(Box::new(std::array::from_fn(|interval| {
            let [before, start, end, after] = std::array::from_fn(|node| nodes[interval + node]);
            let quadratic = (before + end) / 2.0 - start;
            let cubic = (after - before) / 6.0 + (start - end) / 2.0;
            [start, end - start - quadratic - cubic, quadratic, cubic]
        })))
    }

    /// The function's value at `z`.
    pub fn at(&self, z: f64) -> f64 {
        let mut value = [Lanes::splat(z)];
        self.apply(&mut value);
        value[0][0]
    }

    /// Applies the function to each of `values`, in place.
    pub fn apply(&self, values: &mut [Lanes]) {
        use fearless_simd::{f64x8, prelude::*, u64x8};
        vectorized!(simd => for value in values {
            let position = value.load(simd).mul_add(NODES_PER_UNIT, Z_LIMIT * NODES_PER_UNIT).max(0.0).min(INTERVAL_COUNT as f64 - 1.0);
            let start = position.floor();
            // Adding 2⁵² moves an integer into the low bits of the mantissa.
            let intervals = (start + 2_f64.powi(52)).bitcast::<u64x8<_>>().to_array();
            let mut cubics = [[0.0; 4]; intident_engine::LANES];
            for (cubic, interval) in cubics.iter_mut().zip(intervals) {
                *cubic = self.0[interval as usize % INTERVAL_COUNT];
            }
            let [a, b, c, d] = transpose_cubics(simd, cubics.as_flattened());
            let x = position - start;
            *value = d.mul_add(x, c).mul_add(x, b).mul_add(x, a).into();
        });

        /// Transposes eight cubics into four vectors, one for each coefficient.
        #[inline(always)]
        fn transpose_cubics<S: Simd>(simd: S, cubics: &[f64]) -> [f64x8<S>; 4] {
            let (even_0, odd_0) = f64x8::from_slice(simd, &cubics[..8])
                .deinterleave(f64x8::from_slice(simd, &cubics[8..16]));
            let (even_1, odd_1) = f64x8::from_slice(simd, &cubics[16..24])
                .deinterleave(f64x8::from_slice(simd, &cubics[24..]));
            let ((a, c), (b, d)) = (even_0.deinterleave(even_1), odd_0.deinterleave(odd_1));
            [a, b, c, d]
        }
    }
}
