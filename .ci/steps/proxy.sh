#!/usr/bin/env bash
# Runs the proxy example of docs/operations.md with Debian's nginx, and checks who sees what.
set -euo pipefail
source .ci/tools.sh
need_apt nginx-light curl openssl

work=$(mktemp -d)
trap 'jobs -p | xargs -r kill; wait; rm -rf "$work"' EXIT
chmod 755 "$work"
free_port() {
  python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'
}
inner=${INNER_PORT:-$(free_port)} outer=${OUTER_PORT:-$(free_port)}

for project in shop vault; do
  mkdir -p "$work/src/$project"
  echo 'int total;' >"$work/src/$project/a.c"
done
echo 'the secret of the webhook' >"$work/secret"
cat >"$work/symtrail.toml" <<END
index = "index"
source_root = "src"
server = { listen = "127.0.0.1:$inner", hosts = ["code.example.org"], webhook_secret_file = "secret" }
[access]
user_header = "X-Forwarded-User"
groups_header = "X-Forwarded-Groups"
other_projects = "users"
rules = [{ projects = ["vault"], users = ["ann"], user_groups = ["auditors"] }]
END
"$SYMTRAIL" token deploy --admin >>"$work/symtrail.toml" 2>"$work/token"
token=$(awk '{ print $NF }' "$work/token")
"$SYMTRAIL" serve --config "$work/symtrail.toml" &

printf '%s\n' 'ann:{PLAIN}hers' 'bob:{PLAIN}his' >"$work/symtrail.htpasswd"
openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=code.example.org \
  -out "$work/symtrail.pem" -keyout "$work/symtrail.key" 2>/dev/null
{
  echo "daemon off; pid $work/nginx.pid; events {} http { access_log off;"
  for kind in client_body proxy fastcgi uwsgi scgi; do echo "${kind}_temp_path $work/$kind;"; done
  awk '/^```/ { inside = ($0 == "```nginx"); next } inside' docs/operations.md |
    sed "s|/etc/nginx|$work|; s|listen 443|listen 127.0.0.1:$outer|; s|:8080|:$inner|"
  echo "}"
} >"$work/nginx.conf"
/usr/sbin/nginx -e "$work/nginx.log" -c "$work/nginx.conf" &

site=https://code.example.org:$outer
ask() {
  curl --silent --noproxy '*' --cacert "$work/symtrail.pem" \
    --resolve "code.example.org:$outer:127.0.0.1" "$@"
}
status() { ask --output /dev/null --write-out '%{http_code}' "$@"; }
seen() {
  ask --data '{"target": "total"}' "$@" "$site/api/v2/definitions" |
    grep -o '"project":"[a-z]*"' | cut -d'"' -f4 | sort -u | xargs
}
expect() {
  local wanted=$1 got
  shift
  got=$("$@") || true
  [ "$got" = "$wanted" ] || { echo "$*: wanted '$wanted', got '$got'"; exit 1; }
}

ask --fail --retry 60 --retry-delay 1 --retry-all-errors --user ann:hers "$site/readyz"
expect 'shop vault' seen --user ann:hers
expect 'shop' seen --user bob:his
expect 'shop' seen --user bob:his -H 'X-Forwarded-User: ann' -H 'X-Forwarded-Groups: auditors'
expect 'shop vault' seen --oauth2-bearer "$token"
expect 401 status "$site/healthz"
expect 401 status --user ann:wrong "$site/healthz"
expect 401 status --oauth2-bearer wrong -H 'X-Forwarded-User: ann' "$site/healthz"
expect 403 status --user ann:hers -X POST "$site/api/v2/admin/reload"
expect 200 status --oauth2-bearer "$token" -X POST "$site/api/v2/admin/reload"
expect 403 status -X POST "$site/webhook"
expect 202 status -X POST -H "X-Gitlab-Token: $(cat "$work/secret")" "$site/webhook/shop"
task=$(ask --oauth2-bearer "$token" --data shop --write-out '%header{location}' "$site/api/v1/projects")
expect "$site/api/v1/status" echo "${task%/*}"
