import { fieldsOf, type SchemaField } from "@/flow/schema";
import { asRecord, asString, asText } from "@/lib/json";
import {
  CheckField,
  JsonField,
  LinesField,
  NumberField,
  type Option,
  SelectField,
  TextField,
} from "@/ui/fields";
import { Fold } from "@/ui/Fold";
import { t } from "./text";

interface Props {
  value: unknown;
  onChange: (value: unknown) => void;
}

/** A form made from a flow's input contract. The server checks what it cannot express. */
export function InputForm({ schema, value, onChange }: Props & { schema: unknown }) {
  const fields = fieldsOf(schema);
  const values = asRecord(value);
  return (
    <>
      {schema == null && <p className="muted">{t.noInput}</p>}
      {fields.map((field) => (
        <InputField
          key={field.name}
          field={field}
          value={values[field.name]}
          onChange={(given) => onChange({ ...values, [field.name]: given })}
        />
      ))}
      <Fold className="" title={t.asJson} startsOpen={schema != null && fields.length === 0}>
        <JsonField label={t.inputJson} value={value} onChange={onChange} />
      </Fold>
    </>
  );
}

function InputField({
  field: { name, schema, isRequired },
  value,
  onChange,
}: Props & { field: SchemaField }) {
  const shared = {
    label: asString(schema.title) || name,
    hint: asString(schema.description) || undefined,
    required: isRequired,
    onChange,
  };
  if (Array.isArray(schema.enum)) {
    const choices: unknown[] = schema.enum;
    const options = choices.map((choice): Option => [JSON.stringify(choice), asText(choice)]);
    return (
      <SelectField
        {...shared}
        value={JSON.stringify(value)}
        options={[["", "—"], ...options]}
        onChange={(json) => onChange(json ? JSON.parse(json) : undefined)}
      />
    );
  }
  if (schema.type === "boolean") return <CheckField {...shared} value={value === true} />;
  if (schema.type === "number" || schema.type === "integer")
    return <NumberField {...shared} isReal value={typeof value === "number" ? value : undefined} />;
  if (schema.type === "array" && asRecord(schema.items).type === "string")
    return <LinesField {...shared} value={Array.isArray(value) ? value.map(asString) : []} />;
  if (schema.type === "string" || schema.type === undefined)
    return (
      <TextField
        {...shared}
        rows={1}
        value={asString(value)}
        onChange={(text) => onChange(text || undefined)}
      />
    );
  return <JsonField {...shared} value={value} />;
}
