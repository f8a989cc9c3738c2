//! A gated step's scope, where an earlier step narrows it.

use cflow_core::{Code, Finding, Pattern, RepoPath};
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

    /// The scope of the step whose input is `input`, or a clause that says why it has none.
    #[doc(hidden)]
    pub fn scope_for(&self, input: &Value) -> Result<Vec<String>, Finding> {
        let fault = |clause: &str| Finding::new(Code::BadScope, "", clause, "");
        let found = match self.scope_source() {
            None => return Ok(self.scope.clone()),
            Some(ScopeSource::Item(pointer)) => input["item"].pointer(&pointer),
            Some(ScopeSource::Value(source)) => source.find(input),
        };
        let found = found.ok_or_else(|| fault("it is not there").with_variant("scope-absent"))?;
        let mut entries = match found {
            // A command lists paths one to a line.
            Value::String(text) => text.lines().map(Into::into).collect(),
            list => Vec::<String>::deserialize(list)
                .map_err(|_| fault("it is not a list of paths").with_variant("scope-no-list"))?,
        };
        entries.retain(|entry| !entry.trim().is_empty());
        if entries.is_empty() {
            return Err(fault("it names no path").with_variant("scope-names-nothing"));
        }
        let patterns = |entries| {
            Pattern::of_scope(&RepoPath::ROOT, entries).map_err(|error| {
                let mut refusal = error.worst().clone();
                let reason = refusal.message.trim_end_matches('.');
                refusal.message = format!("`{:.200}`: {reason}", refusal.subject);
                refusal
            })
        };
        let bound = patterns(&self.scope)?;
        for (entry, pattern) in entries.iter().zip(patterns(&entries)?) {
            if !bound.iter().any(|allowed| allowed.includes(&pattern)) {
                return Err(fault(&format!(
                    "`{entry}` is not within `{}`",
                    self.scope.join("`, `")
                ))
                .with_variant("scope-beyond-bound")
                .with_field("path", entry)
                .with_field("paths", &self.scope));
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
                (Err(reason), Err(part)) => {
                    assert!(reason.message.contains(part), "{files}: {reason}")
                }
                (found, _) => panic!("{files}: {found:?}"),
            }
        }
        assert!(gate.scope_for(&json!({ "upstream": [] })).is_err());
    }
}
