#!/usr/bin/env bash
# Name video that ffmpeg has filtered first, here to brighten it:  ffmpeg.sh VIDEO > names.jsonl
set -euo pipefail
ffmpeg -v error -i "file:$1" -an -vf eq=gamma=1.1 -c:v rawvideo -f nut - |
    ccrtools run - | jq -c --arg source "$1" '.source = $source'
