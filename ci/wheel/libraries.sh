#!/usr/bin/env bash
# Builds static copies of the libraries that perfrepro needs into PREFIX, each with its licence. It
# is for the manylinux image, whose own packages are too old. usage: ci/wheel/libraries.sh PREFIX
set -euo pipefail
prefix=$(realpath --canonicalize-missing "$1")
scratch=$(mktemp --directory)
trap 'rm -rf "$scratch"' EXIT

# usage: add NAME ARCHIVE [CMAKE_OPTION...]
add() {
  local source=$scratch/$1
  mkdir -p "$source" "$prefix/share/licenses/$1"
  curl --fail --silent --show-error --location --retry 3 "https://github.com/$2" |
    tar --extract --gzip --strip-components=1 --directory "$source"
  cp "$source"/L[Ii][Cc][Ee]* "$prefix/share/licenses/$1"
  cmake -S "$source" -B "$source-build" -DCMAKE_BUILD_TYPE=Release -DCMAKE_POSITION_INDEPENDENT_CODE=ON \
    -DBUILD_SHARED_LIBS=OFF -DBUILD_TESTING=OFF "-DCMAKE_INSTALL_PREFIX=$prefix" "${@:3}"
  cmake --build "$source-build" --parallel "$(nproc)" --target install
}

add benchmark google/benchmark/archive/refs/tags/v1.7.1.tar.gz -DBENCHMARK_ENABLE_TESTING=OFF -DBENCHMARK_ENABLE_WERROR=OFF
add boost boostorg/boost/releases/download/boost-1.86.0/boost-1.86.0-cmake.tar.gz '-DBOOST_INCLUDE_LIBRARIES=headers;math'
add cli11 CLIUtils/CLI11/archive/refs/tags/v2.4.2.tar.gz -DCLI11_BUILD_TESTS=OFF -DCLI11_BUILD_EXAMPLES=OFF -DCLI11_BUILD_DOCS=OFF
add fmt fmtlib/fmt/archive/refs/tags/9.1.0.tar.gz -DFMT_TEST=OFF -DFMT_DOC=OFF
add googletest google/googletest/archive/refs/tags/v1.14.0.tar.gz -DBUILD_GMOCK=OFF
add json nlohmann/json/archive/refs/tags/v3.11.3.tar.gz -DJSON_BuildTests=OFF
add tomlplusplus marzer/tomlplusplus/archive/refs/tags/v3.4.0.tar.gz
add yaml yaml/libyaml/archive/refs/tags/0.2.5.tar.gz -DCMAKE_POLICY_VERSION_MINIMUM=3.5
