#!/usr/bin/env bash
# Make .venv in the checkout and install ccrtools in it, with any extras named: examples/setup.sh test
set -euo pipefail
cd "$(dirname "$0")/.."
if [ ! -x .venv/bin/python ]; then
    python="${PYTHON:-$(command -v "python$(cat .python-version)" || echo python3)}"
    if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 14))'; then
        echo "ccrtools needs Python 3.14 or later, and $python is not. Name another, as in: export PYTHON=python3.14" >&2
        exit 2
    fi
    # A venv that failed half-way has no pip, and must not pass for a finished one next time.
    "$python" -m venv .venv || { rm -f .venv/bin/python; exit 2; }
fi
installed=".venv/installed-${1:-core}"
if ! cmp -s pyproject.toml "$installed"; then
    echo "Installing into .venv; torch takes a few minutes." >&2
    .venv/bin/python -m pip install --quiet --editable ".${1:+[$1]}"
    cp pyproject.toml "$installed"
fi
