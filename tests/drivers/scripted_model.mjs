// A model on loopback that plays a script through the tools of whichever agent calls it.
//
// The script is {"turns": [{"when"?, "call"?: {TOOL: ARGUMENTS}, "write"?: {PATH: CONTENT},
// "shell"?, "say", "status"?}]}. The first turn whose `when` occurs in the user's text is played;
// `status` answers with that HTTP error instead. The model keeps no state, since the conversation
// shows how far a turn has come.

import fs from "node:fs";
import http from "node:http";
import { text as readText } from "node:stream/consumers";

import * as anthropic from "./model/anthropic.mjs";
import * as chat from "./model/chat.mjs";
import * as gemini from "./model/gemini.mjs";
import * as responses from "./model/responses.mjs";
import { callsFor, canRunShell, lastMove } from "./model/tools.mjs";

// Each has `PATH`, `tools(request)`, `history(request)` and `answer(move, id, request, path)`.
// A history holds `{ user: TEXT }` and `{ result: true }`; a move is `{ say }` or `{ call }`.
const APIS = [anthropic, chat, gemini, responses];

function nextMove(script, tools, history) {
  if (!canRunShell(tools)) return { say: "Scripted title" };
  for (const turn of script.turns) {
    const start = history.findIndex(({ user }) => user?.includes(turn.when ?? ""));
    if (start < 0) continue;
    if (turn.status) return { status: turn.status };
    const call = callsFor(turn, tools)[history.slice(start).filter(({ result }) => result).length];
    return call ? { call } : lastMove(turn.say, tools);
  }
  return lastMove("No turn of the script matches.", tools);
}

function failure(status) {
  const error = { code: status, message: http.STATUS_CODES[status] };
  return { status, json: { type: "error", error } };
}

function answer(script, path, request, id) {
  if (/count_?tokens/i.test(path)) return { json: { input_tokens: 10, totalTokens: 10 } };
  const api = APIS.find(({ PATH }) => PATH.test(path));
  if (!api || !request) return failure(404);
  const move = nextMove(script, api.tools(request), api.history(request));
  return move.status ? failure(move.status) : api.answer(move, id, request, path);
}

function send(response, { status = 200, json, events }) {
  response.writeHead(status, { "content-type": events ? "text/event-stream" : "application/json" });
  for (const event of events ?? []) {
    if (event.type) response.write(`event: ${event.type}\n`);
    response.write(`data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`);
  }
  response.end(JSON.stringify(json));
}

function parsed(body) {
  try {
    return JSON.parse(body);
  } catch {
    return null;
  }
}

/** Resolves to the model's URL. Every request becomes one line of `logFile`. */
export function startModel(script, logFile) {
  const log = ({ method, url }, body) =>
    fs.appendFileSync(logFile, JSON.stringify({ method, url, body }) + "\n");
  let count = 0;
  const server = http.createServer(async (request, response) => {
    const body = parsed(await readText(request).catch(() => ""));
    log(request, body);
    send(response, answer(script, request.url.split("?")[0], body, ++count));
  });
  server.on("connect", (request, socket) => {
    log(request, null);
    socket.on("error", () => socket.destroy()).end("HTTP/1.1 403 Forbidden\r\n\r\n");
  });
  return new Promise((resolve) => {
    server.listen(0, "127.0.0.1", () => resolve(`http://127.0.0.1:${server.address().port}`));
  });
}
