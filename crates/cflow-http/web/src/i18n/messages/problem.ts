import type { Finding } from "@/api/types";
import { asRecord, asString } from "@/lib/json";

/** A step's error has the same core as a finding. */
export type Problem = Pick<Finding, "code" | "message" | "next"> & Partial<Finding>;

/** A finding that stands in an event or in another's fields, where no type describes it. */
export function asProblem(value: unknown): Problem {
  const { code, subject, message, fields } = asRecord(value);
  return {
    code: asString(code),
    subject: asString(subject),
    message: asString(message),
    next: "",
    fields: asRecord(fields),
  };
}
