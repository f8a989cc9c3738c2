export interface ServerEvent {
  id?: string;
  data: string;
}

/** Makes a parser of server-sent events, which takes chunks that may end anywhere. */
export function eventParser(): (chunk: string) => ServerEvent[] {
  let unfinished = "";
  return (chunk) => {
    const blocks = (unfinished + chunk).split("\n\n");
    unfinished = blocks.pop() ?? "";
    return blocks.flatMap((block) => {
      const lines = block.split("\n");
      const field = (name: string) =>
        lines
          .filter((line) => line.startsWith(name))
          .map((line) => line.slice(name.length).trimStart());
      const data = field("data:");
      return data.length > 0 ? [{ id: field("id:").at(-1), data: data.join("\n") }] : [];
    });
  };
}
