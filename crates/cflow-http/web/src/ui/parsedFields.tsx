/** Fields whose text stands for some other value. */

import { createContext, use, useEffect, useState } from "react";
import { common } from "@/i18n/common";
import { isNumber, parseJson, pretty } from "@/lib/json";
import { type FieldProps, TextField, type TextProps } from "./fields";

/** What was typed into a field. */
export interface Typed {
  label: string;
  text: string;
  /** The field's value, as printed, while this text stands for it or fails to replace it. */
  means: string;
}

/** Keeps text that is no value yet, by the `name` of its field, so that it outlasts the field. */
export const InvalidTextContext = createContext<{
  get: (name: string) => Typed | undefined;
  set: (name: string, typed: Typed | undefined) => void;
  /** Notes that the field is on screen, until the returned function is called. */
  show: (name: string) => () => void;
} | null>(null);

interface ParsedProps<Value> extends Omit<TextProps, "value" | "onChange"> {
  /** Tells the field from the others in its `InvalidTextContext`. */
  name?: string;
  value: Value;
  onChange: (value: Value) => void;
  print: (value: Value) => string;
  parse: (text: string) => { value: Value } | { problem: string };
}

/** Edits a value as text. What is typed stays as typed, until the value is changed from outside. */
export function ParsedField<Value>({
  name = "",
  value,
  onChange,
  print,
  parse,
  ...field
}: ParsedProps<Value>) {
  const keeper = use(InvalidTextContext);
  const [local, setLocal] = useState<Typed>();
  const printed = print(value);
  const typed = keeper?.get(name) ?? (local?.means === printed ? local : undefined);
  const reading = typed && parse(typed.text);

  const show = keeper?.show;
  useEffect(() => show?.(name), [show, name]);

  function type(text: string) {
    const { label } = field;
    const parsed = parse(text);
    if ("value" in parsed) {
      keeper?.set(name, undefined);
      setLocal({ label, text, means: print(parsed.value) });
      onChange(parsed.value);
    } else {
      const invalid = { label, text, means: printed };
      keeper?.set(name, invalid);
      setLocal(keeper ? undefined : invalid);
    }
  }

  return (
    <TextField
      {...field}
      value={typed?.text ?? printed}
      onChange={type}
      problem={reading && "problem" in reading ? reading.problem : field.problem}
    />
  );
}

const printOrBlank = (value: unknown) => (value === undefined ? "" : pretty(value));

function readJson(text: string) {
  try {
    return { value: text.trim() ? parseJson(text) : undefined };
  } catch {
    return { problem: common.badJson };
  }
}

/** Any JSON. Blank stands for no value. */
export function JsonField(props: FieldProps<unknown> & { name: string; rows?: number }) {
  return <ParsedField<unknown> rows={4} isCode {...props} print={printOrBlank} parse={readJson} />;
}

function readNumber(text: string) {
  const reading = readJson(text.trim().replace(/(?<=^-?)\./, "0."));
  return isNumber(reading.value) || !text.trim() ? reading : { problem: common.badNumber };
}

/** A number with all its digits, which `<input type="number">` would round. */
export function ExactNumberField(props: FieldProps<unknown>) {
  return <ParsedField<unknown> {...props} print={printOrBlank} parse={readNumber} />;
}

function readLines(text: string) {
  return {
    value: text
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean),
  };
}

export function LinesField({ value, hint, ...props }: FieldProps<string[]>) {
  return (
    <ParsedField
      rows={2}
      isCode
      hint={[hint, common.onePerLine].filter(Boolean).join(" · ")}
      {...props}
      value={value ?? []}
      print={(lines) => lines.join("\n")}
      parse={readLines}
    />
  );
}
