#!/usr/bin/env bash
# usage: dist/release.sh [FOLDER]
#
# Builds a release archive in FOLDER (target/dist), and prints its path. The archive holds one folder
# that is laid out like /usr/local, and works from wherever it is unpacked.
set -euo pipefail
umask 022

root=$(realpath -- "$(dirname -- "$0")/..")
target=$(realpath -m -- "${CARGO_TARGET_DIR:-$root/target}")
out=$(realpath -m -- "${1:-$target/dist}")

cd "$root"
cargo build --release --target-dir "$target" -p shadercache -p shadercache-capi -p shadercache-egl-hook

version=$("$target/release/shadercache" --version)
name=${version/ /-}-$(uname -m)-linux
stage=$(mktemp -d)
trap 'rm -rf -- "$stage"' EXIT
prefix=$stage/$name
program=$prefix/bin/shadercache

install -Ds "$target/release/shadercache" "$program"
capi/install.sh "$prefix" "$target/release"
install -Dm 644 -t "$prefix/share/vulkan/implicit_layer.d" vulkan/layer/shadercache.json
install -Dm 644 -t "$prefix/share/doc/shadercache" README.md LICENSE-*
cp -r docs "$prefix/share/doc/shadercache"
"$program" man "$prefix/share/man/man1" > /dev/null

completions() {
    mkdir -p "$(dirname -- "$prefix/share/$2")"
    "$program" completions "$1" > "$prefix/share/$2"
}
completions bash bash-completion/completions/shadercache
completions fish fish/vendor_completions.d/shadercache.fish
completions zsh zsh/site-functions/_shadercache

mkdir -p "$out"
tar -C "$stage" --sort=name --owner=0 --group=0 --numeric-owner -czf "$out/$name.tar.gz" "$name"
echo "$out/$name.tar.gz"
