#!/usr/bin/env bash
# Merges the results of a job array, and fails unless every task passed. Given CI_FOLDER, it first
# sends the builds that CDash has not accepted. usage: merge.sh FOLDER [CI_FOLDER]
set -euo pipefail
if [[ -n ${2:-} && -n ${CDASH_URL:-} ]]; then
  ctest -S "$2/resubmit.cmake" || echo "some builds still wait for CDash"
fi
cd "$1"
task=0
status=0
results=()
while IFS=$'\t' read -r stack _; do
  task=$((task + 1))
  if [[ -d task-$task/results ]]; then
    results+=("task-$task/results")
    perfrepro=$(<"task-$task/perfrepro/command.txt")
  fi
  if [[ -e task-$task/passed ]]; then
    echo "$stack: passed"
  else
    echo "$stack: failed or did not finish; see task-$task.log"
    status=1
  fi
done <jobs.tsv

((${#results[@]} > 0)) || { echo "no task left a result" >&2; exit 3; }
"$perfrepro" report "${results[@]}" -o report.md
"$perfrepro" report "${results[@]}" -o report.html
exit "$status"
