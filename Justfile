# List the recipes
default:
    @just --list

# Install, train on a drawn troop, and name unseen video
quickstart:
    examples/quickstart.sh

# Run the tests; arguments go to pytest
test *arguments:
    tests/run.sh {{arguments}}

# Lint, check types and test, as CI does
check:
    .ci/run

# Format the code
format:
    .venv/bin/ruff format .

# Write the man pages and the command reference again
manual:
    .venv/bin/python docs/make_manual.py

# All the speed figures, on the GPU if there is one; footage is kept in WORK
speed work:
    benchmarks/speed.sh {{work}}

# Tracking beside ByteTrack
tracking work:
    examples/setup.sh benchmark
    .venv/bin/python benchmarks/tracking.py {{work}}

# Detectors on real photos, and --local
detection work *studies:
    .venv/bin/python benchmarks/detection.py {{work}} {{studies}}

# Galleries, identity models and the second path
identity work *studies:
    .venv/bin/python benchmarks/identity.py {{work}} {{studies}}

# Memory, short clips, resuming, long training and ten million records
archive work *studies:
    .venv/bin/python benchmarks/archive.py {{work}} {{studies}}

# Accuracy on semi-synthetic footage; takes hours
accuracy work *studies:
    .venv/bin/python benchmarks/accuracy.py {{work}} {{studies}}
