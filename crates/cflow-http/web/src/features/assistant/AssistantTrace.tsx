import { LoaderCircle } from "lucide-react";
import { useEffect } from "react";
import { path } from "@/api/client";
import { refresh, useQuery } from "@/api/query";
import type { Invocation } from "@/api/types";
import { Traces } from "@/features/runs/Traces";
import { Fold } from "@/ui/Fold";
import { Loaded } from "@/ui/Loaded";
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
export function Working({ invocationId }: { invocationId: string }) {
  const route = invocationRoute(invocationId);
  const latest = useQuery<Invocation>(route).data?.events.at(-1);

  useEffect(() => {
    const timer = setInterval(() => refresh(route), POLL_MS);
    return () => clearInterval(timer);
  }, [route]);

  return (
    <p className="row muted" role="status">
      <LoaderCircle className="spin" />
      <span className="clip">
        {t.working} {latest?.title}
      </span>
    </p>
  );
}
