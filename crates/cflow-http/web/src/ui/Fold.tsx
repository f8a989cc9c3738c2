import { type MouseEvent, type ReactNode, useState } from "react";
import { common } from "@/i18n/common";
import { asText } from "@/lib/json";

interface Props {
  title: ReactNode;
  startsOpen?: boolean;
  className?: string;
  children: ReactNode;
}

/** Closing would drop a field's invalid text unseen, so the click leads to that field instead. */
function keepOpenWhileInvalid(event: MouseEvent) {
  const field =
    event.currentTarget.parentElement?.querySelector<HTMLElement>('[aria-invalid="true"]');
  if (!field) return;
  event.preventDefault();
  field.focus();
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
      <summary onClick={keepOpenWhileInvalid}>{title}</summary>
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
