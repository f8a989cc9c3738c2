# yaml-language-server: $schema=../../schemas/flow.schema.json
#
# Reviews the current branch: file by file if the change is risky, and else in one summary.
# It changes nothing.
#
#   cflow-cli flow run review-branch.yaml
name: review-branch
objective: Review a branch before it is merged.
limits:
  maxConcurrency: 4
steps:
  - id: changes                 # prints a list of {path, diff}
    run: |
      python3 - <<'END'
      import json, os, subprocess

      def diff(*args):
          command = ["git", "diff", "--relative", os.environ["BASE"] + "...HEAD", *args]
          return subprocess.check_output(command, text=True, errors="replace")

      paths = filter(None, diff("--name-only", "-z").split("\0"))
      print(json.dumps([{"path": path, "diff": diff("--", path)} for path in paths]))
      END
    env: { BASE: main }         # the branch to compare with
    effects: []                 # safe to repeat after a crash

  - id: risk                    # an agent chooses the case, and the ledger keeps its reason
    branch:
      cases:
        high: It touches authentication, money, stored data, concurrency or a public interface.
        low: It changes only docs, tests, names or formatting, or nothing.
      default: high

  - id: close-look
    when: risk.high
    each: changes               # once for each file, which it gets as `item`
    agent: default              # an agent may only read, unless it has more `effects`
    does: Review the change to the file in `item`. List only real defects, each with its line.
    output:
      type: object
      required: [path, defects]
      properties:
        path: { type: string }
        defects: { type: array, items: { type: string } }
    retry: 2
    on_failure: continue        # one failed file does not stop the rest

  - id: summary
    when: risk.low
    agent: default
    does: Say in two sentences what the branch changes.
    output:
      type: object
      required: [summary]
      properties:
        summary: { type: string }
