# shellcheck shell=bash
# The desktop app, which is a Cargo workspace of its own.

# macOS has its own web view and tray.
install_desktop_packages() {
    on_macos || require_packages libwebkit2gtk-4.1-dev libayatana-appindicator3-dev libdbus-1-dev
}

in_desktop() (
    cd "${root:?}/desktop" && "$@"
)

# Becomes `cargo test`, at the niceness in $1, against the jarvis that is in $CARGO_TARGET_DIR/release.
exec_desktop_tests() {
    cd "$root/desktop" || exit
    # Clippy stands in for the compiler, since `cargo clippy` would go through every dependency a second time.
    JARVIS_PROGRAM="$CARGO_TARGET_DIR/release/jarvis" RUSTC_WORKSPACE_WRAPPER=clippy-driver CLIPPY_ARGS=-Dwarnings \
        exec nice -n "$1" cargo test --locked --target-dir "$CARGO_TARGET_DIR/desktop" "${@:2}"
}

test_desktop() {
    on_macos || require_packages xvfb openbox xdotool dbus-daemon libglib2.0-bin dunst ffmpeg tesseract-ocr \
        pulseaudio-utils procps
    in_desktop cargo fmt --package jarvis-desktop --check
    (exec_desktop_tests 0)
}
