import { dictionary } from "../../locale";

/** What became of the edits of a step that did not pass. */
export const edits = dictionary({
  "closed-task-edits": [
    "Its task was closed outside the run, so its edits were not undone.",
    "其任务在此运行之外被关闭，因此它的修改没有撤销。",
  ],
  "copy-gone": [
    "The step's private copy is gone, with its work.",
    "此步骤的独立副本连同其中的工作已不存在。",
  ],
  "copy-kept": [
    "Its private copy could not be compared, and is kept whole in `{folder}`.",
    "无法比较其独立副本，已将它完整保存在 `{folder}`。",
  ],
  "edits-left": [
    "Others may have edited while it was not running, so nothing was undone. Paths that changed since its start, unproved ({count}): {paths}.",
    "此步骤未运行期间可能有他人作过修改，因此没有撤销任何内容。自它开始以来有 {count} 个路径发生了未经证明的改动：{paths}。",
  ],
  "edits-not-set-aside": ["Its edits could not all be set aside.", "未能将其修改全部另行保存。"],
  "edits-saved": [
    "Its changes are not in the work tree. They are saved in `{folder}`. Paths changed: {count}.",
    "它对 {count} 个路径的改动不在工作区中，已保存在 `{folder}`。",
  ],
  "edits-undone": [
    "Its changes were undone, and are not in the work tree. They are saved in `{folder}`. Paths changed: {count}.",
    "它对 {count} 个路径的改动已从工作区移除，并保存在 `{folder}`。",
  ],
  "head-moved": [
    "`HEAD` moved from `{commit}` while it ran. No commit was undone, so its refused edits may be in one.",
    "运行期间 `HEAD` 离开了 `{commit}`。没有撤销任何提交，因此被拒绝的修改可能已在某个提交中。",
  ],
  "passed-edits-stay": [
    "This step passed, so its edits stayed in the work tree when the run ended.",
    "此步骤已通过，因此运行结束时它的修改仍留在工作区中。",
  ],
  "not-delivered": [
    "Some of what it made was not handed on, and is saved in `{folder}`. Files that git ignores, that lie in a submodule or that the tests wrote: {paths}. Commits: {commits}.",
    "它产生的部分内容没有交付，已保存在 `{folder}`。被 git 忽略、位于子模块中或由测试写出的文件：{paths}。提交：{commits}。",
  ],
});
