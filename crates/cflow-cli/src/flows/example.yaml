# Try it: cflow-cli flow test FILE --input '{"mood": "formal"}'
name: greet
input:
  type: object
  properties:
    mood: { enum: [formal, casual] }
steps:
  - id: day                # a step follows the one above it
    run: date +%A          # its input is JSON on stdin; its stdout is its output
    effects: []            # safe to repeat after a crash
  - id: tone
    branch: { on: input.mood, cases: [formal, casual], default: casual }
  - id: formal
    when: tone.formal
    value: Good day.
  - id: casual
    when: tone.casual
    value: Hi!
  - id: letter
    needs: [formal, casual]
    uses: [day]
    run: cat               # prints all that a step is given
    effects: []
