# Sourced by .ci/run: installs the engines that tests/export runs the exports in, and starts PostgreSQL on
# loopback until the calling shell exits. Without it those tests skip.

exports_missing=()
command -v octave-cli >/dev/null || exports_missing+=(octave)
command -v dot >/dev/null || exports_missing+=(graphviz)
command -v java >/dev/null || exports_missing+=(default-jre-headless)
command -v npm >/dev/null || exports_missing+=(nodejs npm)
compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || exports_missing+=(postgresql)
if ((${#exports_missing[@]})); then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${exports_missing[@]}"
fi

exports_folder=$(mktemp -d)
chmod 755 "$exports_folder"
npm install --prefix "$exports_folder/node" --silent --no-audit --no-fund --ignore-scripts mermaid@13
export GAINTREE_NODE_MODULES="$exports_folder/node/node_modules"

exports_postgres() {
    local programs
    programs=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -1)
    if ((EUID == 0)); then  # the server refuses to run as root
        (cd / && runuser -u postgres -- "$programs/$1" "${@:2}")
    else
        "$programs/$1" "${@:2}"
    fi
}

exports_stop() {
    exports_postgres pg_ctl stop -s -m immediate -D "$exports_folder/postgres/data" || true
    rm -rf "$exports_folder"
}
trap exports_stop EXIT

mkdir -m 700 "$exports_folder/postgres"
python3 -c 'import secrets; print(secrets.token_hex())' >"$exports_folder/postgres/password"
if ((EUID == 0)); then chown -R postgres "$exports_folder/postgres"; fi
exports_port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
exports_postgres initdb -D "$exports_folder/postgres/data" -U gaintree -E UTF8 --locale=C --no-sync \
    -A scram-sha-256 --pwfile="$exports_folder/postgres/password" >/dev/null
exports_postgres pg_ctl start -s -w -D "$exports_folder/postgres/data" -l "$exports_folder/postgres/log" \
    -o "-h 127.0.0.1 -p $exports_port -k '' -F"
GAINTREE_POSTGRES="host=127.0.0.1 port=$exports_port user=gaintree dbname=postgres"
export GAINTREE_POSTGRES="$GAINTREE_POSTGRES password=$(<"$exports_folder/postgres/password")"
