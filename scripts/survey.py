#!/usr/bin/env python3
"""Time every study, distribution and option, to find unexpectedly slow code paths.

Each line gives the whole process's time per random value and per trial.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

EXECUTABLE = Path(__file__).resolve().parent.parent / "target" / "release" / "intident"
SIZES = [(3, 30), (7, 1001), (33, 1999)]
VALUES_PER_RUN = 4e8

STUDIES = ["convergence", "variance", "expectation", "covariance", "efficiency", "spectrum"]
X_DISTRIBUTIONS = ["'normal'", "'triangular'", "'arcsine'", "'log_normal'", "'levels', count = 5"]
X_DISTRIBUTIONS += ["'beta', alpha = 2, beta = 5", "'uniform', bounds = 'sample'"]
X_DISTRIBUTIONS += ["'uniform', correlation = 0.01"]
NOISE_DISTRIBUTIONS = ["'uniform'", "'laplace'", "'student_t', df = 5", "'cauchy'", "'exponential'"]
NOISE_DISTRIBUTIONS += ["'contaminated_normal'", "'normal', autocorrelation = 0.5"]
NOISE_DISTRIBUTIONS += ["'normal', spread = { regressor = 1, slope = 1 }"]
NOISE_DISTRIBUTIONS += ["'gamma', shape = 2", "'log_normal'"]

SETTINGS = [f"study = '{study}'" for study in [*STUDIES, "standardised", "comparison"]]
SETTINGS += [f"study = '{study}'; design = 'fixed'" for study in STUDIES[1:5]]
SETTINGS += ["relaxation = 0.5", "variance_reduction = 'conditional'"]
SETTINGS += ["t = 2", "x_error = { distribution = 'normal', sd = 0.1 }"]
SETTINGS += [f"x = {{ distribution = {distribution} }}" for distribution in X_DISTRIBUTIONS]
SETTINGS += [f"noise = {{ distribution = {distribution} }}" for distribution in NOISE_DISTRIBUTIONS]


def time_setting(setting: str, regressors: int, observations: int, trials: int) -> float:
    lines = [*setting.split("; "), f"regressors = {regressors}", f"observations = {observations}"]
    if "study" not in setting:
        lines.append("study = 'variance'")
    with tempfile.TemporaryDirectory() as temp_directory:
        Path(temp_directory, "survey.toml").write_text("\n".join(lines))
        # Shard 1/1 runs every trial and renders no plots.
        command = [str(EXECUTABLE), "run", "survey.toml", "-q", "--shard=1/1", f"--trials={trials}"]
        start = time.perf_counter()
        subprocess.run(command, cwd=temp_directory, check=True)
        return time.perf_counter() - start


def main() -> None:
    print(*(f"n={n}, N={observations}".rjust(20) for n, observations in SIZES))
    for setting in SETTINGS:
        if all(keyword in setting for keyword in sys.argv[1:]):
            for regressors, observations in SIZES:
                trials = int(VALUES_PER_RUN / (regressors + 1) / (observations + 100))
                seconds_per_trial = time_setting(setting, regressors, observations, trials) / trials
                seconds_per_value = seconds_per_trial / observations / (regressors + 1)
                print(
                    f"{seconds_per_value * 1e9:6.2f} ns {seconds_per_trial * 1e6:7.2f} µs", end=" "
                )
            print(setting.replace("distribution = ", ""), flush=True)


if __name__ == "__main__":
    main()
