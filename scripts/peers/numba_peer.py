"""Numba peer: allocation-free trial loops compiled for the given n and N.

LAPACK is called through SciPy's bindings, because Numba's np.linalg.eigvals
rejects real matrices with complex eigenvalues and its solve allocates.
"""

import ctypes
from collections.abc import Callable
from typing import Any

import numpy as np
from common import (
    CONVERGENCE_LIMIT,
    Array,
    BatchRunner,
    Config,
    Tally,
    compute_error_map,
    run_peer,
    split_into_blocks,
)
from numba import njit
from numba.extending import get_cython_function_address

BATCH_DOUBLES = 1_000_000  # random numbers drawn per call from Python
CACHE_DOUBLES = 40_000  # random numbers held at a time
MAX_UNPACKED_GEMM_OPS = 1_000_000  # OpenBLAS skips packing up to this many multiply-adds
MIN_ROW_MAJOR_REGRESSORS = 32  # from this n on, observation-major storage is faster
MAX_LOOP_OPS = 1_000  # up to this many multiply-adds, explicit loops are faster than np.dot
MAX_DLAHQR_ORDER = 75  # up to this n, dgeev calls dlahqr

# All of fastmath except the assumption that nothing overflows.
FASTMATH_FLAGS = {"reassoc", "contract", "arcp", "nsz", "afn"}
jit = njit(fastmath=FASTMATH_FLAGS, error_model="numpy")
inline = njit(fastmath=FASTMATH_FLAGS, error_model="numpy", inline="always")


def load_lapack_function(name: str, argument_count: int) -> Any:
    address = get_cython_function_address("scipy.linalg.cython_lapack", name)
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * argument_count)(address)


dgeev, dgehd2 = load_lapack_function("dgeev", 14), load_lapack_function("dgehd2", 8)
dlahqr, dgesv = load_lapack_function("dlahqr", 14), load_lapack_function("dgesv", 8)


