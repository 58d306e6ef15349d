#!/usr/bin/env bash
# The tests that need Mercurial or Subversion.
set -euo pipefail
source .ci/tools.sh

need_apt mercurial subversion
cargo test --workspace --locked --test vcs --test cli -- --ignored mercurial subversion
