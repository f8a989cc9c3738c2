//! A gated step's scope, where an earlier step narrows it.

use cflow_core::{Pattern, RepoPath};
use serde::Deserialize;
use serde_json::Value;

use crate::problems::At;
use crate::{GateSpec, ValueSource};

/// Where `scope_from` points.
pub(crate) enum ScopeSource {
    /// Into the item of an `each`, by a JSON Pointer.
    Item(String),
    Value(ValueSource),
}

impl GateSpec {
    pub(crate) fn scope_source(&self) -> Option<ScopeSource> {
        let mut parts = self.scope_from.as_ref()?.split('.');
        let start = parts.next()?;
        let pointer = parts.fold(At::default(), |at, key| at.key(key)).pointer;
        Some(match start {
            "item" => ScopeSource::Item(pointer),
            "input" => ScopeSource::Value(ValueSource::FlowInput { pointer }),
            step => ScopeSource::Value(ValueSource::Upstream { node_id: step.into(), pointer }),
        })
    }

    /// The scope of the step whose input is `input`, or why it has none.
    #[doc(hidden)]
    pub fn scope_for(&self, input: &Value) -> Result<Vec<String>, String> {
        let found = match self.scope_source() {
            None => return Ok(self.scope.clone()),
            Some(ScopeSource::Item(pointer)) => input["item"].pointer(&pointer),
            Some(ScopeSource::Value(source)) => source.find(input),
        };
        let mut entries = match found.ok_or("it is not there")? {
            // A command lists paths one to a line.
            Value::String(text) => text.lines().map(Into::into).collect(),
            list => Vec::<String>::deserialize(list).map_err(|_| "it is not a list of paths")?,
        };
        entries.retain(|entry| !entry.trim().is_empty());
        if entries.is_empty() {
            return Err("it names no path".into());
        }
        let patterns = |entries| {
            Pattern::of_scope(&RepoPath::ROOT, entries).map_err(|error| {
                let refusal = error.worst();
                format!("`{:.200}`: {}", refusal.subject, refusal.message.trim_end_matches('.'))
            })
        };
        let bound = patterns(&self.scope)?;
        for (entry, pattern) in entries.iter().zip(patterns(&entries)?) {
            if !bound.iter().any(|allowed| allowed.includes(&pattern)) {
                return Err(format!("`{entry}` is not within `{}`", self.scope.join("`, `")));
            }
        }
        Ok(entries)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_named_scope_never_leaves_its_bound() {
        let gate = GateSpec {
            scope: vec!["src".into(), "tests/*.py".into()],
            scope_from: Some("triage.files".into()),
            ..GateSpec::default()
        };
        for (files, expected) in [
            (json!(["src/a.py", "tests/t.py"]), Ok(2)),
            (json!("src/deep/**\n\nsrc/b.py\r\n"), Ok(2)),
            (json!(["src/a.py", "setup.py"]), Err("`setup.py` is not within")),
            (json!(["src2"]), Err("not within")),
            (json!(["tests"]), Err("not within")),
            (json!(["."]), Err("not within")),
            (json!(["{src,.github}/**"]), Err("not within")),
            (json!(["src/../.github"]), Err("climbs")),
            (json!(["/etc"]), Err("absolute")),
            (json!([]), Err("no path")),
            (json!([1]), Err("not a list")),
        ] {
            let input =
                json!({ "upstream": [{ "nodeId": "triage", "output": { "files": files } }] });
            match (gate.scope_for(&input), expected) {
                (Ok(scope), Ok(count)) => assert_eq!(scope.len(), count, "{files}"),
                (Err(reason), Err(part)) => assert!(reason.contains(part), "{files}: {reason}"),
                (found, _) => panic!("{files}: {found:?}"),
            }
        }
        assert!(gate.scope_for(&json!({ "upstream": [] })).is_err());
    }
}
