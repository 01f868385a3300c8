name: CI

on:
  push:
  pull_request:
  # Dependencies are not pinned, so a monthly run shows when a new release breaks a chapter.
  schedule:
    - cron: "17 5 1 * *"

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    # Debian, for its chromium and R. The grader's sandbox needs namespaces, which a plain container forbids.
    container:
      image: python:3.11-bookworm
      options: --privileged
    steps:
      - uses: actions/checkout@v4
      - run: bash .ci/run
