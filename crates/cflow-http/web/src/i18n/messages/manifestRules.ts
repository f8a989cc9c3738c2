import { dictionary } from "../locale";

/** What each field of an agent's manifest must be. */
export const manifestRules = dictionary({
  args: ["It may have at most 40 items.", "它最多 40 项。"],
  assistantPathEnvironment: ["It must be a variable's name.", "它必须是环境变量的名称。"],
  backend: ["It must be `acp` or `cli`.", "它必须是 `acp` 或 `cli`。"],
  command: ["It is blank.", "它不能为空。"],
  description: ["It may have at most 400 characters.", "它最多 400 个字符。"],
  envAllowlist: ["It takes up to 40 names, and no values.", "它最多包含 40 个名称，且不能带值。"],
  id: [
    "It must be 2 to 64 of `a-z`, `0-9` and `._-`.",
    "它应由 2 到 64 个 `a-z`、`0-9` 或 `._-` 字符组成。",
  ],
  maxOutputBytes: ["It must be from 1 KiB to 16 MiB.", "它应在 1 KiB 到 16 MiB 之间。"],
  name: ["It must have 1 to 80 characters.", "它应有 1 到 80 个字符。"],
  permissionArgs: [
    "Its keys are `none`, `read`, `write` and `full`.",
    "它的键只能是 `none`、`read`、`write` 和 `full`。",
  ],
  schemaVersion: ["It must be 1.", "它必须是 1。"],
  statePaths: [
    "Each must be absolute, or start with `~` or `$NAME`.",
    "每一项都必须是绝对路径，或以 `~`、`$NAME` 开头。",
  ],
  timeoutMs: ["It must be from 1000 to 3600000.", "它应在 1000 到 3600000 之间。"],
  versionArgs: ["It may have at most 10 items.", "它最多 10 项。"],
});
