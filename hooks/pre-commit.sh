#!/bin/sh
# Judges the commit that is being made. Arguments go to `cflow-cli check`.
set -eu

skip() {
  echo "cflow: not judged, because $1."
  exit 0
}

git rev-parse --quiet --verify HEAD >/dev/null || skip "a first commit has no old code"
git rev-parse --quiet --verify MERGE_HEAD >/dev/null && skip "a merge brings in other commits"
git diff --cached --quiet && skip "nothing is staged"

if ! command -v cflow-cli >/dev/null; then
  echo "cflow: cflow-cli is not on PATH. Install it, or commit with SKIP=cflow." >&2
  exit 2
fi

# pre-commit sets unstaged edits aside, but leaves untracked files in the tree.
if [ -n "$(git ls-files --others --exclude-standard)" ]; then
  echo "cflow: untracked files are judged too, though they are not in the commit."
fi
exec cflow-cli check --base HEAD "$@"
