#!/usr/bin/env bash
# Usage: test_estimators.sh EXECUTABLE PYTHON. Tests the estimator templates, the gate on external
# programs, and `export`. PYTHON needs NumPy and pandas, and Rscript must be installed.
set -euo pipefail
trap 'echo "Failed at line $LINENO: $BASH_COMMAND" >&2' ERR
executable=$(realpath "$1")
python=$(realpath --no-symlinks "$(command -v "$2")")
root=$(realpath "$(dirname "$0")/..")

temp_directory=$(mktemp -d)
trap 'rm -rf "$temp_directory"' EXIT
cd "$temp_directory"
mkdir bin
ln -s "$executable" bin/intident
printf '#!/bin/sh\nexec %q "$@"\n' "$python" >bin/python3
chmod +x bin/python3
PATH=$PWD/bin:$PATH

# Runs the remaining arguments with their output in output.log, and requires the exit status $1.
expect_status() {
    local status=0
    "${@:2}" >output.log 2>&1 || status=$?
    [ "$status" = "$1" ] || { cat output.log; echo "Exit status $status, expected $1: ${*:2}"; return 1; }
}

echo "The commands of the manual work."
sed -n '/^```bash$/,/^```$/{//!p}' "$root/docs/estimators.md" >manual.sh
expect_status 0 bash -e manual.sh

echo "Both templates conform."
intident new --estimator python >method.py
intident new --estimator r >method.R
cat >varied.toml <<'END'
study = "comparison"
trials = 100
regressors = [1, 3]
observations = [6, 70]
t = [1, 2]
x = [
    { distribution = "uniform", correlation = 0.3 },
    { distribution = "normal", mean = 1e6, sd = 0.01 },
    { distribution = "levels", count = 7, low = 0.1, high = 0.7 },
]
noise = [{ distribution = "cauchy" }, { distribution = "none" }]
END
expect_status 0 intident check varied.toml --conformance --estimator 'python3 method.py'
expect_status 0 intident check varied.toml --conformance --estimator 'Rscript method.R'

echo "Three wrong implementations do not conform."
printf 'study = "comparison"\nregressors = 2\nobservations = 400\ntrials = 500\n' >plain.toml
expect_status 0 intident check plain.toml --conformance --estimator 'python3 method.py'
for fault in median_cuts half_sizes five_steps; do
    python3 "$root/scripts/estimators/write_variant.py" $fault <method.py >$fault.py
    expect_status 1 intident check plain.toml --conformance --estimator "python3 $fault.py"
    grep -q "conformance: trial" output.log
done

echo "Ridge regression passes against its baseline, and fails with another penalty."
for variant in ridge_5 ridge_7; do
    python3 "$root/scripts/estimators/write_variant.py" $variant <method.py >$variant.py
done
printf 'study = "comparison"\nregressors = 2\nobservations = 100\ntrials = 20_000\n' >ridge.toml
expect_status 0 intident run ridge.toml --estimator 'python3 ridge_5.py' --out ridge
expect_status 0 intident check ridge.toml --estimator 'python3 ridge_5.py' --baseline ridge --seed 2
expect_status 1 intident check ridge.toml --estimator 'python3 ridge_7.py' --baseline ridge --seed 2
grep -q "baseline: external bias" output.log

echo "pandas recomputes every estimate from the exported trials."
cat >exported.toml <<'END'
study = "comparison"
trials = 3001
regressors = 2
observations = [7, 60]
design = ["random", "fixed"]
coefficients = [0.3, 0]
noise = [{ distribution = "laplace" }, { distribution = "cauchy" }]
END
for program in method.py ridge_5.py; do
    expect_status 0 intident run exported.toml --estimator "python3 $program" --out exported
    intident export exported --estimator "python3 $program" >trials.csv
    python3 "$root/scripts/estimators/recompute_results.py" trials.csv exported/results.csv
done
echo "All estimator tests passed."
