#!/usr/bin/env bash
# Installs symtrail as users do, and has each copy index and serve outside the checkout.
# Usage: packaging/check.sh [wheel] [deb] [cargo]. Run `cargo xtask dist` first.
set -euo pipefail
repository=$(cd "$(dirname "$0")/.." && pwd)
dist=${CARGO_TARGET_DIR:-$repository/target}/dist
work=$(mktemp -d)
trap 'jobs -p | xargs -r kill; wait; rm -rf "$work"' EXIT
cd "$work"
mkdir shop
echo 'int total;' >shop/a.c

[ $# -gt 0 ] || set -- wheel deb cargo
for way; do
  case $way in
    wheel) python3 -m venv wheel && wheel/bin/pip install --quiet --no-index "$dist"/symtrail-*.whl ;;
    deb) dpkg-deb --extract "$dist"/symtrail_*.deb root && ln -s root/usr deb ;;
    cargo) cargo install --quiet --locked --root cargo --git "file://$repository" symtrail ;;
    *) echo "there is no way $way" >&2 && exit 2 ;;
  esac
  "$way/bin/symtrail" index shop --index "$way.index"
  "$way/bin/symtrail" serve --index "$way.index" --listen 127.0.0.1:0 2>"$way.log" &
  for _ in $(seq 100); do
    url=$(sed -n 's/^Serving on //p' "$way.log")
    [ -z "$url" ] || break
    sleep 0.1
  done
  page=$(curl --silent --fail --noproxy '*' "${url}xref/shop/a.c")
  grep -q total <<<"$page"
  style=$(grep -o 'assets/[^"]*/site.css' <<<"$page")
  curl --silent --fail --noproxy '*' --output /dev/null "$url$style"
  echo "$way: it indexes and serves"
done
