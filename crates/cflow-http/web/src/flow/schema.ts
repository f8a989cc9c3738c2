/** JSON Schemas as lists of fields, for the forms that edit them and fill them in. */

import { asRecord, asString } from "@/lib/json";

export interface SchemaField {
  name: string;
  isRequired: boolean;
  schema: Record<string, unknown>;
}

export function fieldsOf(schema: unknown): SchemaField[] {
  const { properties, required } = asRecord(schema);
  const requiredNames = Array.isArray(required) ? required.map(asString) : [];
  const described = new Map(Object.entries(asRecord(properties)));
  // A schema may require a field that it does not describe.
  return [...new Set([...described.keys(), ...requiredNames])].map((name) => ({
    name,
    isRequired: requiredNames.includes(name),
    schema: asRecord(described.get(name)),
  }));
}

/** Replaces the fields of a schema, and keeps its other keywords. */
export function withFields(schema: unknown, fields: SchemaField[]): object {
  const required = fields.filter((field) => field.isRequired).map((field) => field.name);
  return {
    ...asRecord(schema),
    type: "object",
    properties: Object.fromEntries(fields.map((field) => [field.name, field.schema])),
    required: required.length > 0 ? required : undefined,
  };
}

/** What a form starts with. A checkbox cannot be blank, so a required one starts as no. */
export function defaultsOf(schema: unknown): Record<string, unknown> {
  const startOf = ({ schema: field, isRequired }: SchemaField) =>
    field.default ?? (isRequired && field.type === "boolean" ? false : undefined);
  return Object.fromEntries(
    fieldsOf(schema)
      .map((field) => [field.name, startOf(field)])
      .filter(([, value]) => value !== undefined),
  );
}
