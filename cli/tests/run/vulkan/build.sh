#!/usr/bin/env bash
# usage: build.sh DRIVERS OUTPUT [CC_ARGUMENT...]
#
# Builds game.c in the working folder. DRIVERS is the folder that `.ci/gpu --install` prints.
set -euo pipefail
here=$(dirname -- "$0")
for stage in vert frag comp rgen rahit; do
    target=(--target-env vulkan1.0)
    [[ $stage != r* ]] || target=(--target-env vulkan1.2 -DRAYS)
    glslangValidator --quiet "${target[@]}" -S "$stage" "-D$stage" --vn "${stage^^}" -o "$stage.h" "$here/shaders.glsl"
done
cc -Wall -Wextra -Werror -I. -I"$1/root/usr/include" -o "$2" "$here/game.c" -lvulkan -pthread "${@:3}"
