//! Edits Codex's TOML file in place, so that its comments, order and layout stay.

use serde_json::Value;
use toml_edit::{Array, DocumentMut, InlineTable, Item, Table, TableLike};

use super::json::sets_nothing;

const SERVERS: &str = "mcp_servers";
const SERVER: &str = "cflow";

pub(super) fn parse(text: &str) -> Result<DocumentMut, String> {
    text.parse().map_err(|error: toml_edit::TomlError| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        format!("{} on line {}", error.message().trim(), before.matches('\n').count() + 1)
    })
}

/// `text`, with `patch` laid over the server `cflow`. An error is the reason, in words.
pub(super) fn add(text: &str, patch: &Value) -> Result<String, String> {
    edit(text, |document| {
        let mut implicit = Table::new();
        implicit.set_implicit(true);
        let servers = document.entry(SERVERS).or_insert(implicit.into());
        let new = if servers.is_table() { Table::new().into() } else { InlineTable::new().into() };
        table(servers, SERVERS)?.entry(SERVER).or_insert(new);
        merge(table(servers, SERVERS)?, SERVER, patch)
    })
}

/// `text` without the server; `None` if nothing else was in it.
pub(super) fn remove(text: &str) -> Result<Option<String>, String> {
    let rest = edit(text, |document| {
        document.get_mut(SERVERS).and_then(Item::as_table_like_mut).map(|it| it.remove(SERVER));
        Ok(())
    })?;
    Ok((rest == text || !rest.trim().is_empty()).then_some(rest))
}

/// The library writes its own line endings, so the file's are put back.
fn edit(
    text: &str,
    change: impl FnOnce(&mut DocumentMut) -> Result<(), String>,
) -> Result<String, String> {
    let mut document = parse(text)?;
    let before = document.to_string();
    change(&mut document)?;
    Ok(match document.to_string() {
        after if after == before => text.to_owned(),
        after if text.contains("\r\n") => after.replace("\r\n", "\n").replace('\n', "\r\n"),
        after => after,
    })
}

fn table<'a>(item: &'a mut Item, key: &str) -> Result<&'a mut dyn TableLike, String> {
    item.as_table_like_mut().ok_or_else(|| format!("`{key}` is not a table"))
}

fn merge(parent: &mut dyn TableLike, key: &str, patch: &Value) -> Result<(), String> {
    let wanted = match patch {
        _ if sets_nothing(patch) && !parent.contains_key(key) => return Ok(()),
        Value::Object(fields) => {
            let table = table(parent.entry(key).or_insert(InlineTable::new().into()), key)?;
            return fields.iter().try_for_each(|(key, patch)| merge(table, key, patch));
        }
        // The user may have named more variables, and keeps them.
        Value::Array(names) if key == "env_vars" => {
            let present = parent.get(key).and_then(Item::as_array);
            let mut list = present.cloned().unwrap_or_default();
            for name in names.iter().filter_map(Value::as_str) {
                if !list.iter().any(|it| it.as_str() == Some(name)) {
                    list.push(name);
                }
            }
            toml_edit::Value::from(list)
        }
        Value::Array(words) => Array::from_iter(words.iter().filter_map(Value::as_str)).into(),
        Value::String(text) => toml_edit::Value::from(text),
        _ => {
            parent.remove(key);
            return Ok(());
        }
    };
    if parent.get(key).and_then(Item::as_value).map(words) != Some(words(&wanted)) {
        parent.insert(key, wanted.into());
    }
    Ok(())
}

fn words(value: &toml_edit::Value) -> Vec<Option<&str>> {
    value.as_array().map_or_else(
        || vec![value.as_str()],
        |it| it.iter().map(toml_edit::Value::as_str).collect(),
    )
}
