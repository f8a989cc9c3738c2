import { type ReactNode, useId, useState } from "react";
import { common } from "@/i18n/common";
import { pretty } from "@/lib/json";

interface Labelled {
  label: string;
  hint?: string;
  required?: boolean;
}

interface Props<Value> extends Labelled {
  value: Value | null | undefined;
  onChange: (value: Value) => void;
}

type ControlProps = { id: string; required?: boolean; "aria-describedby"?: string };

function Field({
  label,
  hint,
  required,
  children,
}: Labelled & { children: (control: ControlProps) => ReactNode }) {
  const id = useId();
  const hintId = hint ? `${id}-hint` : undefined;
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {children({ id, required, "aria-describedby": hintId })}
      {hint && <small id={hintId}>{hint}</small>}
    </div>
  );
}

interface TextProps extends Props<string> {
  rows?: number;
  isCode?: boolean;
  placeholder?: string;
  /** Why the text cannot be used. It keeps a form from being sent. */
  problem?: string;
}

export function TextField({
  value,
  onChange,
  rows,
  isCode,
  placeholder,
  problem,
  ...field
}: TextProps) {
  const Control = rows ? "textarea" : "input";
  return (
    <Field {...field} hint={problem ?? field.hint}>
      {(control) => (
        <Control
          {...control}
          ref={(element: HTMLInputElement | HTMLTextAreaElement | null) =>
            element?.setCustomValidity(problem ?? "")
          }
          className={isCode ? "code" : undefined}
          rows={rows}
          placeholder={placeholder}
          spellCheck={!isCode}
          aria-invalid={Boolean(problem)}
          value={value ?? ""}
          onChange={(event) => onChange(event.target.value)}
        />
      )}
    </Field>
  );
}

interface ParsedProps<Value> extends Omit<TextProps, "value" | "onChange"> {
  value: Value;
  onChange: (value: Value) => void;
  print: (value: Value) => string;
  /** Throws if the text is no value yet. */
  parse: (text: string) => Value;
}

/** Edits a value as text. What is typed stays as typed, until the value is changed from outside. */
export function ParsedField<Value>({
  value,
  onChange,
  print,
  parse,
  problem,
  ...field
}: ParsedProps<Value>) {
  const [typed, setTyped] = useState<{ text: string; means: string; isBad: boolean }>();
  const printed = print(value);
  const current = typed?.means === printed ? typed : undefined;

  function type(text: string) {
    try {
      const parsed = parse(text);
      setTyped({ text, means: print(parsed), isBad: false });
      onChange(parsed);
    } catch {
      setTyped({ text, means: printed, isBad: true });
    }
  }

  return (
    <TextField
      {...field}
      value={current?.text ?? printed}
      onChange={type}
      problem={current?.isBad ? problem : undefined}
    />
  );
}

/** Any JSON. Blank stands for no value. */
export function JsonField(props: Props<unknown> & { rows?: number }) {
  return (
    <ParsedField<unknown>
      rows={4}
      isCode
      problem={common.badJson}
      {...props}
      print={(value) => (value === undefined ? "" : pretty(value))}
      parse={(text) => (text.trim() ? JSON.parse(text) : undefined)}
    />
  );
}

export function LinesField({ value, ...props }: Props<string[]>) {
  return (
    <ParsedField
      rows={2}
      isCode
      hint={common.onePerLine}
      {...props}
      value={value ?? []}
      print={(lines) => lines.join("\n")}
      parse={(text) =>
        text
          .split("\n")
          .map((line) => line.trim())
          .filter(Boolean)
      }
    />
  );
}

interface NumberProps extends Props<number | undefined> {
  /** How many of the value's units make one on screen, such as 1000 ms for a second. */
  scale?: number;
  /** Allows fractions and negative numbers. Otherwise the value is a count. */
  isReal?: boolean;
  placeholder?: string;
}

export function NumberField({
  value,
  onChange,
  scale = 1,
  isReal,
  placeholder,
  ...field
}: NumberProps) {
  const toValue = (shown: number) =>
    isReal ? shown * scale : Math.max(0, Math.round(shown * scale));
  return (
    <Field {...field}>
      {(control) => (
        <input
          {...control}
          type="number"
          step="any"
          placeholder={placeholder}
          value={value == null ? "" : value / scale}
          onChange={({ target }) =>
            onChange(target.value === "" ? undefined : toValue(target.valueAsNumber))
          }
        />
      )}
    </Field>
  );
}

export type Option<Value extends string = string> = readonly [value: Value, label: string];

export function SelectField<Value extends string>({
  value,
  onChange,
  options,
  ...field
}: Props<Value> & { options: readonly Option<Value>[] }) {
  // A value that is no longer on offer, such as a removed agent, must not pass for the first option.
  const isUnlisted = value && !options.some(([offered]) => offered === value);
  return (
    <Field {...field}>
      {(control) => (
        <select
          {...control}
          value={value ?? ""}
          onChange={(event) => onChange(event.target.value as Value)}
        >
          {isUnlisted && <option>{value}</option>}
          {options.map(([offered, label]) => (
            <option key={offered} value={offered}>
              {label}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

export function CheckField({ label, value, onChange }: Props<boolean>) {
  return (
    <label className="check">
      <input
        type="checkbox"
        checked={value ?? false}
        onChange={(event) => onChange(event.target.checked)}
      />
      {label}
    </label>
  );
}

export function SearchField({ label, value, onChange }: Props<string>) {
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      value={value ?? ""}
      onChange={(event) => onChange(event.target.value)}
    />
  );
}
