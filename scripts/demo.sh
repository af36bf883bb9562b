#!/usr/bin/env bash
# Builds examples/matmul.c with clang and with the given polyloom, checks that both give the
# same bits, and prints the speed-up.
set -euo pipefail
export LC_ALL=C # for the decimal point

polyloom=${1:?usage: $0 POLYLOOM}
example=$(dirname "$(dirname "$0")")/examples/matmul.c
example=${example#./}
clang=$(command -v clang-22 || echo clang)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# measure NAME COMPILER...: sets `seconds` to the best of three runs, and `bits` to their hashes.
measure() {
    local name=$1 program=$scratch/$1
    shift
    echo "\$ $* -O3 -march=native $example"
    "$@" -O3 -march=native "$example" -o "$program"
    for _ in 1 2 3; do "$program"; done >"$program.out"
    seconds=$(sed -n 's/^seconds //p' "$program.out" | sort -g | sed -n 1p)
    bits=$(sed -n 's/^bits //p' "$program.out" | sort -u)
    printf '  %-8s %8.4f s   bits %s\n' "$name" "$seconds" "$bits"
}

measure clang "${clang##*/}"
clang_seconds=$seconds clang_bits=$bits
measure polyloom "$polyloom" cc

if [[ $bits != "$clang_bits" ]]; then
    echo "error: the results differ. This is a bug in polyloom." >&2
    exit 1
fi
awk "BEGIN { printf \"The same bits, %.1f times as fast.\n\", $clang_seconds / $seconds }"
