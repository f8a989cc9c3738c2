flowDraft:
  flowId: hello-world
  revision: 1
  name: Hello World
  objective: Make a small greeting page.
  inputContract:
    type: object
    properties:
      name: { type: string, title: Name, default: World }
      pageStyle: { type: string, title: Page style, enum: [illustrated, plain] }
  nodes:
    - { id: theme, kind: cf-call, name: Choose a theme, executor: cflow-demo, cfRef: { cfId: hello-theme, version: 1.0.0 } }
    - id: style-branch
      kind: branch
      name: Which style?
      cond: { $get: pageStyle }
      cases: [illustrated, plain]
      defaultCase: illustrated
    - { id: html-frame, kind: cf-call, name: Draw the frame, executor: cflow-demo, cfRef: { cfId: hello-frame, version: 1.0.0 } }
    - { id: greeting, kind: cf-call, name: Write the greeting, executor: cflow-demo, cfRef: { cfId: hello-greeting, version: 1.0.0 } }
    - { id: join, kind: join, mode: all }
    - { id: assemble, kind: cf-call, name: Assemble the page, executor: cflow-demo, cfRef: { cfId: hello-assemble, version: 1.0.0 } }
    - { id: plain-page, kind: cf-call, name: Write a plain page, executor: cflow-demo, cfRef: { cfId: hello-plain, version: 1.0.0 } }
    - { id: output, kind: output, outputId: result }
  edges:
    - { id: edge-1, from: $entry, to: theme }
    - { id: edge-2, from: theme, to: style-branch }
    - { id: edge-3, from: style-branch, to: html-frame, when: { outcome: branch-case, caseId: illustrated } }
    - { id: edge-4, from: style-branch, to: greeting, when: { outcome: branch-case, caseId: illustrated } }
    - { id: edge-5, from: html-frame, to: join }
    - { id: edge-6, from: greeting, to: join }
    - { id: edge-7, from: join, to: assemble }
    - { id: edge-8, from: assemble, to: output }
    - { id: edge-9, from: style-branch, to: plain-page, when: { outcome: branch-case, caseId: plain } }
    - { id: edge-10, from: plain-page, to: output }
cfDrafts:
  - { cfId: hello-theme, revision: 1, name: Choose a theme, does: "Choose a title, and a `pageStyle` of `illustrated` or `plain`." }
  - { cfId: hello-frame, revision: 1, name: Draw the frame, does: Write the HTML frame of an illustrated page. }
  - { cfId: hello-greeting, revision: 1, name: Write the greeting, does: Write one friendly greeting. }
  - { cfId: hello-assemble, revision: 1, name: Assemble the page, does: Put the greeting into the frame. }
  - { cfId: hello-plain, revision: 1, name: Write a plain page, does: Write a plain HTML page with a greeting. }
