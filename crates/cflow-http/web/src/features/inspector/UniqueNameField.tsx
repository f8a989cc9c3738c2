import { ParsedField } from "@/ui/parsedFields";

interface Props {
  /** The list that the name must be unique in. */
  list: string;
  label: string;
  problem: string;
  value: string;
  /** Every name in use, this one included. */
  taken: string[];
  onChange: (name: string) => void;
}

/** A name that is applied only while it is its own, so that typing never merges two things. */
export function UniqueNameField({ list, taken, problem, ...field }: Props) {
  const parse = (value: string) =>
    !value || (value !== field.value && taken.includes(value)) ? { problem } : { value };
  return (
    <ParsedField<string> {...field} name={`${list} ${field.value}`} print={String} parse={parse} />
  );
}
