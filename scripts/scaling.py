#!/usr/bin/env python3
"""Time the release build at several thread counts, and check that the results are identical.

Each job is timed as a whole process, plots and report included. The table gives the speed-up over
one thread, and the peak memory at the last thread count.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from benchmark import EXECUTABLE, STANDARD_WORKLOADS

SMALL_CELLS_EXPERIMENT = (
    f'study = "convergence"\nregressors = [2, 3, 4, 5]\nobservations = {[*range(8, 258)]}'
)


class Measurement(NamedTuple):
    seconds: float
    peak_megabytes: float
    results: list[bytes]


def time_job(experiment: str | None, trials: int, threads: int) -> Measurement:
    """Time `intident run` on the TOML text `experiment`, or `intident verify` if it is None."""
    with tempfile.TemporaryDirectory() as temp_directory:
        Path(temp_directory, "job.toml").write_text(experiment or "")
        arguments = ["run", "job.toml", f"--trials={trials}"] if experiment else ["verify"]
        command = [str(EXECUTABLE), *arguments, "--out=out", "--quiet", f"--threads={threads}"]
        start = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=temp_directory, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            sys.exit(f"intident failed on {experiment or 'verify'}")
        results = [path.read_bytes() for path in sorted(Path(temp_directory).rglob("results.json"))]
    return Measurement(seconds, usage.ru_maxrss / 1024, results)


def estimate_trial_count(experiment: str, seconds: float) -> int:
    """Estimate the number of trials that one thread runs in `seconds`."""
    trials = 16
    overhead = time_job(experiment, trials, 1).seconds
    while (elapsed := time_job(experiment, trials, 1).seconds - overhead) < 0.3:
        trials *= 8
    return int(trials * seconds / elapsed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("threads", nargs="+", type=int, help="such as 4 16")
    parser.add_argument(
        "--seconds", type=float, default=16.0, help="duration of each job on one thread"
    )
    options = parser.parse_args()
    jobs: dict[str, str | None] = {
        ", ".join(map(str, workload)): workload.to_toml() for workload in STANDARD_WORKLOADS
    }
    jobs |= {"1,000 small cells": SMALL_CELLS_EXPERIMENT, "`verify`": None}

    print("| Job | Seconds on 1 |", *(f"On {threads} |" for threads in options.threads), "MB |")
    print("|---" * (len(options.threads) + 3) + "|")
    for name, experiment in jobs.items():
        trials = estimate_trial_count(experiment, options.seconds) if experiment else 0
        serial, *parallel_runs = (
            time_job(experiment, trials, threads) for threads in [1, *options.threads]
        )
        if not serial.results or any(
            parallel.results != serial.results for parallel in parallel_runs
        ):
            sys.exit(f"The results of {name} depend on the thread count.")
        speedups = (f"{serial.seconds / parallel.seconds:.1f}× |" for parallel in parallel_runs)
        memory = f"{parallel_runs[-1].peak_megabytes:.0f} |"
        print(f"| {name} | {serial.seconds:.0f} |", *speedups, memory, flush=True)


if __name__ == "__main__":
    main()
