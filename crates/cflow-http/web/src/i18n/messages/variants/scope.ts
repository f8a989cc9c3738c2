import { dictionary } from "../../locale";

/** What a task has changed beyond its terms, and how those terms have changed. */
export const scope = dictionary({
  "base-moved": [
    "A pull or a branch switch has changed files since the task began: {count}.",
    "任务开始之后，拉取或切换分支改动了 {count} 个路径。",
  ],
  "base-updated": [
    "A pull brought {paths} from upstream, which does not count as this task's change.",
    "拉取从上游带来了 {paths}，这不算作此任务的改动。",
  ],
  "bypass-asked": [
    "The agent asks to pass one dispatch, with any edit yet to come in it, without a test that needs the change.",
    "智能体请求在没有测试证明的情况下通过本次派发，其中包括尚未作出的任何修改。",
  ],
  "card-loosened": [
    "The agent has loosened the task's terms since it began:",
    "任务开始之后，智能体放宽了任务的要求：",
  ],
  "command-differs": [
    "The test command was {was} in `{wasIn}`, and is now {now} in `{nowIn}`.",
    "测试命令原为{was}（在 `{wasIn}` 中运行），现为{now}（在 `{nowIn}` 中运行）。",
  ],
  "commits-not-judged": [
    "Only the uncommitted edits were judged, not this branch's commits.",
    "只裁定了未提交的改动，不包括此分支上的提交。",
  ],
  "criterion-gone": ["This acceptance criterion is gone:", "这条验收标准被去掉了："],
  "kind-changed": [
    "The task began as a change of behaviour, and the program behaves as it did.",
    "任务起初是行为改动，而程序的行为并没有改变。",
  ],
  "kind-differs": [
    "The kind of change was “{agreed}”, and is now “{declared}”.",
    "改动类型原为“{agreed}”，现为“{declared}”。",
  ],
  "link-leaves": [
    "This is a link to `{target}`, outside the work tree.",
    "这是一个指向 `{target}` 的链接，目标在工作区之外。",
  ],
  "no-scope": ["There is no scope, so any path may change.", "未设定范围，因此任何路径都可改动。"],
  "outside-scope": [
    "This path was {change}, and is outside the scope.",
    "此路径被{change}，而它不在范围之内。",
  ],
  "policy-changed": [
    "The change edits the policy. It is still judged by the old one.",
    "此改动修改了策略，但仍按旧策略裁定。",
  ],
  "wiring-changed": [
    "An agent's host calls the gate through this file, so an edit of it can turn the gate off.",
    "智能体的宿主通过此文件调用门禁，因此修改它可能会关闭门禁。",
  ],
  "narrowed-scope-refused": [
    "The scope in `{source}` cannot be used.",
    "`{source}` 中的范围无法使用。",
  ],
  "scope-absent": ["There is no such value.", "该值不存在。"],
  "scope-no-list": ["It is not a list of paths.", "它不是路径列表。"],
  "scope-names-nothing": ["It names no path.", "它没有列出任何路径。"],
  "scope-beyond-bound": ["`{path}` is not within {paths}.", "`{path}` 不在 {paths} 之内。"],
  released: ["A person has approved this:", "以下问题已由人工批准："],
  "scope-adds": ["The scope now has `{path}` too.", "范围中增加了 `{path}`。"],
  "scope-entry-leaves": [
    "This entry of the scope leads out of the work tree through a link.",
    "此范围条目经由链接指向了工作区之外。",
  ],
  "scope-widened": ["The agent added {paths} to its scope.", "智能体将 {paths} 加入了范围。"],
  "sensitive-path": [
    "This sensitive path was {change}, and nobody has confirmed that it may be.",
    "此敏感路径被{change}，而这尚未得到确认。",
  ],
  "staged-differs": [
    "The ruling is about the files on disk. Changed files of which git has staged another version: {count}.",
    "裁定针对的是磁盘上的文件。有 {count} 个改动的文件在 git 暂存区中是另一个版本。",
  ],
  "staged-outside-scope": [
    "Git has a change to this path, which is outside the scope. {gap}",
    "git 中有对此路径的改动，而它不在范围之内。{gap}",
  ],
  "staged-untested": [
    "Git has a change to this path that was not tested. {gap}",
    "git 中有对此路径的改动，但未经测试。{gap}",
  ],
});
