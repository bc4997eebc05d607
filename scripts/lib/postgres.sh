# shellcheck shell=bash
# A private PostgreSQL. It has no TCP port, and only its own account may open its socket.

postgres_folder=""

# Prints the folder that holds initdb and pg_ctl, which neither Debian nor Homebrew puts on PATH.
postgres_programs() {
    local initdb found=""
    for initdb in /usr/lib/postgresql/*/bin/initdb /opt/homebrew/opt/postgresql*/bin/initdb "$(command -v initdb)"; do
        if [ -x "$initdb" ]; then found=$(dirname "$initdb"); fi
    done
    [ -n "$found" ] && echo "$found"
}

install_postgres() {
    if on_macos; then require_packages postgresql@17; else require_packages postgresql procps; fi
}

# PostgreSQL's programs refuse to run as root, so root runs them as this account.
postgres_account() {
    if id postgres >/dev/null 2>&1; then echo postgres; else echo nobody; fi
}

run_postgres_program() (
    program="$(postgres_programs)/$1"
    shift
    cd "$postgres_folder" || exit
    # macOS's postmaster stops without a valid locale.
    export LC_ALL=C
    if [ "$(id -u)" -eq 0 ]; then
        setpriv --reuid="$(postgres_account)" --regid="$(id -g "$(postgres_account)")" --clear-groups "$program" "$@"
    else
        "$program" "$@"
    fi
)

# Usage: serve_postgres SERVER_OPTIONS [INITDB_FLAGS]
# Starts a server on the data in $postgres_folder, which it makes if there is none.
serve_postgres() {
    local options="-c listen_addresses= -c unix_socket_permissions=0700 $1"
    shift
    if [ "$(id -u)" -eq 0 ]; then chown "$(postgres_account)" "$postgres_folder"; fi
    if [ ! -d "$postgres_folder/data" ]; then
        # Under another name until it is whole, so that an interrupted run starts over.
        rm -rf "$postgres_folder/data.new"
        run_postgres_program initdb --pgdata=data.new --username=jarvis --auth=trust --encoding=UTF8 "$@" >/dev/null || return
        mv "$postgres_folder/data.new" "$postgres_folder/data"
    fi
    if ! run_postgres_program pg_ctl start --pgdata=data --log=log --wait --silent --options="$options"; then
        tail "$postgres_folder/log" >&2
        return 1
    fi
}

# Usage: halt_postgres fast|immediate
halt_postgres() {
    if [ -f "$postgres_folder/data/postmaster.pid" ]; then
        run_postgres_program pg_ctl stop --pgdata=data --mode="$1" --wait --silent || true
    fi
}

# A server for the tests. Sets JARVIS_TEST_POSTGRES_URL. The caller runs stop_postgres on its way out.
start_postgres() {
    # Not TMPDIR: a socket's path must be short, and reachable by the server's user.
    postgres_folder=$(mktemp -d /tmp/jarvis-postgres.XXXXXX)
    serve_postgres "-k $postgres_folder -p 5432 -c fsync=off -c max_connections=400" --no-sync ||
        fail "PostgreSQL did not start; mend the cause above, or set JARVIS_TEST_POSTGRES_URL to a server of your own"
    export JARVIS_TEST_POSTGRES_URL="postgres://jarvis@localhost:5432/postgres?host=$postgres_folder"
}

stop_postgres() {
    [ -n "$postgres_folder" ] || return 0
    halt_postgres immediate
    rm -rf "$postgres_folder"
    postgres_folder=""
}
