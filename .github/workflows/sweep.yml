name: sweep

on:
  schedule:
    - cron: "43 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

env:
  PERFREPRO_BUILD: ${{ github.workspace }}/build
  PERFREPRO_CACHE: ${{ github.workspace }}/.cache
  PERFREPRO_MODEL: ${{ github.event_name == 'schedule' && 'Nightly' || 'Experimental' }}

jobs:
  releases:
    runs-on: ubuntu-24.04
    outputs:
      newest: ${{ steps.ask.outputs.newest }}
      previous: ${{ steps.ask.outputs.previous }}
    steps:
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - id: ask
        run: |
          pip install --quiet 'pip>=25.1'
          pip index versions torch --json |
            jq --raw-output '.versions | "newest=torch=\(.[0]),source=pip", "previous=torch=\(.[1]),source=pip"' >>"$GITHUB_OUTPUT"

  shard:
    needs: releases
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    steps:
      - uses: actions/checkout@v7
      - run: |
          ci/bootstrap.sh packages
          cmake -B build -G Ninja
          cmake --build build --target perfrepro
      # A finding fails the merged test, and not the shard that has it.
      - env:
          BASE: ${{ needs.releases.outputs.previous }}
          CANDIDATE: ${{ needs.releases.outputs.newest }}
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
        run: build/bin/perfrepro sweep "$BASE" "$CANDIDATE" --shard "$SHARD" -o shards || [ $? = 1 ]
      - uses: actions/upload-artifact@v7
        with:
          name: shard-${{ matrix.shard }}
          path: shards

  merge:
    needs: [releases, shard]
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    env:
      PERFREPRO_CMAKE_OPTIONS: -DPERFREPRO_SWEEP=shards
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v7
        with:
          pattern: shard-*
          path: shards
      - uses: ./.github/actions/dashboard
        with:
          stack: ${{ needs.releases.outputs.newest }}
          base: ${{ needs.releases.outputs.previous }}
          labels: sweep
          cdash-url: ${{ vars.CDASH_URL }}
          cdash-token: ${{ secrets.CDASH_TOKEN }}
