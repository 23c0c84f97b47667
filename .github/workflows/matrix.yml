name: matrix

on:
  pull_request:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
    inputs:
      tier:
        description: A tier of matrix/stacks.json
        default: nightly

permissions:
  contents: read

env:
  PERFREPRO_BUILD: ${{ github.workspace }}/build
  PERFREPRO_MODEL: ${{ github.event_name == 'schedule' && 'Nightly' || 'Experimental' }}

jobs:
  plan:
    runs-on: ubuntu-24.04
    outputs:
      cpu: ${{ steps.jobs.outputs.cpu }}
      cuda: ${{ steps.jobs.outputs.cuda }}
    steps:
      - uses: actions/checkout@v7
      - id: jobs
        env:
          TIER: ${{ inputs.tier || (github.event_name == 'schedule' && 'nightly') || 'pull-request' }}
        run: |
          for device in cpu cuda; do
            echo "$device=$(cmake "-DSTACKS=$TIER" "-DDEVICE=$device" -DAS=json -P ci/matrix_jobs.cmake)"
          done >>"$GITHUB_OUTPUT"

  # Hosted runners differ from job to job, so these are gated by the base stack, not by latencies.
  cpu:
    needs: plan
    if: needs.plan.outputs.cpu != '[]'
    name: ${{ matrix.stack }}
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.plan.outputs.cpu) }}
    env:
      PERFREPRO_CACHE: ${{ github.workspace }}/.cache
    steps:
      - uses: actions/checkout@v7
      - uses: actions/cache@v6
        with:
          path: .cache/stacks
          key: stacks-${{ matrix.stack }}-${{ matrix.base }}-${{ hashFiles('matrix/stacks.json') }}
      - uses: ./.github/actions/dashboard
        with:
          stack: ${{ matrix.stack }}
          base: ${{ matrix.base }}
          cdash-url: ${{ github.event_name != 'pull_request' && vars.CDASH_URL || '' }}
          cdash-token: ${{ secrets.CDASH_TOKEN }}

  frameworks:
    if: github.event_name == 'schedule'
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    env:
      PERFREPRO_CACHE: ${{ github.workspace }}/.cache
    steps:
      - uses: actions/checkout@v7
      - uses: ./.github/actions/dashboard
        with:
          stack: cpu-2.10
          labels: frameworks
          cdash-url: ${{ vars.CDASH_URL }}
          cdash-token: ${{ secrets.CDASH_TOKEN }}

  # Never for a pull request, whose code would run on our own machines. Their stacks, baselines and
  # unsent builds stay in the runner's own cache folder from job to job.
  cuda:
    needs: plan
    if: needs.plan.outputs.cuda != '[]' && vars.PERFREPRO_GPU_RUNNER != '' && github.event_name != 'pull_request'
    name: ${{ matrix.stack }}
    runs-on: ${{ vars.PERFREPRO_GPU_RUNNER }}
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.plan.outputs.cuda) }}
    steps:
      - uses: actions/checkout@v7
      - uses: ./.github/actions/dashboard
        with:
          stack: ${{ matrix.stack }}
          base: ${{ matrix.base }}
          cdash-url: ${{ vars.CDASH_URL }}
          cdash-token: ${{ secrets.CDASH_TOKEN }}
