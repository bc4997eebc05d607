# shellcheck shell=bash
# The desktop app, which is a Cargo workspace of its own.

# macOS has its own web view and tray.
install_desktop_packages() {
    on_macos || require_packages libwebkit2gtk-4.1-dev libayatana-appindicator3-dev libdbus-1-dev
}

in_desktop() (
    cd "${root:?}/desktop" && "$@"
)

# Lints the app, and tests it against the jarvis that is in $CARGO_TARGET_DIR/release.
test_desktop() {
    install_desktop_packages
    on_macos || require_packages xvfb openbox xdotool dbus-daemon libglib2.0-bin dunst ffmpeg tesseract-ocr \
        pulseaudio-utils procps
    in_desktop cargo fmt --package jarvis-desktop --check
    # Clippy stands in for the compiler, since `cargo clippy` would go through every dependency a second time.
    JARVIS_PROGRAM="$CARGO_TARGET_DIR/release/jarvis" RUSTC_WORKSPACE_WRAPPER=clippy-driver CLIPPY_ARGS=-Dwarnings \
        in_desktop cargo test --locked --target-dir "$CARGO_TARGET_DIR/desktop" "$@"
}
