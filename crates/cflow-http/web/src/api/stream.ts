import { parseJson } from "@/lib/json";
import { request } from "./client";
import { eventParser } from "./eventParser";

const RECONNECT_MS = 1500;
const BATCH_MS = 120;

interface Listener<Event> {
  /** Gets the events in batches, so that a fast run costs few renders. */
  onEvents: (events: Event[]) => void;
  onConnection?: (isOpen: boolean) => void;
  isLast?: (event: Event) => boolean;
}

/**
 * Follows a stream of server-sent events until the returned function is called, and resumes it
 * after a break. `EventSource` cannot send the token. A hidden tab lets go of its stream, because
 * a browser has only six connections for all the tabs of one server.
 */
export function follow<Event>(route: string, listener: Listener<Event>): () => void {
  let lastId: string | undefined;
  let hasEnded = false;
  let batch: Event[] = [];
  let connection = new AbortController();
  let reconnectTimer: number | undefined;
  let batchTimer: number | undefined;

  function deliver() {
    listener.onEvents(batch);
    batch = [];
    batchTimer = undefined;
  }

  async function read(signal: AbortSignal) {
    const response = await request(route, {
      signal,
      headers: lastId ? { "Last-Event-ID": lastId } : {},
    });
    listener.onConnection?.(true);
    const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
    const parse = eventParser();
    for (
      let chunk = await reader?.read();
      chunk?.value && !signal.aborted;
      chunk = await reader?.read()
    ) {
      for (const { id, data } of parse(chunk.value)) {
        const event = parseJson<Event>(data);
        lastId = id ?? lastId;
        hasEnded ||= listener.isLast?.(event) ?? false;
        batch.push(event);
        batchTimer ??= window.setTimeout(deliver, BATCH_MS);
      }
    }
  }

  function disconnect() {
    connection.abort();
    clearTimeout(reconnectTimer);
  }

  async function connect() {
    disconnect();
    if (document.hidden || hasEnded) return;
    connection = new AbortController();
    const { signal } = connection;
    await read(signal).catch(() => signal.aborted || listener.onConnection?.(false));
    if (!signal.aborted) reconnectTimer = window.setTimeout(connect, RECONNECT_MS);
  }

  void connect();
  document.addEventListener("visibilitychange", connect);
  return () => {
    document.removeEventListener("visibilitychange", connect);
    clearTimeout(batchTimer);
    disconnect();
  };
}
