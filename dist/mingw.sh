# shellcheck shell=bash
# Sourced. Makes `cargo --target "$windows"` work: installs MinGW (on Debian, as root) and, where rustup has not
# added the target, builds its standard library once, from conda-forge's copy of the source.

windows=x86_64-pc-windows-gnu

# usage: need PROGRAM DEBIAN_PACKAGE...
need() {
    if ! command -v "$1" > /dev/null; then
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${@:2}"
    fi
}

# usage: build_std SYSROOT RUST_VERSION
build_std() (
    work=$1.unfinished
    library=$work/source/lib/rustlib/src/rust/library
    output=$work/lib/rustlib/$windows/lib
    rm -rf "$work"
    mkdir -p "$output"
    micromamba create -q -y --no-deps -p "$work/source" -c conda-forge "rust-src=$2"
    export RUSTC_BOOTSTRAP=1
    unset "${!CARGO_PROFILE_@}"
    RUSTFLAGS="-Zforce-unstable-if-unmarked -Cembed-bitcode=yes -Cdebuginfo=0" \
        cargo build -q --release --target $windows --target-dir "$work/target" \
        --manifest-path "$library/sysroot/Cargo.toml" --features backtrace,panic-unwind
    cp "$work/target/$windows/release/deps/"*.rlib "$output"
    for object in rsbegin rsend; do
        rustc --target $windows --emit obj -Awarnings -o "$output/$object.o" "$library/rtstartup/$object.rs"
    done
    rm -rf "$work/source" "$work/target"
    mv "$work" "$1"
)

need x86_64-w64-mingw32-g++ g++-mingw-w64-x86-64-posix
if [[ ! -d $(rustc --print target-libdir --target $windows) ]]; then
    rust_version=$(rustc --version | cut -d' ' -f2)
    sysroot=${XDG_CACHE_HOME:-$HOME/.cache}/rust-$rust_version-$windows
    [[ -d $sysroot ]] || build_std "$sysroot" "$rust_version"
    export CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUSTFLAGS=--sysroot=$sysroot
fi
