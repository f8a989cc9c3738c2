import { common } from "@/i18n/common";
import { dictionary, phraseFor } from "@/i18n/locale";
import { Button } from "./Button";
import { useLimit } from "./useLimit";

const LINES_AT_A_TIME = 1000;

const notes = dictionary({
  "binary or over 4 MiB; not shown": [
    "binary or over 4 MiB; not shown",
    "二进制文件或超过 4 MiB，未显示",
  ],
  "\\ No newline at end of file": ["\\ No newline at end of file", "\\ 文件末尾没有换行"],
  added: ["added", "新增"],
  deleted: ["deleted", "已删除"],
  "a link": ["a link", "链接"],
  mode: ["mode", "权限"],
  was: ["was", "原为"],
  is: ["is", "现为"],
  ", ": [", ", "，"],
});
const NOTE = /^binary.*|^\\ No newline.*|\b(added|deleted|a link|mode|was|is)\b|, /g;

/** A line of a file has a sign or a space before it. Any other is the server's own note. */
function inWords(line: string): string {
  return /^[ +@-]/.test(line) ? line : line.replace(NOTE, (word) => phraseFor(notes, word));
}

function classOf(line: string): string | undefined {
  if (/^(--- a\/|\+\+\+ b\/|(---|\+\+\+) \/dev\/null)/.test(line)) return "file";
  if (line.startsWith("@@")) return "muted";
  return { "+": "good", "-": "bad" }[line.charAt(0)];
}

/** A word for the margin of an added line, by its number in the new file. */
export type Margin = (line: number) => string | undefined;

/** For each line of a diff that is added, its number in the new file. */
function addedLineNumbers(lines: string[]): (number | undefined)[] {
  let next = 0;
  return lines.map((line) => {
    const hunk = /^@@ -\S+ \+(\d+)/.exec(line);
    if (hunk) next = Number(hunk[1]);
    else if (line.startsWith(" ")) next++;
    else if (line.startsWith("+") && next > 0) return next++;
    return undefined;
  });
}

/** A unified diff. With a `margin`, it must be of one file. */
export function Patch({ text, margin }: { text: string; margin?: Margin }) {
  const [limit, showMore] = useLimit(LINES_AT_A_TIME);
  const lines = text.trimEnd().split("\n");
  if (!text) return null;
  const words = margin && addedLineNumbers(lines).map((number) => (number && margin(number)) || "");
  return (
    <>
      <pre className="block patch" tabIndex={0}>
        {lines.slice(0, limit).map((line, index) => (
          <span key={index} className={classOf(line)} data-margin={words?.[index]}>
            {inWords(line) || " "}
          </span>
        ))}
      </pre>
      {lines.length > limit && <Button onClick={showMore}>{common.more}</Button>}
    </>
  );
}
