# Optional. A pull request can read its base branch's cache, but not another pull request's.
# Without this workflow, the first run of each builds cflow.
name: cflow cache

on:
  push:
    branches: [main]

permissions: {}

jobs:
  build-cflow:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      # The same commit as in cflow.yml.
      - uses: OWNER/cflow@main
        with:
          install-only: true
