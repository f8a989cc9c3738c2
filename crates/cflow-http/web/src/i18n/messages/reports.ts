import { dictionary } from "../locale";

/** For the workers' findings that an older release stored. Their message is quoted below this. */
export const reports = dictionary({
  NO_WORKER: ["No worker serves the queue `{subject}`.", "没有工作机为队列 `{subject}` 提供服务。"],
  REMOTE_UNREACHABLE: [
    "The git remote `{subject}` cannot be reached. Nothing is lost.",
    "无法访问 git 远程仓库 `{subject}`。没有丢失任何内容。",
  ],
  WORKERS_UNREACHABLE: [
    "The Temporal server `{subject}` does not answer. Nothing is lost.",
    "Temporal 服务器 `{subject}` 没有响应。没有丢失任何内容。",
  ],
  WORKER_LOST: [
    "The worker of this step stopped answering, so what the step did is unknown.",
    "执行此步骤的工作机不再响应，因此无法得知它做了什么。",
  ],
  WORKER_REFUSED: [
    "The worker `{subject}` runs another version of cflow, or lacks this repository or the step's agent.",
    "工作机 `{subject}` 运行的是其他版本的 cflow，或缺少此仓库或此步骤的智能体。",
  ],
});
