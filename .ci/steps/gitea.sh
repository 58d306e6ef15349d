#!/usr/bin/env bash
# The set-up that docs/operations.md starts with, against a real Gitea and in a real browser.
set -euo pipefail
source .ci/tools.sh
need_apt chromium openssl
need_conda gitea gitea

cd crates/web
npm ci --no-audit --no-fund --loglevel=error
node --test browser/gitea/company.test.js
