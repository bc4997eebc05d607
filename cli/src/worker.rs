//! `jarvis-worker`. It must use no other crate of this package's, or whisper.cpp's ggml would be linked in too.

fn main() -> std::process::ExitCode {
    jarvis_worker::main()
}
