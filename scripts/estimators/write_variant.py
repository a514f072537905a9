"""Usage: write_variant.py NAME <TEMPLATE. Print the Python estimator with the edit NAME applied."""

import sys

FIRST_LINE = "    _, observation_count, regressor_count = x.shape\n"
RIDGE = """    means, mean_y = x.mean(axis=1, keepdims=True), y.mean(axis=1)[:, None, None]
    transposed = (x - means).transpose(0, 2, 1)
    gram = transposed @ (x - means) + {penalty} * np.eye(x.shape[2])
    slopes = np.linalg.solve(gram, transposed @ y[:, :, None])
    return np.concatenate([mean_y - means @ slopes, slopes], axis=1)[:, :, 0], None
"""
# The gain of step 5 of the iteration, in the template's standardised units.
FIVE_STEPS = """    inverse_tau = (scales * (t + 1) / t / (high - low)).transpose(0, 2, 1)
    epsilon = np.eye(regressor_count) - inverse_tau * contrasts
    gain = sum(np.linalg.matrix_power(epsilon, power) for power in range(6))
    slope_gains = gain @ (inverse_tau * weights)"""
EDITS = {
    "median_cuts": (
        "x - low < width, high - x < width",
        "x < np.median(x, axis=1, keepdims=True), x > np.median(x, axis=1, keepdims=True)",
    ),
    "half_sizes": (
        "(upper / upper_size - lower / lower_size)",
        "(upper / (observation_count / 2) - lower / (observation_count / 2))",
    ),
    "five_steps": ("    slope_gains = np.linalg.inv(contrasts) @ weights", FIVE_STEPS),
    "ridge_5": (FIRST_LINE, RIDGE.format(penalty=5)),
    "ridge_7": (FIRST_LINE, RIDGE.format(penalty=7)),
}


def main() -> None:
    original, replacement = EDITS[sys.argv[1]]
    template = sys.stdin.read()
    if template.count(original) != 1:
        sys.exit(f"the template must contain {original!r} exactly once")
    template = template.replace(original, replacement)
    if sys.argv[1] == "half_sizes":
        # With a centred x, the group sizes would cancel out of the limit.
        template = template.replace("weights @ ((x - means) / scales)", "weights @ (x / scales)")
    print(template, end="")


if __name__ == "__main__":
    main()
