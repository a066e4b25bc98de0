#!/usr/bin/env bash
# usage: dist/windows.sh [FOLDER]
#
# On Linux, builds shadercache.exe and shadercache.dll in target/x86_64-pc-windows-gnu/release, and a zip to ship in
# FOLDER (target/dist), and prints the zip's path. That holds one folder, which works from wherever it is unpacked.
set -euo pipefail
umask 022

root=$(realpath -- "$(dirname -- "$0")/..")
target=$(realpath -m -- "${CARGO_TARGET_DIR:-$root/target}")
out=$(realpath -m -- "${1:-$target/dist}")

cd "$root"
# shellcheck source=dist/mingw.sh
. dist/mingw.sh >&2
need zip zip >&2
need llvm-dlltool llvm >&2
windows_cargo build --release --locked --target-dir "$target" -p shadercache -p shadercache-capi

built=$target/$windows/release
name=shadercache-$(sed -n 's/^version = "\(.*\)"$/\1/p' Cargo.toml)-x86_64-windows
stage=$(mktemp -d)
trap 'rm -rf -- "$stage"' EXIT
prefix=$stage/$name

capi/install.sh "$prefix" "$built"
install "$built/shadercache.exe" "$prefix/bin"
x86_64-w64-mingw32-strip "$prefix/bin/"*
# An import library in Microsoft's own form, which MinGW takes too.
{
    printf 'LIBRARY shadercache.dll\nEXPORTS\n'
    llvm-readobj --coff-exports "$built/shadercache.dll" | grep -o 'shadercache_[a-z0-9_]*$'
} > "$stage/shadercache.def"
llvm-dlltool -m i386:x86-64 -d "$stage/shadercache.def" -l "$prefix/lib/shadercache.lib"
install -m 644 -t "$prefix" README.md LICENSE-*
cp -r docs "$prefix"

mkdir -p "$out"
rm -f -- "$out/$name.zip"
(cd "$stage" && zip -qrX9 "$out/$name.zip" "$name")
echo "$out/$name.zip"
