name: 修复
objective: Fix things
input: { type: object }
limits: { maxConcurrency: 3 }
budget: { time: 2h, tokens: 1000, cost: 1.5 }
resources: [{ id: db, type: database, access: write, required: false }]
x-shared: &safe { effects: [] }
steps:
  - id: 读取
    extract: { from: input.files, encoding: gb18030, max_chars: 100, all: true }
  - id: sort
    name: What is it? 😀
    branch: { on: 读取.kind, cases: { bug: It is broken, no: It is not }, default: other, agent: codex }
  - id: fix
    when: bug
    agent: codex
    model: large
    does_file: task.md
    files: [README.md]
    output: { type: object }
    gate: { scope: [src], verify: make test, kind: change, acceptance: [It works], attempts: 2, review: { agent: gemini, does: Be strict } }
    isolate: true
    on_failure: tell
  - id: lint
    <<: *safe
    run: |
      cargo clippy
      echo done
    env: { LEVEL: 2 }
    each: input.crates
    timeout: 90
    retry: { attempts: 2, backoff: 1s }
    on_failure: continue
  - { id: ship, needs: [fix, lint], join: any, uses: [读取], approval: Ship it? }
  - { id: tell, value: null }
