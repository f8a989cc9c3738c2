import { Plus, X } from "lucide-react";
import type { ReactNode } from "react";
import { common } from "@/i18n/common";
import { Button, IconButton } from "./Button";

interface Props<Item> {
  items: readonly Item[];
  onChange: (items: Item[]) => void;
  addLabel: string;
  create: () => Item;
  children: (item: Item, patch: (fields: Partial<Item>) => void) => ReactNode;
}

/** Edits a list of small records. */
export function Rows<Item>({ items, onChange, addLabel, create, children }: Props<Item>) {
  return (
    <div className="stack tight">
      {items.map((item, index) => (
        <div key={index} className="record">
          {children(item, (fields) => onChange(items.with(index, { ...item, ...fields })))}
          <span className="corner">
            <IconButton
              icon={X}
              label={common.remove}
              onClick={() => onChange(items.toSpliced(index, 1))}
            />
          </span>
        </div>
      ))}
      <Button icon={Plus} onClick={() => onChange([...items, create()])}>
        {addLabel}
      </Button>
    </div>
  );
}
