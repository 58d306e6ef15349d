#!/usr/bin/env bash
# Schemathesis sends generated requests to every route of the native API; none may answer 5xx.
set -euo pipefail
source .ci/tools.sh
need_pip schemathesis

scratch=$(mktemp -d)
trap 'kill "${server:-}" 2>/dev/null; rm -rf "$scratch"' EXIT
"$SYMTRAIL" index crates/store --index "$scratch/index"
"$SYMTRAIL" serve --read-only --index "$scratch/index" --listen 127.0.0.1:0 2>"$scratch/log" &
server=$!
until url=$(grep -om1 'http://[0-9.:]*' "$scratch/log"); do
  kill -0 "$server"
  sleep 0.1
done

cd "$scratch"
schemathesis run "$url/api/v2/openapi.json" --url "$url" --seed 1 --max-examples "${EXAMPLES:-15}" \
  --phases fuzzing --checks not_a_server_error,response_schema_conformance \
  --suppress-health-check all
