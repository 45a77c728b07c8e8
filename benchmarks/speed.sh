#!/usr/bin/env bash
# Every speed figure, as JSON lines, on the GPU if there is one:  benchmarks/speed.sh WORK
set -euo pipefail
here=$(dirname "$0")
"$here/../examples/setup.sh" benchmark
for benchmark in throughput every_command; do
    "$here/../.venv/bin/python" "$here/$benchmark.py" "$1"
done
