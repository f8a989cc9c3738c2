import { Fragment } from "react";

/** A fenced block, a code span or bold text. The stars of a file pattern are not bold. */
const MARKED = /(```.*?```\n?|`[^`\n]+`|(?<![\w/])\*\*[^*\s/][^*\n]*\*\*)/s;

function marked(part: string) {
  if (part.startsWith("```"))
    return <code className="fenced">{part.replace(/^```(\w*\n)?|\n?```\n?$/g, "")}</code>;
  if (part.startsWith("`")) return <code>{part.slice(1, -1)}</code>;
  return <strong>{part.slice(2, -2)}</strong>;
}

/** What an agent wrote, with the Markdown that reads badly as plain text. */
export function Reply({ text }: { text: string }) {
  return text
    .split(MARKED)
    .map((part, index) => <Fragment key={index}>{index % 2 ? marked(part) : part}</Fragment>);
}
