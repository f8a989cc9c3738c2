import { dictionary } from "../../locale";

/** Why the tests do not prove a change, or not as the kind of change that it is said to be. */
export const proof = dictionary({
  "accepts-anything": [
    "This test calls the new code, and would accept any result.",
    "此测试调用了新代码，但会接受任何结果。",
  ],
  "auditor-rejected": ["The auditor rejected the change.", "审计者否决了此改动。"],
  "auditor-silent": [
    "The policy asks for a review by `{auditor}`, and there is none.",
    "策略要求由 `{auditor}` 审查，但还没有它的审查结果。",
  ],
  "control-waived": [
    "A person granted a bypass, so nothing shows that a test needs the change.",
    "此改动已获人工豁免，因此没有测试来证明它。",
  ],
  "edit-unnoticed": [
    "Tests run this edit, but none fails when it alone is taken back. The policy requires one that does.",
    "有测试运行到这处改动，但单独撤回它时没有测试失败，而策略要求有这样的测试。",
  ],
  "edits-unmapped": [
    "The policy requires a test for every edit, and cflow could not tell whether these have one: {edits}.",
    "策略要求每处改动都有测试，而 cflow 无法判断这些改动是否满足：{edits}。",
  ],
  "kind-edits-behaviour": [
    "The kind of change is given as “{declared}”, but these edits change behaviour: {edits}.",
    "声明的改动类型是“{declared}”，但这些改动改变了行为：{edits}。",
  ],
  "kind-is-another": [
    "The kind of change is given as “{declared}”, but it is “{actual}”.",
    "声明的改动类型是“{declared}”，实际却是“{actual}”。",
  ],
  "lines-unrun": [
    "The policy requires a test to run every edit, and none runs these lines: {lines}.",
    "策略要求每处改动都被测试运行到，而没有测试运行这些行：{lines}。",
  ],
  "no-area": [
    "This file is in no area of the policy, so no test command was run for it.",
    "此文件不属于策略中的任何区域，因此没有为它运行测试命令。",
  ],
  "no-new-test-fails": [
    "The change is to add a test that fails, and no new test does.",
    "此改动应当添加一个会失败的测试，但没有新增的测试失败。",
  ],
  "no-witness": [
    "No test proves the change: none passes with it and fails without it.",
    "没有测试能证明此改动：没有哪个测试在有改动时通过、无改动时失败。",
  ],
  "not-gutted": [
    "This test cannot be loaded without the change. To see whether it runs the new code, cflow tried to have the new functions raise an error, and could not.",
    "没有此改动，这个测试就无法加载。为确认它确实运行了新代码，cflow 尝试把新函数改成只会报错，但没有成功。",
  ],
  "nothing-changed": [
    "No file has changed since the task began.",
    "任务开始以来，没有任何文件发生改动。",
  ],
  "outside-folder": [
    "This file lies outside the folder in which the tests ran, and may not have been tested.",
    "此文件位于运行测试的文件夹之外，可能没有被测试到。",
  ],
  "proof-not-run": ["The tests have not been run for this work yet.", "尚未为这项工作运行测试。"],
  "proof-stale": [
    "The files, or a bypass, have changed since the tests were run.",
    "运行测试之后，文件或豁免又有变化。",
  ],
  "reads-source": [
    "This test runs none of the changed code, and seems to read the source as text.",
    "此测试没有运行任何改动的代码，似乎只是把源码当作文本来读。",
  ],
  "refactor-needs-person": [
    "The change is said to be a refactoring. The old tests pass, but only a person can tell that behaviour is the same.",
    "此改动被声明为重构。旧测试都能通过，但行为是否不变只能由人判断。",
  ],
  "refactor-uncovered": [
    "The change is said to be a refactoring. The old tests pass, but were not seen to run all of {edits}.",
    "此改动被声明为重构。旧测试都能通过，但未见它们完整运行这些改动：{edits}。",
  ],
  "survives-gutting": [
    "This test needs the new code in order to load, but still passes when the new functions only raise an error. So it does not prove the change.",
    "此测试需要新代码才能加载，但把新函数改成只会报错之后，它仍然通过，因此不能证明此改动。",
  ],
});
