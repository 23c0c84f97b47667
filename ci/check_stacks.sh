#!/usr/bin/env bash
# Installs stacks one at a time, runs a repro on each on the CPU, and prints what it loaded. This
# shows without a GPU that a CUDA stack installs, builds, and loads the CUDA and cuDNN that it names.
#   ci/check_stacks.sh [STACK|TIER...]     by default, every CUDA stack of the matrix
# PERFREPRO names the command. Stacks go into a scratch folder under TMPDIR, which needs 10 GiB.
# The exit status is 1 if a stack failed. One that no index has is reported, and is no failure.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
perfrepro=${PERFREPRO:-$root/${PERFREPRO_BUILD:-build}/bin/perfrepro}
command -v "$perfrepro" >/dev/null ||
  { echo "$perfrepro is missing: build it first, or set PERFREPRO" >&2; exit 2; }

selection=("-DSTACKS=pull-request;nightly;historical" -DDEVICE=cuda)
(($# == 0)) || selection=("-DSTACKS=$(IFS=';' && echo "$*")")
stacks=$(cmake "${selection[@]}" -P "$root/ci/matrix_jobs.cmake" | cut -f1)

scratch=$(mktemp -d)
export PERFREPRO_CACHE=$scratch/cache
# The command also removes what it built against a stack, which may lie outside the cache.
remove_stacks() { "$perfrepro" stacks remove all >/dev/null 2>&1; }
trap 'remove_stacks || true; rm -rf "$scratch"' EXIT

# The first text under this key in the result.
result() { sed -n "s/^ *\"$1\": \"\(.*\)\",\{0,1\}\$/\1/p" "$scratch/result.json" | sed -n 1p; }

# Prints one line about a stack, and fails if the stack does.
check() {
  local stack=$1 status=0 needs_cuda
  rm -f "$scratch/result.json"
  # The command itself turns a version that is not the stack's into an error.
  "$perfrepro" run conv2d/forward --stack "$stack" --device cpu --budget 1 --processes 1 \
    --no-history --json "$scratch/result.json" >"$scratch/log" 2>&1 || status=$?
  if ((status == 77)); then
    echo "$stack: not available: $(result reason)"
    return
  fi
  # Status 1 may mean only that an old release is slow, which is not the question here.
  if ((status > 1)) || grep --quiet '"verdict": "\(wrong\|error\)"' "$scratch/result.json"; then
    echo "$stack: FAILED with exit status $status"
    tail -n 30 "$scratch/log" >&2
    return 1
  fi
  local cuda cudnn
  cuda=$(result cuda) cudnn=$(result cudnn)
  needs_cuda=$(cmake "-DSTACKS=$stack" -DDEVICE=cuda -P "$root/ci/matrix_jobs.cmake")
  if [[ $needs_cuda && ! $cuda ]]; then
    echo "$stack: FAILED: it ran, but did not tell which CUDA it loaded"
    return 1
  fi
  # Some old wheels have it built in, and tell its release only on a GPU.
  [[ ! $needs_cuda ]] || cudnn=${cudnn:-not reported}
  echo "$stack: loaded torch $(result torch)${cuda:+, CUDA $cuda}${cudnn:+, cuDNN $cudnn}"
}

failed=0
previous=
while IFS= read -r stack; do
  # Neighbours that differ only in cuDNN, as their names tell, share one install of torch.
  [[ ${stack%-dnn*} == "$previous" ]] || remove_stacks
  previous=${stack%-dnn*}
  check "$stack" </dev/null || failed=1
done <<<"$stacks"
exit "$failed"
