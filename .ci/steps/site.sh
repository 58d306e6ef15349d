#!/usr/bin/env bash
# The site: its scripts, its pages in Chromium and Firefox, and a real client of OpenGrok.
set -euo pipefail
source .ci/tools.sh
need_apt chromium firefox-esr
need_pip opengrokfs==0.2.1

cd crates/web
npm ci --no-audit --no-fund --loglevel=error
npx eslint --max-warnings 0 .
npx tsc
node --test --test-concurrency=1 browser/*.test.js
