# shellcheck shell=bash
# A Rust toolchain at least as new as the workspace's rust-version.

# Whether the cargo on PATH is at least version $1, given as MAJOR.MINOR.
cargo_is_at_least() {
    cargo --version 2>/dev/null | awk -v wanted="$1" '
        { split($2, has, "."); split(wanted, wants, "."); ok = has[1] * 1000 + has[2] >= wants[1] * 1000 + wants[2] }
        END { exit !ok }'
}

install_rust() {
    local wanted
    wanted=$(in_checkout sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
    # RUSTFLAGS replaces the flags of .cargo/config.toml, and this one fits the engines to the processor.
    case "${RUSTFLAGS-target-cpu}" in
    *target-cpu*) ;;
    *) export RUSTFLAGS="$RUSTFLAGS -C target-cpu=native" ;;
    esac
    if cargo_is_at_least "$wanted"; then return; fi
    PATH="${CARGO_HOME:-$HOME/.cargo}/bin:$PATH"
    if cargo_is_at_least "$wanted"; then return; fi

    if ! have rustup; then
        say "installing rustup and Rust $wanted"
        curl --proto '=https' --tlsv1.2 --silent --show-error --fail https://sh.rustup.rs |
            sh -s -- -y --no-modify-path --profile minimal --default-toolchain "$wanted" ||
            fail "rustup could not be installed; install Rust $wanted or newer and run this again"
    fi
    # Beside the user's own default toolchain, which stays as it is.
    if ! rustup toolchain list | grep "^$wanted-" >/dev/null; then
        rustup toolchain install --profile minimal --no-self-update "$wanted" ||
            fail "Rust $wanted could not be installed; mend the cause above and run this again"
    fi
    export RUSTUP_TOOLCHAIN="$wanted"
}

install_rust_linters() {
    if cargo fmt --version >/dev/null 2>&1 && cargo clippy --version >/dev/null 2>&1; then return; fi
    rustup component add rustfmt clippy || fail "rustfmt or clippy is missing; install both and run this again"
}
