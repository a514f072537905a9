#!/usr/bin/env python3
"""Inject faults, one at a time, into a copy of the source, and report what detects each.

The gate runs first, on the experiments and baseline that CI uses. The tests run if it passes.
"""

import argparse
import json
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
COPY_DIRECTORY = ROOT / "target" / "faults"


class Fault(NamedTuple):
    name: str
    file: str
    original: str
    replacement: str


FAULTS = [
    Fault(
        "noise 1% too large",
        "sim/src/distribution/noise/normal.rs",
        "stream.normal(out, self.sd)",
        "stream.normal(out, 1.01 * self.sd)",
    ),
    Fault(
        "normal sampler cut off at 3.5σ",
        "sim/src/random/stream.rs",
        "((radius * cos).into(), (radius * sin).into())",
        "[cos, sin].map(|side| (radius * side).clamp(-3.5 * sd, 3.5 * sd).into()).into()",
    ),
    Fault(
        "two blocks share one stream",
        "sim/src/random/mod.rs",
        "&block.to_le_bytes()",
        "&(if block == 1 { 0 } else { block }).to_le_bytes()",
    ),
    Fault(
        "ε transposed",
        "engine/src/estimator.rs",
        "        if column_count > n {\n            self.response[n]",
        "for k in 0..n { for l in 0..k { self.contrasts.swap(k * n + l, l * n + k); } }\n"
        "if column_count > n {\nself.response[n]",
    ),
    Fault(
        "G made diagonal",
        "engine/src/covariance.rs",
        "(lower * lower_overlap + upper * upper_overlap).into()",
        "((lower * lower_overlap + upper * upper_overlap) * 0.0).into()",
    ),
    Fault("δ in place of τ", "engine/src/cuts.rs", "tau: delta * t,", "tau: delta,"),
    Fault(
        "sign of the intercept's covariance",
        "engine/src/covariance.rs",
        "(-covariance_dot_means).into()",
        "covariance_dot_means.into()",
    ),
    Fault(
        "convergence limit 0.99",
        "engine/src/convergence/mod.rs",
        "CONVERGENCE_LIMIT: f64 = 1.0 - 1e-9",
        "CONVERGENCE_LIMIT: f64 = 0.99",
    ),
]


def detect_with_gate() -> str | None:
    """Check each experiment, the fastest first, with an equal fraction of CI's `--budget`."""
    fastest_experiments = ["covariance", "factorial", "convergence"]
    experiments = sorted((COPY_DIRECTORY / "experiments" / "paper").glob("*.toml"))
    experiments.sort(key=lambda path: (fastest_experiments + [path.stem]).index(path.stem))
    for experiment in experiments:
        options = ["--seed=2", "--json", f"--budget={1e-6 / len(experiments)}"]
        options += ["--baseline", str(ROOT / "results" / "reference")]
        command = [
            str(COPY_DIRECTORY / "target" / "release" / "intident"),
            "check",
            str(experiment),
            *options,
        ]
        process = subprocess.run(command, capture_output=True, check=False)
        checks = json.loads(process.stdout)["checks"]
        if kinds := sorted({check["kind"] for check in checks if check["outcome"] == "fail"}):
            return f"the gate: {' and '.join(kinds)}, on `{experiment.stem}`"
    return None


def detect_with_tests() -> str | None:
    command = ["cargo", "test", "-p", "intident-sim", "-p", "intident-engine"]
    process = subprocess.run(
        command, cwd=COPY_DIRECTORY, capture_output=True, text=True, check=False
    )
    lines = process.stdout.splitlines()
    failed_tests = [line.split()[1] for line in lines if line.endswith("... FAILED")]
    return f"the tests only: `{failed_tests[0]}`" if failed_tests else None


def check_patches(faults: list[Fault]) -> None:
    """Exit with status 1 unless each fault's `original` text occurs exactly once in its file."""
    errors = []
    for fault in faults:
        path = ROOT / "crates" / fault.file
        if not path.is_file():
            errors.append(f"'{fault.name}': crates/{fault.file} does not exist")
        elif (match_count := path.read_text(encoding="utf-8").count(fault.original)) != 1:
            errors.append(
                f"'{fault.name}': crates/{fault.file} has {match_count} matches "
                f"of {fault.original!r}, expected 1"
            )
    if errors:
        sys.exit("\n".join(errors))


def copy_tracked_files() -> None:
    names = subprocess.check_output(["git", "ls-files"], cwd=ROOT, text=True).splitlines()
    for name in names:
        (COPY_DIRECTORY / name).parent.mkdir(parents=True, exist_ok=True)
        if (COPY_DIRECTORY / name).is_symlink():
            (COPY_DIRECTORY / name).unlink()
        shutil.copy(ROOT / name, COPY_DIRECTORY / name, follow_symlinks=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("keywords", nargs="*", help="select the faults whose name has all of these")
    parser.add_argument(
        "--check", action="store_true", help="only verify that each patch matches exactly once"
    )
    options = parser.parse_args()
    faults = [
        fault for fault in FAULTS if all(keyword in fault.name for keyword in options.keywords)
    ]
    if not faults:
        parser.error(f"no fault's name contains all of {options.keywords}")
    check_patches(faults)
    if options.check:
        print(f"All {len(faults)} patches match exactly once.")
        return
    copy_tracked_files()

    print("| Fault | Caught by |\n|---|---|")
    all_detected = True
    for fault in faults:
        path = COPY_DIRECTORY / "crates" / fault.file
        source = path.read_text()
        path.write_text(source.replace(fault.original, fault.replacement))
        subprocess.run(["cargo", "build", "--release", "-q"], cwd=COPY_DIRECTORY, check=True)
        detector = detect_with_gate() or detect_with_tests()
        path.write_text(source)
        all_detected &= detector is not None
        print(f"| {fault.name} | {detector or 'NOTHING'} |", flush=True)
    sys.exit(0 if all_detected else "At least one fault was not detected.")


if __name__ == "__main__":
    main()
