"""JAX peer: one jitted scan over cache-sized, vmapped batches in float64."""

import os

import jax
import jax.numpy as jnp
import numpy as np
from common import (
    CONVERGENCE_LIMIT,
    BatchRunner,
    Config,
    Tally,
    compute_error_map,
    run_peer,
    split_into_blocks,
)
from jax import Array, lax

# Read when the backend starts. XLA stops at 256-bit vectors by default.
os.environ.setdefault("XLA_FLAGS", "--xla_cpu_prefer_vector_width=512")
jax.config.update("jax_platforms", "cpu")
jax.config.update("jax_enable_x64", True)
jax.config.update("jax_cpu_enable_async_dispatch", False)

UNIFORM_PRNG = "philox4x32"  # philox2x32 is as fast, but its 32-bit keys collide
NORMAL_PRNG = "threefry2x32"
CACHE_DOUBLES = 100_000  # random numbers drawn at a time
CALL_DOUBLES = 4_000_000  # random numbers drawn per call from Python
EIG_DOUBLES = 3_000  # matrix entries sent to eigvals at a time

Keys = tuple[Array, Array]  # for uniform and for normal draws


def fold_keys(keys: Keys, index: Array | int) -> Keys:
    return jax.random.fold_in(keys[0], index), jax.random.fold_in(keys[1], index)


def sample_sums(
    config: Config, keys: Keys, batch_size: int, rows: int, skipped_rows: int = 0
) -> Array:
    """Draw sums matrices [1 H]' [1 U noise] over `rows - skipped_rows` rows.

    Overwriting extra uniform rows is much faster in XLA than concatenating.
    """
    n = config.n
    data = (
        jax.random.uniform(keys[0], (batch_size, n + 1 + config.has_noise, rows)).at[:, 0].set(1.0)
    )
    if config.has_noise:
        data = data.at[:, -1].set(jax.random.normal(keys[1], (batch_size, rows)))

    def compute_trial_sums(data: Array) -> Array:
        high = (data[: n + 1] >= 0.5).astype(data.dtype)
        return high[:, skipped_rows:] @ data[:, skipped_rows:].T

    return jax.vmap(compute_trial_sums)(data)


