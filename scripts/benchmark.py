#!/usr/bin/env python3
"""Time intident against tuned NumPy, Numba and JAX simulators, side by side.

intident is timed as a whole process, plots and report included. The peers' times exclude their
start-up and compilation. A pilot round finds each workload's fastest peer, which then alternates
with intident. The estimates must agree statistically, or the script fails.
"""

import argparse
import csv
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
PEERS_DIRECTORY = ROOT / "scripts" / "peers"
EXECUTABLE = ROOT / "target" / "release" / "intident"
# Two estimates agree if they differ by at most this many standard errors of the difference.
MAX_Z_SCORE = 6.0
# Restricts intident and each library of the peers to AVX2. Numba still tunes for the host's CPU.
AVX2_ENVIRONMENT = {
    "INTIDENT_SIMD": "avx2",
    "NUMBA_CPU_FEATURES": "-avx512f",
    "OPENBLAS_CORETYPE": "Haswell",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
}


class Workload(NamedTuple):
    kind: str
    regressors: int
    observations: int

    @staticmethod
    def parse(text: str) -> "Workload":
        kind, regressors, observations = text.split(":")
        return Workload(kind, int(regressors), int(observations))

    def to_toml(self) -> str:
        return (
            f'study = "{"convergence" if self.kind == "convergence" else "variance"}"\n'
            f'design = "{"fixed" if self.kind == "fixed" else "random"}"\n'
            f"regressors = {self.regressors}\nobservations = {self.observations}\n"
        )


STANDARD_WORKLOADS = [
    Workload("convergence", 3, 12),
    Workload("convergence", 10, 60),
    Workload("convergence", 40, 240),
    Workload("variance", 3, 30),
    Workload("variance", 5, 1000),
    Workload("variance", 20, 2000),
    Workload("variance", 64, 8000),
    Workload("fixed", 5, 1000),
]


@dataclass(frozen=True)
class Measurement:
    trials_per_second: float
    trials: int
    p_converged: float
    variance: float | None
    variance_mcse: float | None = None
    peak_megabytes: float = 0.0


def install_peers() -> Path:
    venv_directory = ROOT / "target" / "peers"
    if not venv_directory.exists():
        subprocess.run([sys.executable, "-m", "venv", venv_directory], check=True)
    python = venv_directory / "bin" / "python"
    requirements = PEERS_DIRECTORY / "requirements.txt"
    subprocess.run([python, "-m", "pip", "install", "-q", "-r", requirements], check=True)
    return python


def run_peer(
    python: Path, peer: str, workload: Workload, seconds: float, threads: int
) -> Measurement:
    options = [f"--seconds={seconds}", f"--threads={threads}", "--squarings=10"]
    command = [str(python), str(PEERS_DIRECTORY / f"{peer}_peer.py"), *map(str, workload), *options]
    report = json.loads(subprocess.check_output(command))
    variance = report["var"][1] if report["var"] else None
    return Measurement(report["trials_per_s"], report["trials"], report["p_converged"], variance)


