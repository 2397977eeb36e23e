name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-latest
    # Debian, whose chromium is an ordinary package.
    container: python:${{ matrix.python }}-bookworm
    timeout-minutes: 45
    strategy:
      matrix:
        python: ["3.11", "3.14"]
    steps:
      - uses: actions/checkout@v4
      - run: PYTHON=python${{ matrix.python }} bash .ci/run
  # The pins must have wheels for each system and Python that the README claims.
  wheels:
    runs-on: ubuntu-latest
    container: python:3.13-bookworm
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: make wheels
