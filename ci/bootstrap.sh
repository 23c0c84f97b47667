#!/usr/bin/env bash
# From a fresh Debian 12 or Ubuntu 24.04 to a result: installs what is missing, builds, and runs.
set -euo pipefail

usage() {
  cat >&2 <<'END'
usage: ci/bootstrap.sh repros [OPTION...]   run the repros; options go to `perfrepro run`
       ci/bootstrap.sh tests [OPTION...]    run the project's own tests; options go to ctest
       ci/bootstrap.sh packages [NAME...]   only install what building needs, and these packages
PERFREPRO_BUILD names the build folder (default: build).
END
  exit 2
}

is_installed() {
  case "$1" in
    # These may just as well come from pip, conda or a module system.
    g++) command -v "${CXX:-g++}" >/dev/null ;;
    ccache | cmake | git | shellcheck | clang-format | clang-tidy) command -v "$1" >/dev/null ;;
    chromium) command -v chromium google-chrome >/dev/null ;;
    ninja-build) command -v ninja >/dev/null ;;
    python3-pip) python3 -c 'import pip' 2>/dev/null || command -v uv >/dev/null ;;
    *) [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$1" 2>/dev/null) == installed ]] ;;
  esac
}

install_missing() {
  local missing=() package as_root=()
  for package in "$@"; do
    is_installed "$package" || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  if ! command -v apt-get >/dev/null; then
    echo "There is no apt-get here. CMake will say if the equivalent of any of these is missing: ${missing[*]}"
    return 0
  fi
  echo "Installing with apt-get: ${missing[*]}"
  if ((EUID != 0)); then
    command -v sudo >/dev/null || { echo "That needs root: install them, then run this again." >&2; exit 3; }
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# The first argument is the target, and the rest go to CMake.
build() {
  local generator=()
  [[ -f $build_folder/CMakeCache.txt ]] || generator=(-G Ninja)
  cmake -S "$root" -B "$build_folder" "${generator[@]}" "${@:2}"
  cmake --build "$build_folder" --parallel "$cores" --target "$1"
}

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build_folder=${PERFREPRO_BUILD:-$root/build}
# nproc would take OMP_NUM_THREADS for the answer.
cores=$(env -u OMP_NUM_THREADS nproc)
packages=(ca-certificates cmake g++ ninja-build python3-pip libbenchmark-dev libboost-dev libcli11-dev
  libfmt-dev libgtest-dev libjpeg-dev libtomlplusplus-dev libyaml-dev nlohmann-json3-dev zlib1g-dev)

mode=${1:-}
shift || usage
case "$mode" in
  repros)
    install_missing "${packages[@]}"
    # `run` builds the repros itself, and gives the first verdicts before it has built them all.
    build perfrepro
    exec "$build_folder/bin/perfrepro" run "$@"
    ;;
  tests)
    # Ubuntu has Chromium only as a snap, which the report's test cannot use.
    if grep --quiet '^ID=debian' /etc/os-release; then packages+=(chromium); fi
    install_missing "${packages[@]}" git libgmock-dev libvalijson-dev libxml2-utils
    build all -DPERFREPRO_BUILD_TESTS=ON
    echo "Set-up and building took $SECONDS s."
    exec ctest --test-dir "$build_folder" -L self-test --no-tests=error --output-on-failure --parallel "$cores" "$@"
    ;;
  packages) install_missing "${packages[@]}" "$@" ;;
  *) usage ;;
esac
