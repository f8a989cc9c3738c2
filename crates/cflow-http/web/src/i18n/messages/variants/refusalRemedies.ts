import { dictionary } from "../../locale";

/** What to do about a refusal whose code has too many causes for one piece of advice. */
export const refusalRemedies = dictionary({
  "assistant-silent": [
    "Raise Time for the assistant to answer, in Settings.",
    "在“设置”中调高“助手的应答时限”。",
  ],
  "attachment-not-text": ["Remove it, or save it as plain text.", "移除它，或将其另存为纯文本。"],
  "branch-name-blocked": ["Rename them, then choose Resume.", "重命名那些分支后，点击“继续运行”。"],
  "build-lacks-step": ["Use a build with all its features.", "改用包含全部功能的构建。"],
  "build-lacks-workers": [
    "Use a `cflow-cli` that was built with `--features temporal`.",
    "改用以 `--features temporal` 构建的 `cflow-cli`。",
  ],
  "check-folder-missing": ["Correct its `folder` in the policy.", "在策略中修正它的 `folder`。"],
  "choice-unknown": ["Use one of {choices}.", "请使用以下之一：{choices}。"],
  "clone-lacks-files": [
    "Let git reach that remote, or use a full clone.",
    "让 git 能访问该远程仓库，或改用完整克隆。",
  ],
  "file-not-read": [
    "Import the flow again, and choose that file when you are asked for it.",
    "重新导入流程，并在提示时选择该文件。",
  ],
  "flow-file-no-map": ["A flow file has `name` and `steps`.", "流程文件应包含 `name` 和 `steps`。"],
  "flow-file-not-brought": [
    "Publish that flow, and choose it under Flow to run.",
    "先发布那个流程，再在“要运行的流程”中选择它。",
  ],
  "folder-in-use": ["Decide again when that step has ended.", "待那个步骤结束后再作决定。"],
  "git-not-started": ["Install git, and put it on `PATH`.", "安装 git，并确保它在 `PATH` 中。"],
  "git-output-unreadable": [
    "Check that `git` on `PATH` works.",
    "检查 `PATH` 中的 `git` 能否正常运行。",
  ],
  "goal-blank": ["Say what the flow is to do.", "请写明流程要做什么。"],
  "id-unusable": ["Give a short name.", "请填写一个简短的名称。"],
  "input-too-large": ["Put the data in a file, and pass its path.", "将数据写入文件，只传递路径。"],
  "manifest-changed": ["Open it again, and read it.", "请重新打开并审阅。"],
  "manifest-file-taken": [
    "Choose another id, or edit the file by hand.",
    "换一个标识，或手动编辑该文件。",
  ],
  "manifest-in-list": ["Edit it by hand.", "请手动编辑该文件。"],
  "no-commit": ["Commit the project to git first.", "先将项目提交到 git。"],
  "no-repository": ["Run `git init`, and commit the project.", "运行 `git init`，并提交项目。"],
  "no-sandbox-here": [
    "Use Linux 5.19 or later, or a wrapping command in place of the sandbox.",
    "使用 Linux 5.19 或更高版本，或用包装命令代替沙箱。",
  ],
  "number-inexact": ["Put it in quotes.", "请为它加上引号。"],
  "operator-unknown": [
    "Use `$get`, `$at`, `$eq`, `$and` or `$or`.",
    "请使用 `$get`、`$at`、`$eq`、`$and` 或 `$or`。",
  ],
  "order-altered": [
    "Go on with the version that sent the step, or choose Cancel the run.",
    "用发出此步骤的版本继续，或点击“取消运行”。",
  ],
  "order-held-up": ["Remove the cause, then choose Resume.", "排除原因后，点击“继续运行”。"],
  "pattern-bad-glob": ["Correct it.", "请修正。"],
  "policy-refused": [
    "Correct that line. If it is right in the work tree, the fault is in the policy that the task began with: commit the correction by itself, and start the task again.",
    "修正该行。若工作区中该行无误，则问题出在任务开始时的策略：先单独提交修正，再重新开始任务。",
  ],
  "queue-name-unusable": [
    "Give the name that the workers were started with.",
    "填写启动工作机时使用的名称。",
  ],
  "queue-unserved": [
    "In a clone of the project, run `cflow-cli worker --temporal {server} --queue {queue}`. Then choose Resume.",
    "在项目的克隆中运行 `cflow-cli worker --temporal {server} --queue {queue}`，再点击“继续运行”。",
  ],
  "remote-unknown": [
    "Add one that the workers reach too, with `git remote add`.",
    "用 `git remote add` 添加一个工作机也能访问的远程仓库。",
  ],
  "report-too-large": ["Use a test command that runs fewer tests.", "改用运行较少测试的命令。"],
  "request-unfit": ["Correct it, and try again.", "请修改后重试。"],
  "resource-holds-secret": [
    "Name the variable or the file that holds the secret instead.",
    "改为填写存放该密钥的环境变量或文件。",
  ],
  "restore-failed": ["Remove the cause, and try again.", "排除原因后重试。"],
  "run-copy-gone": [
    "Choose Cancel the run if it has not ended, and start another.",
    "若运行尚未结束，请点击“取消运行”，再重新运行。",
  ],
  "run-has-no-workers": ["Choose Cancel the run.", "点击“取消运行”。"],
  "sandbox-fails": [
    "Turning the network off needs user namespaces. Allow them, or use a wrapping command.",
    "断网需要用户命名空间。请启用它，或改用包装命令。",
  ],
  "scope-entry-refused": [
    "Name a file, folder or pattern in the project, such as `src` or `tests/**/*.py`.",
    "填写项目内的文件、文件夹或通配符，例如 `src` 或 `tests/**/*.py`。",
  ],
  "scope-too-long": ["Name folders or patterns.", "改为填写文件夹或通配符。"],
  "settings-file-is-link": ["Edit it by hand.", "请手动编辑该文件。"],
  "step-id-unusable": ["Shorten it.", "请缩短该标识。"],
  "step-named-input": ["Give the step another id.", "为该步骤换一个标识。"],
  "temporal-settings-unusable": [
    "Correct the address, the `TEMPORAL_*` variables or `temporal.toml`.",
    "修正地址、`TEMPORAL_*` 环境变量或 `temporal.toml`。",
  ],
  "too-many-ignored": ["Keep bulk data outside the project.", "将大批量数据放到项目之外。"],
  "too-much-to-send": [
    "Commit large files or have git ignore them, or set the step's Queue of workers to `local`.",
    "提交大文件或让 git 忽略它们，或将此步骤的“工作机队列”设为 `local`。",
  ],
  "tree-too-large": ["Have git ignore what is generated.", "让 git 忽略生成的文件。"],
  "worker-has-no-sandbox": [
    "Use a worker with Linux 5.19 or later.",
    "改用 Linux 5.19 或更高版本的工作机。",
  ],
  "worker-lost": [
    "If it made edits, they are on that machine, under `aside` or `worktrees` in cflow's home.",
    "若它作过修改，可在那台机器上 cflow 主目录的 `aside` 或 `worktrees` 中找到。",
  ],
  "worker-not-told": [
    "Cancel the activity `{activity}` at the Temporal server, if it still runs.",
    "若活动 `{activity}` 仍在运行，请在 Temporal 服务器上取消它。",
  ],
  "wrap-fails": [
    "Try it by hand, with `/bin/sh -c 'exit 42'` after it.",
    "在它后面加上 `/bin/sh -c 'exit 42'`，手动试运行。",
  ],
  "wrap-meets-sandbox": [
    "Keep one of them, in the flow and in the policy.",
    "在流程和策略中只保留其中一项。",
  ],
  "wrap-needs-unix": ["Run cflow under WSL.", "请在 WSL 中运行 cflow。"],
});
