#!/usr/bin/env bash
# Checks formatting, lints and types. usage: ci/lint.sh BUILD_FOLDER CUDA_STACK
# The build folder must have the tests configured. The stack's repros are compiled on the way, so
# this is also the check that the CUDA path builds, which needs no GPU.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
build=$(realpath "$1")
stack=$2

tracked() { git ls-files -z --cached --others --exclude-standard -- "$@"; }

echo "== clang-format, shellcheck, ruff and mypy"
tracked '*.cpp' '*.hpp' | xargs -0 clang-format --dry-run --Werror
tracked '*.sh' .ci/run 'tests/fakes/*' | xargs -0 shellcheck
tools=$build/python-tools
[[ -d $tools ]] || python3 -m pip install --quiet --target "$tools" 'ruff==0.14.*' 'mypy==1.18.*'
"$tools/bin/ruff" format --check --no-cache .
"$tools/bin/ruff" check --no-cache .
tracked '*.py' ':!tests' |
  PYTHONPATH=$tools xargs -0 python3 -m mypy --strict --no-site-packages --ignore-missing-imports --cache-dir "$build/mypy"

echo "== the CUDA path, against $stack"
program=$("$build/bin/perfrepro" build cross_map_lrn2d --stack "$stack" --force)
stack_build=${program%/repros/*}
grep --quiet 'PERFREPRO_HAS_CUDNN=1' "$stack_build/compile_commands.json" ||
  { echo "the CUDA path was left out: the headers of CUDA and cuDNN were not found" >&2; exit 1; }

echo "== clang-tidy"
python3 ci/tidy.py "$build" "$stack_build"
