name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
      - run: .ci/run

  # The whole suite needs MPI, Unix's signals and Debian's packages.
  other-systems:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    env:
      BENCHOPT_RAISE_ON_ERROR: "1"
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
      - run: python -m pip install -r requirements.txt pytest hypothesis
      - run: >
          python -m pytest tests/test_other_programs.py tests/test_operators.py tests/test_penalties.py
          tests/test_losses.py tests/test_users_problems.py
      - run: python -m benchopt run . -d simulated -s AMO --no-display
