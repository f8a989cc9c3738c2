import { Plus, X } from "lucide-react";
import { type ReactNode, useRef } from "react";
import { flushSync } from "react-dom";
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
  const list = useRef<HTMLDivElement>(null);

  function add() {
    // The new record has to be on screen before it can take the focus.
    flushSync(() => onChange([...items, create()]));
    const record = list.current?.children[items.length];
    record?.querySelector<HTMLElement>("input, textarea, select")?.focus();
  }

  return (
    <div ref={list} className="stack tight">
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
      <Button icon={Plus} onClick={add}>
        {addLabel}
      </Button>
    </div>
  );
}
