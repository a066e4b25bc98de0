# shellcheck shell=bash
# Sourced. Makes `windows_cargo` work, and installs MinGW for it (on Debian, as root).

windows=x86_64-pc-windows-gnu

# usage: need PROGRAM DEBIAN_PACKAGE...
need() {
    if ! command -v "$1" > /dev/null; then
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${@:2}"
    fi
}

# Where rustup has not added the target, the newest Rust that conda-forge has with its source stands in, since a standard
# library has to be built by its own compiler.
stand_in_version=1.96.0
stand_in=${XDG_CACHE_HOME:-$HOME/.cache}/rust-$stand_in_version-$windows

with_stand_in() {
    PATH=$stand_in/bin:$PATH "$@"
}

install_stand_in() (
    work=$stand_in/work
    library=$stand_in/lib/rustlib/src/rust/library
    output=$work/lib
    rm -rf "$stand_in"
    micromamba create -q -y --no-deps -p "$stand_in" -c conda-forge \
        {rust,rust-src,rust-std-x86_64-unknown-linux-gnu}=$stand_in_version
    mkdir -p "$output"
    export RUSTC_BOOTSTRAP=1
    unset "${!CARGO_PROFILE_@}"
    RUSTFLAGS="-Zforce-unstable-if-unmarked -Cembed-bitcode=yes -Cdebuginfo=0" \
        with_stand_in cargo build -q --release --target $windows --target-dir "$work/target" \
        --manifest-path "$library/sysroot/Cargo.toml" --features backtrace,panic-unwind
    cp "$work/target/$windows/release/deps/"*.rlib "$output"
    for object in rsbegin rsend; do
        with_stand_in rustc --target $windows --emit obj -Awarnings -o "$output/$object.o" "$library/rtstartup/$object.rs"
    done
    rm -rf "$work/target"
    mv "$work" "$stand_in/lib/rustlib/$windows"
)

need x86_64-w64-mingw32-g++ g++-mingw-w64-x86-64-posix

# usage: windows_cargo COMMAND [ARGUMENT...]
if [[ -d $(rustc --print target-libdir --target $windows) ]]; then
    windows_cargo() { cargo "$1" --target $windows "${@:2}"; }
else
    [[ -d $stand_in/lib/rustlib/$windows ]] || install_stand_in
    windows_cargo() { with_stand_in cargo "$1" --target $windows --ignore-rust-version "${@:2}"; }
fi
