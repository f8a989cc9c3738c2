//! The references of `cflow.toml` and of flow files, from their JSON Schemas.

use serde_json::Value;

use super::cell;
use crate::generate::NOTICE;

pub(crate) fn policy_page(schema: &Value) -> String {
    let introduction = "# cflow.toml\n\n[The guide to the policy](../guides/policy.md) shows these \
        keys at work. Editors can use `schemas/cflow.schema.json`.\n";
    page(introduction, schema)
}

pub(crate) fn flow_page(schema: &Value) -> String {
    let introduction = "# Flow files\n\n[Writing flows](../guides/flows.md) shows these keys at \
        work. A file is a [ShortFlow](#shortflow), as people write it, or a \
        [FlowSource](#flowsource), the long form. Editors can use `schemas/flow.schema.json`, which \
        `cflow-cli flow schema` prints.\n";
    page(introduction, schema)
}

fn page(introduction: &str, schema: &Value) -> String {
    let mut page = format!("{NOTICE}\n{introduction}{}", definition(schema));
    for (name, defined) in schema["$defs"].as_object().into_iter().flatten() {
        page += &format!("\n## {name}\n{}", definition(defined));
    }
    page
}

/// What a type is for, and then its keys, its values or its forms.
fn definition(schema: &Value) -> String {
    let mut text = String::new();
    if schema["description"].is_string() {
        text += &format!("\n{}\n", meaning(schema));
    }
    if let Some(keys) = schema["properties"].as_object() {
        text += "\n| Key | Type | Meaning |\n|---|---|---|\n";
        for (name, key) in keys {
            let is_required = items(&schema["required"]).iter().any(|it| it == name);
            let mark = if is_required { " (required)" } else { "" };
            text += &format!("| `{name}`{mark} | {} | {} |\n", type_of(key), meaning(key));
        }
    } else if let Some(values) = schema["oneOf"].as_array() {
        text += "\n| Value | Meaning |\n|---|---|\n";
        for value in values {
            let kind = value["properties"]["kind"]["const"].as_str();
            let name = kind.map_or_else(|| type_of(value), |kind| format!("`kind: {kind}`"));
            text += &format!("| {name} | {} |\n", meaning(value));
        }
    } else {
        text += &format!("\nType: {}.\n", type_of(schema));
    }
    text
}

fn meaning(schema: &Value) -> String {
    let meaning = cell(schema["description"].as_str().unwrap_or_default());
    let default = &schema["default"];
    let is_telling = default.is_boolean() || default.as_str().is_some_and(|it| !it.is_empty());
    if is_telling && !meaning.contains("Default") {
        return format!("{meaning} Default: `{default}`.");
    }
    meaning
}

fn type_of(schema: &Value) -> String {
    if let Some(name) = schema["$ref"].as_str().and_then(|it| it.strip_prefix("#/$defs/")) {
        return format!("[{name}](#{})", name.to_lowercase());
    }
    if let Some(value) = schema["const"].as_str() {
        return format!("`{value}`");
    }
    if let Some(forms) = schema["anyOf"].as_array() {
        let forms = forms.iter().filter(|form| form["type"] != "null");
        return forms.map(type_of).collect::<Vec<_>>().join(" or ");
    }
    // In a list of types the first is the one that is meant. The others are `null`, and the numbers
    // and booleans that YAML makes of unquoted text.
    let kind = items(&schema["type"]).first().unwrap_or(&schema["type"]);
    match kind.as_str() {
        Some("array") => format!("list of {}", type_of(&schema["items"])),
        Some("object") if schema["additionalProperties"].is_object() => {
            format!("map to {}", type_of(&schema["additionalProperties"]))
        }
        Some(kind) => kind.to_owned(),
        None => "any".to_owned(),
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn keys_have_their_types_and_defaults_and_link_to_definitions() {
        let page = policy_page(&json!({
            "properties": {
                "run": { "type": ["string", "null"], "description": "One\nor | two." },
                "loud": { "type": "boolean", "description": "It talks.", "default": false },
                "roles": { "anyOf": [
                    { "type": "array", "items": { "$ref": "#/$defs/Role" } },
                    { "type": "null" },
                ] },
            },
            "required": ["run"],
            "$defs": { "Role": { "oneOf": [{ "const": "lint", "description": "It reads." }] } },
        }));
        for expected in [
            "| `run` (required) | string | One or \\| two. |",
            "| `loud` | boolean | It talks. Default: `false`. |",
            "| `roles` | list of [Role](#role) |  |",
            "## Role\n\n| Value | Meaning |\n|---|---|\n| `lint` | It reads. |",
        ] {
            assert!(page.contains(expected), "{expected} is not in {page}");
        }
    }
}
