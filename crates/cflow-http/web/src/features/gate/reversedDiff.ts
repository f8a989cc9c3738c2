/** The hunks that take back one file's unified diff. Without hunks, the note that says why. */
export function reversedDiff(diff: string): string {
  const lines = diff.trimEnd().split("\n");
  const start = lines.findIndex((line) => line.startsWith("@@"));
  if (start < 0) return lines.filter((line) => line.startsWith("binary")).join("\n");
  const reversed = lines.slice(start).map((line) => {
    if (line.startsWith("+")) return `-${line.slice(1)}`;
    if (line.startsWith("-")) return `+${line.slice(1)}`;
    return line.replace(/^@@ -(\S+) \+(\S+)/, "@@ -$2 +$1");
  });
  return reversed.join("\n");
}
