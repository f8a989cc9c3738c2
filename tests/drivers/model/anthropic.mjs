// Anthropic's Messages API, which Claude Code speaks.

export const PATH = /\/messages$/;

export const tools = (request) => request.tools ?? [];

export const history = (request) =>
  request.messages
    .filter(({ role }) => role === "user")
    .flatMap(({ content }) => (typeof content === "string" ? [{ text: content }] : content))
    .map(({ type, text }) => ({ user: text, result: type === "tool_result" }));

export function answer({ call, say }, id, request) {
  const usage = { input_tokens: 10, output_tokens: 5 };
  const message = {
    id: `msg_${id}`,
    type: "message",
    role: "assistant",
    model: request.model,
    usage,
  };
  const stop_reason = call ? "tool_use" : "end_turn";
  const block = call
    ? { type: "tool_use", id: `toolu_${id}`, name: call.name, input: call.args }
    : { type: "text", text: say };
  if (!request.stream) return { json: { ...message, content: [block], stop_reason } };

  const [empty, delta] = call
    ? [{ input: {} }, { type: "input_json_delta", partial_json: JSON.stringify(call.args) }]
    : [{ text: "" }, { type: "text_delta", text: say }];
  return {
    events: [
      { type: "message_start", message: { ...message, content: [], stop_reason: null } },
      { type: "content_block_start", index: 0, content_block: { ...block, ...empty } },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason }, usage },
      { type: "message_stop" },
    ],
  };
}
