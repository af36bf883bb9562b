#!/usr/bin/env bash
# Installs the C library, static and shared, with its header and its pkg-config file.
#
#   install.sh PREFIX          builds it first
#   install.sh PREFIX FOLDER   takes what Cargo has built in FOLDER
set -euo pipefail

prefix=${1:?usage: $0 PREFIX [FOLDER]}
here=$(dirname "$0")
built=${2:-${CARGO_TARGET_DIR:-$here/../target}/release}
[[ $# -gt 1 ]] || cargo build --release --manifest-path "$here/Cargo.toml"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# In an archive even hidden symbols clash, so isl and Rust's runtime become locals of one object.
nm --dynamic --defined-only --format=just-symbols "$built/libpolyloom_capi.so" |
    grep '^polyloom_' >"$work/symbols"
mapfile -t roots < <(sed 's/^/--undefined=/' "$work/symbols")
ld --relocatable --force-group-allocation --strip-debug "${roots[@]}" \
    -o "$work/polyloom.o" "$built/libpolyloom_capi.a"
objcopy --keep-global-symbols="$work/symbols" --remove-section=.llvmbc --remove-section=.llvmcmd \
    "$work/polyloom.o"
ar crs "$work/libpolyloom.a" "$work/polyloom.o"
version=$(sed -n 's/^version = "\(.*\)"$/\1/p' "$here/../Cargo.toml")
sed "s/@VERSION@/$version/" "$here/polyloom.pc.in" >"$work/polyloom.pc"

install -D -m 644 "$here/include/polyloom.h" "$prefix/include/polyloom.h"
install -D -m 644 "$work/polyloom.pc" "$prefix/lib/pkgconfig/polyloom.pc"
install -m 644 "$work/libpolyloom.a" "$prefix/lib/libpolyloom.a"
install -m 755 "$built/libpolyloom_capi.so" "$prefix/lib/libpolyloom.so"
