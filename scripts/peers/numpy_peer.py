"""NumPy peer: cache-sized batches through matmul, eigvals and solve."""

from collections.abc import Callable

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
from numpy.typing import NDArray

CACHE_DOUBLES = 25_000  # random numbers drawn at a time
BATCH_DOUBLES = 80_000  # entries of the small matrices handled at a time
MAX_UNPACKED_GEMM_OPS = 1_000_000  # OpenBLAS skips packing up to this many multiply-adds
MIN_ROW_MAJOR_REGRESSORS = 32  # from this n on, observation-major storage is faster


def build_sampler(config: Config, rng: np.random.Generator) -> Callable[[], Array]:
    """Return a function drawing a batch of sums matrices [1 H]' [1 U noise]."""
    n, width = config.n, config.n + 1 + config.has_noise
    block_count, rows = split_into_blocks(
        config.N, max(64, min(CACHE_DOUBLES // width, MAX_UNPACKED_GEMM_OPS // width**2))
    )
    last_rows = config.N - (block_count - 1) * rows
    trials_per_draw = max(1, CACHE_DOUBLES // (rows * width))
    sums = np.empty(
        (max(1, BATCH_DOUBLES // (trials_per_draw * width**2)), trials_per_draw, n + 1, width)
    )

    # `data` and `high` are (trial, observation, column) views of either layout.
    is_row_major = n >= MIN_ROW_MAJOR_REGRESSORS
    data_buffer = np.ones(
        (trials_per_draw, rows, width) if is_row_major else (width, trials_per_draw, rows)
    )
    indicator_buffer = np.ones_like(data_buffer)
    data, high = (
        a if is_row_major else a.transpose(1, 2, 0) for a in (data_buffer, indicator_buffer)
    )
    uniform_slice = slice(None) if is_row_major else slice(1, n + 1)
    uniform, indicator, high_transposed = (
        data_buffer[uniform_slice],
        indicator_buffer[uniform_slice],
        high[..., : n + 1].mT,
    )

    def draw_block(row_count: int) -> Array:
        rng.random(out=uniform)
        if is_row_major:
            data[..., 0] = 1.0
        np.rint(uniform, out=indicator)  # the cheapest float-valued U >= 1/2
        if config.has_noise and is_row_major:
            data[..., -1] = rng.standard_normal((trials_per_draw, rows))
        elif config.has_noise:
            rng.standard_normal(out=data_buffer[-1])
        return high_transposed[..., :row_count] @ data[:, :row_count]

    def sample_sums() -> Array:
        for out in sums:
            out[...] = draw_block(last_rows)
            for _ in range(block_count - 1):
                out += draw_block(rows)
        return sums.reshape(-1, n + 1, width)

    return sample_sums


def classify_convergence(eps: Array, squarings: int) -> NDArray[np.bool_]:
    """Decide radius < 1, calling eigvals only where the norm and trace bounds are inconclusive."""
    n = eps.shape[-1]
    is_convergent = np.einsum("bij,bij->b", eps, eps) < CONVERGENCE_LIMIT
    pending = np.flatnonzero(~is_convergent)
    power = eps[pending]
    for _ in range(squarings):
        if not pending.size:
            break
        power = power @ power
        # |trace| / n <= radius <= Frobenius norm, for every power of eps.
        is_inside = np.einsum("bij,bij->b", power, power) < CONVERGENCE_LIMIT
        is_undecided = ~(is_inside | (np.abs(np.einsum("bii->b", power)) > n))
        is_convergent[pending[is_inside]] = True
        if not is_undecided.all():
            pending, power = pending[is_undecided], power[is_undecided]
    if pending.size:
        is_convergent[pending] = (np.abs(np.linalg.eigvals(eps[pending])) < CONVERGENCE_LIMIT).all(
            axis=1
        )
    return is_convergent


def evaluate_batch(config: Config, sums: Array) -> Tally:
    """Tally a batch of sums matrices."""
    n, N, trials = config.n, config.N, len(sums)
    high_count = sums[:, 1:, :1]
    product = high_count * (N - high_count)
    if not product.all():  # drop trials with an empty group
        has_nonempty_groups = product.all(axis=(1, 2))
        sums, high_count, product = (
            sums[has_nonempty_groups],
            high_count[has_nonempty_groups],
            product[has_nonempty_groups],
        )
    means = sums[:, :1, 1:] / N
    # 2 W [U noise]: A, then twice the right-hand side.
    system = (sums[:, 1:, 1:] - high_count * means) * (2.0 * N / product)
    is_convergent = classify_convergence(np.eye(n) - system[..., :n], config.squarings)
    converged = int(np.count_nonzero(is_convergent))
    if not config.has_noise:
        return trials, converged, 0.0
    if converged < len(is_convergent):
        system, means = system[is_convergent], means[is_convergent]
    z = np.ones((converged, n + 2))
    z[:, 2:] = slopes = 0.5 * np.linalg.solve(system[..., :n], system[..., n:])[..., 0]
    z[:, 1] = means[:, 0, n] - np.einsum("bk,bk->b", 2.0 * means[:, 0, :n] - 1.0, slopes)
    return trials, converged, z.T @ z


def build_batch_runner(config: Config, seed: np.random.SeedSequence) -> BatchRunner:
    rng = np.random.Generator(np.random.SFC64(seed))
    if config.workload != "fixed":
        sample_sums = build_sampler(config, rng)
        return lambda: evaluate_batch(config, sample_sums())

    error_map = compute_error_map(config)
    batch_size = max(1, 2 * CACHE_DOUBLES // config.N)
    noise, z = np.empty((batch_size, config.N)), np.ones((config.n + 2, batch_size))

    def run_batch() -> Tally:
        rng.standard_normal(out=noise)
        np.matmul(error_map, noise.T, out=z[1:])
        return batch_size, batch_size, z @ z.T

    return run_batch


if __name__ == "__main__":
    run_peer("numpy", build_batch_runner)
