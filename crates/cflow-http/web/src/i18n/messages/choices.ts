/** The fields whose value is one of a few words of the server's. */

import { changeKinds } from "../common";
import { dictionary } from "../locale";
import { fieldLabels } from "./fieldLabels";
import { manifestRules } from "./manifestRules";

const changes = dictionary({
  added: ["added", "新增"],
  deleted: ["deleted", "删除"],
  modified: ["changed", "修改"],
  "given another mode": ["given other permissions", "改了权限"],
});

/** What each run of a proof is made on. */
const stages = dictionary({
  verify: ["the new code", "新代码"],
  control: ["the old code with the new tests", "配上新测试的旧代码"],
  original: ["the new code with the old tests", "配上旧测试的新代码"],
  baseline: ["the old code", "旧代码"],
  sanity: ["a temporary copy of the new code", "新代码的临时副本"],
  gutted: ["a copy whose new functions only raise an error", "新函数只会报错的副本"],
  settings: ["the new code with the old settings", "使用旧设置的新代码"],
  unmuted: ["the new code without its suppressions", "去掉屏蔽注释的新代码"],
  clean: ["a copy without the files that git ignores", "不含被忽略文件的副本"],
  traced: ["a copy that records which lines run", "记录哪些行被运行的副本"],
  undone: ["a copy with one edit taken back", "撤回了一处改动的副本"],
  hidden: ["the new code with the hidden tests", "加入隐藏测试的新代码"],
});

/** Why the tests did not see what git has. */
const gaps = dictionary({
  "other-content": [
    "It is staged or committed, and the disk does not have it.",
    "该改动已暂存或已提交，但磁盘上没有。",
  ],
  "not-compared": ["It is staged or committed.", "该改动已暂存或已提交。"],
  "outside-cone": ["The sparse checkout leaves it out.", "稀疏检出不包含此路径。"],
  "submodule-elsewhere": [
    "The submodule is not checked out at its new commit.",
    "子模块没有检出到它的新提交。",
  ],
  "submodule-shallow": [
    "The submodule's clone lacks its old commit.",
    "子模块的克隆中缺少它的旧提交。",
  ],
});

const fates = dictionary({ skipped: ["skipped", "被跳过"], gone: ["gone", "不存在"] });

/** The screen's words for them, by the field's name. */
export const CHOICES = new Map<string, Readonly<Record<string, string>>>([
  ["actual", changeKinds],
  ["agreed", changeKinds],
  ["change", changes],
  ["declared", changeKinds],
  ["fate", fates],
  ["gap", gaps],
  ["rule", manifestRules],
  ["setting", fieldLabels],
  ["stage", stages],
]);
