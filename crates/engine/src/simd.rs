//! Run-time selection of the SIMD instruction set.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use fearless_simd::Level;

/// The instruction sets that this processor supports, widest first.
static INSTRUCTION_SETS: LazyLock<Vec<(&str, Level)>> = LazyLock::new(|| {
    let detected = Level::new();
    #[cfg(target_arch = "x86_64")]
    let sets = [
        ("avx512", detected.as_avx512().map(Level::Avx512)),
        ("avx2", detected.as_avx2().map(Level::Avx2)),
        ("baseline", detected.as_sse2().map(Level::Sse2)),
    ];
    #[cfg(not(target_arch = "x86_64"))]
    let sets = [("baseline", Some(detected))];
    sets.into_iter().filter_map(|(name, level)| Some((name, level?))).collect()
});

static SELECTED_INDEX: AtomicUsize = AtomicUsize::new(0);

/// The names of the instruction sets that this processor supports. The first is the default.
/// `baseline` is SSE2 on x86-64 and NEON on 64-bit Arm.
pub fn available_instruction_sets() -> Vec<&'static str> {
    INSTRUCTION_SETS.iter().map(|set| set.0).collect()
}

/// Selects the instruction set `name` for the whole process. Returns false, and changes nothing,
/// if `name` is not in [`available_instruction_sets`].
pub fn select_instruction_set(name: &str) -> bool {
    let position = INSTRUCTION_SETS.iter().position(|set| set.0 == name);
    position.inspect(|&index| SELECTED_INDEX.store(index, Ordering::Relaxed)).is_some()
}

/// The selected instruction set.
#[inline]
pub fn current_level() -> Level {
    INSTRUCTION_SETS[SELECTED_INDEX.load(Ordering::Relaxed)].1
}

/// Calls `body` with SSE2. Inlined, it would give every dispatch its large stack frame.
#[cfg(target_arch = "x86_64")]
#[inline(never)]
pub fn run_baseline<T>(level: Level, body: impl FnOnce(fearless_simd::Sse2) -> T) -> T {
    body(level.as_sse2().expect("every x86-64 processor has SSE2"))
}

/// Compiles an expression for every instruction set, and dispatches to the selected one.
///
/// Only code inlined into the expression is specialised, so mark callees `#[inline(always)]`.
#[doc(hidden)]
#[macro_export]
macro_rules! vectorized {
    ($simd:pat => $body:expr) => {
        match $crate::simd::current_level() {
            #[cfg(not(target_arch = "x86_64"))]
            level => fearless_simd::dispatch!(level, $simd => $body),
            // `dispatch!` would also compile SSE4.2, which is never selected.
            #[cfg(target_arch = "x86_64")]
            level => match level {
                fearless_simd::Level::Avx512(token) => $crate::vectorized!(token, $simd => $body),
                fearless_simd::Level::Avx2(token) => $crate::vectorized!(token, $simd => $body),
                _ => $crate::simd::run_baseline(level, #[inline(always)] |$simd| $body),
            },
        }
    };
    ($token:ident, $simd:pat => $body:expr) => {{
        let $simd = $token;
        fearless_simd::Simd::vectorize($token, #[inline(always)] || $body)
    }};
}

/// Evaluates `$body` with `$name` as a constant equal to `$size`, which must be in the list.
/// Loops over a constant unroll, and their sums stay in registers.
macro_rules! with_constant {
    ($name:ident = $size:expr, [$($value:literal)*] => $body:expr) => {
        match $size {
            $($value => {
                const $name: usize = $value;
                $body
            })*
            size => unreachable!("no kernel has size {size}"),
        }
    };
}
pub(crate) use with_constant;

/// Evaluates `$body` with `$name` bound to `$size`, specialised for the sizes 1 to 4, at which
/// loop overhead would exceed the arithmetic.
macro_rules! unrolled {
    ($name:ident = $size:expr => $body:expr) => {
        match $size {
            1 => {
                let $name: usize = 1;
                $body
            }
            2 => {
                let $name: usize = 2;
                $body
            }
            3 => {
                let $name: usize = 3;
                $body
            }
            4 => {
                let $name: usize = 4;
                $body
            }
            $name => $body,
        }
    };
}
pub(crate) use unrolled;
