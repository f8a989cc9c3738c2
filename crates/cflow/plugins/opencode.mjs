// Written by `cflow-cli init`. It passes OpenCode's prompts, edits and stops to cflow's hook.

import { execFile } from "node:child_process";

const COMMAND = ["cflow-cli", "hook", "opencode"];
const EDITORS = ["apply_patch", "edit", "multiedit", "patch", "write"];

/**
 * @typedef {{ type: string, id?: string, text?: string, synthetic?: boolean }} Part
 * @typedef {{ role: string, error?: unknown, agent?: string, model?: unknown }} MessageInfo
 * @typedef {{ path: { id: string }, body?: object }} Request
 * @typedef {object} Client
 * @property {{ showToast(request: { body: object }): Promise<unknown> }} tui
 * @property {{
 *   get(request: Request): Promise<{ data?: { parentID?: string } }>,
 *   messages(request: Request): Promise<{ data?: { info: MessageInfo, parts: Part[] }[] }>,
 *   promptAsync(request: Request): Promise<unknown>,
 * }} session
 * @typedef {object} Answer
 * @property {string} [reason]
 * @property {string} [systemMessage]
 * @property {{ additionalContext?: string, permissionDecisionReason?: string }} [hookSpecificOutput]
 */

/** @param {object} payload @returns {Promise<Answer>} */
function hook(payload) {
  return new Promise((resolve, reject) => {
    const child = execFile(COMMAND[0], COMMAND.slice(1), (error, stdout, stderr) => {
      if (error) reject(new Error(stderr.trim() || `[cflow] The hook failed: ${error.message}`));
      else resolve(stdout);
    });
    // A hook that ends before it has read is reported by its exit.
    child.stdin?.on("error", () => {}).end(JSON.stringify(payload));
  }).then((stdout) => JSON.parse(stdout || "{}"));
}

/** @param {Part[]} parts */
const textOf = (parts) =>
  parts
    .filter((part) => part.type === "text" && !part.synthetic)
    .map((part) => part.text)
    .join("\n");

/** @param {{ client: Client, directory: string }} context */
export const CflowPlugin = async ({ client, directory }) => {
  /** The sessions whose last stop was refused. @type {Set<string>} */
  const sentBack = new Set();

  /** A failure is shown to the user. @param {string} id @param {object} fields */
  async function tell(id, fields) {
    /** @type {Answer} */
    const answer = await hook({ session_id: id, cwd: directory, ...fields }).catch((error) => ({
      systemMessage: String(error.message),
    }));
    if (answer.systemMessage) {
      await client.tui.showToast({ body: { message: answer.systemMessage, variant: "info" } });
    }
    return answer;
  }

  /** A subagent's prompts are not the user's, nor its stops the turn's. @param {string} id */
  const isSubagent = async (id) =>
    Boolean((await client.session.get({ path: { id } })).data?.parentID);

  /** @param {string} id */
  async function stop(id) {
    const messages = (await client.session.messages({ path: { id } })).data ?? [];
    const last = messages.at(-1);
    if (last?.info.role !== "assistant" || last.info.error) return;
    const { reason } = await tell(id, {
      hook_event_name: "Stop",
      last_assistant_message: textOf(last.parts),
      stop_hook_active: sentBack.delete(id),
    });
    if (!reason) return;
    sentBack.add(id);
    const asked = messages.filter(({ info }) => info.role === "user").at(-1)?.info;
    const parts = [{ type: "text", text: reason }];
    await client.session.promptAsync({
      path: { id },
      body: { agent: asked?.agent, model: asked?.model, parts },
    });
  }

  return {
    /** @param {{ sessionID: string }} input @param {{ parts: Part[] }} output */
    "chat.message": async ({ sessionID }, { parts }) => {
      const typed = parts.find((part) => part.type === "text" && !part.synthetic);
      if (!typed || (await isSubagent(sessionID))) return;
      const answer = await tell(sessionID, {
        hook_event_name: "UserPromptSubmit",
        prompt: textOf(parts),
      });
      const text = answer.hookSpecificOutput?.additionalContext;
      if (text) parts.push({ ...typed, id: `${typed.id}c`, text, synthetic: true });
    },

    /** Throwing denies the write, so a hook that fails denies it too.
     * @param {{ tool: string, sessionID: string }} input @param {{ args: object }} output */
    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      if (!EDITORS.includes(tool)) return;
      const answer = await hook({
        hook_event_name: "PreToolUse",
        session_id: sessionID,
        cwd: directory,
        tool_name: tool,
        tool_input: args,
      });
      const reason = answer.hookSpecificOutput?.permissionDecisionReason;
      if (reason) throw new Error(reason);
    },

    /** @param {{ event: { type: string, properties: { sessionID: string } } }} input */
    event: async ({ event: { type, properties } }) => {
      if (type === "session.idle" && !(await isSubagent(properties.sessionID)))
        await stop(properties.sessionID);
    },
  };
};
