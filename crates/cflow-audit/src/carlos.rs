//! Records as Carlos Flow wrote them, read only to be verified.

use std::collections::BTreeMap;

use serde_json::value::RawValue;
use serde_json::{Map, Value};

use crate::key::{Hash, Key};

/// The fields that the hash takes by themselves, or not at all.
const ENVELOPE: [&str; 5] = ["ts", "type", "sessionID", "prevHash", "hash"];

pub(crate) struct CarlosRecord<'a> {
    /// In the order of the line.
    fields: Vec<(String, &'a RawValue)>,
}

impl<'a> CarlosRecord<'a> {
    pub(crate) fn parse(line: &'a str) -> Option<Self> {
        let fields: BTreeMap<String, &RawValue> = serde_json::from_str(line).ok()?;
        let mut fields = Vec::from_iter(fields);
        // Each value is a slice of the line, so its address gives its place.
        fields.sort_by_key(|(_, value)| value.get().as_ptr());
        Some(Self { fields })
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.fields.iter().any(|(key, _)| key == name)
    }

    pub(crate) fn text(&self, name: &str) -> String {
        let field = self.fields.iter().find(|(key, _)| key == name);
        field.and_then(|(_, value)| serde_json::from_str(value.get()).ok()).unwrap_or_default()
    }

    pub(crate) fn hash_holds(&self, key: Option<&Key>) -> bool {
        let holds = |event: &str| {
            let [ts, kind, session, previous, stored] = ENVELOPE.map(|name| self.text(name));
            Hash::of(key, format!("{ts}{kind}{session}{event}{previous}").as_bytes()).is(&stored)
        };
        // The line's own text keeps JavaScript's spelling of numbers and lone surrogates. The
        // second form serves a log that another tool has re-spaced.
        let event = self.event_text();
        holds(&event)
            || serde_json::from_str::<Map<String, Value>>(&event)
                .is_ok_and(|fields| holds(&Value::Object(fields).to_string()))
    }

    fn event_text(&self) -> String {
        let fields = self.fields.iter().filter(|(key, _)| !ENVELOPE.contains(&key.as_str()));
        let fields = fields.map(|(key, value)| format!("{}:{value}", Value::from(key.as_str())));
        format!("{{{}}}", fields.collect::<Vec<_>>().join(","))
    }
}
