#!/usr/bin/env bash
# Name only the frames that show two animals or more, by filtering mid-pipe:  filter.sh FOOTAGE... > groups.jsonl
set -euo pipefail
ccrtools count "$@" | jq -c 'select(.count >= 2)' | ccrtools crop | ccrtools recognise
