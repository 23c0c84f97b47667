name: perfrepro dashboard
description: Tests one stack, submits it to CDash if there is one, and keeps its results.

inputs:
  stack:
    description: The stack to test
    required: true
  base:
    description: A stack to compare it against in the same job
    default: ""
  labels:
    description: The repros to run, with commas between the labels; by default all but the slow ones
    default: ""
  cdash-url:
    description: Where to submit; nothing is sent without it
    default: ""
  cdash-token:
    description: The token for submitting
    default: ""

runs:
  using: composite
  steps:
    - uses: mamba-org/setup-micromamba@v3
      with:
        init-shell: none
        # The action fails if its binary is there already, and a runner empties this folder for each job.
        micromamba-binary-path: ${{ runner.temp }}/micromamba-bin/micromamba
    - shell: bash
      run: ci/bootstrap.sh packages
    # A cache's key may hold no comma.
    - id: job
      shell: bash
      env:
        JOB: ${{ inputs.stack }}${{ inputs.labels }}
      run: echo "name=${JOB//,/+}" >>"$GITHUB_OUTPUT"
    # A hosted runner's outbox would end with the job, so it goes from one run's cache to the next.
    - if: inputs.cdash-url != '' && runner.environment == 'github-hosted'
      uses: actions/cache/restore@v6
      with:
        path: .cache/outbox
        key: outbox/${{ steps.job.outputs.name }}/${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: outbox/${{ steps.job.outputs.name }}/
    - if: inputs.cdash-url != ''
      shell: bash
      env:
        CDASH_URL: ${{ inputs.cdash-url }}
        CDASH_TOKEN: ${{ inputs.cdash-token }}
      run: ctest -S ci/resubmit.cmake || echo "::warning::Earlier builds still wait for CDash"
    - shell: bash
      env:
        PERFREPRO_STACK: ${{ inputs.stack }}
        PERFREPRO_BASE_STACK: ${{ inputs.base }}
        PERFREPRO_LABELS: ${{ inputs.labels }}
        CDASH_URL: ${{ inputs.cdash-url }}
        CDASH_TOKEN: ${{ inputs.cdash-token }}
      run: ctest -S ci/dashboard.cmake -V --output-on-failure --no-compress-output
    - if: always() && inputs.cdash-url != '' && runner.environment == 'github-hosted'
      uses: actions/cache/save@v6
      with:
        path: .cache/outbox
        key: outbox/${{ steps.job.outputs.name }}/${{ github.run_id }}-${{ github.run_attempt }}
    - if: always()
      shell: bash
      run: if [ -f build/report.md ]; then cat build/report.md >>"$GITHUB_STEP_SUMMARY"; fi
    - if: always()
      uses: actions/upload-artifact@v7
      with:
        name: perfrepro-${{ inputs.stack }}${{ inputs.labels && '-' }}${{ inputs.labels }}
        include-hidden-files: true
        path: |
          build/junit.xml
          build/report.html
          build/results
          build/sweeps
          .cache/outbox
