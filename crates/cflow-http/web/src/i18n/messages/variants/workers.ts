import { dictionary } from "../../locale";

/** Why a step does not reach a worker, or its answer does not come back. */
export const workers = dictionary({
  "build-lacks-workers": [
    "The run's steps go to workers, and this build of cflow cannot reach any.",
    "此运行的步骤要交给工作机，而此 cflow 构建无法连接工作机。",
  ],
  "no-case-chosen": ["The worker chose no case.", "工作机没有选择任何情形。"],
  "order-altered": [
    "What is on the git remote for this step was altered, or is from another version of cflow.",
    "git 远程仓库中此步骤的内容被改动过，或来自其他版本的 cflow。",
  ],
  "order-held-up": [
    "The step cannot go on with its worker for now. Nothing is lost.",
    "此步骤暂时无法在工作机上继续。没有丢失任何内容。",
  ],
  "queue-unserved": [
    "No worker serves the queue `{queue}`, in the namespace `{namespace}`.",
    "在命名空间 `{namespace}` 中，没有工作机为队列 `{queue}` 提供服务。",
  ],
  "remote-silent": [
    "The git remote `{remote}` did not answer in {duration}. Nothing is lost.",
    "git 远程仓库 `{remote}` 在 {duration}内没有响应。没有丢失任何内容。",
  ],
  "remote-unknown": [
    "There is no git repository here with a remote `{remote}`.",
    "此处没有带远程仓库 `{remote}` 的 git 仓库。",
  ],
  "remote-unreachable": [
    "The git remote `{remote}` cannot be reached. Nothing is lost.",
    "无法访问 git 远程仓库 `{remote}`。没有丢失任何内容。",
  ],
  "run-has-no-workers": ["The run has no workers.", "此运行没有工作机。"],
  "server-unusable": [
    "The Temporal server `{server}` cannot be used. Nothing is lost.",
    "无法使用 Temporal 服务器 `{server}`。没有丢失任何内容。",
  ],
  "temporal-settings-unusable": [
    "The settings for the Temporal server cannot be used.",
    "Temporal 服务器的设置无法使用。",
  ],
  "too-much-to-send": [
    "With this file, those that are not committed are more than 64 MiB, which is the most that travels to or from a worker.",
    "加上此文件后，未提交的文件超过了 64 MiB，而这是与工作机之间传输的上限。",
  ],
  "worker-has-no-sandbox": [
    "The step counts on a sandbox, and the worker has none.",
    "此步骤需要沙箱，而该工作机没有沙箱。",
  ],
  "worker-lacks-order": [
    "Its git remote does not have the step, so it may be another than the run's.",
    "它的 git 远程仓库中没有此步骤，可能与此运行使用的不是同一个。",
  ],
  "worker-lost": [
    "{worker} stopped answering. Nothing that it sends from now on is used.",
    "{worker}不再响应。它此后发来的内容都不会被采用。",
  ],
  "worker-not-told": [
    "The step's worker may not have been told to stop.",
    "可能未能通知此步骤的工作机停止。",
  ],
  "worker-of-another-repository": [
    "The run's repository is `{repository}`, and it serves only {served}.",
    "此运行的仓库是 `{repository}`，而它只为 {served} 提供服务。",
  ],
  "worker-of-another-version": [
    "It has cflow {own}, and the run has {wanted}.",
    "它的 cflow 版本是 {own}，而此运行使用的是 {wanted}。",
  ],
  "worker-refused": [
    "The worker {worker} does not take the step.",
    "工作机 {worker} 不接受此步骤。",
  ],
});
