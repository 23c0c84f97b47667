#!/usr/bin/env bash
# Checks formatting, lints and types. usage: ci/lint.sh BUILD_FOLDER CUDA_STACK
# The build folder must have the tests configured. A repro is compiled for the stack on the way, so
# this is also the check that the CUDA path builds, which needs no GPU.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
build=$(realpath "$1")
stack=$2

tracked() { git ls-files -z --cached --others --exclude-standard -- "$@"; }

# Nearly all of clang-tidy's time goes on LibTorch's headers, so one file holds all code that
# includes them. Each repro gets a namespace, once its headers have been read outside of it.
all_torch_code() {
  local sources=("$PWD"/repros/*/repro.cpp "$PWD"/tests/repros/*/*.cpp "$PWD"/tests/consumer/*.cpp) file index=0
  echo '#define PERFREPRO_REPRO_NAME "any"'
  echo '#include <perfrepro/repro.hpp>'
  grep --no-filename '^#include <' "${sources[@]}" | sort --unique
  printf '#include "%s"\n' "$PWD"/repros/*/*.hpp "$PWD"/repros/distributed/ranks.cpp "$PWD"/common/harness/torch/*.cpp
  for file in "${sources[@]}"; do
    printf 'namespace repro%d {\n#include "%s"\n}\n' $((index++)) "$file"
  done
}

echo "== clang-format, shellcheck, ruff, mypy and actionlint"
tracked '*.cpp' '*.hpp' '*.h' | xargs -0 clang-format --dry-run --Werror
tracked '*.sh' .ci/run 'tests/fakes/*' | xargs -0 shellcheck
tools=$build/lint-tools
[[ -d $tools/python ]] || python3 -m pip install --quiet --target "$tools/python" 'ruff==0.14.*' 'mypy==1.18.*'
"$tools/python/bin/ruff" format --check --no-cache .
"$tools/python/bin/ruff" check --no-cache .
tracked '*.py' ':!tests' | PYTHONPATH=$tools/python xargs -0 python3 -m mypy --strict \
  --no-site-packages --ignore-missing-imports --cache-dir "$tools/mypy"
PATH=$PATH:$tools/conda/bin
command -v actionlint >/dev/null ||
  micromamba create --yes --quiet --root-prefix "$tools/mamba" --prefix "$tools/conda" -c conda-forge actionlint
actionlint

echo "== the CUDA path, against $stack"
program=$("$build/bin/perfrepro" build cross_map_lrn2d distributed --stack "$stack" --force | tail -n 1)
stack_build=${program%/repros/*}
grep --quiet 'PERFREPRO_HAS_CUDNN=1' "$stack_build/compile_commands.json" ||
  { echo "the CUDA path was left out: the headers of CUDA and cuDNN were not found" >&2; exit 1; }
grep --quiet 'PERFREPRO_HAS_NCCL=1' "$stack_build/compile_commands.json" ||
  echo "the NCCL part was left out: it needs the headers of a CUDA Toolkit"

echo "== clang-tidy"
# Clang cannot read GCC's precompiled header.
mkdir -p "$tools/stack"
sed 's/-include [^ ]*cmake_pch.hxx//; s/-x c++-header//' "$stack_build/compile_commands.json" >"$tools/stack/compile_commands.json"
# Beside the harness's unity file, whose flags clang-tidy then takes for it.
torch_code=$stack_build/CMakeFiles/harness.dir/Unity/unity_all_cxx.cxx
all_torch_code >"$torch_code"
{
  printf '%s\n' "$tools/stack" "$torch_code" "$tools/stack" "$PWD/matrix/project/nvidia_abi_check.cpp"
  sed -n 's/^ *"file": "\(.*\)",\?$/\1/p' "$build/compile_commands.json" |
    while read -r file; do printf '%s\n' "$build" "$file"; done
} | xargs --delimiter '\n' --max-args 2 --max-procs "$(nproc)" \
  clang-tidy --quiet --config-file=.clang-tidy --extra-arg-before=-std=gnu++17 \
  --extra-arg=-Wno-error --extra-arg=-fno-caret-diagnostics -p
