import { dictionary } from "../../locale";

/** Why a test command shows the gate too little, or nothing. */
export const runners = dictionary({
  "all-skipped": [
    "Every test was skipped, or is listed as known to fail.",
    "所有测试不是被跳过，就是被列为已知失败。",
  ],
  "changed-under-proof": [
    "This file changed while the tests ran, so their results may not hold for the files as they are now.",
    "测试运行期间此文件发生了变化，因此测试结果未必适用于当前的文件。",
  ],
  "ended-early": [
    "An old failure ends this command early, so the rest of it may not have run.",
    "一个原有的失败使此命令提前结束，其余部分可能没有运行。",
  ],
  "hidden-not-found": [
    "The test commands did not find the hidden tests, so none of them ran.",
    "测试命令没有找到隐藏测试，因此它们都没有运行。",
  ],
  "install-fails": ["The command that installs the dependencies fails.", "安装依赖的命令失败了。"],
  "no-junit-report": [
    "The command wrote no JUnit report at `{path}`.",
    "此命令没有在 `{path}` 写出 JUnit 报告。",
  ],
  "no-report": [
    "The command's test runner gave no report. Only its exit code is known, so it counts as one test.",
    "此命令的测试程序没有给出报告。cflow 只知道它的退出码，因此将它算作一个测试。",
  ],
  "no-runner": [
    "The command started no test runner that cflow knows. Only its exit code is known, so it counts as one test.",
    "此命令没有启动 cflow 能观察的测试程序。cflow 只知道它的退出码，因此将它算作一个测试。",
  ],
  "no-test-command": [
    "No test command was given, and the project's files suggest none.",
    "没有给出测试命令，也无法从项目的文件中推断出来。",
  ],
  "not-reached": [
    "It was not run, because a command before it failed.",
    "它之前的命令失败了，因此它没有运行。",
  ],
  "not-started": ["The command could not be started.", "命令未能启动。"],
  "nothing-loads": [
    "No test ran, because this cannot be loaded.",
    "它无法加载，因此没有运行任何测试。",
  ],
  "old-install-fails": [
    "The old dependencies could not be installed, so the old code ran with those of the work tree.",
    "无法安装旧的依赖，因此旧代码使用了工作区中的依赖。",
  ],
  "own-tests-skipped": [
    "The project's own test command could not be started, so only the agent's command was run.",
    "项目自身的测试命令未能启动，因此只运行了智能体给出的命令。",
  ],
  "pins-not-installed": [
    "The tests ran without the versions that this file pins: {packages}.",
    "运行测试时，此文件锁定的这些版本并未安装：{packages}。",
  ],
  "ran-no-test": ["The command ran no test.", "此命令没有运行任何测试。"],
  "run-timed-out": [
    "On {stage}, the command passed its time limit.",
    "在{stage}上，此命令超出了时限。",
  ],
  "runner-gone": [
    "The command starts a test runner on {stage}, and none with the whole change.",
    "此命令在{stage}上会启动测试程序，加上全部改动后却不再启动。",
  ],
  "runner-gone-in-control": [
    "The command starts a test runner on the new code, and none on the old.",
    "此命令在新代码上会启动测试程序，在旧代码上却不会。",
  ],
  "runner-stopped": [
    "The test runner stopped before this test had a result.",
    "此测试得出结果之前，测试程序就停止了。",
  ],
  "runner-unknown": [
    "cflow cannot see which tests this command runs, and it is not a script that the project already had in this form.",
    "cflow 看不到此命令运行了哪些测试，它也不是项目中原有且未被改动的脚本。",
  ],
  "tests-out-of-sight": [
    "The command runs the tests where cflow cannot watch them. Only its exit code is known, so it counts as one test.",
    "此命令在 cflow 观察不到的地方运行测试。cflow 只知道它的退出码，因此将它算作一个测试。",
  ],
  "tests-write": [
    "The tests write these files, so they do not count as changes: {paths}.",
    "这些文件由测试写出，因此不算作改动：{paths}。",
  ],
  "variables-dropped": [
    "The command drops the environment variables through which cflow watches the tests. Only its exit code is known, so it counts as one test.",
    "此命令清除了 cflow 用来观察测试的环境变量。cflow 只知道它的退出码，因此将它算作一个测试。",
  ],
});
