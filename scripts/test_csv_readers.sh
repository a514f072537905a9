#!/usr/bin/env bash
# Runs the manual's pandas and R examples on new results. usage: test_csv_readers.sh [PYTHON]
set -euo pipefail
python=$(realpath --no-symlinks "$(command -v "${1:-python3}")")
cd "$(dirname "$0")/.."
root=$PWD

cargo build --release --locked --quiet
temp_directory=$(mktemp -d)
trap 'rm -rf "$temp_directory"' EXIT
cd "$temp_directory"
cat >mine.toml <<'TOML'
study = "variance"
regressors = 2
observations = [50, 100]
trials = 1000
noise = [{ distribution = "cauchy" }, { distribution = "normal", label = "a \"quoted\", #odd label" }]
TOML
"$root/target/release/intident" run mine.toml --quiet 2>/dev/null
row_count=$(($(wc -l <results/mine/results.csv) - 1))

extract_example() { sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{//!p}" "$root/docs/results.md"; }
{
    extract_example python
    echo "assert len(results) == $row_count and results.empirical.dtype == float"
    echo "assert results.noise.iloc[-1] == 'a \"quoted\", #odd label'"
} | "$python" >/dev/null
{
    extract_example r
    echo "stopifnot(nrow(results) == $row_count, is.numeric(results\$empirical))"
    echo "stopifnot(tail(results\$noise, 1) == 'a \"quoted\", #odd label')"
} | Rscript - >/dev/null
echo "pandas and R read all $row_count rows."
