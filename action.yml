name: perfrepro
description: Compares the speed of a pull request with that of its base, and fails if it is slower.

inputs:
  command:
    description: The command to measure, such as `python train.py`. Quotes group words; no shell runs it.
    default: ""
  workload:
    description: A Python file with bench_ functions, a notebook, a pytest file or an asv suite, in place of a command
    default: ""
  base:
    description: The revision to compare against. By default, the pull request's base, or the commit before a push.
    default: ""
  options:
    description: Further options of `perfrepro compare`, such as `--tolerance 5 --strict`
    default: ""
  working-directory:
    description: The folder to run in
    default: .
  artifact:
    description: The name of the artifact that holds the HTML report, or empty for none
    default: perfrepro-report

outputs:
  result:
    description: The path of the JSON result
    value: ${{ steps.compare.outputs.result }}

runs:
  using: composite
  steps:
    - id: program
      shell: bash
      run: '"$GITHUB_ACTION_PATH/ci/action/install.sh" plan'
    - id: cache
      if: steps.program.outputs.key != ''
      uses: actions/cache/restore@v6
      with:
        path: ${{ steps.program.outputs.prefix }}
        key: ${{ steps.program.outputs.key }}
    - if: steps.program.outputs.key != ''
      shell: bash
      run: '"$GITHUB_ACTION_PATH/ci/action/install.sh" install'
    # Saved now, since a job that fails on a slowdown would save nothing at its end.
    - if: steps.program.outputs.key != '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v6
      with:
        path: ${{ steps.program.outputs.prefix }}
        key: ${{ steps.program.outputs.key }}
    - id: compare
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_WORKLOAD: ${{ inputs.workload }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_OPTIONS: ${{ inputs.options }}
        EVENT_BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
      run: '"$GITHUB_ACTION_PATH/ci/action/compare.sh"'
    - if: ${{ !cancelled() && inputs.artifact != '' && steps.compare.outputs.report != '' }}
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.artifact }}
        path: ${{ steps.compare.outputs.report }}
