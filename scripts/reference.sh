#!/usr/bin/env bash
# Regenerates results/reference: the README's plots, and the baseline of CI's gate.
set -euo pipefail
cd "$(dirname "$0")/.."

output_directory=$(mktemp -d)
trap 'rm -rf "$output_directory"' EXIT
cargo run --release --locked --quiet -- verify --out "$output_directory"
# `intident report results/reference` regenerates the files that are deleted here.
find "$output_directory" -mindepth 2 -type f ! -name results.json ! -path '*/variance/variance.png' \
    ! -path '*/convergence/convergence.png' -delete
rm -rf "$output_directory/.lock" results/reference
mkdir -p results
cp -r "$output_directory" results/reference
