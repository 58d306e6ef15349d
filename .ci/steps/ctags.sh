#!/usr/bin/env bash
# Universal Ctags gives definitions to a language that has no analyser of its own.
set -euo pipefail
# shellcheck source=.ci/tools.sh
source .ci/tools.sh
need_apt universal-ctags

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/tree"
printf 'proc greet {} { puts hello }\ngreet\n' >"$work/tree/main.tcl"
export SYMTRAIL_INDEX=$work/index

"$SYMTRAIL" index "$work/tree" --ctags ctags-universal
for target in greet main.tcl:2:1; do
  diff <("$SYMTRAIL" def "$target") - <<<'main.tcl:1:6:proc greet {} { puts hello }'
done
