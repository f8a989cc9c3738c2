/** JSON Schemas as lists of fields, for the forms that edit them and fill them in. */

import { asList, asRecord, asString, valueAt } from "@/lib/json";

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

/** How deep references are followed. A schema may refer to itself. */
const MAX_DEPTH = 8;

/** One schema that says what `schema` does through `$ref`, `allOf`, or a choice with null. */
function flattened(root: unknown, schema: unknown, depth = 0): Record<string, unknown> {
  const { $ref, allOf, anyOf, oneOf, ...own } = asRecord(schema);
  if (depth > MAX_DEPTH) return {};
  const flatten = (part: unknown) => flattened(root, part, depth + 1);
  const parts = asList(allOf).map(flatten);
  if (typeof $ref === "string") parts.push(flatten(valueAt(root, $ref.slice(1))));
  const choices = asList(anyOf ?? oneOf)
    .map(flatten)
    .filter(({ type }) => type !== "null");
  if (choices.length === 1) parts.push(...choices);
  else if (choices.length > 1 && choices.every((choice) => "const" in choice))
    parts.push({ enum: choices.map((choice) => choice.const) });
  else if (choices.length > 1) parts.push({ type: choices.flatMap(({ type }) => type ?? []) });
  parts.push(own);

  const merged: Record<string, unknown> = Object.assign({}, ...parts);
  const types = [...new Set(asList(merged.type))].filter((type) => type !== "null");
  if (types.length === 1) merged.type = types[0];
  merged.properties = Object.assign({}, ...parts.map((part) => part.properties));
  merged.required = parts.flatMap((part) => asList(part.required));
  if (merged.items) merged.items = flatten(merged.items);
  return merged;
}

/** The fields of a form for `schema`, each with its type at hand. */
export function formFieldsOf(schema: unknown): SchemaField[] {
  return fieldsOf(flattened(schema, schema)).map((field) => ({
    ...field,
    schema: flattened(schema, field.schema),
  }));
}

/** What a form starts with. A checkbox cannot be blank, so a required one starts as no. */
export function defaultsOf(schema: unknown): Record<string, unknown> {
  const startOf = ({ schema: field, isRequired }: SchemaField) =>
    field.default ?? (isRequired && field.type === "boolean" ? false : undefined);
  return Object.fromEntries(
    formFieldsOf(schema)
      .map((field) => [field.name, startOf(field)])
      .filter(([, value]) => value !== undefined),
  );
}
