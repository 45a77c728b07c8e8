#!/usr/bin/env bash
# Runs examples/slurm on a private one-node SLURM, cancelling and requeueing jobs, and checks that nothing is lost.
# Not among the default tests. As root on Debian, after `apt-get install slurmd slurmctld slurm-client munge jq`:
#     tests/slurm/try_slurm.sh NEW_FOLDER
# The node claims two GPUs that it does not have, so that the scripts ask for them as they would anywhere.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
mkdir "$1" && cd "$1"
export PATH="$root/.venv/bin:$PATH" SLURM_CONF=$PWD/slurm.conf CCRTOOLS_CACHE=$PWD/cache
node=$(hostname -s)

mungekey --create --keyfile "$PWD/munge.key"
cat > slurm.conf <<END
ClusterName=trial
SlurmctldHost=$node(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
AuthInfo=socket=$PWD/munge.socket,cred_expire=10
StateSaveLocation=$PWD/state
SlurmdSpoolDir=$PWD/spool
SlurmctldPidFile=$PWD/slurmctld.pid
SlurmdPidFile=$PWD/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SlurmdParameters=config_overrides
MpiDefault=none
GresTypes=gpu
NodeName=$node NodeAddr=127.0.0.1 CPUs=2 RealMemory=16000 Gres=gpu:2
PartitionName=all Nodes=ALL Default=YES
END
printf 'Name=gpu File=/dev/%s\n' zero full > gres.conf
trap 'scancel --me || true; sleep 2; kill $(jobs -p)' EXIT
munged --foreground --force --key-file munge.key --socket "$PWD/munge.socket" \
    --pid-file "$PWD/munged.pid" --seed-file "$PWD/munged.seed" &> munged.log &
sleep 1
slurmctld -D &> slurmctld.log &
slurmd -D &> slurmd.log &

await() { for _ in $(seq 3600); do eval "$1" &> /dev/null && return; sleep 0.5; done; echo "gave up on: $1"; exit 1; }
idle='[ -z "$(squeue --noheader)" ]'
submit() { sbatch --parsable --cpus-per-task=1 "$@"; }
requeue() { scontrol requeue "$1"; await "scontrol update job=$1 StartTime=now"; }
finished() { find results -name '*.jsonl' | wc -l; }
await 'sinfo | grep idle'
python "$root/examples/draw_troop.py" troop

echo "Training in two processes: requeued, then cancelled, then submitted again."
train=(--cpus-per-task=2 --gpus-per-node=2 --output=train.log "$root/examples/slurm/train.sbatch"
    ccr troop/train.csv --count-width 320)
job=$(submit "${train[@]}")
await 'ls ccr-models/ccr.unfinished/*/counter*'
requeue "$job"
await 'ls ccr-models/ccr.unfinished/*/threshold'
scancel "$job" && await "$idle"
[ ! -e ccr-models/ccr.safetensors ]
submit "${train[@]}" && await "$idle"
[ "$(grep -c 'going on from the checkpoints' train.log)" = 2 ] && [ "$(ls ccr-models)" = ccr.safetensors ]
ccrtools run troop/test | ccrtools eval-ap --labels troop/test.csv | tail -n 1 | jq -ec '{map} | select(.map > 0.9)'

echo "Naming in four shards: one job requeued, the other cancelled, then all submitted again."
mkdir archive && for camera in 1 2 3 4; do cp -r troop/train archive/camera$camera; done
run=(--array=1-2 --output=run.log "$root/examples/slurm/run.sbatch" archive results)
job=$(submit "${run[@]}")
await '[ $(finished) -ge 2 ]'
requeue "${job}_1"
await '[ $(finished) -ge 9 ]'
scancel "${job}_2" && await "$idle"
[ "$(finished)" -lt 24 ] || { echo "the cancelled job had already ended"; exit 1; }
submit "${run[@]}" && await "$idle"
ccrtools run --status results | jq -ec '{done, waiting} | select(.done == 24)'
[ "$(cat results/manifest/*.log | jq -s 'map(select(.outcome == "done")) | length')" = 24 ]
cmp <(ccrtools frames results | jq -c '[.source, .frame, .names]') <(ccrtools run archive | jq -c '[.source, .frame, .names]')
[ "$(srun --cpus-per-task=1 --ntasks=1 ccrtools doctor | grep -c ' 1 cores for this job')" = 1 ]
echo "Nothing was lost, and nothing was done twice."