def run_intident(
    executable: Path, workload: Workload, trials: int, threads: int, seed: int
) -> Measurement:
    with tempfile.TemporaryDirectory() as temp_directory:
        experiment, output_directory = (
            Path(temp_directory, "workload.toml"),
            Path(temp_directory, "out"),
        )
        experiment.write_text(f"{workload.to_toml()}trials = {trials}\nseed = {seed}\n")
        command = [
            executable,
            "run",
            experiment,
            "--out",
            output_directory,
            "--quiet",
            f"--threads={threads}",
        ]
        start = time.perf_counter()
        process = subprocess.Popen(
            [str(argument) for argument in command], stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            sys.exit(f"intident failed on {workload}")
        with open(output_directory / "results.csv") as csv_file:
            rows = {(row["measure"], row["term"]): row for row in csv.DictReader(csv_file)}
    variance = rows.get(("variance", "b1"))
    if variance and (variance["status"] != "ok" or not variance["mcse"]):
        variance = None
    return Measurement(
        trials_per_second=trials / seconds,
        trials=trials,
        p_converged=float(rows["p_converged", "all"]["empirical"]),
        variance=float(variance["empirical"]) if variance else None,
        variance_mcse=float(variance["mcse"]) if variance else None,
        peak_megabytes=usage.ru_maxrss / 1024,
    )


def estimates_agree(workload: Workload, subject: Measurement, reference: Measurement) -> bool:
    trials = subject.trials + reference.trials
    pooled_probability = (
        subject.p_converged * subject.trials + reference.p_converged * reference.trials
    ) / trials
    std_error = math.sqrt(
        pooled_probability * (1 - pooled_probability) * (1 / subject.trials + 1 / reference.trials)
    )
    if abs(subject.p_converged - reference.p_converged) > MAX_Z_SCORE * std_error:
        return False
    if subject.variance is None or subject.variance_mcse is None or reference.variance is None:
        return True
    std_error = subject.variance_mcse * math.sqrt(1 + subject.trials / reference.trials)
    # Each side draws its own fixed design, and C varies between designs by about 2/√N.
    if workload.kind == "fixed":
        std_error = math.hypot(std_error, 2 * subject.variance / math.sqrt(workload.observations))
    return abs(subject.variance - reference.variance) <= MAX_Z_SCORE * std_error


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", type=Workload.parse, help="such as variance:7:333")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=3.0, help="duration of each intident run")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    peers = ["numba", "numpy", "jax"]
    parser.add_argument("--peers", nargs="+", choices=peers, default=peers)
    parser.add_argument("--python", type=Path, help="an interpreter that has the peers' packages")
    parser.add_argument("--executable", type=Path, help="an intident to time, instead of this one")
    parser.add_argument("--avx2", action="store_true", help="restrict both sides to AVX2")
    options = parser.parse_args()
    if not options.executable:
        subprocess.run(["cargo", "build", "--release", "--locked", "-q"], cwd=ROOT, check=True)
    executable = options.executable or EXECUTABLE
    python, threads = options.python or install_peers(), options.threads
    # Inherited values would restrict one side to older and slower kernels.
    for name in [*AVX2_ENVIRONMENT, "OPENBLAS_L2_SIZE"]:
        os.environ.pop(name, None)
    if options.avx2:
        os.environ.update(AVX2_ENVIRONMENT)

    print(
        "| Workload | n | N | Fastest peer | Peer trials/s | intident trials/s | Ratio (range) | MB | Agree |"
    )
    print("|---|---|---|---|---|---|---|---|---|")
    median_ratios, all_consistent = [], True
    for workload in options.workloads or STANDARD_WORKLOADS:
        peer_pilots = {peer: run_peer(python, peer, workload, 1, threads) for peer in options.peers}
        fastest_peer = max(peer_pilots, key=lambda peer: peer_pilots[peer].trials_per_second)
        pilot = run_intident(
            executable,
            workload,
            max(16, int(3 * peer_pilots[fastest_peer].trials_per_second)),
            threads,
            0,
        )
        trials = max(16, int(pilot.trials_per_second * options.seconds))
        pairs = [
            (
                run_intident(executable, workload, trials, threads, seed + 1),
                run_peer(python, fastest_peer, workload, 1, threads)
                if seed
                else peer_pilots[fastest_peer],
            )
            for seed in range(options.rounds)
        ]
        ratios = [
            subject.trials_per_second / reference.trials_per_second for subject, reference in pairs
        ]
        pilot_pairs = [(pairs[0][0], reference) for reference in peer_pilots.values()]
        is_consistent = all(
            estimates_agree(workload, subject, reference)
            for subject, reference in pairs + pilot_pairs
        )
        median_ratios.append(statistics.median(ratios))
        all_consistent &= is_consistent
        fields = [
            *workload,
            fastest_peer,
            f"{statistics.median(reference.trials_per_second for _, reference in pairs):,.0f}",
            f"{statistics.median(subject.trials_per_second for subject, _ in pairs):,.0f}",
            f"{median_ratios[-1]:.1f} ({min(ratios):.1f}–{max(ratios):.1f})",
            f"{max(subject.peak_megabytes for subject, _ in pairs):.0f}",
            "yes" if is_consistent else "NO",
        ]
        print("|", " | ".join(map(str, fields)), "|", flush=True)
    print(f"\nGeometric mean of the ratios: {statistics.geometric_mean(median_ratios):.1f}")
    sys.exit(0 if all_consistent else "The estimates of intident and a peer disagree.")


if __name__ == "__main__":
    main()
