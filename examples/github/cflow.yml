# Copy this to .github/workflows, and make the job `cflow` a required check.
name: cflow

on:
  pull_request:
    # `edited` covers a change of the base branch, and so of the policy.
    types: [opened, synchronize, reopened, edited]
  pull_request_review:
    types: [submitted, edited, dismissed]
  merge_group:

permissions:
  contents: read
  pull-requests: read

concurrency:
  group: cflow-${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  # Give this job no `if`: GitHub counts a skipped job as a passed check.
  cflow:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false

      # Install what your tests need here.

      # Pin this to a commit.
      - uses: OWNER/cflow@main
