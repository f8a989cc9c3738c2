const COLOUR_CODE = /\u001b\[[\d;]*[mK]/g;

/** What a command printed, without colour codes. A line that it drew again stays, so nothing is hidden. */
export function readable(printed: string): string {
  return printed.replace(COLOUR_CODE, "").replace(/\r\n?/g, "\n");
}

/** `text` as one word of a shell command. */
export const shellWord = (text: string) =>
  /^[\p{L}\p{N}_.@-]+$/u.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
