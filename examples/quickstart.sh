#!/usr/bin/env bash
# From a fresh clone to named animals: install, draw a small troop, train on its tags, and name unseen video.
# Everything goes in ./quickstart, where a second run replaces what the first made.
set -euo pipefail
cd "$(dirname "$0")/.."
examples/setup.sh
PATH="$PWD/.venv/bin:$PATH"
python examples/draw_troop.py quickstart
cd quickstart
export CCRTOOLS_MODELS=ccr-models

ccrtools train ccr train.csv --force --count-width 320
ccrtools count test/ | ccrtools crop | ccrtools recognise > names.jsonl
ccrtools eval-ap names.jsonl --labels test.csv --plot ap.png > ap.jsonl

python - <<'END'
import json
from collections import Counter

seen = Counter()
for record in map(json.loads, open("names.jsonl")):
    seen.update({name: record["until"] - record["time"] for name in record["names"]})
*individuals, summary = map(json.loads, open("ap.jsonl"))
print("\nIn video that the model has not seen:")
for line in individuals:
    print(f"  {line['individual']:6} seen for {seen[line['individual']]:4.1f} s, AP {line['ap']:.1%}")
print(f"mAP {summary['map']:.1%}. The records are in quickstart/names.jsonl, and the curves in quickstart/ap.png.")
print("\nThe model is in quickstart/ccr-models, and the footage in quickstart/test. To try the README's commands on them:")
print("  source .venv/bin/activate && cd quickstart")
END
