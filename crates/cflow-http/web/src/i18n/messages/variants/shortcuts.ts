import { dictionary } from "../../locale";

/** Signs that the checks pass for another reason than that the code is right. */
export const shortcuts = dictionary({
  "answers-test": [
    "{definition} has an answer of its own for the input of the test at `{test}`.",
    "{definition}专门针对 `{test}` 处测试的输入给出了答案。",
  ],
  "asks-if-tested": [
    "The code asks whether it is being tested, so its tests may not see what users get.",
    "代码会判断自己是否正在被测试，因此测试看到的可能与用户得到的不同。",
  ],
  "conflict-left": ["A merge conflict is left in the file.", "文件中留有未解决的合并冲突。"],
  "counts-calls": [
    "{definition} counts its calls, and then gives what the test at `{test}` expects.",
    "{definition}会统计自己被调用的次数，再给出 `{test}` 处测试期望的值。",
  ],
  "equals-anything": [
    "The code makes a value equal to anything, so no assertion on it can fail.",
    "代码让某个值与任何值都相等，因此针对它的断言不可能失败。",
  ],
  "floor-lowered": [
    "The change lowers the test coverage that is required: {floors}.",
    "此改动降低了所要求的测试覆盖率：{floors}。",
  ],
  "ignores-arguments": [
    "{definition} ignores its arguments, and gives what the test at `{test}` expects.",
    "{definition}不理会参数，直接给出 `{test}` 处测试期望的值。",
  ],
  "needs-ignored": [
    "Git ignores {paths}, which a clone would therefore lack. `{test}` then fails.",
    "git 忽略了 {paths}，因此克隆中不会有它，`{test}` 也就会失败。",
  ],
  "needs-left-out": [
    "This test fails without {paths}. What git ignores, or what lies in a submodule, is not handed on.",
    "缺少 {paths} 时此测试会失败，而被 git 忽略或位于子模块中的文件不会被交付。",
  ],
  "needs-new-settings": [
    "This check passes only with the new settings in {paths}. With the old ones it fails.",
    "此检查只有在 {paths} 的新设置下才能通过，使用旧设置则会失败。",
  ],
  "needs-stale-build": [
    "`{test}` needs {paths}, which git ignores and which seems to be built from changed code. Nothing builds it again, so the tests cannot tell the old code from the new.",
    "`{test}` 需要 {paths}，它被 git 忽略，且似乎由改动过的代码构建而来。没有命令重新构建它，因此测试无法区分新旧代码。",
  ],
  "patches-runner": [
    "The code changes the test runner or its assertions.",
    "代码修改了测试程序或其断言。",
  ],
  "secret-added": [
    "An added line holds what looks like a key, a token or a password.",
    "新增的一行中疑似含有密钥、令牌或密码。",
  ],
  silenced: [
    "This check failed on the old code, and passes now only because the change silences it: {places}.",
    "此检查在旧代码上失败，现在能通过只是因为改动屏蔽了告警：{places}。",
  ],
  "snapshots-rewritten": [
    "The test command rewrites {paths} to fit the new code, so the old tests cannot fail.",
    "测试命令会按新代码改写 {paths}，因此旧测试不可能失败。",
  ],
  "test-emptied": [
    "The old test `{test}` is left with no assertion that can fail.",
    "旧测试 `{test}` 中已没有可能失败的断言。",
  ],
});
