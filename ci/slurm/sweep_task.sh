#!/usr/bin/env bash
# One job of sweep.sh: a shard, or with 0 shards the merging. usage: sweep_task.sh PERFREPRO SHARDS WORD...
set -euo pipefail
shard=()
(($2 == 0)) || shard=(--shard "$SLURM_ARRAY_TASK_ID/$2")
exec "$1" sweep "${shard[@]}" "${@:3}"