def classify_convergence(eps: Array, has_nonempty_groups: Array, squarings: int) -> Array:
    """Decide radius < 1, calling eigvals only where the norm and trace bounds are inconclusive."""
    batch_size, n, _ = eps.shape
    is_convergent = has_nonempty_groups & (jnp.sum(eps * eps, axis=(1, 2)) < CONVERGENCE_LIMIT)
    pending = has_nonempty_groups & ~is_convergent

    def square_powers(state: tuple[Array, ...]) -> tuple[Array, ...]:
        squaring_count, power, is_convergent, pending = state
        power = power @ power
        # |trace| / n <= radius <= Frobenius norm, for every power of eps.
        is_inside = jnp.sum(power * power, axis=(1, 2)) < CONVERGENCE_LIMIT
        is_outside = jnp.abs(jnp.trace(power, axis1=1, axis2=2)) > n
        return (
            squaring_count + 1,
            power,
            is_convergent | (pending & is_inside),
            pending & ~(is_inside | is_outside),
        )

    if squarings:
        start: tuple[Array, ...] = (jnp.array(0), eps, is_convergent, pending)
        *_, is_convergent, pending = lax.while_loop(
            lambda state: (state[0] < squarings) & state[3].any(), square_powers, start
        )

    # Under vmap a cond runs both branches, so gather the undecided trials instead.
    chunk_size = min(batch_size, 32, max(1, EIG_DOUBLES // n**2))

    def decide_pending(is_convergent: Array) -> Array:
        (pending_indexes,) = jnp.nonzero(
            pending, size=batch_size + chunk_size, fill_value=batch_size
        )

        def decide_chunk(i: Array, is_convergent: Array) -> Array:
            index = lax.dynamic_slice(pending_indexes, (i * chunk_size,), (chunk_size,))
            values = jnp.linalg.eigvals(eps.at[index].get(mode="fill", fill_value=0.0))
            is_inside = (values.real**2 + values.imag**2 < CONVERGENCE_LIMIT**2).all(axis=1)
            return is_convergent.at[index].set(is_inside, mode="drop")

        return lax.fori_loop(
            0, (pending.sum() + chunk_size - 1) // chunk_size, decide_chunk, is_convergent
        )

    return lax.cond(
        pending.any(), decide_pending, lambda is_convergent: is_convergent, is_convergent
    )


def evaluate_batch(config: Config, sums: Array) -> tuple[Array, Array]:
    """Return a batch's converged count and moment matrix from its sums matrices."""
    n, N = config.n, config.N
    high_count, means = sums[:, 1:, 0], sums[:, 0, 1:] / N
    product = high_count * (N - high_count)
    # 2 W [U noise]: A, then twice the right-hand side.
    centred = sums[:, 1:, 1:] - high_count[..., None] * means[:, None]
    system = centred * (2.0 * N / product)[..., None]
    is_convergent = classify_convergence(
        jnp.eye(n) - system[..., :n], (product > 0).all(axis=1), config.squarings
    )
    if not config.has_noise:
        return is_convergent.sum(), jnp.zeros(())
    slopes = 0.5 * jnp.linalg.solve(system[..., :n], system[..., n:])[..., 0]
    intercept = means[:, n] - jnp.sum((2.0 * means[:, :n] - 1.0) * slopes, axis=1)
    z = jnp.where(is_convergent[:, None], jnp.column_stack([is_convergent, intercept, slopes]), 0.0)
    return is_convergent.sum(), z.T @ z


def build_batch_runner(config: Config, seed: np.random.SeedSequence) -> BatchRunner:
    n, N, is_fixed = config.n, config.N, config.workload == "fixed"
    draws = N if is_fixed else N * (n + config.has_noise)
    batch_size = max(1, CACHE_DOUBLES // draws)
    rounds = max(1, CALL_DOUBLES // (batch_size * draws))
    block_count, rows = split_into_blocks(N, max(64, CACHE_DOUBLES // (n + 2)))
    error_map = compute_error_map(config) if is_fixed else None

    def run_fixed_batch(keys: Keys) -> tuple[Array, Array]:
        errors = jax.random.normal(keys[1], (batch_size, N)) @ jnp.asarray(error_map).T
        z = jnp.column_stack([jnp.ones(batch_size), errors])
        return jnp.array(batch_size), z.T @ z

    def run_random_batch(keys: Keys) -> tuple[Array, Array]:
        def add_block(i: Array, sums: Array) -> Array:
            return sums + sample_sums(config, fold_keys(keys, i), batch_size, rows)

        sums = sample_sums(
            config, fold_keys(keys, 0), batch_size, rows, skipped_rows=block_count * rows - N
        )
        return evaluate_batch(config, lax.fori_loop(1, block_count, add_block, sums))

    @jax.jit
    def run_rounds(keys: Keys, call_index: int) -> tuple[Array, Array]:
        run_design_batch, keys = (
            run_fixed_batch if is_fixed else run_random_batch,
            fold_keys(keys, call_index),
        )
        converged, moments = lax.map(
            lambda i: run_design_batch(fold_keys(keys, i)), jnp.arange(rounds)
        )
        return converged.sum(), moments.sum(axis=0)

    uniform_seed, normal_seed = seed.generate_state(2).tolist()
    keys = (
        jax.random.key(uniform_seed, impl=UNIFORM_PRNG),
        jax.random.key(normal_seed, impl=NORMAL_PRNG),
    )
    call_count = 0

    def run_batch() -> Tally:
        nonlocal call_count
        call_count += 1
        converged, moments = run_rounds(keys, call_count)
        return batch_size * rounds, int(converged), np.asarray(moments)

    return run_batch


if __name__ == "__main__":
    run_peer("jax", build_batch_runner)
