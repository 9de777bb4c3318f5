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
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run
  newest-postgres:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: sudo apt-get update && sudo apt-get install --yes pgbouncer
      - run: conda create --yes --override-channels --channel conda-forge --prefix "$RUNNER_TEMP/postgres" postgresql
      - run: PATH="$RUNNER_TEMP/postgres/bin:$PATH" cargo xtask python
