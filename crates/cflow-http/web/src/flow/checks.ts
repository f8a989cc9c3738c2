import type { Finding } from "@/api/types";

/** A flow whose agent is missing compiles, for it may run elsewhere. It cannot be tested here. */
export const keepsFromRunning = ({ code, severity }: Finding) =>
  severity !== "note" || code === "AGENT_NOT_READY";
