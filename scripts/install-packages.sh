#!/usr/bin/env bash
# Installs the system packages that are missing, on Debian and Ubuntu. Elsewhere it says what
# to install. It does nothing when all are present, or when SKIP_INSTALL is set.
#
#   install-packages.sh         to build
#   install-packages.sh test    also the build tools that the tests drive
#   install-packages.sh bench   also the benchmark suite's peers
#   install-packages.sh lint    also the linters
set -euo pipefail

llvm=22
group=${1-}
packages=(build-essential pkgconf "clang-$llvm" "llvm-$llvm-dev" "libomp-$llvm-dev"
    "libclang-rt-$llvm-dev")
case $group in
'') ;;
test) packages+=(cmake meson ccache) ;;
bench) packages+=("libpolly-$llvm-dev" libopenblas-dev) ;;
lint) packages+=(shellcheck) ;;
*)
    echo "usage: $0 [test|bench|lint]" >&2
    exit 2
    ;;
esac

die() {
    printf '%s\n' "$@" >&2
    exit 1
}

have() {
    command -v "$1" >/dev/null
}

installed() {
    dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null | grep -qx installed
}

# Whether apt's lists, as they stand, offer every package named.
offered() {
    local package
    for package; do
        [[ $(LC_ALL=C apt-cache policy "$package") =~ Candidate:\ [0-9] ]] || return
    done
}

as_root() {
    if [[ $(id -u) == 0 ]]; then
        "$@"
    else
        have sudo || die "There is no sudo here. As root, run: $0 $group"
        sudo "$@"
    fi
}

apt_update() {
    # One broken source, which need not be ours, makes the whole update report failure.
    as_root apt-get update -q || echo "apt-get update failed; going on with the lists at hand." >&2
}

# Debian's libomp packages exclude one another, and what the user has is not ours to remove.
apt_install() {
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qy --no-install-recommends --no-remove "$@"
}

add_llvm_repository() {
    local codename key url=https://apt.llvm.org keyring=/etc/apt/keyrings/apt.llvm.org.asc
    # shellcheck source=/dev/null
    codename=$(. /etc/os-release && echo "${UBUNTU_CODENAME:-${VERSION_CODENAME-}}")
    local suite=llvm-toolchain-$codename-$llvm

    echo "This distribution has no clang-$llvm: adding LLVM's own repository, $url."
    { have curl && installed ca-certificates; } || apt_install curl ca-certificates
    # A source that does not exist would break every later `apt-get update`.
    curl -fsSL -o /dev/null "$url/$codename/dists/$suite/Release" ||
        die "Cannot get LLVM $llvm for '$codename' from $url." "$by_hand"
    key=$(curl -fsSL "$url/llvm-snapshot.gpg.key")
    as_root install -D -m 644 /dev/stdin "$keyring" <<<"$key"
    as_root install -D -m 644 /dev/stdin "/etc/apt/sources.list.d/llvm-$llvm.list" \
        <<<"deb [signed-by=$keyring] $url/$codename/ $suite main"
    apt_update
}

by_hand="Install a C and C++ toolchain, and clang $llvm with LLVM's headers, shared library and
OpenMP runtime (on Fedora: gcc-c++ clang llvm-devel libomp-devel; on Arch: base-devel clang llvm
openmp). If they are in a place of your own, put them on PATH and set SKIP_INSTALL=1."

[[ -z ${SKIP_INSTALL-} ]] || exit 0
have cargo || die "polyloom is built with Rust, and cargo is not on PATH. See https://rustup.rs."

if ! have apt-get || ! have dpkg-query; then
    clang=$(command -v "clang-$llvm" || echo clang)
    config=$(command -v "llvm-config-$llvm" || echo llvm-config)
    [[ $("$clang" -dumpversion 2>&1) == "$llvm".* && $("$config" --version 2>&1) == "$llvm".* ]] ||
        die "clang $llvm or llvm-config $llvm is missing." "$by_hand"
    exit 0
fi

missing=()
for package in "${packages[@]}"; do
    installed "$package" || missing+=("$package")
done
((${#missing[@]})) || exit 0

echo "Installing ${missing[*]}"
# Lists that name the packages may still be too old to fetch them by, hence the second try.
if offered "${missing[@]}" && apt_install "${missing[@]}"; then
    exit 0
fi
apt_update
offered "clang-$llvm" || add_llvm_repository
apt_install "${missing[@]}" ||
    die "Could not install ${missing[*]}. If apt wants to remove other packages first, and you" \
        "agree, run: sudo apt-get install ${missing[*]}"
