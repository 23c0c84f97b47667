#!/usr/bin/env bash
# Builds perfrepro for action.yml from the action's own sources, unless the job has installed it.
# usage: install.sh plan      names the folder and the cache key of the build, if one is needed
#        install.sh install   builds it unless the cache had it, and puts it on the job's PATH
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
prefix=$RUNNER_TEMP/perfrepro

case "${1:-}" in
  plan)
    if command -v perfrepro; then exit 0; fi
    sources=$(find CMakeLists.txt cmake common matrix repros thresholds -type f -print0 | sort --zero-terminated |
      xargs -0 sha256sum /etc/os-release | sha256sum)
    printf 'prefix=%s\nkey=perfrepro-%s-%s\n' "$prefix" "$(uname -m)" "${sources%% *}" >>"$GITHUB_OUTPUT"
    ;;
  install)
    if [[ ! -x $prefix/bin/perfrepro ]]; then
      ci/bootstrap.sh packages
      cmake -B "$prefix-build" -G Ninja
      cmake --build "$prefix-build" --target perfrepro
      cmake --install "$prefix-build" --prefix "$prefix" >/dev/null
    fi
    echo "$prefix/bin" >>"$GITHUB_PATH"
    ;;
  *)
    echo "usage: install.sh plan|install" >&2
    exit 2
    ;;
esac
