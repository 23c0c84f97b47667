name: perfrepro dashboard
description: Tests one stack, submits it to CDash if there is one, and keeps its results.

inputs:
  stack:
    description: The stack to test
    required: true
  base:
    description: A stack to compare it against in the same job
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
    - uses: mamba-org/setup-micromamba@v2
      with:
        init-shell: none
    - shell: bash
      run: ci/bootstrap.sh packages
    - shell: bash
      env:
        PERFREPRO_STACK: ${{ inputs.stack }}
        PERFREPRO_BASE_STACK: ${{ inputs.base }}
        CDASH_URL: ${{ inputs.cdash-url }}
        CDASH_TOKEN: ${{ inputs.cdash-token }}
      run: ctest -S ci/dashboard.cmake -V --output-on-failure --no-compress-output
    - if: always()
      shell: bash
      run: if [ -f build/report.md ]; then cat build/report.md >>"$GITHUB_STEP_SUMMARY"; fi
    - if: always()
      uses: actions/upload-artifact@v4
      with:
        name: perfrepro-${{ inputs.stack }}
        include-hidden-files: true
        path: |
          build/junit.xml
          build/report.html
          build/results
          .cache/outbox
