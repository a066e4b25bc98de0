#!/bin/sh
# usage: capi/seal.sh CARGOS_ARCHIVE OUTPUT
#
# Cargo's static library offers all of Rust's runtime, zstd and BLAKE3 to the linker, where they clash with a host's
# copies or are replaced by them. This joins it into one object, in which only the shadercache_ calls are global.
set -eu

scratch=$(mktemp -d)
trap 'rm -rf -- "$scratch"' EXIT
object=$scratch/shadercache.o

grep -oh 'shadercache_[a-z0-9_]*(' "$(dirname -- "$0")"/include/shadercache/*.h | tr -d '(' | sort -u > "$scratch/calls"
sed 's/^/--undefined=/' "$scratch/calls" > "$scratch/roots"
# A section that stayed in a group would be dropped for another Rust library's of the same name.
"${LD:-ld}" -r --gc-sections --force-group-allocation @"$scratch/roots" "$1" -o "$object"

# zstd calls these tracing hooks if anyone defines them.
for hook in compress_begin compress_end decompress_begin decompress_end; do
    echo "ZSTD_trace_$hook shadercache_no_trace_$hook"
done > "$scratch/renamed"
"${OBJCOPY:-objcopy}" --keep-global-symbols="$scratch/calls" --redefine-syms="$scratch/renamed" \
    --strip-debug --remove-section=.llvmbc --remove-section=.llvmcmd "$object"

"${AR:-ar}" rcsD "$scratch/sealed.a" "$object"
install -m 644 "$scratch/sealed.a" "$2"