def compile_random_design_kernel(config: Config) -> Callable[[np.random.Generator, Array], int]:
    """Compile the loop that runs len(z) trials and returns how many converged.

    With noise, the leading rows of z receive the converged trials' errors.
    """
    n, N, has_noise, squarings = config.n, config.N, config.has_noise, config.squarings
    width = n + 1 + has_noise
    block_count, rows = split_into_blocks(
        N, max(64, min(CACHE_DOUBLES // width, MAX_UNPACKED_GEMM_OPS // width**2))
    )
    is_row_major, use_loops = (
        n >= MIN_ROW_MAJOR_REGRESSORS,
        n < MIN_ROW_MAJOR_REGRESSORS and rows * width**2 <= MAX_LOOP_OPS,
    )
    data_shape = (rows, width) if is_row_major else (width, rows)
    high_shape = (rows, n + 1) if is_row_major else (n + 1, rows)
    padding = block_count * rows - N
    work_size = 64 * n

    @inline
    def draw_block(
        rng: np.random.Generator, data: Array, high: Array, out: Array, skipped_rows: int
    ) -> None:
        """Set out = [1 H]' [1 U noise] over a block, excluding the first `skipped_rows`."""
        if is_row_major:
            for j in range(rows):
                for k in range(1, n + 1):
                    data[j, k] = rng.random()
                if has_noise:
                    data[j, n + 1] = rng.standard_normal()
            for j in range(rows):
                for k in range(n + 1):
                    high[j, k] = 1.0 if data[j, k] >= 0.5 and j >= skipped_rows else 0.0
            np.dot(high.T, data, out)
            return
        for k in range(1, n + 1):
            for j in range(rows):
                data[k, j] = rng.random()
        if has_noise:
            for j in range(rows):
                data[n + 1, j] = rng.standard_normal()
        for k in range(n + 1):
            for j in range(rows):
                high[k, j] = 1.0 if data[k, j] >= 0.5 and j >= skipped_rows else 0.0
        if not use_loops:
            np.dot(high, data.T, out)
            return
        for k in range(n + 1):
            for m in range(width):
                total = 0.0
                for j in range(rows):
                    total += high[k, j] * data[m, j]
                out[k, m] = total

    @inline
    def apply_radius_bounds(power: Array) -> int:
        """Return 1 or -1 if |trace| / n <= radius <= Frobenius norm decides, else 0."""
        norm, trace = 0.0, 0.0
        for i in range(n):
            trace += power[i, i]
            for j in range(n):
                norm += power[i, j] * power[i, j]
        return 1 if norm < CONVERGENCE_LIMIT else -1 if abs(trace) > n else 0

    @inline
    def square_matrix(power: Array, scratch: Array) -> None:
        if n**3 <= MAX_LOOP_OPS // 8:
            for i in range(n):
                for j in range(n):
                    total = 0.0
                    for k in range(n):
                        total += power[i, k] * power[k, j]
                    scratch[i, j] = total
        else:
            np.dot(power, power, scratch)
        for i in range(n):
            for j in range(n):
                power[i, j] = scratch[i, j]

    @jit
    def kernel(rng: np.random.Generator, z: Array) -> int:
        data, high = np.ones(data_shape), np.ones(high_shape)
        sums, block_sums = np.empty((n + 1, width)), np.empty((n + 1, width))
        # Matrices for LAPACK are column-major: a[m, k] is A[k, m].
        a, power, scratch = np.empty((n, n)), np.empty((n, n)), np.empty((n, n))
        rhs, real, imag, work = np.empty(n), np.empty(n), np.empty(n), np.empty(work_size)
        pivots, info = np.empty(n, np.int32), np.zeros(1, np.int32)
        size, work_length = np.full(1, n, np.int32), np.full(1, work_size, np.int32)
        zero, one = np.zeros(1, np.int32), np.ones(1, np.int32)
        no_vectors = np.full(1, ord("N"), np.uint8)

        converged = 0
        for _ in range(len(z)):
            draw_block(rng, data, high, sums, padding)
            for _ in range(block_count - 1):
                draw_block(rng, data, high, block_sums, 0)
                for k in range(n + 1):
                    for m in range(width):
                        sums[k, m] += block_sums[k, m]

            has_nonempty_groups = True
            for k in range(n):
                high_count = sums[k + 1, 0]
                has_nonempty_groups &= 0.0 < high_count < N
                scale = 1.0 / (high_count * (N - high_count))
                for m in range(n):
                    a[m, k] = 2.0 * scale * (N * sums[k + 1, m + 1] - high_count * sums[0, m + 1])
                if has_noise:
                    rhs[k] = scale * (N * sums[k + 1, n + 1] - high_count * sums[0, n + 1])
            if not has_nonempty_groups:
                continue

            for i in range(n):
                for j in range(n):
                    power[i, j] = (i == j) - a[i, j]
            decision = apply_radius_bounds(power)
            for _ in range(squarings):
                if decision:
                    break
                square_matrix(power, scratch)
                decision = apply_radius_bounds(power)
            if not decision:
                for i in range(n):
                    for j in range(n):
                        power[i, j] = (i == j) - a[i, j]
                dim, eps, tmp, status = size.ctypes, power.ctypes, work.ctypes, info.ctypes
                re, im, one_ptr, zero_ptr = real.ctypes, imag.ctypes, one.ctypes, zero.ctypes
                if n <= MAX_DLAHQR_ORDER:  # dgeev's core, without balancing and workspace queries
                    dgehd2(dim, one_ptr, dim, eps, dim, re, tmp, status)
                    dlahqr(
                        zero_ptr,
                        zero_ptr,
                        dim,
                        one_ptr,
                        dim,
                        eps,
                        dim,
                        re,
                        im,
                        one_ptr,
                        dim,
                        tmp,
                        one_ptr,
                        status,
                    )
                else:
                    job, lwork = no_vectors.ctypes, work_length.ctypes
                    dgeev(
                        job,
                        job,
                        dim,
                        eps,
                        dim,
                        re,
                        im,
                        tmp,
                        one_ptr,
                        tmp,
                        one_ptr,
                        tmp,
                        lwork,
                        status,
                    )
                decision = 1 if info[0] == 0 else -1
                for k in range(n):
                    if real[k] ** 2 + imag[k] ** 2 >= CONVERGENCE_LIMIT**2:
                        decision = -1
            if decision < 0:
                continue

            if has_noise:
                dim = size.ctypes
                dgesv(dim, one.ctypes, a.ctypes, dim, pivots.ctypes, rhs.ctypes, dim, info.ctypes)
                intercept = sums[0, n + 1]
                for k in range(n):
                    intercept -= (2.0 * sums[0, k + 1] - N) * rhs[k]
                    z[converged, k + 2] = rhs[k]
                z[converged, 1] = intercept / N
            converged += 1
        return converged

    return kernel


def compile_fixed_design_kernel(config: Config) -> Callable[[np.random.Generator, Array], int]:
    """Compile the loop that fills every row of z with errors for the fixed X."""
    n, N, error_map = config.n, config.N, np.ascontiguousarray(compute_error_map(config))

    @jit
    def kernel(rng: np.random.Generator, z: Array, error_map: Array) -> int:
        noise = np.empty(N)
        for trial in range(len(z)):
            for j in range(N):
                noise[j] = rng.standard_normal()
            for k in range(n + 1):
                total = 0.0
                for j in range(N):
                    total += error_map[k, j] * noise[j]
                z[trial, k + 1] = total
        return len(z)

    return lambda rng, z: kernel(rng, z, error_map)


def build_batch_runner(config: Config, seed: np.random.SeedSequence) -> BatchRunner:
    rng = np.random.Generator(np.random.SFC64(seed))
    kernel = (
        compile_fixed_design_kernel if config.workload == "fixed" else compile_random_design_kernel
    )(config)
    z = np.ones((max(8, BATCH_DOUBLES // (config.n * config.N)), config.n + 2))

    def run_batch() -> Tally:
        converged_rows = z[: kernel(rng, z)]
        return (
            len(z),
            len(converged_rows),
            converged_rows.T @ converged_rows if config.has_noise else 0.0,
        )

    return run_batch


if __name__ == "__main__":
    run_peer("numba", build_batch_runner)
