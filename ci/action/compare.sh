#!/usr/bin/env bash
# The work of action.yml: compares HEAD with its base, writes the job summary, and ends with the
# status of `perfrepro compare`. The inputs come as variables, and are never run as shell code.
set -euo pipefail

summarise() { printf '%s\n\n' "$1" >>"$GITHUB_STEP_SUMMARY"; }

refuse() {
  echo "::error::$1"
  summarise "perfrepro compared nothing: $1"
  exit 2
}

# usage: split_words ARRAY INPUT_NAME TEXT
# xargs takes quotes and backslashes as a shell does, and expands nothing.
split_words() {
  xargs --no-run-if-empty printf '%s\0' <<<"${3//$'\\\n'/ }" >"$folder/words" ||
    refuse "the input '$2' has a quote that is not closed on its line."
  mapfile -d '' "$1" <"$folder/words"
}

# A pull request is checked out as a merge. Its first parent differs from it by the pull request
# alone, while the event may name an older commit of the base branch.
default_base() {
  local parents
  mapfile -t parents < <(git cat-file commit HEAD | sed -n '/^$/q; s/^parent //p')
  if [[ ${GITHUB_REF:-} == refs/pull/*/merge && $head == "${GITHUB_SHA:-}" && ${#parents[@]} == 2 ]]; then
    echo "${parents[0]}"
  elif [[ ${EVENT_BASE:-} =~ [^0] ]]; then # The push of a new branch has only zeros here.
    echo "$EVENT_BASE"
  fi
}

# Prints the commit of a revision, and fetches it if the checkout lacks it.
commit_of() {
  local depth=()
  git rev-parse --quiet --verify --end-of-options "$1^{commit}" && return
  # A depth would cut the history of a full checkout short.
  [[ $(git rev-parse --is-shallow-repository) == false ]] || depth=(--depth=1)
  git fetch --quiet --no-tags "${depth[@]}" -- origin "$1" && git rev-parse --verify 'FETCH_HEAD^{commit}'
}

folder=$(mktemp --directory "${RUNNER_TEMP:-/tmp}/perfrepro-XXXXXX")
command=() options=()
split_words command command "${INPUT_COMMAND:-}"
split_words options options "${INPUT_OPTIONS:-}"
workload=${INPUT_WORKLOAD:-}
if ((${#command[@]} > 0)); then
  [[ -z $workload ]] || refuse "give the input 'command' or 'workload', not both."
  command=(-- "${command[@]}")
else
  [[ -n $workload ]] || refuse "give the input 'command', such as 'python train.py', or 'workload'."
fi

# In a container job the workspace belongs to another user, and git would refuse it.
if [[ -n ${GITHUB_WORKSPACE:-} ]]; then
  settings=${GIT_CONFIG_COUNT:-0}
  export "GIT_CONFIG_KEY_$settings=safe.directory" "GIT_CONFIG_VALUE_$settings=$(
    top=$(pwd -P)
    until [[ -e $top/.git || $top == / ]]; do top=$(dirname "$top"); done
    echo "$top"
  )" GIT_CONFIG_COUNT=$((settings + 1))
fi

head=$(git rev-parse --verify HEAD) || refuse "this folder is not a git checkout; run actions/checkout first."
[[ ${GITHUB_EVENT_NAME:-} != pull_request_target || $head != "${GITHUB_SHA:-}" ]] ||
  refuse "under pull_request_target the checkout is the base branch, and not the pull request; use the event pull_request."
revision=${INPUT_BASE:-$(default_base)}
[[ -n $revision ]] || refuse "this event has no base; name a branch or a commit in the input 'base'."
base=$(commit_of "$revision") ||
  refuse "the base could not be fetched from origin. Check the input 'base', or give actions/checkout 'fetch-depth: 0'."

[[ $base != "$head" ]] || refuse "the base is the very commit that is checked out; name an earlier one in the input 'base'."

status=0
perfrepro compare ${workload:+"$workload"} "git=$(git rev-parse --short "$base")" "git=$(git rev-parse --short "$head")" \
  --json "$folder/result.json" "${options[@]}" "${command[@]}" || status=$?

if [[ -f $folder/result.json ]]; then
  echo "result=$folder/result.json" >>"$GITHUB_OUTPUT"
  perfrepro report "$folder/result.json" -o "$folder/summary.md"
  cat "$folder/summary.md" >>"$GITHUB_STEP_SUMMARY"
  perfrepro report "$folder/result.json" -o "$folder/report.html"
  echo "report=$folder/report.html" >>"$GITHUB_OUTPUT"
  if ((status == 0)) && grep --quiet '"verdict": *"inconclusive"' "$folder/result.json"; then
    echo "::warning::perfrepro could not tell whether every case kept its speed. Raise --budget, or add --strict to fail on this."
  fi
else
  summarise "perfrepro ended with status $status and no result. The step's log names the cause."
fi
((status == 0)) || echo "::error::perfrepro compare ended with status $status; see the job summary."
exit "$status"
