import { ShieldAlert, ShieldCheck } from "lucide-react";
import { useState } from "react";
import { path } from "@/api/client";
import { useQuery } from "@/api/query";
import type { Audit } from "@/api/types";
import { common } from "@/i18n/common";
import { formatMoment, localDay } from "@/i18n/format";
import { asRecord } from "@/lib/json";
import { Button } from "@/ui/Button";
import { Technical } from "@/ui/Fold";
import { Loaded } from "@/ui/Loaded";
import { useLimit } from "@/ui/useLimit";
import { AuditRecord } from "./AuditRecord";
import { t } from "./text";

const RECORDS_AT_A_TIME = 100;
/** Each answer checks the whole chain. */
const AUDIT_POLL_MS = 10_000;

export function AuditTrail() {
  const [date, setDate] = useState("");
  const [limit, showMore] = useLimit(RECORDS_AT_A_TIME);
  const audit = useQuery<Audit>(path`/gate/audit?date=${date}&limit=${limit}`, AUDIT_POLL_MS);
  // Without a date the server gives its own today, which is the chain's last day if it has records.
  const today = (audit.data?.records.length && audit.data.chain.byDay.at(-1)?.date) || localDay();
  return (
    <div className="page">
      <div className="row">
        <h1 className="grow">{t.audit}</h1>
        <div>
          <input
            type="date"
            aria-label={t.day}
            title={t.day}
            value={date || today}
            onChange={({ target }) => setDate(target.value)}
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
                {chain.brokenAt.map(({ position, ts }) => (
                  <p key={position}>{t.brokenAt({ position, time: formatMoment(ts) })}</p>
                ))}
                {chain.broken > chain.brokenAt.length && (
                  <small>{common.firstOnly({ count: chain.brokenAt.length })}</small>
                )}
                <Technical value={chain} />
              </div>
            </div>
            <div className="card steps">
              {records.length === 0 && <p className="muted">{t.noRecords}</p>}
              {records.map((record, index) => (
                <AuditRecord
                  key={String(asRecord(record).seq ?? `at ${index}`)}
                  record={asRecord(record)}
                  chain={chain}
                />
              ))}
            </div>
            {records.length >= limit && <Button onClick={showMore}>{common.more}</Button>}
          </>
        )}
      </Loaded>
    </div>
  );
}
