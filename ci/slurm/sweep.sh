#!/usr/bin/env bash
# Submits a sweep as a job array, one shard a task, and a job that then merges the shards.
set -euo pipefail

if (($# < 4)) || [[ ! $2 =~ ^[1-9][0-9]*$ ]]; then
  cat >&2 <<'END'
usage: ci/slurm/sweep.sh FOLDER SHARDS BASE CANDIDATE [SWEEP_OPTION...] [-- SBATCH_OPTION...]
FOLDER and the perfrepro on PATH must be visible to every node. The options after -- are for the
array's tasks, such as --gpus=1.
END
  exit 2
fi
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
perfrepro=$(command -v perfrepro) || { echo "perfrepro is not on PATH" >&2; exit 2; }
folder=$(realpath --canonicalize-missing "$1")
shards=$2
shift 2
words=()
while (($# > 0)) && [[ $1 != -- ]]; do
  words+=("$1")
  shift
done
shift || true
mkdir -p "$folder"

# A task that is requeued goes on from its last whole batch.
array=$(sbatch --parsable --job-name perfrepro --array "1-$shards" --exclusive --requeue \
  --output "$folder/shard-%a.log" "$@" "$here/sweep_task.sh" "$perfrepro" "$shards" -o "$folder" "${words[@]}")
merge=$(sbatch --parsable --job-name perfrepro-merge --dependency "afterany:${array%%;*}" \
  --output "$folder/merge.log" "$here/sweep_task.sh" "$perfrepro" 0 --merge "$folder")
echo "job array ${array%%;*} runs $shards shards; job ${merge%%;*} then writes $folder/report.html"
