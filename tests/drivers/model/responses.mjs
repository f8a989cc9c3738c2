// OpenAI's Responses API, which Codex speaks.

export const PATH = /\/responses$/;

// The request for a title offers tools too, but it alone prescribes a format.
export const tools = (request) =>
  (request.text?.format ? [] : [request, ...request.input])
    .flatMap((holder) => holder.tools ?? [])
    .flatMap((tool) => tool.tools?.map((inner) => ({ ...inner, namespace: tool.name })) ?? tool);

export const history = (request) =>
  request.input.map(({ role, content, type }) =>
    role === "user"
      ? { user: content.map(({ text }) => text).join("\n") }
      : { result: /_call_output$/.test(type) },
  );

function callEvents({ name, args, input }, id, request) {
  const { namespace } = tools(request).find((tool) => tool.name === name);
  const payload = args
    ? { type: "function_call", arguments: JSON.stringify(args) }
    : { type: "custom_tool_call", input };
  const item = { id: `item_${id}`, call_id: `call_${id}`, name, namespace, ...payload };
  return [{ type: "response.output_item.done", item }];
}

function textEvents(text, id) {
  const item = { type: "message", id: `item_${id}`, role: "assistant", content: [] };
  return [
    { type: "response.output_item.added", item },
    { type: "response.output_text.delta", item_id: item.id, delta: text },
    {
      type: "response.output_item.done",
      item: { ...item, content: [{ type: "output_text", text }] },
    },
  ];
}

export function answer({ call, say }, id, request) {
  const response = { id: `response_${id}` };
  const usage = { input_tokens: 10, output_tokens: 5, total_tokens: 15 };
  return {
    events: [
      { type: "response.created", response },
      ...(call ? callEvents(call, id, request) : textEvents(say, id)),
      { type: "response.completed", response: { ...response, usage } },
    ],
  };
}
