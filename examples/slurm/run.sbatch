#!/usr/bin/env bash
# Name a whole archive:  sbatch run.sbatch ARCHIVE RESULTS [options of ccrtools run]
# Each task of each job takes one shard and one GPU. Set both "per-node" lines to the GPUs that your nodes have.
# If a job is killed, runs out of time or is requeued, submit the same again: only what is left is done.
#SBATCH --job-name=ccrtools-run
#SBATCH --array=1-8
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=2
#SBATCH --gpus-per-node=2
#SBATCH --cpus-per-task=8
#SBATCH --mem-per-cpu=1G
#SBATCH --time=12:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail
# Status 1 only means that some file was unreadable, which must not stop the node's other shards.
srun --kill-on-bad-exit=0 --wait=0 --cpus-per-task="$SLURM_CPUS_PER_TASK" \
    ccrtools run "$1" --results "$2" --shard slurm "${@:3}"
