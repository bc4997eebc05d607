# shellcheck shell=bash
# What every script starts with. These files keep to bash 3.2, which is what macOS has.

root=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/../.." && pwd)

# Standard output belongs to the program, so that --json stays clean.
say() { printf 'jarvis: %s\n' "$*" >&2; }

fail() {
    say "$@"
    exit 1
}

have() { command -v "$1" >/dev/null 2>&1; }

# Runs a step of set-up without letting it read the program's input or write to its output.
aside() { "$@" </dev/null >&2; }

# shellcheck source=packages.sh
. "$root/scripts/lib/packages.sh"
# shellcheck source=rust.sh
. "$root/scripts/lib/rust.sh"
# shellcheck source=dashboard.sh
. "$root/scripts/lib/dashboard.sh"

# Installs what is missing, and builds the named programs into $CARGO_TARGET_DIR/release.
build_programs() {
    local program flags=()
    for program in "$@"; do flags+=(--bin "$program"); done
    [ -z "${JARVIS_GPU:-}" ] || flags+=(--features "$JARVIS_GPU")
    install_build_packages
    install_rust
    build_dashboard
    in_checkout cargo build --release --locked --workspace "${flags[@]}"
}

# Cargo finds .cargo/config.toml from its working directory. The caller's own stays as it is.
in_checkout() (
    cd "$root" && "$@"
)

case "${CARGO_TARGET_DIR:=$root/target}" in
/*) ;;
*) CARGO_TARGET_DIR="$PWD/$CARGO_TARGET_DIR" ;;
esac
export CARGO_TARGET_DIR
