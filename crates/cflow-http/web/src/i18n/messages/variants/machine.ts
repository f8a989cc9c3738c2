import { dictionary } from "../../locale";

/** What goes wrong with files, git and sandboxes. */
export const machine = dictionary({
  "branch-name-blocked": [
    "Other branches stand in the way of this branch's name.",
    "已有的分支与此分支名冲突。",
  ],
  "build-lacks-step": ["This build of cflow cannot do the step.", "此 cflow 构建无法执行该步骤。"],
  "changed-since-saved": [
    "It was left as it is: it has changed since cflow saved it.",
    "此路径保持原样：cflow 保存它之后，它又被修改过。",
  ],
  "clone-lacks-files": [
    "This partial clone lacks files of the base commit, and could not fetch them from this remote. Files missing: {count}.",
    "此部分克隆缺少基线提交中的 {count} 个文件，且无法从该远程仓库获取。",
  ],
  "executor-panicked": ["The code that does the step crashed.", "执行此步骤的代码崩溃了。"],
  "file-error": ["It could not be read or written.", "无法读取或写入。"],
  "folder-in-the-way": [
    "It was left as it is: a folder with files that are not saved stands in its place.",
    "此路径保持原样：它的位置上现在是一个文件夹，其中有未保存的文件。",
  ],
  "folder-in-use": [
    "Another step is working in the folder that this step's edits go into.",
    "此步骤的改动要写入的文件夹正被另一个步骤使用。",
  ],
  "folder-replaced": [
    "It was left as it is: a file or a link stands where its folder was.",
    "此路径保持原样：它所在文件夹的位置上现在是一个文件或链接。",
  ],
  "git-failed": ["Git failed.", "Git 执行失败。"],
  "git-not-started": ["Git could not be started.", "Git 未能启动。"],
  "git-output-unreadable": [
    "Git's output was cut short, or could not be read.",
    "Git 的输出不完整，或无法读取。",
  ],
  "no-commit": [
    "A private copy starts from `HEAD`, and there is no commit.",
    "独立副本要从 `HEAD` 开始，但还没有任何提交。",
  ],
  "no-repository": ["This is no git repository.", "此处不是 git 仓库。"],
  "no-sandbox-here": [
    "There is no sandbox here: this machine has no Landlock, or `CFLOW_SANDBOX` is `off`.",
    "本机无法提供沙箱：系统不支持 Landlock，或 `CFLOW_SANDBOX` 为 `off`。",
  ],
  "report-too-large": [
    "The tests reported more than 256 MiB of results.",
    "测试报告的结果超过了 256 MiB。",
  ],
  "restore-failed": ["It was left as it is, because of this:", "此路径保持原样，原因如下："],
  "run-copy-gone": [
    "The private copy is gone, with what was done there.",
    "独立副本连同其中的工作已不存在。",
  ],
  "sandbox-fails": ["No process could be started in the sandbox.", "无法在沙箱中启动进程。"],
  "task-still-open": [
    "This task is open, and has unproved changes in the work tree.",
    "此任务尚未结束，且在工作区中留有未经证明的改动。",
  ],
  "too-many-documents": [
    "One step reads at most {limit} files.",
    "一个步骤最多只能读取 {limit} 个文件。",
  ],
  "too-many-ignored": [
    "The temporary copy in which tests run takes at most {limit} files that git ignores.",
    "运行测试的临时副本最多只能容纳 {limit} 个被 git 忽略的文件。",
  ],
  "tree-too-large": [
    "A work tree may have at most {limit} files and folders, {maxDepth} folders deep.",
    "工作区最多只能有 {limit} 个文件和文件夹，且深度不超过 {maxDepth} 层。",
  ],
  "wrap-fails": [
    "The wrapping command did not run a command and pass its status on.",
    "包装命令没有运行传给它的命令并返回其状态。",
  ],
  "wrap-meets-sandbox": [
    "Both a wrapping command and a sandbox apply here, and neither works inside the other.",
    "此处同时设置了包装命令和沙箱，而两者不能嵌套使用。",
  ],
  "wrap-needs-unix": ["A wrapping command needs a Unix shell.", "包装命令需要 Unix shell。"],
});
