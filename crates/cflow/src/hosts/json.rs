//! Edits a host's JSON file in place, so that its comments, order and layout stay.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstObject, CstObjectProp, CstRootNode};
use serde_json::{Map, Value};

use super::layout::Entry;

const SERVER: &str = "cflow";

/// Comments and trailing commas, and nothing else that JSON lacks: no host takes more.
fn parse(text: &str) -> Result<CstRootNode, String> {
    let options = ParseOptions {
        allow_comments: true,
        allow_trailing_commas: true,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    CstRootNode::parse(text, &options).map_err(|error| error.to_string())
}

pub(super) fn value(text: &str) -> Option<Value> {
    parse(text).ok()?.to_serde_value()
}

/// `text` with `entries`. An error is the reason, in words.
pub(super) fn add(text: &str, entries: &[Entry]) -> Result<String, String> {
    let root = parse(text)?;
    let top = root.object_value_or_create().ok_or("It is not one JSON object")?;
    for entry in entries {
        match entry {
            Entry::Version if top.get("version").is_none() => {
                _ = top.append("version", 1_usize.into())
            }
            Entry::Version | Entry::OldHook { .. } => {}
            Entry::Server { under, patch } => merge(&object_at(&top, under)?, SERVER, patch)?,
            Entry::Hook { under, event, item } => {
                let items = object_at(&top, under)?.array_value_or_create(event);
                let items = items.ok_or_else(|| format!("`{event}` is not a list"))?;
                let wanted = item.pointer("/hooks/0").unwrap_or(item);
                // The rest of a hook that is there, such as its time limit, may be the user's choice.
                let Some((handler, group)) = own_handlers(&items).into_iter().next() else {
                    items.append(input(item));
                    continue;
                };
                for key in ["command", "powershell"] {
                    if let Some(line) = wanted.get(key) {
                        merge(&handler, key, line)?;
                    }
                }
                // A group that also holds the user's handlers has their matcher.
                let matched = group.unwrap_or(handler);
                let is_shared =
                    matched.array_value("hooks").is_some_and(|it| it.elements().len() > 1);
                if let Some(matcher) = item.get("matcher").filter(|_| !is_shared) {
                    merge(&matched, "matcher", matcher)?;
                }
            }
        }
    }
    Ok(root.to_string())
}

/// `text` without `entries`; `None` if nothing else was in it.
pub(super) fn remove(text: &str, entries: &[Entry]) -> Result<Option<String>, String> {
    let root = parse(text)?;
    let Some(top) = root.object_value() else { return Ok(Some(text.to_owned())) };
    for entry in entries {
        match entry {
            Entry::Version => {}
            Entry::Server { under, .. } => {
                remove_at(&top, under, &|servers| remove_key(servers, SERVER))
            }
            Entry::Hook { under, event, .. } => {
                remove_at(&top, under, &|hooks| remove_hook(hooks, event))
            }
            Entry::OldHook { event } => {
                remove_at(&top, &["hooks"], &|hooks| remove_hook(hooks, event))
            }
        }
    }
    let rest = root.to_string();
    let bare: String = rest.split_whitespace().collect();
    let is_left_empty = rest != text && matches!(&*bare, "{}" | r#"{"version":1}"#);
    Ok((!is_left_empty).then_some(rest))
}

/// Calls `remove` on the object at `keys`. If it removed something, what it left empty goes too.
fn remove_at(parent: &CstObject, keys: &[&str], remove: &dyn Fn(&CstObject)) {
    let Some((key, rest)) = keys.split_first() else { return remove(parent) };
    let Some(object) = parent.object_value(key) else { return };
    let before = object.properties().len();
    remove_at(&object, rest, remove);
    if before > 0 && is_empty(&object.to_string()) {
        remove_key(parent, key);
    }
}

fn remove_key(parent: &CstObject, key: &str) {
    parent.get(key).into_iter().for_each(CstObjectProp::remove);
}

fn remove_hook(hooks: &CstObject, event: &str) {
    let Some(items) = hooks.array_value(event) else { return };
    let handlers = own_handlers(&items);
    let has_any = !handlers.is_empty();
    for (handler, group) in handlers {
        handler.remove();
        let is_spent = |group: &CstObject| {
            group.array_value("hooks").is_some_and(|it| is_empty(&it.to_string()))
        };
        group.filter(is_spent).into_iter().for_each(CstObject::remove);
    }
    if has_any && is_empty(&items.to_string()) {
        remove_key(hooks, event);
    }
}

/// Whether an object or a list holds nothing, not even a comment.
fn is_empty(text: &str) -> bool {
    text.split_whitespace().map(str::len).sum::<usize>() == 2
}

/// The handlers among `items` that call cflow, each with its group if it is in one.
fn own_handlers(items: &CstArray) -> Vec<(CstObject, Option<CstObject>)> {
    let objects = |list: &CstArray| list.elements().into_iter().filter_map(|it| it.as_object());
    let mut handlers = Vec::new();
    for item in objects(items) {
        match item.array_value("hooks") {
            Some(group) => {
                handlers.extend(objects(&group).map(|handler| (handler, Some(item.clone()))))
            }
            None => handlers.push((item, None)),
        }
    }
    handlers.retain(|(handler, _)| handler.to_serde_value().is_some_and(|it| is_own_handler(&it)));
    handlers
}

pub(super) fn is_own_handler(handler: &Value) -> bool {
    let program = handler["command"].as_str().and_then(|it| it.rsplit_once(" hook "));
    program.is_some_and(|(program, _)| {
        program.trim_end_matches(['\'', '"']).trim_end_matches(".exe").ends_with("cflow-cli")
    })
}

fn object_at(top: &CstObject, keys: &[&str]) -> Result<CstObject, String> {
    keys.iter().try_fold(top.clone(), |parent, key| object(&parent, key))
}

fn object(parent: &CstObject, key: &str) -> Result<CstObject, String> {
    parent.object_value_or_create(key).ok_or_else(|| format!("`{key}` is not an object"))
}

/// Lays `patch` over what `parent` has at `key`, and touches nothing that is already so.
fn merge(parent: &CstObject, key: &str, patch: &Value) -> Result<(), String> {
    match (parent.get(key), patch) {
        (None, _) if sets_nothing(patch) => {}
        (None, _) => _ = parent.append(key, input(patch)),
        (Some(property), Value::Null) => property.remove(),
        (Some(_), Value::Object(fields)) => {
            let object = object(parent, key)?;
            fields.iter().try_for_each(|(key, patch)| merge(&object, key, patch))?;
        }
        (Some(property), _) if property.to_serde_value().as_ref() != Some(patch) => {
            property.set_value(input(patch))
        }
        (Some(_), _) => {}
    }
    Ok(())
}

pub(super) fn sets_nothing(patch: &Value) -> bool {
    patch.is_null() || patch.as_object().map(Map::values).is_some_and(|mut it| it.all(sets_nothing))
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(truth) => CstInputValue::Bool(*truth),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            let fields = fields.iter().filter(|(_, value)| !sets_nothing(value));
            CstInputValue::Object(fields.map(|(key, value)| (key.clone(), input(value))).collect())
        }
    }
}
