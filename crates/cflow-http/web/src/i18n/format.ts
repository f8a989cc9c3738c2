import { locale } from "./locale";

export function formatMoment(at: string | number): string {
  return new Date(at).toLocaleString(locale.get(), { dateStyle: "medium", timeStyle: "short" });
}

export function formatClock(at: string | number): string {
  return new Date(at).toTimeString().slice(0, 8);
}

export function formatDuration(ms: number): string {
  const [amount, unit] =
    ms < 1000
      ? [ms, "millisecond"]
      : ms < 120_000
        ? [ms / 1000, "second"]
        : [ms / 60_000, "minute"];
  const text = amount.toLocaleString(locale.get(), {
    style: "unit",
    unit,
    maximumFractionDigits: 1,
  });
  // Our Chinese puts a space after a number, and the browser's does not.
  return text.replace(/(?<=\d)(?=\p{Script=Han})/u, " ");
}

export const formatCount = (count: number) => count.toLocaleString(locale.get());

export function formatDollars(amount: number): string {
  return amount.toLocaleString(locale.get(), {
    style: "currency",
    currency: "USD",
    maximumFractionDigits: 4,
  });
}

/** `3.0.0` as `v3`: only the first number ever changes. */
export const formatVersion = (version: string) => `v${parseInt(version)}`;

/** Today where the browser is, as `2026-01-31`. */
export function localDay(): string {
  const now = new Date();
  return new Date(now.getTime() - now.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}
