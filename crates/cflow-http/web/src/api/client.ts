import { parseJson, printJson } from "@/lib/json";
import { createStore, keptStore, readKept } from "@/lib/store";
import type { Finding } from "./types";

const token = keptStore("token", "");

/** True once the server has refused the token. */
export const lockedOut = createStore(false);

/** Takes the token out of the address, so that it is neither bookmarked nor shared. */
export function adoptToken() {
  const given = new URLSearchParams(location.search).get("token");
  // After a restart of the server, the tab that opens the new link lets this one in again.
  addEventListener("storage", () => {
    const latest = readKept<string>("token");
    if (!latest || latest === token.get()) return;
    token.set(latest);
    lockedOut.set(false);
  });
  if (given === null) return;
  token.set(given);
  history.replaceState(null, "", location.pathname + location.hash);
}

/** A refusal by the server. */
export class ApiError extends Error {
  constructor(
    readonly code: string,
    message: string,
    readonly findings: Finding[],
  ) {
    super(message);
  }
}

export const hasCode = (error: unknown, ...codes: string[]): error is ApiError =>
  error instanceof ApiError && codes.includes(error.code);

/** Builds a path with every value escaped: path`/runs/${id}`. */
export function path(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

export async function request(route: string, init: RequestInit = {}): Promise<Response> {
  const sent = token.get();
  const headers = { ...init.headers, Authorization: `Bearer ${sent}` };
  const response = await fetch(`/api${route}`, { ...init, headers });
  if (response.ok) return response;
  if (response.status === 401 && sent === token.get()) lockedOut.set(true);
  const body: Partial<ApiError> = await response.json().catch(() => ({}));
  throw new ApiError(body.code ?? "", body.message ?? response.statusText, body.findings ?? []);
}

const replyOf = async <Reply>(response: Response) =>
  parseJson<Reply>((await response.text()) || "null");

async function send<Reply>(method: string, route: string, body: unknown, signal?: AbortSignal) {
  const headers = { "Content-Type": "application/json" };
  const response = await request(route, { method, headers, body: printJson(body), signal });
  return replyOf<Reply>(response);
}

export const api = {
  get: async <Reply>(route: string) => replyOf<Reply>(await request(route)),
  post: <Reply>(route: string, body: unknown = {}, signal?: AbortSignal) =>
    send<Reply>("POST", route, body, signal),
  put: <Reply>(route: string, body: unknown) => send<Reply>("PUT", route, body),
  delete: (route: string) => request(route, { method: "DELETE" }),
};

/** The first `pages` pages of a list, and whether it goes on. */
export async function getPages<Item>(route: string, pages: number) {
  const items: Item[] = [];
  let cursor: string | null = null;
  for (let page = 0; page < pages; page += 1) {
    const query: string = cursor ? (route.includes("?") ? "&" : "?") + path`cursor=${cursor}` : "";
    const response = await request(route + query);
    items.push(...(await replyOf<Item[]>(response)));
    cursor = response.headers.get("X-Next-Cursor");
    if (!cursor) break;
  }
  return { items, hasMore: Boolean(cursor) };
}
