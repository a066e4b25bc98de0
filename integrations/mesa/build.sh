#!/usr/bin/env bash
# usage: integrations/mesa/build.sh SOURCE PREFIX [MESON_OPTION...]
#
# Builds a copy of the Mesa source in SOURCE with the shadercache backend, and installs it and libshadercache in
# PREFIX. It builds radeonsi and RADV with no window system, unless the options say otherwise.
# The copy is made in a temporary folder. Name one in MESA_BUILD_DIR to keep it, and to resume from it.
set -euo pipefail

fail() {
    echo "build.sh: $1" >&2
    exit 2
}
[[ $# -ge 2 ]] || fail "usage: $0 SOURCE PREFIX [MESON_OPTION...]"
[[ -f $1/src/util/disk_cache.c ]] || fail "$1 is not a folder of Mesa's source"
for tool in cargo meson ninja patch; do
    command -v "$tool" > /dev/null || fail "$tool is not in PATH; docs/mesa.md lists what the build needs"
done

here=$(realpath -- "$(dirname -- "$0")")
root=$(realpath -- "$here/../..")
source=$(realpath -- "$1")
prefix=$(realpath -m -- "$2")
target=$(realpath -m -- "${CARGO_TARGET_DIR:-$root/target}")
if [[ -n ${MESA_BUILD_DIR-} ]]; then
    work=$(realpath -m -- "$MESA_BUILD_DIR")
    mkdir -p "$work"
else
    work=$(mktemp -d)
    trap 'rm -rf -- "$work"' EXIT
fi

cargo build --release --manifest-path "$root/Cargo.toml" --target-dir "$target" -p shadercache-capi
"$root/capi/install.sh" "$prefix" "$target/release"

if [[ ! -e $work/applied.patch ]] || ! cmp -s "$source/VERSION" "$work/source/VERSION"; then
    rm -rf -- "$work/source" "$work/build"
    cp -a -- "$source" "$work/source"
    chmod -R u+w "$work/source"
    : > "$work/applied.patch"
fi
if ! cmp -s "$here/shadercache.patch" "$work/applied.patch"; then
    patch -s -d "$work/source" -p1 -R < "$work/applied.patch"
    rm "$work/applied.patch"
    patch -d "$work/source" -p1 --forward < "$here/shadercache.patch"
    cp "$here/shadercache.patch" "$work/applied.patch"
fi

# Mesa tries each python3.N by name, and stops at a shim of pyenv's whose version is not selected.
PATH=$(tr : '\n' <<< "$PATH" | grep -v 'pyenv/shims$' | paste -sd :)
export PKG_CONFIG_PATH=$prefix/lib/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}
meson setup --reconfigure "$work/build" "$work/source" --prefix="$prefix" --libdir=lib --wrap-mode=nodownload \
    -Dbuildtype=plain -Doptimization=2 -Db_ndebug=true -Dshadercache=enabled \
    -Dgallium-drivers=radeonsi -Dvulkan-drivers=amd -Dplatforms= -Dvideo-codecs= -D{egl,glvnd}=enabled \
    -D{llvm,glx,gbm,gles1,gallium-va,valgrind,libunwind,lmsensors,spirv-tools}=disabled "${@:3}"
meson install -C "$work/build" --quiet
