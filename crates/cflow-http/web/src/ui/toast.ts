import { createStore } from "@/lib/store";

const NOTICE_MS = 4000;

/** The one message on show. A failure stays until it is closed, replaced or out of date. */
export const currentToast = createStore<
  { text: string } | { error: unknown; action?: string } | null
>(null);

export function toast(text: string) {
  const notice = { text };
  currentToast.set(notice);
  setTimeout(() => currentToast.get() === notice && currentToast.set(null), NOTICE_MS);
}

export const toastError = (error: unknown, action?: string) => currentToast.set({ error, action });

/** Shows why `work` fails, until the action of that name succeeds. */
export async function toastIfFails(action: string, work: Promise<unknown>) {
  try {
    await work;
    const shown = currentToast.get();
    if (shown && "error" in shown && shown.action === action) currentToast.set(null);
  } catch (error) {
    toastError(error, action);
  }
}

/** A notice stays, for it often tells of what led to the next page. */
export function dropFailure() {
  const shown = currentToast.get();
  if (shown && "error" in shown) currentToast.set(null);
}
