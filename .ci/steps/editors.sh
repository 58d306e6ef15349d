#!/usr/bin/env bash
# Real clients: Neovim on the language server, the MCP SDK on both transports, Vim on the tags, and
# scip-typescript as the source of an import.
set -euo pipefail
source .ci/tools.sh
need_apt vim
need_conda nvim nvim
need_pip 'mcp>=2,<3'
indexer=$tools/scip/node_modules/.bin/scip-typescript
[ -x "$indexer" ] || npm install --silent --prefix "$tools/scip" @sourcegraph/scip-typescript@0.4

tests=$PWD/.ci/editors/tests
scratch=$(mktemp -d)
server=
trap '[ -z "$server" ] || kill "$server"; rm -rf "$scratch"' EXIT
export XDG_CACHE_HOME=$scratch/cache XDG_STATE_HOME=$scratch/state
cp -r "$tests/shop" "$tests/shapes" "$scratch"

cd "$scratch/shop"
git init --quiet
git add .
git -c user.name=Tester -c user.email=tester@example.invalid commit --quiet --message 'Open the shop'

echo "-- Neovim, on a tree that has no index yet"
nvim --clean --headless -l "$tests/neovim.lua" "$SYMTRAIL" lsp

"$SYMTRAIL" serve --read-only --listen 127.0.0.1:0 2>"$scratch/log" &
server=$!
until url=$(grep -som1 'http://[0-9.:]*' "$scratch/log"); do kill -0 "$server"; sleep 0.1; done

echo "-- Neovim, with a server"
nvim --clean --headless -l "$tests/neovim.lua" "$SYMTRAIL" lsp --server "$url"

echo "-- The MCP SDK"
python "$tests/agent.py" "$SYMTRAIL" "$url/mcp"

echo "-- Vim"
"$SYMTRAIL" export ctags --output "$scratch/tags"
for tag in Order::add get_total; do
  vim --clean -es -c "set tags=$scratch/tags" -c "tag $tag" \
    -c "call writefile([expand('%:t') . ':' . line('.')], '$scratch/jumps', 'a')" -c 'quit!' </dev/null
done
diff "$scratch/jumps" <(printf 'cart.cpp:4\ncart.cpp:2\n')

echo "-- scip-typescript"
cd "$scratch/shapes"
"$SYMTRAIL" index .
# Only a type checker can tell whose `area` this is.
settled() { "$SYMTRAIL" def main.ts:5:33 --json | grep -q '"symbol":"Square.area".*"certain":true'; }
if settled; then exit 1; fi
"$indexer" index --no-progress-bar --output "$scratch/index.scip" >/dev/null
"$SYMTRAIL" import scip "$scratch/index.scip"
settled
"$SYMTRAIL" refs Square.area --certain | cut -d: -f1-3 | diff - <(printf 'shapes.ts:5:3\nmain.ts:5:33\n')
echo '// changed' >>main.ts
"$SYMTRAIL" index .
if settled; then exit 1; fi
