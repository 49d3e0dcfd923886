#!/bin/sh
# One shard of `sluice eval run` or `sluice eval push replay` for each task of a Slurm array.
# Submit it from a directory that every node shares, with the arguments of `sluice eval`:
#
#   job=$(sbatch --parsable --array=1-16 slurm-array.sh run --tool sluice)
#   sbatch --wait --dependency="afterany:$job" --wrap 'sluice eval merge --tool sluice'
#
# For a replay, those are `push replay --arm hook` and `sluice eval push merge --arm hook`.
# To run shards 3 and 7 of those 16 again:
#
#   SLUICE_SHARD_COUNT=16 sbatch --array=3,7 slurm-array.sh run --tool sluice
#
#SBATCH --job-name=sluice-eval
#SBATCH --array=1-8
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=4
#SBATCH --mem=8G
#SBATCH --time=04:00:00
#SBATCH --output=sluice-eval-%A-%a.log
#SBATCH --open-mode=append
#SBATCH --requeue
set -eu

# Where Slurm does not confine a task to its cores, sluice would count all of the node's.
export RAYON_NUM_THREADS="${SLURM_CPUS_PER_TASK:-1}"

exec "${SLUICE:-sluice}" eval "$@"
