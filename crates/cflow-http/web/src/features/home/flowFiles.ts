/** A flow file, and the other files that it names. */

import { api, ApiError } from "@/api/client";
import type { FlowSource } from "@/api/types";

export interface FlowFile {
  name: string;
  text: string;
}

/** Texts, by their paths from the folder of the flow file. */
export type Texts = Record<string, string>;

/** Nothing is saved. */
export const readFlow = (flow: FlowFile, files: Texts) =>
  api.post<FlowSource>("/flow-imports", { ...flow, files });

/** The path by which the server looks up `name`, which the file at `path` gives. */
function beside(path: string, name: string): string {
  if (name.startsWith("/")) return name;
  const parts = path.split("/").slice(0, -1);
  for (const part of name.split("/")) {
    if (part === ".." && parts.length > 0 && parts.at(-1) !== "..") parts.pop();
    else if (part !== "" && part !== ".") parts.push(part);
  }
  return parts.join("/");
}

/** Each task's file and each flow file that a refusal says could not be read. */
export function missingFiles(error: unknown): string[] {
  const paths = new Set<string>();
  for (const { code, file, pointer, message } of error instanceof ApiError ? error.findings : []) {
    const path = /^`(.+)` cannot be read/.exec(message)?.[1];
    if (!path) continue;
    if (code === "BAD_FLOW_FILE") paths.add(path);
    else if (pointer?.endsWith("/does_file")) paths.add(beside(file ?? "", path));
  }
  return [...paths];
}
