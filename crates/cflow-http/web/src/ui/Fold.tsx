import { type ReactNode, useState } from "react";
import { common } from "@/i18n/common";
import { asText } from "@/lib/json";

interface Props {
  title: ReactNode;
  startsOpen?: boolean;
  className?: string;
  children: ReactNode;
}

/** A disclosure whose content is rendered, and so loaded, only while it is open. */
export function Fold({ title, startsOpen = false, className = "fold", children }: Props) {
  const [isOpen, setOpen] = useState(startsOpen);
  return (
    <details
      className={className}
      open={isOpen}
      onToggle={(event) => setOpen(event.currentTarget.open)}
    >
      <summary>{title}</summary>
      {isOpen && <div className="stack">{children}</div>}
    </details>
  );
}

export function Code({ value }: { value: unknown }) {
  return (
    <pre className="block" tabIndex={0}>
      {asText(value)}
    </pre>
  );
}

export function Technical({ value }: { value: unknown }) {
  return (
    <Fold className="" title={common.technical}>
      <Code value={value} />
    </Fold>
  );
}
