"""An estimator for `intident run FILE --estimator 'python3 THIS_FILE'`. It requires NumPy.

Replace the body of `estimate`. Standard output carries the replies, so print to standard error.
"""

import json
import sys

import numpy as np


def estimate(
    x: np.ndarray, y: np.ndarray, t: float, bounds: np.ndarray
) -> tuple[np.ndarray, np.ndarray | None]:
    """Estimate y = b0 + x @ b in each trial, by the integral identification method.

    `x` has the shape (trials, N, n), and `y` (trials, N). `bounds` has a row [low, high] for each
    regressor, which is NaN if they come from the sample. Return the estimates and their standard
    errors (or None), each of shape (trials, n + 1), intercept first. NaN marks a failed trial.
    """
    _, observation_count, regressor_count = x.shape
    low = np.where(np.isnan(bounds[:, 0]), x.min(axis=1, keepdims=True), bounds[:, 0])
    high = np.where(np.isnan(bounds[:, 1]), x.max(axis=1, keepdims=True), bounds[:, 1])
    # A value within rounding error of a cut is in neither group.
    rounding = 8 * np.finfo(float).eps * np.maximum(abs(low), abs(high))
    width = (high - low) / (t + 1) - rounding
    lower, upper = x - low < width, high - x < width
    lower_size, upper_size = lower.sum(axis=1, keepdims=True), upper.sum(axis=1, keepdims=True)
    weights = (upper / upper_size - lower / lower_size).transpose(0, 2, 1)

    means, scales = x.mean(axis=1, keepdims=True), x.std(axis=1, keepdims=True)
    contrasts = np.nan_to_num(weights @ ((x - means) / scales))
    failed = np.linalg.cond(contrasts) > 1e12
    failed |= (lower_size * upper_size == 0).any(axis=(1, 2))
    contrasts[failed] = np.eye(regressor_count)

    # The estimates are linear in y: gains @ y.
    slope_gains = np.linalg.inv(contrasts) @ weights / scales.transpose(0, 2, 1)
    gains = np.concatenate([1 / observation_count - means @ slope_gains, slope_gains], axis=1)
    centred_y = (y - y.mean(axis=1, keepdims=True))[:, :, None]
    estimates = gains @ centred_y
    residuals = centred_y - (x - means) @ estimates[:, 1:]
    estimates[:, 0, 0] += y.mean(axis=1)
    estimates[failed] = np.nan
    variance = (residuals**2).sum(axis=1) / max(observation_count - regressor_count - 1, 0)
    return estimates[:, :, 0], np.sqrt(variance * (gains**2).sum(axis=2))


def serve_requests() -> None:
    """Answer each request on standard input, until it closes."""
    np.seterr(divide="ignore", invalid="ignore")
    while header := sys.stdin.buffer.readline():
        request = json.loads(header)
        shape = (request["trials"], request["observations"], request["regressors"] + 1)
        data = bytearray(sys.stdin.buffer.read(8 * shape[0] * shape[1] * shape[2]))
        values = np.frombuffer(data, "<f8").reshape(shape)
        bounds = np.array([pair or [np.nan, np.nan] for pair in request["bounds"]])
        estimates, std_errors = estimate(values[:, :, :-1], values[:, :, -1], request["t"], bounds)
        reply = {"estimates": estimates.tolist()}
        if std_errors is not None:
            reply["std_errors"] = std_errors.tolist()
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    serve_requests()
