# yaml-language-server: $schema=../../../schemas/flow.schema.json
#
# Fixes one bug under the gate. A second turn of the agent reviews the fix.
name: fix
objective: Fix a reported bug, and prove the fix with a test.
steps:
  - id: fix
    agent: default
    does: Fix the bug in the report, and add a test that fails without the fix.
    timeout: 20m                # for one try
    sandbox:
      network: agent            # the agent reaches its model, and the tests reach nothing
    gate:
      scope: [src, tests]       # set this to your project's folders
      scope_from: input.files   # what the triage named, which must lie within those
      review:
        agent: default
        does: Reject a fix that only hides the symptom, or that special-cases its test.
