# yaml-language-server: $schema=../../schemas/flow.schema.json
#
# Fixes each reported bug on a branch of its own. One agent fixes, and another reviews.
#
#   cflow-cli flow run fix-bugs.yaml --each reports.jsonl --isolate
name: fix-bugs
objective: Fix a reported bug, and prove the fix with a test.
input:
  type: object
  required: [title, report]
  properties:
    title: { type: string }
    report: { type: string }
budget:
  time: 1h                      # for each report
steps:
  - id: fix
    agent: codex
    does: |
      Find the cause of the bug in the report, and fix it.
      Add a regression test that fails without the fix. Change nothing else.
    timeout: 20m                # for one try
    output:
      type: object
      required: [cause]
      properties:
        cause: { type: string }
    gate:
      scope: [src, tests]       # set this to your project's folders
      # verify: pytest -q       # without it, the command of cflow.toml, or a detected one
      attempts: 3               # findings and rejections go back to the agent
      review:
        agent: claude-code
        does: Reject a fix that only hides the symptom, or that special-cases its test.
