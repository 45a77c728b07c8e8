#!/usr/bin/env bash
# Train on one node:  sbatch train.sbatch ccr tags.csv [options of ccrtools train]
# First run `ccrtools doctor --fetch` on the login node, and point CCRTOOLS_CACHE at scratch space.
# If the job is killed, runs out of time or is requeued, submit the same again: it goes on from its last checkpoint.
#SBATCH --job-name=ccrtools-train
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --gpus-per-node=1
#SBATCH --cpus-per-task=8
#SBATCH --mem-per-cpu=2G
#SBATCH --time=12:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail
exec torchrun --nproc-per-node="${PROCESSES:-${SLURM_GPUS_ON_NODE:-1}}" \
    --rdzv-backend=c10d --rdzv-endpoint=127.0.0.1:0 --local-addr=127.0.0.1 -m ccrtools train "$@"
