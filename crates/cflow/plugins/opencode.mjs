// Written by `cflow-cli init`. It passes OpenCode's prompts, edits and stops to cflow's hook.
// OpenCode 1 calls `server`, and OpenCode 2 calls `setup`.

import { execFile } from "node:child_process";

const COMMAND = ["cflow-cli", "hook", "opencode"];
const NOT_INSTALLED = "[cflow] cflow-cli is not installed.";
const EDITORS = ["apply_patch", "edit", "multiedit", "patch", "write"];

/**
 * @typedef {{ type: string, id?: string, text?: string, synthetic?: boolean }} Part
 * @typedef {object} Answer
 * @property {string} [reason]
 * @property {string} [systemMessage]
 * @property {{ additionalContext?: string, permissionDecisionReason?: string }} [hookSpecificOutput]
 */

/** The sessions whose last stop was refused. @type {Set<string>} */
const sentBack = new Set();

/** Resolves to `null` where cflow is not installed. @param {object} payload @returns {Promise<Answer | null>} */
function hook(payload) {
  return new Promise((resolve, reject) => {
    const child = execFile(COMMAND[0], COMMAND.slice(1), (error, stdout, stderr) => {
      if (!error) resolve(stdout.trim() || "{}");
      else if (error.code === "ENOENT") resolve("null");
      else reject(new Error(stderr.trim() || `[cflow] The hook failed: ${error.message}`));
    });
    // A hook that ends before it has read is reported by its exit.
    child.stdin?.on("error", () => {}).end(JSON.stringify(payload));
  }).then((json) => JSON.parse(json));
}

/** @param {Part[]} parts */
const textOf = (parts) =>
  parts
    .filter((part) => part.type === "text" && !part.synthetic)
    .map((part) => part.text)
    .join("\n");

/**
 * The three hooks, as both generations use them.
 * @param {string} cwd
 * @param {(session: string, message: string) => Promise<unknown>} notify Tells the user.
 */
function gate(cwd, notify) {
  /** A failure is shown to the user. @param {string} id @param {object} fields */
  async function tell(id, fields) {
    /** @type {Answer | null} */
    const answer = await hook({ session_id: id, cwd, ...fields }).catch((error) => ({
      systemMessage: String(error.message),
    }));
    if (answer?.systemMessage) await notify(id, answer.systemMessage);
    return answer;
  }

  return {
    /** Resolves to what the agent is to be told. @param {string} id @param {string} prompt */
    async prompt(id, prompt) {
      const answer = await tell(id, { hook_event_name: "UserPromptSubmit", prompt });
      if (!answer) await notify(id, NOT_INSTALLED);
      return answer?.hookSpecificOutput?.additionalContext;
    },

    /** Throwing denies the write, so a hook that fails denies it too.
     * @param {string} id @param {string} tool @param {unknown} input */
    async edit(id, tool, input) {
      if (!EDITORS.includes(tool)) return;
      const answer = await hook({
        hook_event_name: "PreToolUse",
        session_id: id,
        cwd,
        tool_name: tool,
        tool_input: input,
      });
      const reason = answer?.hookSpecificOutput?.permissionDecisionReason;
      if (reason) throw new Error(reason);
    },

    /** Resolves to why the agent must go on, if it must. @param {string} id @param {Part[]} said */
    async stop(id, said) {
      const answer = await tell(id, {
        hook_event_name: "Stop",
        last_assistant_message: textOf(said),
        stop_hook_active: sentBack.delete(id),
      });
      if (answer?.reason) sentBack.add(id);
      return answer?.reason;
    },
  };
}

/**
 * @typedef {{ id: string, role: string, error?: unknown, agent?: string, model?: unknown }} MessageInfo
 * @typedef {{ path: { id: string }, body?: object }} Request
 * @typedef {object} Client
 * @property {{ showToast(request: { body: object }): Promise<unknown> }} tui
 * @property {{
 *   get(request: Request): Promise<{ data?: { parentID?: string } }>,
 *   messages(request: Request): Promise<{ data?: { info: MessageInfo, parts: Part[] }[] }>,
 *   prompt(request: Request): Promise<unknown>,
 * }} session
 */

// OpenCode 1 starts the plugin again if the agent is sent back while it shuts down, so the two
// share these.
/** The stops that are being judged or answered. @type {Set<Promise<void>>} */
const stops = new Set();
/** Each session's last message that was judged. @type {Map<string, string>} */
const judged = new Map();

