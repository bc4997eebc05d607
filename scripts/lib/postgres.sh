# shellcheck shell=bash
# A private PostgreSQL in a temporary folder. It has no TCP port: only the folder's owner reaches it.

postgres_folder=""

# Prints the folder that holds initdb and pg_ctl, which neither Debian nor Homebrew puts on PATH.
postgres_programs() {
    local initdb found=""
    for initdb in /usr/lib/postgresql/*/bin/initdb /opt/homebrew/opt/postgresql*/bin/initdb "$(command -v initdb)"; do
        if [ -x "$initdb" ]; then found=$(dirname "$initdb"); fi
    done
    [ -n "$found" ] && echo "$found"
}

# Runs one of PostgreSQL's programs, which refuse to run as root.
run_postgres_program() (
    program="$(postgres_programs)/$1"
    shift
    cd "$postgres_folder" || exit
    # macOS's postmaster stops without a valid locale.
    export LC_ALL=C
    if [ "$(id -u)" -eq 0 ]; then
        setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups "$program" "$@"
    else
        "$program" "$@"
    fi
)

# Sets JARVIS_TEST_POSTGRES_URL. The caller runs stop_postgres on its way out.
start_postgres() {
    # Not TMPDIR: a socket's path must be short, and reachable by the server's user.
    postgres_folder=$(mktemp -d /tmp/jarvis-postgres.XXXXXX)
    if [ "$(id -u)" -eq 0 ]; then chown nobody "$postgres_folder"; fi
    run_postgres_program initdb --pgdata=data --username=jarvis --auth=trust --encoding=UTF8 --no-sync >/dev/null ||
        fail "initdb failed; mend the cause above, or set JARVIS_TEST_POSTGRES_URL to a server of your own"
    if ! run_postgres_program pg_ctl start --pgdata=data --log=log --wait --silent \
        --options="-c listen_addresses= -k $postgres_folder -p 5432 -c fsync=off -c max_connections=400"; then
        cat "$postgres_folder/log" >&2
        fail "PostgreSQL did not start; mend the cause above, or set JARVIS_TEST_POSTGRES_URL to a server of your own"
    fi
    export JARVIS_TEST_POSTGRES_URL="postgres://jarvis@localhost:5432/postgres?host=$postgres_folder"
}

stop_postgres() {
    [ -n "$postgres_folder" ] || return 0
    if [ -f "$postgres_folder/data/postmaster.pid" ]; then
        run_postgres_program pg_ctl stop --pgdata=data --mode=immediate --wait --silent || true
    fi
    rm -rf "$postgres_folder"
    postgres_folder=""
}
