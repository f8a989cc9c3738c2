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

function send(method: string, route: string, body: unknown, signal?: AbortSignal) {
  const headers = { "Content-Type": "application/json" };
  return request(route, { method, headers, body: printJson(body), signal });
}

export const api = {
  get: async <Reply>(route: string) => replyOf<Reply>(await request(route)),
  post: <Reply>(route: string, body: unknown = {}, signal?: AbortSignal) =>
    send("POST", route, body, signal).then(replyOf<Reply>),
  put: <Reply>(route: string, body: unknown) => send("PUT", route, body).then(replyOf<Reply>),
  delete: (route: string) => request(route, { method: "DELETE" }),
};

/** The reply, or nothing if the server has no such thing. */
export async function unlessMissing<Reply>(reply: Promise<Reply>): Promise<Reply | undefined> {
  try {
    return await reply;
  } catch (error) {
    if (hasCode(error, "NOT_FOUND")) return undefined;
    throw error;
  }
}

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

/** A document, with the digest that a change to it must name. */
export interface Versioned<Document> {
  document: Document;
  digest: string;
}

/** The route of a change that the server refuses unless the document is still as it was read. */
export const basedOn = (route: string, digest: string) => route + path`?basedOn=${digest}`;

async function versionedOf<Document>(response: Response): Promise<Versioned<Document>> {
  return { document: await replyOf(response), digest: response.headers.get("X-Digest") ?? "" };
}

export const versioned = {
  get: async <Document>(route: string) => versionedOf<Document>(await request(route)),
  put: async <Document>(route: string, { document, digest }: Versioned<Document>) =>
    versionedOf<Document>(await send("PUT", basedOn(route, digest), document)),
};
