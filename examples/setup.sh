#!/usr/bin/env bash
# Make .venv in the checkout and install ccrtools in it, with any extras named: examples/setup.sh test
set -euo pipefail
cd "$(dirname "$0")/.."
[ -x .venv/bin/python ] || "${PYTHON:-python3}" -m venv .venv
installed=".venv/installed-${1:-core}"
if ! cmp -s pyproject.toml "$installed"; then
    echo "Installing into .venv; torch takes a few minutes." >&2
    .venv/bin/python -m pip install --quiet --editable ".${1:+[$1]}"
    cp pyproject.toml "$installed"
fi
