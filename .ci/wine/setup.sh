# shellcheck shell=bash
# Sourced, from the project's root. Makes `windows_cargo test` run under Wine, in a prefix of its own.

# shellcheck source=dist/mingw.sh
. dist/mingw.sh
need wine wine wine64
WINEPREFIX=$(realpath -m -- "${CARGO_TARGET_DIR:-target}/wine")
# Wine takes the encoding of file names from the locale.
export WINEPREFIX WINEDEBUG=-all LC_ALL=C.UTF-8 CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER=wine
random_library=$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll
if [[ ! -e $random_library ]]; then
    mkdir -p "$WINEPREFIX"
    # Neither .NET nor a browser is needed, and a crash must not wait for a debugger.
    WINEDLLOVERRIDES="mscoree,mshtml=" wine wineboot --init > /dev/null 2>&1
    wine reg delete 'HKLM\Software\Microsoft\Windows NT\CurrentVersion\AeDebug' /f > /dev/null
    [[ -e $random_library ]] || x86_64-w64-mingw32-gcc -shared -o "$random_library" .ci/wine/bcryptprimitives.c
fi
