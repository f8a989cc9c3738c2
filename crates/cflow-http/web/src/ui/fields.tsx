import { type KeyboardEvent, type ReactNode, useId } from "react";
import { common } from "@/i18n/common";
import { formatCount } from "@/i18n/format";
import { isSendKey } from "@/lib/keys";

interface Labelled {
  label: string;
  hint?: string;
  required?: boolean;
  /** Why the value cannot be used. It keeps a form from being sent. */
  problem?: string;
}

export interface FieldProps<Value> extends Labelled {
  value: Value | null | undefined;
  onChange: (value: Value) => void;
}

interface ControlProps {
  id: string;
  ref: (element: Pick<HTMLInputElement, "setCustomValidity"> | null) => void;
  required?: boolean;
  "aria-invalid": boolean;
  "aria-describedby"?: string;
}

function Field({
  label,
  hint,
  required,
  problem,
  children,
}: Labelled & { children: (control: ControlProps) => ReactNode }) {
  const id = useId();
  const note = problem ?? hint;
  const noteId = note ? `${id}-note` : undefined;
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {children({
        id,
        ref: (element) => element?.setCustomValidity(problem ?? ""),
        required,
        "aria-invalid": Boolean(problem),
        "aria-describedby": noteId,
      })}
      {note && <small id={noteId}>{note}</small>}
    </div>
  );
}

export interface TextProps extends FieldProps<string> {
  rows?: number;
  isCode?: boolean;
  placeholder?: string;
}

export function TextField({ value, onChange, rows, isCode, placeholder, ...field }: TextProps) {
  const Control = rows ? "textarea" : "input";
  return (
    <Field {...field}>
      {(control) => (
        <Control
          {...control}
          className={isCode ? "code" : undefined}
          rows={rows}
          placeholder={placeholder}
          spellCheck={!isCode}
          value={value ?? ""}
          onChange={(event) => onChange(event.target.value)}
        />
      )}
    </Field>
  );
}

const MAX_GROWN_ROWS = 8;

function submitOnEnter(event: KeyboardEvent<HTMLTextAreaElement>) {
  if (!isSendKey(event)) return;
  event.preventDefault();
  event.currentTarget.form?.requestSubmit();
}

/** Text that is mostly one line, so Enter sends its form. It grows with any further lines. */
export function GrowingField({ value, onChange, ...field }: FieldProps<string>) {
  const text = value ?? "";
  return (
    <Field {...field}>
      {(control) => (
        <textarea
          {...control}
          rows={Math.min(text.split("\n").length, MAX_GROWN_ROWS)}
          value={text}
          onChange={(event) => onChange(event.target.value)}
          onKeyDown={submitOnEnter}
        />
      )}
    </Field>
  );
}

interface NumberProps extends FieldProps<number | undefined> {
  /** How many of the value's units make one on screen, such as 1000 ms for a second. */
  scale?: number;
  /** Allows fractions and negative numbers. Otherwise the value is a count. */
  isReal?: boolean;
  /** The least and the most that the number on screen may be. */
  range?: Range;
  placeholder?: string;
}

type Range = readonly [min: number, max: number];

function rangeProblem(shown: number, [min, max]: Range): string | undefined {
  if (shown >= min && shown <= max) return undefined;
  if (max === Infinity) return common.belowMinimum({ min: formatCount(min) });
  return common.outOfRange({ min: formatCount(min), max: formatCount(max) });
}

export function NumberField({
  value,
  onChange,
  scale = 1,
  isReal,
  range,
  placeholder,
  ...field
}: NumberProps) {
  const toValue = (shown: number) =>
    isReal ? shown * scale : Math.max(0, Math.round(shown * scale));
  const isLeftOut = value == null && !field.required;
  const problem = range && !isLeftOut ? rangeProblem((value ?? NaN) / scale, range) : undefined;
  return (
    <Field problem={problem} {...field}>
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
}: FieldProps<Value> & { options: readonly Option<Value>[] }) {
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

export function CheckField({ label, value, onChange }: FieldProps<boolean>) {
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

export function SearchField({ label, value, onChange }: FieldProps<string>) {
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
