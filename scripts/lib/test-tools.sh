# shellcheck shell=bash
# The real programs that the tests run against. Those that are not system packages go in the user's cache.

MCP_ATLASSIAN_VERSION=0.23.1
OPENCODE_VERSION=1.19.5
TELEGRAM_TEST_API_VERSION=4.2.1
tools="${XDG_CACHE_HOME:-$HOME/.cache}/jarvis-test-tools"

install_test_tools() {
    if on_macos; then
        require_packages postgresql@17 shellcheck ffmpeg minisign
    else
        require_packages postgresql shellcheck ffmpeg pulseaudio-utils procps xvfb openbox xterm bsdutils \
            minisign faketime util-linux
        # Apart, because apt would have to remove a desktop's PipeWire for it, and is told not to.
        install_packages pulseaudio || go_without pulseaudio "it could not be installed without removing something"
    fi
    install_node
    install_chromium
    use_tools
    provide ruff python-linters bin fetch_python_linters python3
    provide mypy python-linters bin fetch_python_linters python3
    provide mcp-atlassian "mcp-atlassian-$MCP_ATLASSIAN_VERSION" bin fetch_mcp_atlassian python3
    provide mcp-server-everything server-everything node_modules/.bin fetch_server_everything npm
    provide opencode opencode node_modules/.bin fetch_opencode npm
    provide telegram-test-api "telegram-test-api-$TELEGRAM_TEST_API_VERSION" . fetch_telegram_test_api npm
    provide ollama ollama bin fetch_ollama micromamba
    provide actionlint deploy-linters bin fetch_deploy_linters micromamba
    provide docker-compose deploy-linters bin fetch_deploy_linters micromamba
}

use_tools() {
    mkdir -p "$tools/bin"
    PATH="$tools/bin:$PATH"
}

go_without() {
    if [ "${CI:-}" = true ]; then fail "CI must test with $1, but $2"; fi
    say "the tests that need $1 will be skipped: $2"
}

# Puts one program on PATH, and not the python or libraries that come with it.
provide() {
    local program=$1 folder="$tools/$2" programs=$3 fetch=$4 installer=$5
    # The marker is written last, so an install that was interrupted starts over.
    if [ ! -f "$folder/.installed" ]; then
        if ! have "$installer"; then
            have "$program" || go_without "$program" "there is no $installer to install it with"
            return
        fi
        say "installing $program in $folder"
        rm -rf "$folder"
        "$fetch" "$folder" || fail "$program could not be installed; mend the cause above and run this again"
        touch "$folder/.installed"
    fi
    ln -sf "$folder/$programs/$program" "$tools/bin/$program"
}

# Usage: fetch_python_packages FOLDER PACKAGES
fetch_python_packages() {
    python3 -m venv "$1" && "$1/bin/python" -m pip install --quiet --disable-pip-version-check "${@:2}"
}

fetch_mcp_atlassian() {
    fetch_python_packages "$1" "mcp-atlassian==$MCP_ATLASSIAN_VERSION"
}

fetch_python_linters() {
    fetch_python_packages "$1" ruff mypy
}

fetch_server_everything() {
    mkdir -p "$1" &&
        npm install --prefix "$1" --no-audit --no-fund --ignore-scripts @modelcontextprotocol/server-everything
}

# Its own script puts the program for this platform in place, and no other package's script is run.
fetch_opencode() {
    mkdir -p "$1" &&
        npm install --prefix "$1" --no-audit --no-fund --ignore-scripts "opencode-ai@$OPENCODE_VERSION" &&
        node "$1/node_modules/opencode-ai/postinstall.mjs"
}

# It is only a library, so it gets a program that serves on a given port.
fetch_telegram_test_api() {
    mkdir -p "$1" &&
        npm install --prefix "$1" --no-audit --no-fund --ignore-scripts "telegram-test-api@$TELEGRAM_TEST_API_VERSION" &&
        printf '%s\n' '#!/usr/bin/env node' 'const Server = require("telegram-test-api");' \
            'new Server({ host: "127.0.0.1", port: Number(process.argv[2]), storeTimeout: 3600 }).start();' >"$1/telegram-test-api" &&
        chmod +x "$1/telegram-test-api"
}

fetch_ollama() {
    micromamba create --yes --quiet --prefix "$1" --override-channels --channel conda-forge 'ollama=*=cpu*'
}

fetch_deploy_linters() {
    micromamba create --yes --quiet --prefix "$1" --override-channels --channel conda-forge actionlint docker-compose
}
