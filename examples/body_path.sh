#!/usr/bin/env bash
# The second path on the drawn troop: learn to find bodies from boxes, enrol a few photos, and name unseen video.
# Everything goes in ./quickstart/body-path, where a second run replaces what the first made.
set -euo pipefail
cd "$(dirname "$0")/.."
examples/setup.sh
PATH="$PWD/.venv/bin:$PATH"
rm -rf quickstart/body-path
python examples/draw_troop.py quickstart/body-path
cd quickstart/body-path
export CCRTOOLS_MODELS=ccr-models

ccrtools train detector train-boxes.csv --kind body --size 192 --epochs 2
ccrtools enrol photos/ --kind body --whole-frame
ccrtools detect-bodies test/ | ccrtools track | ccrtools tri-id --out named/ > names.jsonl
ccrtools eval-ap names.jsonl --labels test.csv --boxes test-boxes.csv --plot ap.png > ap.jsonl

python - <<'END'
import json

*_, summary = map(json.loads, open("ap.jsonl"))
print(f"\nBox AP {summary['box_ap']:.1%} and mAP {summary['map']:.1%}, in video that neither model has seen.")
print("Each crop is beside its match in quickstart/body-path/named/.")
END
