#!/usr/bin/env bash
# Checks that the verdicts do not depend on the seed. usage: seeds.sh [SEEDS]
set -euo pipefail
cd "$(dirname "$0")/.."

cargo build --release --locked --quiet
temp_directory=$(mktemp -d)
trap 'rm -rf "$temp_directory"' EXIT
for seed in $(seq "${1:-20}"); do
    target/release/intident verify --quiet --seed "$seed" --out "$temp_directory/out" >"$temp_directory/$seed"
    rm -rf "$temp_directory/out"
    diff "$temp_directory/1" "$temp_directory/$seed"
    echo "Seed $seed gives the verdicts of seed 1."
done
