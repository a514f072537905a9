#!/usr/bin/env bash
# Fuzzes the parsers with libFuzzer, under a memory limit. usage: fuzz.sh [SECONDS [PARSER...]]
set -euo pipefail
cd "$(dirname "$0")/.."

seconds=${1:-600}
parsers=("${@:2}")
[ ${#parsers[@]} -gt 0 ] || parsers=(experiment table results reply)
host_tuple=$(rustc --print host-tuple)
coverage_flags="-Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=3"
coverage_flags+=" -Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table"
RUSTFLAGS="--cfg fuzzing $coverage_flags" cargo build --quiet --manifest-path fuzz/Cargo.toml --target "$host_tuple" --target-dir target/fuzz

for parser in "${parsers[@]}"; do
    corpus=target/fuzz/corpus/$parser
    mkdir -p "$corpus"
    case $parser in
        experiment) cp --backup=numbered experiments/*.toml experiments/*/*.toml "$corpus" ;;
        table) printf 'Title\n"";"a";y\n1;0,5;2\n2;NA;3\n3;1,5;1\n4;7;1\n' >"$corpus/a"; printf 'x z y\n1 2 3\n4 1 6\n2 9 1\n7 7 7\n' >"$corpus/b" ;;
        reply) echo '{"estimates": [[1.02, NaN, -Infinity], null], "std_errors": [[1e-3, 0.2, null], null]}' >"$corpus/a" ;;
        results)
            cp crates/cli/tests/format-1/*/*.json "$corpus"
            cargo run --release --quiet -- run experiments/expectation.toml --quiet --trials 9 --shard 1/1 --out "$corpus"
            ;;
    esac
    PARSER=$parser RAYON_NUM_THREADS=1 "target/fuzz/$host_tuple/debug/intident-fuzz" "$corpus" -max_total_time="$seconds" \
        -rss_limit_mb=2048 -timeout=30 -max_len=30000 -artifact_prefix="target/fuzz/$parser-" -verbosity=0 -print_final_stats=1
done
