# yaml-language-server: $schema=../../schemas/flow.schema.json
#
# Tests a commit, drafts its release notes, and tags it once a person agrees.
# If the tests fail, the result is a diagnosis instead. Nothing is pushed.
#
#   cflow-cli flow run release.yaml --input '{"tag": "v1.2.0"}'
#   cflow-cli runs show RUN --step notes
#   cflow-cli runs approve RUN
name: release
objective: Tag a tested release, with notes that a person has read.
input:
  type: object
  required: [tag]
  properties:
    tag: { type: string, pattern: "^v[0-9][0-9A-Za-z.-]*$" }
steps:
  - id: commit                  # what is tested is what gets tagged, however late the approval
    run: |
      test -z "$(git status --porcelain)" || { echo "Commit your changes first."; exit 1; }
      git rev-parse HEAD
    output: { type: string }
    effects: []

  - id: test
    run: make test              # set this to your project's command
    timeout: 30m
    on_failure: diagnose

  - id: diagnose                # runs only if `test` fails, and gets its error
    agent: default
    does: The tests failed. Read the error and the code, and name the likely cause.
    output:
      type: object
      required: [cause]
      properties:
        cause: { type: string }

  - id: log                     # the commits since the last tag
    needs: [test]
    run: |
      last=$(git describe --tags --abbrev=0 2>/dev/null)
      git log --format='%s' "${last:+$last..}HEAD"
    effects: []

  - id: notes
    agent: default
    does: Write release notes for users from these commit subjects. Leave out internal changes.
    output:
      type: object
      required: [notes]
      properties:
        notes: { type: string }

  - id: confirm                 # the run waits here, and needs no live process
    approval: Tag the release with the output of `notes`?

  - id: tag                     # has effects, so after a crash a person decides if it runs again
    uses: [commit, notes]
    run: |
      python3 -c '
      import json, subprocess, sys
      given = json.load(sys.stdin)
      outputs = {step["nodeId"]: step["output"] for step in given["upstream"]}
      tag, notes = given["flowInput"]["tag"], outputs["notes"]["notes"]
      subprocess.run(["git", "tag", "--cleanup=whitespace", "-m", notes, tag, outputs["commit"]], check=True)
      print(tag)'
