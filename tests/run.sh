#!/usr/bin/env bash
# Set up and run the tests. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
examples/setup.sh test
exec .venv/bin/python -m pytest --numprocesses 2 --dist worksteal "$@"
