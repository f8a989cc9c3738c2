import { dictionary } from "@/i18n/locale";

export const t = dictionary({
  agents: ["Agents", "智能体"],
  agentsHint: [
    "The programs that do a flow's tasks. They use their own sign-in; cflow stores no keys.",
    "执行流程任务的程序。它们使用各自的登录信息，cflow 不保存任何密钥。",
  ],
  discover: ["Look again", "重新查找"],
  addAgent: ["Add an agent", "添加智能体"],
  editAgent: ["Edit {name}", "编辑 {name}"],
  test: ["Test", "测试"],
  deleteNamed: ["Delete {name}", "删除 {name}"],
  deleteWarning: [
    "Its manifest is removed from this project. One of the same id from elsewhere applies again.",
    "其清单将从此项目中移除。若别处有相同标识的清单，则恢复使用那一份。",
  ],
  install: ["To install it", "安装方法"],
  signIn: ["To sign in", "登录方法"],
  notReady: ["{name} (not ready)", "{name}（未就绪）"],
  review: ["Review and trust", "审阅并信任"],
  trustTitle: ["Trust {name}?", "信任 {name}？"],
  trust: ["Trust it", "信任"],
  trustBody: [
    "This agent is described by a file in the project. Trusting it lets cflow start this command on your computer.",
    "此智能体由项目中的文件定义。信任后，cflow 即可在你的电脑上启动以下命令。",
  ],
  command: ["Program", "程序"],
  args: ["Arguments", "参数"],
  variables: ["Environment variables that it gets", "可获取的环境变量"],
  manifest: ["The whole manifest", "完整清单"],
  backend: ["How cflow talks to it", "通信方式"],
  acp: ["Agent Client Protocol", "Agent Client Protocol"],
  cli: ["One prompt on the command line", "命令行单次提示"],
  enabled: ["Turned on", "启用"],
  general: ["General", "常规"],
  automatic: ["The first that is installed", "首个已安装的智能体"],
  timeout: ["Time for the assistant to answer", "助手的应答时限"],
  autoSave: ["Save drafts as I edit", "编辑时自动保存草稿"],
  theme: ["Appearance", "外观"],
  system: ["Follow the system", "跟随系统"],
  light: ["Light", "浅色"],
  dark: ["Dark", "深色"],
  noSandbox: [
    "This computer offers no sandbox, so what agents write is not confined.",
    "此电脑不支持沙箱，因此无法限制智能体的写入。",
  ],
  profiles: ["Resource profiles", "资源配置"],
  profilesHint: [
    "A profile says which database, repository or service meets each need of a flow. Put no secrets in it.",
    "资源配置用于指明流程所需的数据库、仓库或服务。请勿在其中填写密钥。",
  ],
  addProfile: ["Add a profile", "添加配置"],
  profile: ["Resource profile", "资源配置"],
  defaultProfile: ["Default profile", "默认配置"],
  deleteProfile: ["Runs that have started keep their resources.", "已开始的运行会保留其资源。"],
  addBinding: ["Add a resource", "添加资源"],
  requirement: ["Its id in the flow", "在流程中的标识"],
  resource: ["Name or address", "名称或地址"],
  commandHint: [
    "A name on PATH, or a full path. A path that starts with ./ or ../ is taken from {folder}, so ../../ is the project.",
    "PATH 中的名称，或完整路径。以 ./ 或 ../ 开头的路径相对于 {folder}，因此 ../../ 即项目根目录。",
  ],
  argument: ["Argument {number}", "参数 {number}"],
  addArgument: ["Add an argument", "添加参数"],
  idTaken: [
    "{name} already has the id `{id}`. Edit that agent, or choose another id.",
    "{name} 已使用标识 `{id}`。请编辑该智能体，或另选标识。",
  ],
  fileTaken: [
    "`{file}` already holds something else. Choose another id, or edit that file by hand.",
    "`{file}` 中已有其他内容。请另选标识，或手动编辑该文件。",
  ],
  changedByHand: [
    "The manifest's file has changed meanwhile, so nothing was saved. Close this and open it again.",
    "清单文件在此期间已被修改，因此未保存。请关闭后重新打开。",
  ],
  defaultGone: [
    "The default agent is turned off or gone, so steps that name no agent cannot run. Choose another.",
    "默认智能体已停用或不存在，未指定智能体的步骤将无法运行。请另选一个。",
  ],
  profileNameTaken: ["Each profile needs a name of its own.", "每个配置都需要一个唯一的名称。"],
});

export const originNames = dictionary({
  path: ["Found on PATH", "在 PATH 中找到"],
  preset: ["Known to cflow", "cflow 预设"],
  package: ["From a package", "来自软件包"],
  user: ["Yours", "用户配置"],
  project: ["This project's", "项目配置"],
  builtin: ["Built in", "内置"],
});

/** How to sign in to each agent that cflow knows. Any other manifest's text is its author's. */
export const presetSignIns = dictionary({
  "claude-code": [
    "Run `claude-agent-acp --cli auth login`, or set `ANTHROPIC_API_KEY`.",
    "运行 `claude-agent-acp --cli auth login`，或设置 `ANTHROPIC_API_KEY`。",
  ],
  codex: ["Run `codex-acp login`.", "运行 `codex-acp login`。"],
  opencode: ["Run `opencode auth login`.", "运行 `opencode auth login`。"],
  gemini: [
    "Run `gemini` and choose a way to sign in, or set `GEMINI_API_KEY`.",
    "运行 `gemini` 并选择登录方式，或设置 `GEMINI_API_KEY`。",
  ],
});
