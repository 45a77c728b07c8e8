#!/usr/bin/env bash
# N shards at once on one machine, with GNU parallel:  parallel.sh N ARCHIVE RESULTS [options of ccrtools run]
# Each takes the next GPU, so give N as the number of GPUs.
set -euo pipefail
seq "$1" | parallel --quote --line-buffer --jobs "$1" -I '{shard}' \
    ccrtools run "$2" --results "$3" --shard "{shard}/$1" "${@:4}"
ccrtools run --status "$3"
