// Written by `cflow-cli init`. It runs in Cindy's sandbox, and hands each tool call to the worker.
"use strict";

/**
 * @typedef {{ workdir?: string, workdir_is_local?: boolean }} Context
 * @typedef {{ type: string, tool: string, callId: string, args?: { session_context?: Context } }} Call
 * @typedef {{ ok: boolean, message?: string, result?: { structuredContent: object } }} Reply
 * @typedef {object} Cindy
 * @property {(listener: (call: Call) => void) => void} onHostMessage
 * @property {(message: object) => Promise<void>} send
 * @property {{ request(request: object): Promise<Reply> }} node
 */

const host = /** @type {Cindy} */ (Reflect.get(globalThis, "cindy"));
// The longest that Cindy waits. A slower call answers "running" well before that.
const TIMEOUT_MS = 120000;

/** @param {Call} call @returns {Promise<Reply>} */
async function forward({ tool, args: { session_context: context, ...args } = {} }) {
  if (context?.workdir_is_local === false) {
    return { ok: false, message: "cflow works only on a folder of this machine." };
  }
  const params = { name: tool, arguments: args, _cwd: context?.workdir };
  return host.node.request({ method: "tools/call", params, timeoutMs: TIMEOUT_MS });
}

host.onHostMessage(async (call) => {
  if (call.type !== "tool-call") return;
  /** @type {Reply} */
  const reply = await forward(call).catch((error) => ({ ok: false, message: String(error) }));
  const outcome = reply.ok
    ? { result: reply.result?.structuredContent }
    : { errorCode: "BRIDGE_UNAVAILABLE", message: reply.message };
  await host.send({ type: "tool-result", callId: call.callId, ok: reply.ok, ...outcome });
});
