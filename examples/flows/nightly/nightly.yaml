# yaml-language-server: $schema=../../../schemas/flow.schema.json
#
# Turns open bug reports into pull requests, and sums up what became of each. It needs git, gh and
# jq. From cron, a systemd timer or a CI schedule:
#
#   cflow-cli flow run nightly.yaml --once "$(date +%F)"
name: nightly
objective: Fix the reported bugs, each on a branch of its own.
budget:
  time: 8h                      # for all reports together
limits:
  maxConcurrency: 2             # reports at a time
steps:
  - id: reports
    run: gh issue list --search 'label:bug -linked:pr' --limit 20 --json number,title,body
    effects: []

  - id: handled
    flow: report.yaml
    each: reports
    on_failure: continue        # a report that fails gives {error}, and the rest go on

  - id: summary
    uses: reports
    effects: []
    run: |
      jq -r '
        (.upstream[] | select(.nodeId == "handled") | .output) as $handled
        | .upstream[] | select(.nodeId == "reports") | .output
        | to_entries[]
        | $handled[.key] as $it
        | "#\(.value.number) \(.value.title): \($it.outcome // "failed, \($it.error.code)")"'
