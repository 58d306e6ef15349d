#!/usr/bin/env bash
# The store's tests and the acceptance cases on one OpenSearch node; then the loss of one of three.
set -euo pipefail
source .ci/tools.sh

if [ "${1:-}" = beside-a-cluster ]; then
  cargo test --workspace --locked --test opensearch --test cli -- --ignored cluster
  CASES_STORE=$SYMTRAIL_TEST_OPENSEARCH exec bash .ci/steps/cases.sh
fi

command -v java >/dev/null || need_apt default-jre-headless
cargo xtask opensearch -- bash "$0" beside-a-cluster

scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cargo xtask opensearch --replicated -- \
  crates/opensearch/examples/trial.py "$SYMTRAIL" crates "$scratch" --steps index,failures \
  'def OpenSearchStore' 'refs root_header' 'symbols store/src/lib.rs'
