import { common } from "@/i18n/common";

/** Unlike `file.text()`, refuses other encodings instead of garbling them. */
export async function readText(file: File): Promise<string> {
  const bytes = await file.arrayBuffer();
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Error(common.notUtf8({ name: file.name }));
  }
}
