#!/usr/bin/env bash
# Installs the last commit from a git URL and from packaged crates, and runs each in an empty directory.
set -euo pipefail
cd "$(dirname "$0")/.."

temp_directory=$(mktemp -d)
trap 'rm -rf "$temp_directory"' EXIT
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$temp_directory/target}

test_install() {
    mkdir "$temp_directory/$1/empty"
    (cd "$temp_directory/$1/empty" && ../bin/intident verify --trials 2000 >/dev/null && test -s results/verify/report.html)
    echo "The install from $1 works."
}

cargo install --quiet --locked --git "file://$PWD" --root "$temp_directory/git" intident
test_install git

# The crates are unpublished, so each dependency is patched to its unpacked package.
cargo package --quiet --workspace --no-verify
patches=()
for crate in "$CARGO_TARGET_DIR"/package/*.crate; do
    package=$(basename "$crate" .crate)
    tar -xzf "$crate" -C "$temp_directory"
    [[ $package == intident-[0-9]* ]] || patches+=(--config "patch.crates-io.${package%-*}.path='$temp_directory/$package'")
done
cargo install --quiet --path "$temp_directory"/intident-[0-9]* --root "$temp_directory/crates" "${patches[@]}"
test_install crates
