#!/usr/bin/env bash
# Submits the matrix as a job array, one stack a task, and a job that then merges the results.
set -euo pipefail

if (($# < 2)); then
  cat >&2 <<'END'
usage: ci/slurm/submit.sh FOLDER STACK|TIER... [-- SBATCH_OPTION...]
FOLDER must be new, and visible to every node. The options are for the array's tasks, such as
--gpus=1. SBATCH_PARTITION and sbatch's other variables apply to the merging job too.
END
  exit 2
fi
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
folder=$(realpath --canonicalize-missing "$1")
shift
stacks=""
while (($# > 0)) && [[ $1 != -- ]]; do
  stacks+="${stacks:+;}$1"
  shift
done
shift || true

[[ -n $stacks ]] || { echo "name at least one stack or tier" >&2; exit 2; }
[[ ! -e $folder/jobs.tsv ]] || { echo "$folder holds an earlier run: name a new folder" >&2; exit 2; }
mkdir -p "$folder"
cmake "-DSTACKS=$stacks" -P "$here/../matrix_jobs.cmake" >"$folder/jobs.tsv"
count=$(wc -l <"$folder/jobs.tsv")

# Slurm runs a copy of each script, so they are told where the originals are. --exclusive keeps
# other jobs from disturbing the timings.
array=$(sbatch --parsable --job-name perfrepro --array "1-$count" --exclusive --chdir "$folder" \
  --output task-%a.log "$@" "$here/task.sh" "$here/.." "$folder")
merge=$(sbatch --parsable --job-name perfrepro-merge --dependency "afterany:${array%%;*}" \
  --chdir "$folder" --output merge.log "$here/merge.sh" "$folder" "$here/..")
echo "job array ${array%%;*} runs $count stacks; job ${merge%%;*} then writes $folder/report.html"
