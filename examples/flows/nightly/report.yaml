# yaml-language-server: $schema=../../../schemas/flow.schema.json
#
# One report: it is triaged, and if it is a bug, fixed and offered as a pull request.
name: report
objective: Handle one bug report.
input:
  type: object
  required: [number, title, body]
steps:
  - id: triage
    agent: default
    does: |
      Triage the report. Say `bug` if it shows a fault that a test can show too, and else `unclear`.
      List the source and test files that a fix would change or add.
    output:
      type: object
      required: [kind, reason, files]
      properties:
        kind: { enum: [bug, unclear] }
        reason: { type: string }
        files: { type: array, items: { type: string } }

  - id: route
    branch: { on: triage.kind, cases: [bug, unclear] }

  - id: left
    when: unclear
    effects: []
    run: |
      jq '{outcome: "left for a person, \(.upstream[0].output.reason)"}'

  - id: task
    when: bug
    effects: []
    run: |
      jq '.flowInput + {files: .upstream[0].output.files}'

  - id: fix
    flow: fix.yaml
    isolate: true               # gives {branch, subject, body, value, runId}

  - id: push
    run: git push --quiet origin "$(jq -r '.upstream[0].output.branch')"

  - id: offer
    uses: fix
    run: |
      set -e
      input=$(cat)
      field() { printf %s "$input" | jq -r "$1"; }
      fix='.upstream[] | select(.nodeId == "fix") | .output'
      url=$(gh pr create --head "$(field "$fix.branch")" --title "$(field "$fix.subject")" \
        --body "Fixes #$(field .flowInput.number).

      $(field "$fix.body")")
      jq -n --arg url "$url" '{outcome: $url}'
