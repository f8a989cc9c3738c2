//! The promises of JSON Schemas: those of the tools, the routes, the policy and flow files.

use std::collections::BTreeSet;

use serde_json::Value;

use super::Promises;
use crate::surface::Surface;

/// Who writes the JSON. What cflow takes may widen; what it gives may only gain fields and words.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Direction {
    Takes,
    Gives,
}

pub(super) fn of_tools(surface: &Surface) -> Promises {
    let mut promises = Promises::new();
    for tool in &surface.tools {
        promises.extend(of_schema(&tool.name, &tool.input, Direction::Takes));
        promises.extend(of_schema(&tool.name, &tool.output, Direction::Gives));
    }
    promises.extend(surface.codes.iter().map(|it| format!("code {} is {}", it.name, it.severity)));
    promises
}

pub(super) fn of_files(surface: &Surface) -> Promises {
    let mut promises = of_schema("cflow.toml", &surface.policy, Direction::Takes);
    promises.extend(of_schema("flow", &surface.flow, Direction::Takes));
    promises
}

pub(super) fn of_routes(openapi: &Value) -> Promises {
    let mut walk = Walk::new(openapi);
    for (path, methods) in entries(&openapi["paths"]) {
        for (method, route) in entries(methods) {
            let name = format!("{} {path}", method.to_uppercase());
            let mut required = BTreeSet::new();
            for parameter in items(&route["parameters"]) {
                let key = parameter["name"].as_str().unwrap_or_default();
                walk.visit(&format!("{name} ?{key}"), &parameter["schema"], Direction::Takes);
                if parameter["required"] == true {
                    required.insert(key);
                }
            }
            walk.promises.insert(format!("{name} requires {required:?}"));
            for (media, body) in entries(&route["requestBody"]["content"]) {
                walk.visit(&format!("{name} {media} "), &body["schema"], Direction::Takes);
            }
            for (status, response) in entries(&route["responses"]) {
                for (media, body) in entries(&response["content"]) {
                    let place = format!("{name} {status} {media} ");
                    walk.visit(&place, &body["schema"], Direction::Gives);
                }
            }
        }
    }
    walk.promises
}

fn of_schema(name: &str, schema: &Value, direction: Direction) -> Promises {
    let mut walk = Walk::new(schema);
    walk.visit(&format!("{name} "), schema, direction);
    walk.promises
}

struct Walk<'a> {
    /// The document that references point into.
    root: &'a Value,
    followed: BTreeSet<(&'a str, Direction)>,
    promises: Promises,
}

impl<'a> Walk<'a> {
    fn new(root: &'a Value) -> Self {
        Self { root, followed: BTreeSet::new(), promises: Promises::new() }
    }

    fn visit(&mut self, place: &str, schema: &'a Value, direction: Direction) {
        let verb = if direction == Direction::Takes { "takes" } else { "gives" };
        let mut promise = |what: String| {
            self.promises.insert(format!("{}: {verb} {what}", place.trim_end()));
        };
        let types = words(&schema["type"]);
        let required = words(&schema["required"]);
        // What stands in one line cannot gain a member without a break.
        match direction {
            Direction::Takes => {
                types.iter().for_each(|name| promise(name.to_string()));
                if schema.get("properties").is_some() {
                    promise(format!("and requires {required:?}"));
                }
            }
            Direction::Gives => {
                if !types.is_empty() {
                    promise(Vec::from_iter(types).join(" or "));
                }
                required.iter().for_each(|name| promise(format!("{name}, always")));
            }
        }
        for value in items(&schema["enum"]).iter().chain(schema.get("const")) {
            promise(value.to_string());
        }
        if let Some(reference) = schema["$ref"].as_str() {
            let name = reference.rsplit('/').next().unwrap_or(reference);
            promise(name.into());
            if self.followed.insert((reference, direction))
                && let Some(target) = self.root.pointer(reference.trim_start_matches('#'))
            {
                self.visit(name, target, direction);
            }
        }
        for (name, field) in entries(&schema["properties"]) {
            let place = format!("{place}.{name}");
            let before = self.promises.len();
            self.visit(&place, field, direction);
            if self.promises.len() == before {
                self.promises.insert(format!("{place}: {verb} a value"));
            }
        }
        for (keyword, step) in [("items", "[]"), ("additionalProperties", ".*")] {
            if schema[keyword].is_object() {
                self.visit(&format!("{place}{step}"), &schema[keyword], direction);
            }
        }
        for option in ["allOf", "anyOf", "oneOf"].iter().flat_map(|it| items(&schema[it])) {
            self.visit(place, option, direction);
        }
    }
}

fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// A string, or the strings of a list.
fn words(value: &Value) -> BTreeSet<&str> {
    items(value).iter().chain([value]).filter_map(Value::as_str).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const SCHEMA: &str = r##"{
        "properties": { "id": { "type": "string" }, "kind": { "$ref": "#/$defs/Kind" }, "data": true },
        "required": ["id"],
        "$defs": { "Kind": { "enum": ["docs", "tests"] } }
    }"##;

    #[test]
    fn what_would_break_a_client_breaks_a_promise_and_an_addition_does_not() {
        for (old, new, breaks) in [
            (r#""data""#, r#""body""#, [true, true]),
            (r#""docs", "#, "", [true, true]),
            (r#""string""#, r#""number""#, [true, true]),
            (r#"["id"]"#, r#"["id", "kind"]"#, [true, false]),
            (r#""string""#, r#"["string", "null"]"#, [false, true]),
            (r#""data": true"#, r#""data": true, "more": true"#, [false, false]),
            (r#""docs""#, r#""docs", "chore""#, [false, false]),
        ] {
            let found = [Direction::Takes, Direction::Gives].map(|direction| {
                let promised =
                    |text: &str| of_schema("x", &serde_json::from_str(text).unwrap(), direction);
                !promised(&SCHEMA.replace(old, new)).is_superset(&promised(SCHEMA))
            });
            assert_eq!(found, breaks, "{old} -> {new}");
        }
    }
}
