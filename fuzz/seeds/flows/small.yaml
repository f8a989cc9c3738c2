steps:
  - { id: a, value: [1, 2.5, "x"] }
  - { id: b, each: a, run: cat, effects: [] }
