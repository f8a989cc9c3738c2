import { ShieldAlert, ShieldCheck } from "lucide-react";
import { useState } from "react";
import { path } from "@/api/client";
import { useQuery } from "@/api/query";
import type { Audit } from "@/api/types";
import { common } from "@/i18n/common";
import { formatMoment } from "@/i18n/format";
import { asRecord, asString } from "@/lib/json";
import { Badge } from "@/ui/Badge";
import { Button } from "@/ui/Button";
import { Code, Fold, Technical } from "@/ui/Fold";
import { Loaded } from "@/ui/Loaded";
import { t } from "./text";

const RECORDS_AT_A_TIME = 100;

export function AuditTrail() {
  const [date, setDate] = useState(() => new Date().toISOString().slice(0, 10));
  const [limit, setLimit] = useState(RECORDS_AT_A_TIME);
  const audit = useQuery<Audit>(path`/gate/audit?date=${date}&limit=${limit}`);
  return (
    <div className="page">
      <div className="row">
        <h1 className="grow">{t.audit}</h1>
        <div>
          <input
            type="date"
            aria-label={t.day}
            title={t.day}
            value={date}
            onChange={({ target }) => setDate(target.value || date)}
          />
        </div>
      </div>
      <Loaded query={audit}>
        {({ chain, records }) => (
          <>
            <div className={chain.ok ? "finding good" : "finding bad"}>
              {chain.ok ? <ShieldCheck /> : <ShieldAlert />}
              <div className="grow">
                <p>{chain.ok ? t.chainOk({ count: chain.total }) : t.chainBroken}</p>
                <Technical value={chain} />
              </div>
            </div>
            <div className="card steps">
              {records.length === 0 && <p className="muted">{t.noRecords}</p>}
              {records.map((record, index) => (
                <AuditRecord key={index} record={asRecord(record)} />
              ))}
            </div>
            {records.length >= limit && (
              <Button onClick={() => setLimit(limit + RECORDS_AT_A_TIME)}>{common.more}</Button>
            )}
          </>
        )}
      </Loaded>
    </div>
  );
}

function AuditRecord({ record }: { record: Record<string, unknown> }) {
  const { ts, type, kind, sessionID, by } = record;
  const title = (
    <>
      <small>{formatMoment(typeof ts === "number" ? ts : asString(ts))}</small>
      <span className="grow">
        <code>{[type, kind].map(asString).filter(Boolean).join(" · ")}</code>
      </span>
      <small className="clip">{asString(sessionID)}</small>
      {asString(by) && <Badge>{asString(by)}</Badge>}
    </>
  );
  return (
    <Fold title={title}>
      <Code value={record} />
    </Fold>
  );
}
