#!/usr/bin/env bash
# A seeded sample of the trials in docs/operations.md: kills, a full disk, and updates under load.
set -euo pipefail

trial() { python3 crates/updater/examples/endurance.py "$SYMTRAIL" "$@"; }
trial kills 24
trial full-disk 8
trial writers 6 --files 30
trial migration 10
trial updates 100 --files 20
