import { dictionary } from "../locale";

/** How to get a change tested that only git has, by the finding's `gap`. */
export const gapAdvice = dictionary({
  "other-content": [
    "Make the two agree: `git restore` takes git's version, and `git add` the disk's.",
    "让两者一致：`git restore` 采用 git 的版本，`git add` 采用磁盘上的版本。",
  ],
  "outside-cone": [
    "Bring it in with `git sparse-checkout add`, or approve it untested.",
    "用 `git sparse-checkout add` 检出它，或在未经测试的情况下批准。",
  ],
  "submodule-elsewhere": [
    "Run `git submodule update --init`, or approve it untested.",
    "运行 `git submodule update --init`，或在未经测试的情况下批准。",
  ],
  "submodule-shallow": [
    "Run `git fetch --unshallow` in the submodule, or approve it untested.",
    "在子模块中运行 `git fetch --unshallow`，或在未经测试的情况下批准。",
  ],
});
