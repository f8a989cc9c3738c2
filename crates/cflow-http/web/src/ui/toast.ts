import { createStore } from "@/lib/store";

const NOTICE_MS = 4000;

/** The one message on show. A failure stays until it is closed or replaced. */
export const currentToast = createStore<{ text: string } | { error: unknown } | null>(null);

export function toast(text: string) {
  const notice = { text };
  currentToast.set(notice);
  setTimeout(() => currentToast.get() === notice && currentToast.set(null), NOTICE_MS);
}

export const toastError = (error: unknown) => currentToast.set({ error });
