import { useSyncExternalStore } from "react";

export type Section = "flows" | "runs" | "gate" | "settings";

export function linkTo(section: Section, ...parts: string[]): string {
  return `#/${[section, ...parts].map(encodeURIComponent).join("/")}`;
}

export function goTo(section: Section, ...parts: string[]) {
  location.hash = linkTo(section, ...parts);
}

export const isAtHome = () => ["", "#/", linkTo("flows")].includes(location.hash);

function onHashChange(listener: () => void) {
  addEventListener("hashchange", listener);
  return () => removeEventListener("hashchange", listener);
}

/** The parts of the address after `#/`. A mangled one leads home. */
export function useRoute(): string[] {
  const hash = useSyncExternalStore(onHashChange, () => location.hash);
  try {
    return hash.split("/").slice(1).map(decodeURIComponent);
  } catch {
    return [];
  }
}
