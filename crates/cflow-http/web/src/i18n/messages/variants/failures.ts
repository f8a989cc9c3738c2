import { dictionary } from "../../locale";

/** What the gate finds of a test or a check that fails. */
export const failures = dictionary({
  "complaints-not-comparable": [
    "It fails with the change and without it, and cflow cannot compare what it says each time.",
    "无论有没有此改动，它都失败，而 cflow 无法比较两次的输出。",
  ],
  "does-not-load": ["With the change, it cannot even be loaded.", "加上此改动后，它无法加载。"],
  "earlier-turn": [
    "Earlier in the conversation, the agent left unproved edits to {paths}. They may be the cause of this:",
    "智能体在之前的对话中留下了对 {paths} 的未经证明的改动，它们可能导致了以下问题：",
  ],
  "exits-either-way": [
    "It fails with the change and without it. Only its exit code is known, which cannot tell an old failure from a new one.",
    "无论有没有此改动，它都失败。cflow 只知道它的退出码，无法区分是原有的失败还是新的失败。",
  ],
  "failed-before": ["It fails, as it did on the old code.", "它未能通过，在旧代码上也是如此。"],
  "failed-otherwise": [
    "It fails. On the old code it failed too, in another way.",
    "它未能通过。它在旧代码上也失败，但方式不同。",
  ],
  fails: ["It fails.", "它未能通过。"],
  "fails-as-asked": ["This new test fails, as was asked.", "这个新增的测试如要求的那样失败了。"],
  "fails-in-copy": [
    "It passes in the work tree, and fails in a temporary copy of the same files. So its failure on the old code shows nothing.",
    "它在工作区中通过，在同样文件的临时副本中却失败，因此它在旧代码上的失败不能说明问题。",
  ],
  "fails-otherwise-in-copy": [
    "It fails. The old code is tested in a temporary copy, where this fails for another reason even with the change. So nothing shows that it failed before.",
    "它未能通过。旧代码在临时副本中测试，而在那里即使加上改动，它也会因别的原因失败，因此无法说明它原本就失败。",
  ],
  "fails-with-change": ["It fails with the change.", "加上此改动后，它未能通过。"],
  "failure-accepted": [
    "It fails, as it did on the old code. A person has accepted that, until it passes again.",
    "它未能通过，在旧代码上也是如此。这已由人工接受，直到它再次通过为止。",
  ],
  flaky: [
    "On {stage}, it failed, and then passed though nothing had changed.",
    "在{stage}上，它先失败，之后在没有任何改动的情况下又通过了。",
  ],
  "hidden-fail": ["Hidden tests that did not pass: {count}.", "有 {count} 个隐藏测试未能通过。"],
  "known-failing": [
    "It fails, and the policy lists it as known to fail.",
    "它未能通过，策略已将其列为已知失败。",
  ],
  "new-complaint": [
    "This check has a complaint that it did not have on the old code.",
    "此检查报告了旧代码上没有的问题。",
  ],
  "no-longer-runs": [
    "This test ran on the old code, and is now {fate}.",
    "此测试在旧代码上会运行，现已{fate}。",
  ],
  "old-does-not-end": [
    "As it was written before the change, this test does not finish on the new code.",
    "按改动之前的写法，此测试在新代码上无法运行完毕。",
  ],
  "old-does-not-load": [
    "As it was written before the change, this test cannot be loaded with the new code.",
    "按改动之前的写法，此测试在新代码上无法加载。",
  ],
  "old-fails": [
    "As it was written before the change, this test fails on the new code.",
    "按改动之前的写法，此测试在新代码上失败。",
  ],
  "passes-unexpectedly": [
    "It is marked as an expected failure, and passes.",
    "它被标记为预期失败，却通过了。",
  ],
  "removed-and-passes": [
    "This test is now {fate}. As it was written before, it passes on the new code.",
    "此测试现已{fate}。按原来的写法，它在新代码上能通过。",
  ],
  "testers-test-fails": [
    "The tester wrote this test from the request, and it fails.",
    "此测试由测试者根据需求编写，它未能通过。",
  ],
});
