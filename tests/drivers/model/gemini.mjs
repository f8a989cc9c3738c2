// Google's Gemini API.

export const PATH = /generateContent$/i;

export const tools = (request) =>
  (request.tools ?? []).flatMap((tool) => tool.functionDeclarations ?? []);

export const history = (request) =>
  request.contents
    .filter(({ role }) => role === "user")
    .flatMap(({ parts }) => parts)
    .map(({ text, functionResponse }) => ({ user: text, result: Boolean(functionResponse) }));

export function answer({ call, say }, id, request, path) {
  const parts = [call ? { functionCall: call } : { text: say }];
  const json = {
    responseId: `response_${id}`,
    candidates: [{ index: 0, content: { role: "model", parts }, finishReason: "STOP" }],
    usageMetadata: { promptTokenCount: 10, candidatesTokenCount: 5, totalTokenCount: 15 },
  };
  return path.includes(":stream") ? { events: [json] } : { json };
}
