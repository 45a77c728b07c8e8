#!/usr/bin/env bash
# Installs the last commit into an empty environment outside the checkout, and runs the main job from there.
# Not among the default tests:  tests/try_install.sh wheel|git PYTHON MODELS VIDEO
# If PYTHON has a torch of its own, that is used.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd) models=$(realpath "$3") video=$(realpath "$4")
work=$(mktemp -d) && cd "$work"
trap 'rm -rf "$work"' EXIT
"$2" -m venv $("$2" -c 'import torch' 2> /dev/null && echo --system-site-packages) env
export PATH="$work/env/bin:$PATH" PYTHONPATH=
if [ "$1" = wheel ]; then
    pip wheel --quiet --no-deps "git+file://$root" && pip install --quiet ./ccrtools-*.whl
else
    pip install --quiet "git+file://$root"
fi
export CCRTOOLS_MODELS=$models
ccrtools count "$video" | ccrtools crop | ccrtools recognise > names.jsonl
ccrtools review names.jsonl --out review && [ -s review/index.html ]
ccrtools bouts names.jsonl --summary
man ccrtools-count | grep -c 'ccrtools count'
[ "$(COMP_WORDS='ccrtools assoc' COMP_CWORD=1 _CCRTOOLS_COMPLETE=complete_bash ccrtools)" = associations ]
echo "$(ccrtools --version) works from the $1 install, on $(python --version)."
