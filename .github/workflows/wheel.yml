name: wheel

on:
  pull_request:
    paths: [pyproject.toml, CMakeLists.txt, cmake/**, ci/wheel/**, .github/workflows/wheel.yml]
  push:
    branches: [main]
    tags: [v*]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  # pyproject.toml names the manylinux image, and the check that the installed wheel must pass.
  wheel:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - run: pipx run build --sdist
      # From the source archive, so that a file which that lacks fails the build.
      - run: pipx run --spec 'cibuildwheel==4.*' cibuildwheel --output-dir dist dist/*.tar.gz
      - uses: actions/upload-artifact@v7
        with:
          name: dist
          path: dist
          if-no-files-found: error
