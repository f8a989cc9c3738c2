# Copy this to .github/workflows, and make the job `cflow` a required check.
name: cflow

on:
  pull_request:
    # `edited` covers a change of the title, and of the base branch and so of the policy.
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
      - uses: actions/checkout@d23441a48e516b6c34aea4fa41551a30e30af803 # v6.1.0
        with:
          persist-credentials: false

      # Install what your tests need here. Install the project itself as editable (`pip install -e`),
      # or the run on the old code imports the new.

      # Pin this to a commit.
      - uses: OWNER/cflow@main
