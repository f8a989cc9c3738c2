flowDraft:
  flowId: today
  name: Today
  nodes:
    - { id: day, kind: cf-call, cfRef: { cfId: "builtin:command.run", version: 1.0.0 }, toolInput: { command: date } }
    - { id: pick, kind: branch, cases: [a, b], cond: { $get: flowInput.kind } }
    - { id: ask, kind: cf-call, cfRef: { cfId: ask, version: 1.0.0 } }
    - { id: done, kind: output }
  edges:
    - { id: e1, from: $entry, to: day }
    - { id: e2, from: day, to: pick }
    - { id: e3, from: pick, to: ask, when: { outcome: branch-case, caseId: a } }
    - { id: e4, from: pick, to: done, when: { outcome: branch-case, caseId: b } }
    - { id: e5, from: ask, to: done }
cfDrafts:
  - { cfId: ask, name: Ask, does: Say what day it is., outputContract: { type: object } }
