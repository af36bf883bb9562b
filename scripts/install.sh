#!/usr/bin/env bash
# Installs the program, the plugin, the C library, the manual and the shells' completions.
#
#   install.sh PREFIX FOLDER     takes what Cargo has built in FOLDER
#   install.sh PREFIX --remove   removes them again
set -euo pipefail
umask 022

usage="usage: $0 PREFIX FOLDER|--remove"
prefix=${1:?$usage}
built=${2:?$usage}
root=$(dirname "$0")/..
# A shell leaves the tilde in `make PREFIX=~/.local` alone, unless it is bash.
prefix=${prefix/#\~\//$HOME/}
declare -A completions=(
    [bash]=share/bash-completion/completions/polyloom
    [fish]=share/fish/vendor_completions.d/polyloom.fish
    [zsh]=share/zsh/site-functions/_polyloom
)

if [[ $built == --remove ]]; then
    cd "$prefix"
    rm -f bin/polyloom{,-cc,-c++} share/man/man1/polyloom{,-cc,-c++}.1 "${completions[@]}" \
        include/polyloom.h lib/libpolyloom.{a,so} lib/pkgconfig/polyloom.pc
    rm -rf lib/polyloom share/doc/polyloom
    exit
fi
for file in polyloom libpolyloom_llvm.so libpolyloom_capi.so; do
    [[ -f $built/$file ]] || { echo "There is no $built/$file. Run 'make build' first." >&2 && exit 1; }
done

install -D -m 755 "$built/polyloom" "$prefix/bin/polyloom"
install -D -m 644 "$built/libpolyloom_llvm.so" "$prefix/lib/polyloom/libpolyloom_llvm.so"
"$root/capi/install.sh" "$prefix" "$built"
"$built/polyloom" man | install -D -m 644 /dev/stdin "$prefix/share/man/man1/polyloom.1"
for name in polyloom-cc polyloom-c++; do
    ln -sf polyloom "$prefix/bin/$name"
    ln -sf polyloom.1 "$prefix/share/man/man1/$name.1"
done
for shell in "${!completions[@]}"; do
    "$built/polyloom" completions "$shell" | install -D -m 644 /dev/stdin "$prefix/${completions[$shell]}"
done
install -D -m 644 -t "$prefix/share/doc/polyloom" "$root"/{README,CHANGELOG}.md "$root"/LICENSE-*
install -D -m 644 -t "$prefix/share/doc/polyloom/docs" "$root"/docs/*
