#!/usr/bin/env bash
# usage: vulkan/measure.sh ROUNDS DRIVER PROGRAM [ARGUMENT...]
#
# Times whole launches of a program on one of .ci/gpu's drivers, alone and under `shadercache run`, which must be in
# PATH. A round has one cold launch of each, then three warm ones of each, in turn. The driver's cache is emptied
# before every launch under `run`. It prints the medians in ms, and the KiB that each cache then holds.
# If ENGINE names a build of the program that calls shadercache itself, that takes the place of `run`.
set -euo pipefail
rounds=$1 launch=("$(dirname -- "$0")/../.ci/gpu" "${@:2}")
cached=(shadercache run -- "${launch[@]}")
[[ -z ${ENGINE-} ]] || cached=("${launch[@]:0:2}" "$ENGINE" "${launch[@]:3}")
export GPU_DRIVERS=${GPU_DRIVERS:-$HOME/.cache/shadercache-drivers}
work=$(mktemp -d)
trap 'rm -rf -- "$work"' EXIT
export SHADERCACHE_DIR=$work/store

# usage: timed KIND DRIVERS_CACHE COMMAND...
timed() {
    local start=${EPOCHREALTIME/[.,]/}
    MESA_SHADER_CACHE_DIR=$work/$2 "${@:3}" > /dev/null 2> "$work/$1.log"
    echo $((${EPOCHREALTIME/[.,]/} - start)) >> "$work/$1"
}
for ((round = 0; round < rounds; round++)); do
    rm -rf "$work"/{store,own,beside}
    timed cold-alone own "${launch[@]}"
    timed cold-run beside "${cached[@]}"
    for _ in 1 2 3; do
        rm -rf "$work/beside"
        timed warm-alone own "${launch[@]}"
        timed warm-run beside "${cached[@]}"
    done
done
for kind in {cold,warm}-{alone,run}; do
    sort -n "$work/$kind" | awk -v kind="$kind" '{ times[NR] = $1 } END { printf "%s %.0f  ", kind, times[int((NR + 1) / 2)] / 1000 }'
done
echo
tail -qn 1 "$work"/{cold,warm}-run.log
(cd "$work" && du -sk own beside store | xargs)
