//! Vectorised elementary functions, from Taylor series. Errors are below 10⁻¹⁰, and so below the
//! spacing of the 32-bit uniforms that they transform.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2, LN_2, LOG2_E};

use fearless_simd::{f64x8, prelude::*, u64x8};

const MANTISSA_BITS: u32 = 52;

/// The coefficients ±scaleᵏ/k! for k = `first`, `first + stride`, …; signs alternate at stride 2.
const fn taylor_coefficients<const TERM_COUNT: usize>(
    scale: f64,
    first: usize,
    stride: usize,
) -> [f64; TERM_COUNT] {
    let (mut series, mut coefficient, mut power, mut term) = ([0.0; TERM_COUNT], 1.0, 0, 0);
    while term < TERM_COUNT {
        if power == first + term * stride {
            series[term] = if stride == 2 && term % 2 == 1 { -coefficient } else { coefficient };
            term += 1;
        }
        power += 1;
        coefficient *= scale / power as f64;
    }
    series
}

#[inline(always)]
fn evaluate_polynomial<S: Simd, const TERM_COUNT: usize>(
    x: f64x8<S>,
    coefficients: [f64; TERM_COUNT],
) -> f64x8<S> {
    let mut value = f64x8::splat(x.simd, coefficients[TERM_COUNT - 1]);
    for term in (0..TERM_COUNT - 1).rev() {
        value = value.mul_add(x, coefficients[term]);
    }
    value
}

/// ln x, for x positive and not subnormal.
#[inline(always)]
pub fn ln<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    // x = m·2ᵉ with m within a factor √2 of 1, and ln m = 2·atanh((m−1)/(m+1)).
    let start = FRAC_1_SQRT_2.to_bits();
    let shifted = x.bitcast::<u64x8<S>>() + (1_f64.to_bits() - start);
    let mantissa: f64x8<S> = ((shifted & ((1 << MANTISSA_BITS) - 1)) + start).bitcast();
    let offset = 2_f64.powi(52);
    let exponent =
        ((shifted >> MANTISSA_BITS) | offset.to_bits()).bitcast::<f64x8<S>>() - (offset + 1023.0);
    let s = (mantissa - 1.0) / (mantissa + 1.0);
    let series = [2.0, 2.0 / 3.0, 2.0 / 5.0, 2.0 / 7.0, 2.0 / 9.0, 2.0 / 11.0];
    s.mul_add(evaluate_polynomial(s * s, series), exponent * LN_2)
}

/// eˣ − 1, accurate near 0. x is clamped to ±700.
#[inline(always)]
pub fn exp_m1<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    // eˣ = 2ᵏ·eʳ with integer k and small r. Adding 1.5·2⁵² rounds k into the low mantissa bits.
    let (x, offset) = (x.max(-700.0).min(700.0), 1.5 * 2_f64.powi(52));
    let shifted_exponent = x.mul_add(LOG2_E, offset);
    let remainder = (shifted_exponent - offset).mul_add(-LN_2, x);
    let power: f64x8<S> =
        ((shifted_exponent.bitcast::<u64x8<S>>() + 1023) << MANTISSA_BITS).bitcast();
    (remainder * evaluate_polynomial(remainder, const { taylor_coefficients::<10>(1.0, 1, 1) }))
        .mul_add(power, power - 1.0)
}

/// sin(πx/2), for x in [−1, 1].
#[inline(always)]
pub fn quarter_sin<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    x * evaluate_polynomial(x * x, const { taylor_coefficients::<8>(FRAC_PI_2, 1, 2) })
}

/// cos πx and sin πx, for x in [−1, 1], by the double-angle formulas.
#[inline(always)]
pub fn cos_sin<S: Simd>(x: f64x8<S>) -> (f64x8<S>, f64x8<S>) {
    let (sin, cos) = (
        quarter_sin(x),
        evaluate_polynomial(x * x, const { taylor_coefficients::<9>(FRAC_PI_2, 0, 2) }),
    );
    let twice_sin = sin + sin;
    ((-twice_sin).mul_add(sin, 1.0), twice_sin * cos)
}

/// Replaces each of `$values` by an expression in its vector `$x`.
macro_rules! transform {
    ($values:expr, |$x:ident| $expression:expr) => {
        intident_engine::vectorized!(simd => for value in $values.iter_mut() {
            let $x = value.load(simd);
            *value = $expression.into();
        })
    };
}
pub(crate) use transform;
