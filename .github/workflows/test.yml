name: Test

on:
  push:
    branches: ["**"]
  pull_request:

permissions:
  contents: read

concurrency:
  group: test-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - os: ubuntu-latest
            python: "3.11"
            ffmpeg: sudo apt-get update && sudo apt-get install --yes --no-install-recommends ffmpeg
          - os: macos-latest
            python: "3.13"
            ffmpeg: brew install ffmpeg
          - os: windows-latest
            python: "3.13"
            ffmpeg: choco install ffmpeg --no-progress
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: ${{ matrix.ffmpeg }}
      - run: python -m pip install ".[test]"
      - name: Run the tests
        # With CI set, they would insist on data and programs that a runner lacks.
        run: env -u CI python -m pytest
        shell: bash
        env:
          PYTHONSAFEPATH: "1"
          PYTHONUTF8: "1"
