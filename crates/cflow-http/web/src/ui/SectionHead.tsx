import type { ReactNode } from "react";

/** A section's title and purpose, with its buttons beside them. */
export function SectionHead({
  title,
  hint,
  children,
}: {
  title: string;
  hint: string;
  children?: ReactNode;
}) {
  return (
    <div className="row">
      <div className="grow">
        <h2>{title}</h2>
        <p className="muted">{hint}</p>
      </div>
      {children}
    </div>
  );
}
