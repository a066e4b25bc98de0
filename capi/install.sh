#!/bin/sh
# usage: capi/install.sh PREFIX [BUILD_DIR]
#
# Installs the libraries, headers and pkg-config file from BUILD_DIR (target/release) under PREFIX.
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

for library in libshadercache.so libshadercache.a; do
    if [ ! -f "$build/$library" ]; then
        echo "$build has no $library: run cargo build --release -p shadercache-capi" >&2
        exit 1
    fi
done

install -d "$prefix/lib/pkgconfig" "$prefix/include/shadercache"
install -s "$build/libshadercache.so" "$prefix/lib/libshadercache.so.1"
ln -sf libshadercache.so.1 "$prefix/lib/libshadercache.so"
# Only `run` uses the hook, so a driver's packager need not build it.
if [ -f "$build/libshadercache_egl_hook.so" ]; then
    install -s "$build/libshadercache_egl_hook.so" "$prefix/lib"
fi
"$capi/seal.sh" "$build/libshadercache.a" "$prefix/lib/libshadercache.a"
install -m 644 "$capi"/include/shadercache/*.h "$prefix/include/shadercache"
sed "s/@VERSION@/$version/" "$capi/shadercache.pc.in" > "$prefix/lib/pkgconfig/shadercache.pc"
chmod 644 "$prefix/lib/pkgconfig/shadercache.pc"
