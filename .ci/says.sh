# shellcheck shell=bash
# Sourced. Checks that a command succeeds, and what it prints.

# usage: says PATTERN COMMAND...
says() {
    local said
    said=$(timeout 120 "${@:2}" 2>&1) || { echo "${*:2} failed: $said"; return 1; }
    grep -Eq -- "$1" <<< "$said" || { echo "${*:2} did not say '$1': $said"; return 1; }
}
