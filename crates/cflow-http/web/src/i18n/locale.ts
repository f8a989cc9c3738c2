import { keptStore } from "@/lib/store";

export type Locale = "en" | "zh-CN";

export const locale = keptStore<Locale>(
  "locale",
  globalThis.navigator?.language.startsWith("zh") ? "zh-CN" : "en",
);

type Holes<Text> = Text extends `${string}{${infer Name}}${infer Rest}`
  ? Name | Holes<Rest>
  : never;
type Phrase<Text> = [Holes<Text>] extends [never]
  ? string
  : (values: Record<Holes<Text>, string | number>) => string;

const HOLE = /\{(\w+)\}/g;

const HAN = /\p{Script=Han}/u;

/** `value` for the hole between two characters. Chinese sets code apart with spaces. */
function spaced(value: string, before = "", after = ""): string {
  const left = value.startsWith("`") && HAN.test(before) ? " " : "";
  const right = value.endsWith("`") && HAN.test(after) ? " " : "";
  return left + value + right;
}

/**
 * Phrases as `[English, Chinese]`, so that neither can be left out. Reading one gives the current
 * language; one with `{holes}` is a function that demands exactly those values.
 */
export function dictionary<const Pairs extends Record<string, readonly [string, string]>>(
  pairs: Pairs,
) {
  const phrases = {};
  for (const [key, [english, chinese]] of Object.entries(pairs)) {
    const text = () => (locale.get() === "en" ? english : chinese);
    const fill = (values: Record<string, unknown>) =>
      text().replace(HOLE, (hole, name: string, at: number, whole: string) =>
        spaced(String(values[name]), whole[at - 1], whole[at + hole.length]),
      );
    Object.defineProperty(phrases, key, {
      enumerable: true,
      get: english.match(HOLE) ? () => fill : text,
    });
  }
  return phrases as { readonly [Key in keyof Pairs]: Phrase<Pairs[Key][number]> };
}

export type Phrases = Readonly<Record<string, string | ((values: never) => string)>>;

/** The phrase for a word of the server's, if there is one, filled with the server's values. */
export function phraseWith(phrases: Phrases, word: string, values: Record<string, string>) {
  const phrase = Object.hasOwn(phrases, word) ? phrases[word] : undefined;
  return typeof phrase === "function" ? phrase(values as never) : phrase;
}

/** The phrase for a word of the server's, or the word itself if it is newer than the dictionary. */
export function phraseFor(
  phrases: Readonly<Record<string, string>>,
  word: string,
  otherwise = word,
): string {
  return (Object.hasOwn(phrases, word) && phrases[word]) || otherwise;
}
