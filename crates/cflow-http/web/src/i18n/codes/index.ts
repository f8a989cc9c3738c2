import { locale } from "../locale";
import { documents } from "./documents";
import { flows } from "./flows";
import { gate } from "./gate";
import { general } from "./general";
import { runs } from "./runs";

/** For each diagnostic code, what it means and what to do next. The server speaks English. */
export const CHINESE: Record<string, readonly [message: string, next: string]> = {
  ...general,
  ...gate,
  ...flows,
  ...runs,
  ...documents,
};

export function explain(finding: { code: string; message: string; next: string }) {
  const chinese = locale.get() === "zh-CN" ? CHINESE[finding.code] : undefined;
  const [message, next] = chinese ?? [finding.message, finding.next];
  return { message, next };
}
