#!/usr/bin/env bash
# The acceptance cases that lie beside the repository, where there are any.
set -euo pipefail

if [ -d ../shared/cases ]; then
  ../shared/check-cases "$SYMTRAIL" ../shared/cases/*.toml ../shared/cases/next/*.toml
else
  echo "there is no ../shared/cases, so no acceptance case is run"
fi
