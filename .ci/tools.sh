# shellcheck shell=bash
# Installs what the checks need, unless it is there. Source it from the repository's root.

tools=${XDG_CACHE_HOME:-$HOME/.cache}/symtrail-ci
export PATH=$tools/python/bin:$tools/bin:$PATH

need_apt() {
  dpkg -s "$@" >/dev/null 2>&1 && return
  local as_root=()
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

need_pip() {
  [ -x "$tools/python/bin/pip" ] || python3 -m venv "$tools/python"
  "$tools/python/bin/pip" install --quiet --disable-pip-version-check "$@"
}

# need_conda PROGRAM PACKAGE
need_conda() {
  [ -x "$tools/bin/$1" ] && return
  micromamba create --quiet --yes --prefix "$tools/conda/$1" --channel conda-forge "$2" >/dev/null
  mkdir -p "$tools/bin"
  ln -sf "$tools/conda/$1/bin/$1" "$tools/bin/$1"
}
