import { formFieldsOf, type SchemaField } from "@/flow/schema";
import { asRecord, asString, asText, parseJson, printJson } from "@/lib/json";
import { CheckField, GrowingField, type Option, SelectField } from "@/ui/fields";
import { Fold } from "@/ui/Fold";
import { ExactNumberField, JsonField, LinesField } from "@/ui/parsedFields";
import { t } from "./text";

interface Props {
  value: unknown;
  onChange: (value: unknown) => void;
}

export const labelOf = ({ name, schema }: SchemaField) => asString(schema.title) || name;

/** A form made from a flow's input contract. The server checks what it cannot express. */
export function InputForm({
  schema,
  problems,
  value,
  onChange,
}: Props & { schema: unknown; problems?: ReadonlyMap<string, string> }) {
  const fields = formFieldsOf(schema);
  const values = asRecord(value);
  return (
    <>
      {schema == null && <p className="muted">{t.noInput}</p>}
      {fields.map((field) => (
        <InputField
          key={field.name}
          field={field}
          problem={problems?.get(field.name)}
          value={values[field.name]}
          onChange={(given) => onChange({ ...values, [field.name]: given })}
        />
      ))}
      <Fold className="" title={t.asJson} startsOpen={schema != null && fields.length === 0}>
        <JsonField name="input" label={t.inputJson} value={value} onChange={onChange} />
      </Fold>
    </>
  );
}

function InputField({
  field,
  problem,
  value,
  onChange,
}: Props & { field: SchemaField; problem?: string }) {
  const { name, schema, isRequired } = field;
  const shared = {
    label: labelOf(field),
    hint: asString(schema.description) || undefined,
    required: isRequired,
    problem,
    onChange,
  };
  if (Array.isArray(schema.enum)) {
    const choices: unknown[] = schema.enum;
    const options = choices.map((choice): Option => [printJson(choice), asText(choice)]);
    return (
      <SelectField
        {...shared}
        value={value === undefined ? "" : printJson(value)}
        options={[["", "—"], ...options]}
        onChange={(json) => onChange(json ? parseJson(json) : undefined)}
      />
    );
  }
  if (schema.type === "boolean") return <CheckField {...shared} value={value === true} />;
  if (schema.type === "number" || schema.type === "integer")
    return <ExactNumberField {...shared} value={value} />;
  if (schema.type === "array" && asRecord(schema.items).type === "string")
    return <LinesField {...shared} value={Array.isArray(value) ? value.map(asString) : []} />;
  if (schema.type === "string" || schema.type === undefined)
    return (
      <GrowingField
        {...shared}
        value={asString(value)}
        onChange={(text) => onChange(text || undefined)}
      />
    );
  return (
    <JsonField {...shared} name={name} hint={shared.hint ?? t.asJsonHint} rows={2} value={value} />
  );
}
