# Not `language: rust`: that installs the repository's root, which is a workspace.
- id: cflow
  name: cflow
  description: Judges a commit by running its tests on the old code and the new. Needs cflow-cli on PATH.
  language: script
  entry: hooks/pre-commit.sh
  stages: [pre-commit]
  pass_filenames: false
  # Otherwise a commit that only deletes files is skipped.
  always_run: true
  minimum_pre_commit_version: 3.2.0
