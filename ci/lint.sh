#!/usr/bin/env bash
# Checks formatting, lints and types. usage: ci/lint.sh BUILD_FOLDER CUDA_STACK
# The build folder must have the tests configured. A repro is compiled for the stack on the way, so
# this is also the check that the CUDA path builds, which needs no GPU.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
build=$(realpath "$1")
stack=$2

tracked() { git ls-files -z --cached --others --exclude-standard -- "$@"; }

# Nearly all of clang-tidy's time goes on libraries' headers, so it is given a few files that include
# all the rest.
includes_of() { tracked "$@" | while IFS= read -r -d '' file; do printf '#include "%s"\n' "$PWD/$file"; done; }

# Each repro gets a namespace, once its headers have been read outside of it.
all_torch_code() {
  local sources=("$PWD"/repros/*/repro.cpp "$PWD"/tests/repros/*/*.cpp "$PWD"/tests/consumer/*.cpp
    "$PWD"/benchmarks/*/*/repro.cpp) file index=0
  echo '#define PERFREPRO_REPRO_NAME "any"'
  echo '#include <perfrepro/repro.hpp>'
  grep --no-filename '^#include <' "${sources[@]}" | sort --unique
  includes_of 'repros/*.hpp' repros/distributed/ranks.cpp 'common/harness/torch/*.cpp' 'common/harness/replay/*.cpp'
  for file in "${sources[@]}"; do
    printf 'namespace repro%d {\n#include "%s"\n}\n' $((index++)) "$file"
  done
}

echo "== clang-format, shellcheck, ruff, mypy and actionlint"
tracked '*.cpp' '*.hpp' '*.h' | xargs -0 clang-format --dry-run --Werror
tracked '*.sh' .ci/run tests/fakes/micromamba | xargs -0 shellcheck
tools=$build/lint-tools
[[ -d $tools/python ]] || python3 -m pip install --quiet --target "$tools/python" 'ruff==0.14.*' 'mypy==1.18.*'
"$tools/python/bin/ruff" format --check --no-cache .
"$tools/python/bin/ruff" check --no-cache .
# A repro.py is a test, as `reduce` wrote it.
tracked '*.py' ':!tests' ':!repros/*/repro.py' | PYTHONPATH=$tools/python xargs -0 python3 -m mypy --strict \
  --no-site-packages --ignore-missing-imports --cache-dir "$tools/mypy"
PATH=$PATH:$tools/conda/bin
command -v actionlint >/dev/null ||
  micromamba create --yes --quiet --root-prefix "$tools/mamba" --prefix "$tools/conda" -c conda-forge actionlint
actionlint

echo "== each folder uses only those before it"
layers=(support view machine model judge measure ops matrix workloads studies report cli)
# usage: forbid FOLDER LAYER...
forbid() {
  local IFS='|'
  if grep --recursive --extended-regexp --include='*.?pp' "^#include \"(${*:2})/" "$1"; then
    echo "$1 must not use these" >&2
    exit 1
  fi
}
for index in "${!layers[@]}"; do
  folder=common/${layers[index]}
  [[ -d $folder ]] || folder=${layers[index]}
  forbid "$folder" "${layers[@]:index+1}" harness/driver harness/sampling
done
forbid common/harness "${layers[@]:4:2}" "${layers[@]:7}"

# A unity build hides a missing include, since another file of the target has usually made up for it.
compile_each_file_alone() {
  echo "== each source file by itself"
  tracked 'common/*.cpp' 'matrix/*.cpp' ':!common/harness/torch' ':!common/harness/replay' ':!matrix/project' |
    xargs -0 -I {} ${CMAKE_CXX_COMPILER_LAUNCHER:+"$CMAKE_CXX_COMPILER_LAUNCHER"} "${CXX:-c++}" -std=c++17 -fsyntax-only \
      -I. -Icommon -Icommon/harness/include "-I$build/generated" '-DPERFREPRO_VERSION=""' -c {}
}

# usage: tidy BUILD_FOLDER FILE [OPTION...]
tidy() {
  clang-tidy --quiet --config-file=.clang-tidy --extra-arg-before=-std=gnu++17 --extra-arg=-Wno-error \
    --extra-arg=-Wreserved-identifier \
    --extra-arg=-fno-caret-diagnostics "--extra-arg=-I$PWD/common/harness/include" -p "$@"
}

# usage: tidy_as_target BUILD_FOLDER TARGET_FOLDER [OPTION...] <SOURCE
# The source is put beside that target's unity file, whose flags clang-tidy then takes for it.
tidy_as_target() {
  cat >"$2/Unity/unity_all_cxx.cxx"
  tidy "$1" "$2/Unity/unity_all_cxx.cxx" "${@:3}"
}

lint_code_built_once() {
  echo "== clang-tidy, on the code that is built once, read as C++20"
  includes_of 'common/*.cpp' 'matrix/*.cpp' ':!common/harness/torch' ':!common/harness/replay' ':!matrix/project' ':!common/view' |
    tidy_as_target "$build" "$build/common/CMakeFiles/perfrepro.dir" --extra-arg=-std=c++20
  includes_of 'common/view/*.cpp' |
    tidy_as_target "$build" "$build/common/CMakeFiles/perfrepro_view.dir" --extra-arg=-std=c++20
  includes_of 'tests/*_test.cpp' 'repros/input_pipeline/*.cpp' ':!*/repro.cpp' |
    tidy_as_target "$build" "$build/tests/CMakeFiles/package_tests.dir"
  # Each has a main() of its own.
  for program in benchmarks/*.cpp; do
    includes_of "$program" | tidy_as_target "$build" "$build/tests/CMakeFiles/package_tests.dir"
  done
}

lint_code_built_for_a_stack() {
  echo "== the CUDA path, against $stack"
  local program stack_build
  program=$("$build/bin/perfrepro" build cross_map_lrn2d --stack "$stack" --force | tail -n 1)
  stack_build=${program%/repros/*}
  grep --quiet 'PERFREPRO_HAS_CUDNN=1' "$stack_build/compile_commands.json" ||
    { echo "the CUDA path was left out: the headers of CUDA and cuDNN were not found" >&2; exit 1; }
  grep --quiet 'PERFREPRO_HAS_NCCL=1' "$stack_build/compile_commands.json" ||
    echo "the NCCL part was left out: it needs the headers of a CUDA Toolkit"

  echo "== clang-tidy, on the code that is built for a stack"
  # Clang cannot read GCC's precompiled header.
  mkdir -p "$tools/stack"
  sed 's/-include [^ ]*cmake_pch.hxx//; s/-x c++-header//' "$stack_build/compile_commands.json" >"$tools/stack/compile_commands.json"
  tidy "$tools/stack" matrix/project/nvidia_abi_check.cpp
  all_torch_code | tidy_as_target "$tools/stack" "$stack_build/CMakeFiles/harness.dir"
}

lint_code_built_once &
lint_code_built_for_a_stack
compile_each_file_alone
wait $!
