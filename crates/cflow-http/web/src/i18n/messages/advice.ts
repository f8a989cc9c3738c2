import { dictionary } from "../locale";

/** What to do on this screen, for each code whose own advice is for a terminal or for an agent. */
export const advice = dictionary({
  AGENT_CRASHED: [
    "Choose Test beside the agent in Settings.",
    "在“设置”中点击该智能体旁的“测试”。",
  ],
  AGENT_FAILED: [
    "Read its trace under Steps, and check what the step may do.",
    "在“步骤”中查看其执行过程，并检查此步骤允许的操作。",
  ],
  AGENT_NOT_READY: [
    "Choose another agent for the step, or set this one up in Settings.",
    "为此步骤另选智能体，或在“设置”中配置该智能体。",
  ],
  AGENT_UNTRUSTED: ["Choose Review and trust in Settings.", "在“设置”中点击“审阅并信任”。"],
  RUNTIME_NOT_FOUND: [
    "Choose another agent, or add one in Settings.",
    "另选智能体，或在“设置”中添加。",
  ],
  TREE_BUSY: ["Finish or close that task on the Gate page.", "先在“门禁”页完成或关闭那个任务。"],
  TREE_QUEUED: [
    "Answer that task's run, or close the task on the Gate page. Then resume.",
    "先答复那个任务所属的运行，或在“门禁”页关闭该任务，再继续运行。",
  ],
  FLOW_RECURSIVE: [
    "To loop, have the step run its flow in rounds.",
    "如需循环，请让该步骤多轮运行。",
  ],
  ROUNDS_EXHAUSTED: [
    "Allow the step more rounds, or correct the field that ends them.",
    "调高该步骤的轮数，或修正用于结束循环的字段。",
  ],
  AGENT_OFFLINE: [
    "To keep only the tests off the network, choose Only the agent under Sandbox.",
    "若只想禁止测试联网，请在“沙箱”中选择“仅智能体”。",
  ],
  BAD_FLOW_INPUT: ["Correct the input.", "请修改输入。"],
  FLOW_NO_ENTRY: ["Connect Start to the first step.", "将“开始”连接到第一个步骤。"],
  FLOW_NO_OUTPUT: [
    "Add a Result, and connect the last step to it.",
    "添加“结果”，并将最后一步连接到它。",
  ],
  BRANCH_CASES_INCOMPLETE: [
    "Connect the branch to a step for each of its cases.",
    "为每种情形各连接一条路线。",
  ],
  CF_DOES_REQUIRED: ["Describe its task in a sentence or two.", "用一两句话描述它的任务。"],
  TOOL_INPUT_INVALID: ["Correct it under Details.", "请在“详情”中修改。"],
  DISPATCH_LIMIT_LOW: ["Raise it under the flow's Limits.", "在流程的“限制”中调高该值。"],
  STEP_LIMIT_EXCEEDED: ["Raise it under the flow's Limits.", "在流程的“限制”中调高该值。"],
  NON_TERMINATING_PATH: ["Remove the connection that leads back.", "删除往回指的连线。"],
  UNREACHABLE_NODE: [
    "Connect an earlier step to it, or remove it.",
    "将前面的步骤连接到它，或将它移除。",
  ],
  NON_TERMINAL_NODE: ["Connect it to the next step, or to Result.", "将它连接到下一步或“结果”。"],
  SOURCE_NOT_UPSTREAM: [
    "Under Connections, have it also get that step's output, or choose another source.",
    "在“连线”中让它同时获取该步骤的输出，或另选来源。",
  ],
  BRANCH_CONDITION_REQUIRED: [
    "Name the field that holds the case, or say when each case holds.",
    "指定一个字段，或写明每种情形的适用条件。",
  ],
  FLOW_DRAFT_STALE: [
    "Load the other version, or save yours as a copy.",
    "载入另一版本，或将你的修改另存为副本。",
  ],
  TEST_REQUIRED: [
    "Choose Test, and publish once it has completed. A test no longer counts once the flow, or a flow that it calls, has changed.",
    "先点击“测试”，完成后再发布。流程或它调用的流程改动后，之前的测试即失效。",
  ],
  RESOURCE_BINDING_REQUIRED: [
    "Add a resource profile in Settings, and choose it here.",
    "在“设置”中添加资源配置，并在此选用。",
  ],
  BAD_MANIFEST: [
    "Correct it. Until then the agent is left out.",
    "请修正清单。在此之前该智能体不可用。",
  ],
  BAD_POLICY: [
    "Correct it under Policy and trigger, on the Gate page.",
    "在“门禁”页的“策略与触发”中修正。",
  ],
  BAD_TRIGGER_CONFIG: ["Correct it, and choose Save again.", "修正后再次点击“保存”。"],
  UNDO_BLOCKED: ["Move what is in the way, and try again.", "移走造成妨碍的内容后重试。"],
  NOT_FOUND: [
    "It may have been deleted. Choose it from the list again.",
    "它可能已被删除，请返回列表重新选择。",
  ],
  NOT_WAITING: ["It may have been answered elsewhere.", "它可能已在别处得到答复。"],
  RUN_BUSY: ["Wait for it, or choose Cancel the run.", "请等待，或点击“取消运行”。"],
  LEASE_LOST: ["Its page under Runs shows where it stands.", "在“运行记录”中查看其进展。"],
  RUN_INTERRUPTED: ["Choose Resume.", "点击“继续运行”。"],
  WORKERS_UNREACHABLE: ["Choose Resume once it answers.", "待其恢复响应后，点击“继续运行”。"],
  REMOTE_UNREACHABLE: ["Choose Resume once it can be reached.", "待其恢复访问后，点击“继续运行”。"],
  NO_WORKER: [
    "Start a worker for it, then choose Resume.",
    "为它启动一台工作机，再点击“继续运行”。",
  ],
  WORKER_REFUSED: ["Put the worker right, then choose Resume.", "修正该工作机后，点击“继续运行”。"],
  WORKER_LOST: ["See what it did before you run it again.", "重新运行之前，请先查看它做了什么。"],
  GATE_REFUSED: [
    "In the step's Details, say more exactly what it should do, or correct “What may change”, “Kind of change” or “Tries”. Then run it again.",
    "在此步骤的“详情”中把任务写得更明确，或修改“允许改动的范围”“改动类型”或“尝试次数”，再重新运行。",
  ],
  REVIEW_REJECTED: ["Have the work changed as the reviewer says.", "按审查者的意见修改。"],
  STEP_TIMED_OUT: [
    "Raise the step's “Seconds for one try”, or make it quicker.",
    "调高此步骤的“单次尝试时限（秒）”，或缩短其耗时。",
  ],
  RATE_LIMITED: [
    "Run it again later, or lower “Steps at the same time” under the flow's Limits.",
    "稍后重试，或在流程的“限制”中调低“同时运行的步骤数”。",
  ],
  UNDECLARED_WRITE: [
    "Look at the changes. If they are wanted, let the step change files, under Details.",
    "检查这些改动；如属预期，请在“详情”中允许此步骤修改文件。",
  ],
  EACH_NOT_A_LIST: [
    "Under Details, take the items from a list.",
    "在“详情”中改选一个列表作为条目的来源。",
  ],
  ALREADY_STARTED: ["Find the earlier run under Runs.", "在“运行记录”中查看先前的运行。"],
  APPROVAL_REQUIRED: [
    "Open the run, and choose Approve or Reject.",
    "打开该运行，点击“批准”或“拒绝”。",
  ],
  NEEDS_RECONCILIATION: [
    "See what it did. Then choose Run it again, Mark it as done or Give it up.",
    "先查看它做了什么，再点击“重新运行”“标记为已完成”或“放弃此步骤”。",
  ],
});
