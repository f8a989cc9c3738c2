import { keptStore } from "@/lib/store";

export type Theme = "system" | "light" | "dark";

export const theme = keptStore<Theme>("theme", "system");

export function toggleTheme() {
  const isDark =
    theme.get() === "system"
      ? matchMedia("(prefers-color-scheme: dark)").matches
      : theme.get() === "dark";
  theme.set(isDark ? "light" : "dark");
}
