import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import type { Query } from "@/api/query";
import { common } from "@/i18n/common";
import { Failure } from "./Findings";

export function Loaded<Data>({
  query,
  children,
}: {
  query: Query<Data>;
  children: (data: Data) => ReactNode;
}) {
  if (query.data !== undefined) {
    return (
      <>
        {Boolean(query.error) && (
          <p className="finding warn" role="alert">
            {common.outOfDate}
          </p>
        )}
        {children(query.data)}
      </>
    );
  }
  return (
    <div className="padded">
      {query.error ? <Failure error={query.error} /> : <p className="muted">{common.loading}</p>}
    </div>
  );
}

export function Empty({
  icon: Icon,
  title,
  children,
}: {
  icon: LucideIcon;
  title: string;
  children?: ReactNode;
}) {
  return (
    <div className="empty">
      <span className="tile large">
        <Icon />
      </span>
      <h2>{title}</h2>
      {children}
    </div>
  );
}
