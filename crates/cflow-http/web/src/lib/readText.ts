import { common } from "@/i18n/common";

/** UTF-16 shows in its byte order mark, or in the zero byte of a first character that is ASCII. */
function encodingOf([first, second]: Uint8Array): string {
  if ((first === 0xff && second === 0xfe) || (first && second === 0)) return "utf-16le";
  if ((first === 0xfe && second === 0xff) || (first === 0 && second)) return "utf-16be";
  return "utf-8";
}

/** Reads UTF-8 and UTF-16. Unlike `file.text()`, it refuses other encodings instead of garbling them. */
export async function readText(file: File): Promise<string> {
  const bytes = new Uint8Array(await file.arrayBuffer());
  try {
    return new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes);
  } catch {
    throw new Error(common.notUtf8({ name: file.name }));
  }
}
