#!/usr/bin/env bash
# One task of the job array: the dashboard for one line of jobs.tsv. usage: task.sh CI_FOLDER FOLDER
set -euo pipefail
folder=$2
IFS=$'\t' read -r PERFREPRO_STACK PERFREPRO_BASE_STACK < <(sed -n "${SLURM_ARRAY_TASK_ID}p" "$folder/jobs.tsv")
export PERFREPRO_STACK PERFREPRO_BASE_STACK PERFREPRO_BUILD=$folder/task-$SLURM_ARRAY_TASK_ID

ctest -S "$1/dashboard.cmake" -V --output-on-failure --no-compress-output
touch "$PERFREPRO_BUILD/passed"
