//! The files that are derived from the code.

use std::fs;
use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use crate::page::Page;
use crate::reference::{blocked, commands, ecosystems, keys, limits};
use crate::shell::read;
use crate::surface::{Code, Surface, Tool};
use crate::{sources, web};

pub(crate) const NOTICE: &str = "<!-- Written by `cargo xtask generate`. -->\n";
const SEVERITIES: [(&str, &str); 5] = [
    ("bad-input", "Bad usage or unreadable input (exit status 2)"),
    ("fail", "Fail or refused (exit status 1)"),
    ("inconclusive", "Inconclusive (exit status 4)"),
    ("hold", "Waiting for a person (exit status 3)"),
    ("note", "Notes, which block nothing"),
];

fn files() -> Result<Vec<(&'static str, String)>> {
    let surface = Surface::read()?;
    let findings = Page::new(blocked::FINDINGS, &sources::read(blocked::FINDINGS)?);
    Ok(vec![
        ("docs/guides/blocked.md", blocked::page(&findings, &surface.codes)?),
        ("docs/reference/commands.md", commands::page()?),
        ("docs/reference/cflow-toml.md", keys::policy_page(&surface.policy)),
        ("docs/reference/flow-files.md", keys::flow_page(&surface.flow)),
        ("docs/reference/tools.md", tools_page(&surface.tools)),
        ("docs/reference/codes.md", codes_page(&surface.codes, &findings)),
        ("docs/reference/ecosystems.md", ecosystems::page(&surface.ecosystems)),
        ("docs/reference/limits.md", limits::page()?),
        ("schemas/cflow.schema.json", format!("{:#}\n", surface.policy)),
        ("schemas/flow.schema.json", format!("{:#}\n", surface.flow)),
        ("schemas/openapi.json", format!("{:#}\n", surface.openapi)),
        ("crates/cflow-http/web/src/api/schema.ts", typescript(&surface.openapi)?),
    ])
}

fn typescript(openapi: &Value) -> Result<String> {
    let folder = tempfile::tempdir()?;
    let [schema, types] = ["openapi.json", "schema.ts"].map(|name| folder.path().join(name));
    fs::write(&schema, openapi.to_string())?;
    if !Path::new(web::FOLDER).join("node_modules").exists() {
        web::install()?;
    }
    read(
        web::npm(&["exec", "--no", "--", "openapi-typescript"]).arg(schema).arg("-o").arg(&types),
    )?;
    Ok(fs::read_to_string(types)?)
}

pub(crate) fn write() -> Result<()> {
    files()?.into_iter().try_for_each(|(path, text)| Ok(fs::write(path, text)?))
}

pub(crate) fn check() -> Result<()> {
    crate::report("generate --check", &stale(Path::new("."), &files()?))
}

fn stale(root: &Path, files: &[(&str, String)]) -> Vec<String> {
    files
        .iter()
        .filter(|(path, text)| fs::read_to_string(root.join(path)).ok().as_ref() != Some(text))
        .map(|(path, _)| format!("{path} is out of date; run `cargo xtask generate`"))
        .collect()
}

fn tools_page(tools: &[Tool]) -> String {
    let mut page = format!(
        "{NOTICE}\n# Tools\n\nEach tool is served over MCP, as `cflow-cli NAME '<json>'`, and as a type in \
         `cflow::tools`. Every answer has `ok`. When that is false it also has `code`, `subject`, `message` and \
         `next`, and a refusal lists all its `findings`. `null` means absent, and unknown arguments are ignored.\n"
    );
    for tool in tools {
        page += &format!("\n## {}\n\n{}\n", tool.name, tool.description);
        page += &table("Argument", &tool.input);
        page += &table("Result", &tool.output);
    }
    page
}

fn table(heading: &str, schema: &Value) -> String {
    let fields =
        schema["properties"].as_object().into_iter().flatten().filter(|(name, _)| *name != "ok");
    let rows = fields.map(|(name, field)| {
        let is_required =
            schema["required"].as_array().is_some_and(|names| names.iter().any(|it| it == name));
        let meaning = field["description"].as_str().unwrap_or_default();
        format!(
            "| `{name}`{} | {} | {meaning} |\n",
            if is_required { " (required)" } else { "" },
            type_of(field)
        )
    });
    match String::from_iter(rows) {
        rows if rows.is_empty() => rows,
        rows => format!("\n| {heading} | Type | Meaning |\n|---|---|---|\n{rows}"),
    }
}

fn type_of(field: &Value) -> String {
    let either = |options: &[Value], name: &dyn Fn(&Value) -> String| {
        options.iter().map(name).collect::<Vec<_>>().join(" or ")
    };
    let word = |value: &Value| value.as_str().unwrap_or("any").to_owned();
    match (&field["enum"], &field["anyOf"], &field["type"]) {
        (Value::Array(values), ..) => either(values, &|value| format!("`{}`", word(value))),
        (_, Value::Array(options), _) => either(options, &type_of),
        (.., Value::Array(names)) => either(names, &word),
        (.., name) if name == "array" => format!("list of {}", type_of(&field["items"])),
        (.., name) => word(name),
    }
}

fn codes_page(codes: &[Code], findings: &Page) -> String {
    let mut page = format!(
        "{NOTICE}\n# Codes\n\nEvery error and finding has one of these codes, a subject, a message and a next step. \
         The worst finding sets the exit status. A released code keeps its meaning.\n"
    );
    for (severity, heading) in SEVERITIES {
        page += &format!("\n## {heading}\n\n| Code | Meaning |\n|---|---|\n");
        for Code { name, meaning, .. } in codes.iter().filter(|code| code.severity == severity) {
            if blocked::explains(findings, name) {
                let section = format!("../guides/blocked.md#{}", name.to_lowercase());
                page += &format!("| [`{name}`]({section}) | {meaning} |\n");
            } else {
                page += &format!("| `{name}` | {meaning} |\n");
            }
        }
    }
    page
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_page_that_is_missing_edited_or_behind_the_code_is_found() {
        let root = tempfile::tempdir().unwrap();
        let page = |arguments: Value| {
            tools_page(&[Tool { input: json!({ "properties": arguments }), ..Tool::default() }])
        };
        let is_stale = |text: String| !stale(root.path(), &[("tools.md", text)]).is_empty();
        assert!(is_stale(page(json!({}))));
        fs::write(root.path().join("tools.md"), page(json!({}))).unwrap();
        assert!(!is_stale(page(json!({}))));
        assert!(is_stale(page(json!({ "added": { "type": "string" } }))));
        fs::write(root.path().join("tools.md"), page(json!({})) + "By hand.").unwrap();
        assert!(is_stale(page(json!({}))));
    }
}
