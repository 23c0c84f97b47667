name: tests

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  tests:
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 60
    steps:
      - run: apt-get update -qq && apt-get install -qq bzip2 ca-certificates git
      - uses: actions/checkout@v7
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - uses: actions/cache@v6
        with:
          path: |
            ~/.cache/ccache
            ~/.cache/perfrepro/bytecode
            ~/.cache/perfrepro/stacks
          key: tests-${{ hashFiles('matrix/stacks.json') }}-${{ github.sha }}
          restore-keys: tests-${{ hashFiles('matrix/stacks.json') }}-
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE" && .ci/run
      - run: ctest --test-dir build -L long-test --output-on-failure
