"""Usage: recompute_results.py TRIALS_CSV RESULTS_CSV. Check a comparison against its export."""

import sys

import numpy as np
import pandas as pd

CELL_COLUMNS = ["regressors", "observations", "t", "design", "x", "noise", "x_error"]
# Exported trials do not have the group sizes.
GROUP_SIZE_MEASURES = ["lower_group_size", "upper_group_size"]
# The 97.5% quantiles of Student's t, by degrees of freedom.
CRITICAL_VALUES = {4: 2.7764451051977987, 57: 2.002465459291007}


def compute_measures(trials: pd.DataFrame, method: pd.DataFrame) -> dict[str, tuple[float, float]]:
    """Return each measure of one estimator and term, with its MCSE where that is checked."""
    errors = (trials.estimate - trials.true_value).dropna()
    squares = errors**2
    paired = pd.DataFrame({"own": squares, "method": (method.estimate - method.true_value) ** 2})
    paired = paired.dropna()
    ratio = paired.own.mean() / paired.method.mean()
    with_errors = trials.dropna(subset="std_error")
    degrees_of_freedom = trials.observations.iloc[0] - trials.regressors.iloc[0] - 1
    half_widths = CRITICAL_VALUES[degrees_of_freedom] * with_errors.std_error
    rmse, model_se = squares.mean() ** 0.5, (with_errors.std_error**2).mean() ** 0.5
    has_groups, is_identified = method.spectral_radius.notna(), method.estimate.notna()
    with_mcse = {
        "bias": (errors.mean(), errors.sem()),
        "rmse": (rmse, squares.sem() / (2 * rmse)),
        "model_se": (model_se, (with_errors.std_error**2).sem() / (2 * model_se)),
        "relative_mse": (ratio, (paired.own - ratio * paired.method).sem() / paired.method.mean()),
    }
    values = {
        "variance": errors.var(),
        "empirical_se": errors.std(),
        "coverage": ((with_errors.estimate - with_errors.true_value).abs() <= half_widths).mean(),
        "rejection_rate": (with_errors.estimate.abs() > half_widths).mean(),
        "p_failed": trials.estimate.isna().mean(),
        "p_converged": method.converged.mean(),
        "p_not_converged": 1 - method.converged.mean(),
        "p_empty_group": (~has_groups).mean(),
        "p_singular": (has_groups & ~is_identified).mean(),
        "p_diverged": (is_identified & ~method.converged).mean(),
    }
    for percent in (5, 25, 50, 75, 95):
        order_statistic = errors.sort_values().iloc[len(errors) * percent // 100 :].head(1)
        values[f"error_q{percent:02}"] = order_statistic.mean()
    return with_mcse | {measure: (value, np.nan) for measure, value in values.items()}


def main() -> None:
    trials = pd.read_csv(sys.argv[1], index_col="trial")
    results = pd.read_csv(sys.argv[2])
    results = results[~results.measure.isin(GROUP_SIZE_MEASURES)]
    key_columns = [*CELL_COLUMNS, "estimator", "term"]
    groups = dict(iter(trials.groupby(key_columns)))
    for (*cell, estimator, term), rows in results.groupby(key_columns):
        term = "b0" if term == "all" else term
        measures = compute_measures(groups[*cell, estimator, term], groups[*cell, "method", term])
        for row in rows.itertuples():
            value, mcse = measures[row.measure]
            # A quantile is interpolated within a bucket that is at most 1/32 of it wide.
            tolerance = 1 / 32 if row.measure.startswith("error_q") else 1e-7
            is_withheld = row.status == "no_moments" and "cauchy" in row.noise
            is_equal = np.isclose(row.empirical, value, tolerance, 1e-12, equal_nan=True)
            has_equal_mcse = np.isnan(mcse) or np.isclose(row.mcse, mcse, 1e-3, 1e-8)
            if not (is_withheld or is_equal and has_equal_mcse):
                sys.exit(f"{row}\ndiffers from the exported trials: {value} ± {mcse}")
    print(f"{(results.status != 'no_moments').sum()} rows agree.")


if __name__ == "__main__":
    main()
