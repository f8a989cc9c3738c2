name: cflow
description: Judges a pull request by running its tests on the old code and the new.

inputs:
  binary:
    description: A cflow-cli to use, as a path or a name on PATH. By default it is built and cached.
    default: ""
  install-only:
    description: "`true` builds and caches the binary, and judges nothing."
    default: "false"
  kind-from-title:
    description: "`false` ignores the kind that a title such as `fix: round down` declares."
    default: "true"
  refactor:
    description: "`true` asks only that the old tests pass, as `check --refactor` does."
    default: "false"
  scope:
    description: The files, folders or globs that may change, one a line. By default any may.
    default: ""
  token:
    description: Fetches the base branch and reads the reviews. The tests do not get it.
    default: ${{ github.token }}
  verify:
    description: The command that runs the tests, in place of the policy's or a detected one.
    default: ""
  working-directory:
    description: The folder in which the check runs.
    default: .

outputs:
  outcome:
    description: "`pass`, `released`, `hold`, `fail`, `inconclusive` or `error`."
    value: ${{ steps.judge.outputs.outcome || steps.prepare.outputs.outcome }}
  sarif:
    description: The path of the findings as SARIF. Empty if the check did not run.
    value: ${{ steps.judge.outputs.sarif }}
  json:
    description: The path of the result as JSON. Empty if the check did not run.
    value: ${{ steps.judge.outputs.json }}
  receipt:
    description: The path of the evidence as an unsigned in-toto statement. Empty if there is none.
    value: ${{ steps.judge.outputs.receipt }}

# Values reach the scripts as variables, never as shell text. `-I` keeps the pull request's files
# off Python's import path.
runs:
  using: composite
  steps:
    - name: Identify the source of cflow
      id: source
      if: inputs.binary == ''
      shell: bash
      run: python3 -IB "$GITHUB_ACTION_PATH/action" identify

    - name: Restore cflow
      id: cache
      if: inputs.binary == ''
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.source.outputs.root }}
        key: ${{ steps.source.outputs.key }}

    # Not from the workspace, where the pull request could choose the toolchain and its flags.
    - name: Build cflow
      if: inputs.binary == '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      env:
        CFLOW_WEB: skip
        INSTALL_ROOT: ${{ steps.source.outputs.root }}
      run: |
        cd "$GITHUB_ACTION_PATH"
        cargo install --locked --path crates/cflow-cli --root "$INSTALL_ROOT"

    # Now, and not when the job ends: by then the pull request's code could have replaced it.
    - name: Cache cflow
      if: inputs.binary == '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.source.outputs.root }}
        key: ${{ steps.source.outputs.key }}

    # The only step with the token. Its process has ended before any test starts.
    - name: Fetch the base and read the reviews
      id: prepare
      if: inputs.install-only != 'true'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_TOKEN: ${{ inputs.token }}
      run: python3 -IB "$GITHUB_ACTION_PATH/action" prepare

    - name: Judge the change
      id: judge
      if: inputs.install-only != 'true'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_BINARY: ${{ inputs.binary || steps.source.outputs.binary }}
        INPUT_KIND_FROM_TITLE: ${{ inputs.kind-from-title }}
        INPUT_PLAN: ${{ steps.prepare.outputs.plan }}
        INPUT_REFACTOR: ${{ inputs.refactor }}
        INPUT_SCOPE: ${{ inputs.scope }}
        INPUT_VERIFY: ${{ inputs.verify }}
      run: python3 -IB "$GITHUB_ACTION_PATH/action" judge
