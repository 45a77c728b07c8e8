#!/usr/bin/env bash
# Cut every stretch of one individual out as a video:  clips.sh NAME RESULTS NEW_FOLDER
# RESULTS is a results folder or a file of records. Frames less than a second apart go in one clip.
set -euo pipefail
mkdir "$3"
number=0
ccrtools frames "$2" | jq -nj --arg name "$1" '
    reduce (inputs | select(.until > .time and any(.names[]; . == $name))) as $r ([];
        if last.source == $r.source and $r.time - last.until < 1 then last.until = $r.until
        else . + [$r | {source, time, until}] end)
    | .[] | "\(.source)\u0000\(.time)\u0000\(.until - .time)\u0000"' |
    while IFS= read -rd '' source && read -rd '' start && read -rd '' length; do
        printf -v clip '%s/%04d.mp4' "$3" $((++number))
        ffmpeg -nostdin -v error -ss "$start" -i "file:$source" -t "$length" "file:$clip"
        printf '%s\t%s\t%s\n' "$clip" "$source" "$start"
    done
