// OpenAI's Chat Completions API, which OpenCode speaks.

export const PATH = /\/chat\/completions$/;

export const tools = (request) => (request.tools ?? []).map((tool) => tool.function);

const textOf = (content) =>
  typeof content === "string" ? content : content.map(({ text }) => text).join("\n");

export const history = (request) =>
  request.messages.map(({ role, content }) =>
    role === "user" ? { user: textOf(content) } : { result: role === "tool" },
  );

export function answer({ call, say }, id, request) {
  const chunk = (delta, finish_reason) => ({
    id: `chat_${id}`,
    object: "chat.completion.chunk",
    created: 1,
    model: request.model,
    choices: [{ index: 0, delta, finish_reason }],
  });
  const toolCall = ({ name, args }) => ({
    index: 0,
    id: `call_${id}`,
    type: "function",
    function: { name, arguments: JSON.stringify(args) },
  });
  const delta = call ? { tool_calls: [toolCall(call)] } : { content: say };
  const usage = { prompt_tokens: 10, completion_tokens: 5, total_tokens: 15 };
  return {
    events: [
      chunk({ role: "assistant", ...delta }, null),
      { ...chunk({}, call ? "tool_calls" : "stop"), usage },
      "[DONE]",
    ],
  };
}
