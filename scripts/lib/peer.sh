# shellcheck shell=bash
# The voice assistant that `latency` and `idle` compare Jarvis with. It needs test-tools.sh.

# Pipecat 1.17 and 1.19 pin a sentence splitter that pip does not find for Debian 12.
PIPECAT_VERSION=1.15.0

# Sets JARVIS_BENCH_PEER to a folder with its Python and its copy of Whisper base.
install_peer() {
    require_packages pulseaudio pulseaudio-utils procps
    use_tools
    provide ollama ollama bin fetch_ollama micromamba
    have ollama || fail "the peer needs Ollama; put it or micromamba on PATH, and run this again"
    export JARVIS_BENCH_PEER="${tools:?}/pipecat-$PIPECAT_VERSION"
    [ ! -f "$JARVIS_BENCH_PEER/.installed" ] || return 0
    say "installing Pipecat in $JARVIS_BENCH_PEER"
    rm -rf "$JARVIS_BENCH_PEER"
    fetch_peer "$JARVIS_BENCH_PEER" || fail "Pipecat could not be installed; mend the cause above and run this again"
    touch "$JARVIS_BENCH_PEER/.installed"
}

# PyTorch is several gigabytes, and is needed only to convert the model.
fetch_peer() {
    fetch_python_packages "$1" "pipecat-ai[whisper,piper]==$PIPECAT_VERSION" &&
        fetch_python_packages "$1/converter" ctranslate2 torch transformers &&
        "$1/converter/bin/ct2-transformers-converter" --model openai/whisper-base --quantization int8 \
            --copy_files tokenizer.json preprocessor_config.json --output_dir "$1/whisper" &&
        rm -rf "$1/converter"
}
