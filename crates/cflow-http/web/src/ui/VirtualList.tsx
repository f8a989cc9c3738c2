import { type ReactNode, useLayoutEffect, useRef, useState } from "react";

const ROW_HEIGHT = 32;
const VISIBLE_ROWS = 13;
const SPARE_ROWS = 10;

interface Props<Item> {
  label: string;
  items: readonly Item[];
  children: (item: Item) => ReactNode;
}

/** A list of any length that renders only the rows in view. Scrolled to its end, it stays there. */
export function VirtualList<Item>({ label, items, children }: Props<Item>) {
  const viewport = useRef<HTMLDivElement>(null);
  const isAtEnd = useRef(false);
  const [topRow, setTopRow] = useState(0);
  const first = Math.max(0, Math.min(topRow, items.length - VISIBLE_ROWS) - SPARE_ROWS);

  useLayoutEffect(() => {
    if (isAtEnd.current) viewport.current?.scrollTo({ top: items.length * ROW_HEIGHT });
  }, [items.length]);

  return (
    <div
      ref={viewport}
      className="virtual-list"
      role="group"
      aria-label={label}
      tabIndex={0}
      style={{ maxHeight: VISIBLE_ROWS * ROW_HEIGHT }}
      onScroll={({ currentTarget: { scrollTop, scrollHeight, clientHeight } }) => {
        isAtEnd.current = scrollHeight - scrollTop - clientHeight < ROW_HEIGHT;
        setTopRow(Math.floor(scrollTop / ROW_HEIGHT));
      }}
    >
      <ol style={{ height: items.length * ROW_HEIGHT }}>
        {items.slice(first, first + VISIBLE_ROWS + 2 * SPARE_ROWS).map((item, offset) => (
          <li
            key={first + offset}
            aria-posinset={first + offset + 1}
            aria-setsize={items.length}
            style={{ top: (first + offset) * ROW_HEIGHT, height: ROW_HEIGHT }}
          >
            {children(item)}
          </li>
        ))}
      </ol>
    </div>
  );
}