/** @param {{ client: Client, directory: string }} context */
async function server({ client, directory }) {
  const hooks = gate(directory, (_, message) =>
    client.tui.showToast({ body: { message, variant: "info" } }),
  );

  /** A subagent's prompts are not the user's, nor its stops the turn's. @param {string} id */
  const isSubagent = async (id) =>
    Boolean((await client.session.get({ path: { id } })).data?.parentID);

  /** @param {string} id */
  async function stop(id) {
    if (await isSubagent(id)) return;
    const messages = (await client.session.messages({ path: { id } })).data ?? [];
    const last = messages.at(-1);
    if (last?.info.role !== "assistant" || last.info.error) return;
    if (judged.get(id) === last.info.id) return;
    judged.set(id, last.info.id);
    const text = await hooks.stop(id, last.parts);
    if (!text) return;
    const asked = messages.filter(({ info }) => info.role === "user").at(-1)?.info;
    await client.session.prompt({
      path: { id },
      body: { agent: asked?.agent, model: asked?.model, parts: [{ type: "text", text }] },
    });
  }

  return {
    /** @param {{ sessionID: string }} input @param {{ parts: Part[] }} output */
    "chat.message": async ({ sessionID }, { parts }) => {
      const typed = parts.find((part) => part.type === "text" && !part.synthetic);
      if (!typed || (await isSubagent(sessionID))) return;
      const text = await hooks.prompt(sessionID, textOf(parts));
      if (text) parts.push({ ...typed, id: `${typed.id}c`, text, synthetic: true });
    },

    /** @param {{ tool: string, sessionID: string }} input @param {{ args: object }} output */
    "tool.execute.before": ({ tool, sessionID }, { args }) => hooks.edit(sessionID, tool, args),

    /** @param {{ event: { type: string, properties: { sessionID: string } } }} input */
    event: async ({ event: { type, properties } }) => {
      if (type !== "session.idle") return;
      const stopping = stop(properties.sessionID);
      stops.add(stopping);
      await stopping.finally(() => stops.delete(stopping));
    },

    // `opencode run` exits as soon as its session is idle, and waits only for this. Elsewhere the
    // user has asked to quit, and is not kept waiting.
    dispose: async () => {
      if (!process.argv.includes("run")) return;
      while (stops.size > 0) await Promise.allSettled(stops);
    },
  };
}

/**
 * @typedef {{ sessionID: string }} InSession
 * @typedef {InSession & { prompt: { text: string }, tool: string, input: unknown }} HookInput
 * @typedef {(name: string, callback: (input: HookInput) => Promise<void>) => Promise<unknown>} Register
 * @typedef {object} Context
 * @property {{ directory: string }} location
 * @property {{ hook: Register }} tool
 * @property {{
 *   hook: Register,
 *   get(request: InSession): Promise<{ parentID?: string }>,
 *   wait(request: InSession): Promise<unknown>,
 *   context(request: InSession): Promise<{ type: string, content?: Part[] }[]>,
 *   synthetic(request: InSession & { text: string, description?: string, resume?: boolean }): Promise<unknown>,
 * }} session
 */

/** @param {Context} context */
async function setup({ location, session, tool }) {
  // A notice is a message, and one that came before the run's end would start the agent again.
  const hooks = gate(location.directory, async (sessionID, text) => {
    const notice = { sessionID, text, description: text, resume: false };
    const add = () => session.synthetic(notice);
    session.wait({ sessionID }).then(add).catch(console.error);
  });

  /** @param {string} sessionID */
  const isSubagent = async (sessionID) => Boolean((await session.get({ sessionID })).parentID);

  await session.hook("prompt", async ({ sessionID, prompt }) => {
    if (await isSubagent(sessionID)) return;
    const text = await hooks.prompt(sessionID, prompt.text);
    if (text) await session.synthetic({ sessionID, text, resume: false });
  });

  await tool.hook("execute.before", (call) => hooks.edit(call.sessionID, call.tool, call.input));

  // A message that is added here is answered in the same run.
  await session.hook("experimental.idle", async ({ sessionID }) => {
    if (await isSubagent(sessionID)) return;
    const messages = await session.context({ sessionID });
    const last = messages.filter(({ type }) => type === "assistant").at(-1);
    const text = await hooks.stop(sessionID, last?.content ?? []);
    if (text) await session.synthetic({ sessionID, text, description: text });
  });
}

export default { id: "cflow", server, setup };
