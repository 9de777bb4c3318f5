# Finds a change in an agent's logs or hooks before users do.
name: Agents
on:
  schedule:
    - cron: "17 4 * * 1"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  latest:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      # The clients run in a network namespace, which Ubuntu does not let a user make.
      - run: sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0
      - run: cargo xtask agents --latest
