import { LoaderCircle } from "lucide-react";
import { path } from "@/api/client";
import { useQuery } from "@/api/query";
import type { Invocation } from "@/api/types";
import { Traces } from "@/features/runs/Traces";
import { titleOf } from "@/features/runs/traceWords";
import { Button } from "@/ui/Button";
import { Fold } from "@/ui/Fold";
import { Loaded } from "@/ui/Loaded";
import type { PendingCall } from "./calls";
import { t } from "./text";

const POLL_MS = 1000;

const invocationRoute = (id: string) => path`/agent-invocations/${id}`;

export function AssistantTrace({ invocationId }: { invocationId: string }) {
  return (
    <Fold className="" title={t.trace}>
      <LoadedTrace invocationId={invocationId} />
    </Fold>
  );
}

function LoadedTrace({ invocationId }: { invocationId: string }) {
  return (
    <Loaded query={useQuery<Invocation>(invocationRoute(invocationId))}>
      {({ events }) => <Traces traces={events} />}
    </Loaded>
  );
}

/** Says that the assistant is at work, and what it did last. */
export function Working({ call }: { call: PendingCall }) {
  const latest = useQuery<Invocation>(invocationRoute(call.invocationId), POLL_MS).data?.events.at(
    -1,
  );
  return (
    <div className="row muted">
      <LoaderCircle className="spin" />
      <span className="grow clip" role="status">
        {t.working} {latest && titleOf(latest)}
      </span>
      <Button onClick={call.stop}>{t.stop}</Button>
    </div>
  );
}
