#!/bin/sh
# usage: capi/install.sh PREFIX [BUILD_DIR]
#
# Installs the libraries, the headers, and the files for pkg-config and CMake from BUILD_DIR (target/release) under PREFIX.
# No file names PREFIX, so the tree can be staged anywhere and moved.
set -eu

if [ $# -lt 1 ] || [ $# -gt 2 ]; then
    echo "usage: $0 PREFIX [BUILD_DIR]" >&2
    exit 2
fi
capi=$(dirname -- "$0")
prefix=$1
build=${2:-${CARGO_TARGET_DIR:-$capi/../target}/release}
version=$(sed -n 's/^version = "\(.*\)"$/\1/p' "$capi/../Cargo.toml")

install_for_linux() {
    install -s "$build/libshadercache.so" "$prefix/lib/libshadercache.so.1"
    ln -sf libshadercache.so.1 "$prefix/lib/libshadercache.so"
    # Only `run` uses the hook, so a driver's packager need not build it.
    if [ -f "$build/libshadercache_egl_hook.so" ]; then
        install -s "$build/libshadercache_egl_hook.so" "$prefix/lib"
    fi
    "$capi/seal.sh" "$build/libshadercache.a" "$prefix/lib/libshadercache.a"
}

install_for_windows() {
    install -D "$build/shadercache.dll" "$prefix/bin/shadercache.dll"
    install -m 644 "$build/libshadercache.dll.a" "$prefix/lib"
}

if [ -f "$build/shadercache.dll" ]; then
    system=windows
elif [ -f "$build/libshadercache.so" ] && [ -f "$build/libshadercache.a" ]; then
    system=linux
else
    echo "$build has no library: run cargo build --release -p shadercache-capi" >&2
    exit 1
fi

# usage: fill_in TEMPLATE FOLDER
fill_in() {
    filled=$2/$(basename -- "$1" .in)
    sed "s/@VERSION@/$version/" "$1" > "$filled"
    chmod 644 "$filled"
}

install -d "$prefix/lib/pkgconfig" "$prefix/lib/cmake/shadercache" "$prefix/include/shadercache"
"install_for_$system"
install -m 644 "$capi"/include/shadercache/*.h "$prefix/include/shadercache"
install -m 644 "$capi"/cmake/*.cmake "$prefix/lib/cmake/shadercache"
fill_in "$capi/shadercache.pc.in" "$prefix/lib/pkgconfig"
fill_in "$capi/cmake/shadercache-config-version.cmake.in" "$prefix/lib/cmake/shadercache"
