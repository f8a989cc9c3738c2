import { fieldsOf, type SchemaField, withFields } from "@/flow/schema";
import { common } from "@/i18n/common";
import { freeId } from "@/lib/ids";
import { asString } from "@/lib/json";
import { CheckField, SelectField, TextField } from "@/ui/fields";
import { Fold } from "@/ui/Fold";
import { JsonField } from "@/ui/parsedFields";
import { Rows } from "@/ui/Rows";
import { t, typeNames } from "./text";
import { UniqueNameField } from "./UniqueNameField";

/** Edits a JSON Schema as a list of fields, or in full as JSON. */
export function ContractEditor({
  name: list,
  schema,
  onChange,
}: {
  /** Tells it from the step's other contract. */
  name: string;
  schema: unknown;
  onChange: (schema: unknown) => void;
}) {
  const fields = fieldsOf(schema);
  const names = fields.map((field) => field.name);
  const create = (): SchemaField => ({
    name: freeId("field", names),
    isRequired: true,
    schema: { type: "string" },
  });
  return (
    <>
      <Rows
        items={fields}
        onChange={(changed) => onChange(withFields(schema, changed))}
        addLabel={t.addField}
        create={create}
      >
        {(field, patch) => (
          <>
            <UniqueNameField
              list={list}
              label={t.fieldName}
              problem={t.fieldNameTaken}
              value={field.name}
              taken={names}
              onChange={(name) => patch({ name })}
            />
            <TextField
              label={t.fieldLabel}
              value={asString(field.schema.title)}
              onChange={(title) =>
                patch({ schema: { ...field.schema, title: title || undefined } })
              }
            />
            <SelectField
              label={common.type}
              value={asString(field.schema.type)}
              options={[["", "—"], ...Object.entries(typeNames)]}
              onChange={(type) => patch({ schema: { ...field.schema, type: type || undefined } })}
            />
            <CheckField
              label={t.required}
              value={field.isRequired}
              onChange={(isRequired) => patch({ isRequired })}
            />
          </>
        )}
      </Rows>
      <Fold className="" title={common.technical}>
        <JsonField name={list} label={t.schema} rows={8} value={schema} onChange={onChange} />
      </Fold>
    </>
  );
}
