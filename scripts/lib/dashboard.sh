# shellcheck shell=bash
# The dashboard's page, which is built before the programs that embed it.

in_dashboard() (
    cd "${root:?}/dashboard" && "$@"
)

# One checksum for the names and contents of the files under these paths.
checksum_of() {
    in_dashboard find "$@" -type f ! -path '*/generated/*' -exec cksum {} + | LC_ALL=C sort | cksum
}

# Usage: when_changed STAMP CHECKSUM COMMAND…
when_changed() {
    local stamp="$root/dashboard/$1" checksum=$2
    shift 2
    [ "$(cat "$stamp" 2>/dev/null)" != "$checksum" ] || return 0
    in_dashboard "$@" && echo "$checksum" >"$stamp"
}

install_node() {
    if on_macos; then require_packages node; else require_packages nodejs npm; fi
}

install_dashboard_packages() {
    install_node
    when_changed node_modules/.installed "$(checksum_of package-lock.json)" npm ci --no-audit --no-fund --ignore-scripts ||
        fail "the dashboard's packages could not be installed; mend the cause above and run this again"
}

# Only after a change, since new files make cargo link the programs again.
build_dashboard() {
    install_dashboard_packages
    when_changed dist/.built "$(checksum_of page index.html vite.config.ts package-lock.json ../protocol/schema.json)" \
        npm run --silent build || fail "the dashboard could not be built; mend the cause above and run this again"
}

# Playwright drives the system's own browser.
install_chromium() {
    if on_macos; then
        have chromium || fail "put Chromium or Chrome on PATH as chromium, and run this again"
    else
        require_packages chromium fonts-dejavu-core
    fi
}
