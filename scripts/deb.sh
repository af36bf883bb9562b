#!/usr/bin/env bash
# Makes a Debian package of what Cargo has built in FOLDER, and leaves it there.
set -euo pipefail
umask 022

built=${1:?usage: $0 FOLDER}
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
chmod 755 "$stage"

"$(dirname "$0")/install.sh" "$stage/usr" "$built"
# Debian's zsh looks elsewhere for the completions of packages.
mv "$stage"/usr/share/zsh/{site-functions,vendor-completions}
cat "$stage"/usr/share/doc/polyloom/LICENSE-* >"$stage/usr/share/doc/polyloom/copyright"

read -r _ version _ _ llvm < <("$built/polyloom" --version | tr -d '()')
libc=$(getconf GNU_LIBC_VERSION)
mkdir "$stage/DEBIAN"
echo 'activate-noawait ldconfig' >"$stage/DEBIAN/triggers"
cat >"$stage/DEBIAN/control" <<END
Package: polyloom
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: ${DEBFULLNAME:-$(id -un)} <${DEBEMAIL:-$(id -un)@localhost}>
Installed-Size: $(du -sk "$stage/usr" | cut -f1)
Depends: clang-$llvm, libc6 (>= ${libc#glibc })
Recommends: libomp-$llvm-dev, llvm-$llvm
Section: devel
Priority: optional
Description: polyhedral loop optimizer that keeps every bit of the result
 polyloom turns plain loops into tiled, vectorized and threaded code that
 computes the same bits. This package has the compiler driver, the LLVM plugin
 and the C library.
END
dpkg-deb --root-owner-group --build "$stage" "$built"
