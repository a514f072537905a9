#!/usr/bin/env python3
"""Kill runs at random times, resume them, and compare the results with an uninterrupted run's."""

import argparse
import random
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

EXECUTABLE = Path(__file__).resolve().parent.parent / "target" / "release" / "intident"
EXPERIMENT = """
study = "variance"
regressors = [3, 7]
observations = [30, 500]
"""
SIGNALS = [signal.SIGKILL, signal.SIGKILL, signal.SIGTERM, signal.SIGINT]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kills", type=int, nargs="?", default=100)
    parser.add_argument("--trials", default="3000001", help="must last beyond the first checkpoint")
    parser.add_argument("--executable", type=Path, default=EXECUTABLE)
    options = parser.parse_args()
    rng = random.Random(1)
    with tempfile.TemporaryDirectory() as temp_directory:
        Path(temp_directory, "kills.toml").write_text(EXPERIMENT)
        executable = str(options.executable.resolve())
        command = [executable, "run", "kills.toml", "-q", "--trials", options.trials, "--out"]
        start = time.perf_counter()
        subprocess.run(
            [*command, "reference"], cwd=temp_directory, check=True, stderr=subprocess.DEVNULL
        )
        duration = time.perf_counter() - start
        expected = Path(temp_directory, "reference", "results.json").read_bytes()

        # The run in each output directory is killed and resumed until it finishes.
        kill_count = resume_count = run_count = 0
        while kill_count < options.kills:
            run_count += 1
            output_directory = Path(temp_directory, f"interrupted{run_count}")
            while True:
                process = subprocess.Popen(
                    [*command, str(output_directory)], cwd=temp_directory, stderr=subprocess.DEVNULL
                )
                try:
                    status = process.wait(
                        rng.uniform(0, duration) if kill_count < options.kills else None
                    )
                    break
                except subprocess.TimeoutExpired:
                    process.send_signal(rng.choice(SIGNALS))
                    kill_count += process.wait() != 0
                    resume_count += (output_directory / "checkpoint.json").exists()
            if status or (output_directory / "results.json").read_bytes() != expected:
                sys.exit(f"The results differ after kill {kill_count} (exit status {status}).")
    print(
        f"{kill_count} kills in {run_count} runs, {resume_count} with a checkpoint: "
        "all results identical."
    )


if __name__ == "__main__":
    main()
