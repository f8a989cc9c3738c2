import { ParsedField } from "@/ui/fields";

interface Props {
  label: string;
  problem: string;
  value: string;
  /** Every name in use, this one included. */
  taken: string[];
  onChange: (name: string) => void;
}

/** A name that is applied only while it is its own, so that typing never merges two things. */
export function UniqueNameField({ taken, ...field }: Props) {
  function parse(name: string) {
    if (!name || (name !== field.value && taken.includes(name))) throw new Error(field.problem);
    return name;
  }
  return <ParsedField {...field} print={String} parse={parse} />;
}
