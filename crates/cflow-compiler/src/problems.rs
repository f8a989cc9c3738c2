//! Collects what is wrong with a flow, each problem with a JSON Pointer to its place.

use std::collections::BTreeSet;
use std::fmt::Display;

use cflow_core::{Code, Finding, Location};
use serde::Serialize;
use serde_json::{Value, json};

/// Looking for a near miss reads every name, so a flood of problems gets no more of them.
const MAX_SUGGESTIONS: usize = 200;

/// A place in a source, and the step that it belongs to.
#[derive(Clone, Debug, Default)]
pub(crate) struct At {
    pub(crate) pointer: String,
    pub(crate) node: Option<String>,
}

impl At {
    pub(crate) fn new(pointer: impl Into<String>) -> Self {
        Self { pointer: pointer.into(), node: None }
    }

    pub(crate) fn key(&self, key: impl Display) -> Self {
        let key = key.to_string().replace('~', "~0").replace('/', "~1");
        Self { pointer: format!("{}/{key}", self.pointer), node: self.node.clone() }
    }

    pub(crate) fn of_node(self, id: &str) -> Self {
        Self { node: (!id.trim().is_empty()).then(|| id.to_owned()), ..self }
    }
}

/// `pointer`, then each pointer above it.
pub(crate) fn ancestors(pointer: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(pointer), |it| Some(it.rsplit_once('/')?.0))
}

/// What a problem says: its text, and the fields of its finding.
pub(crate) struct Message {
    text: String,
    fields: Vec<(String, Value)>,
}

impl Message {
    pub(crate) fn with_variant(variant: &str, text: impl Into<String>) -> Self {
        Self { text: text.into(), fields: vec![("variant".into(), variant.into())] }
    }

    /// Says in `text` what `finding` says, and keeps its fields.
    pub(crate) fn repeating(finding: &Finding, text: String) -> Self {
        let fields = finding.fields.as_deref().cloned().unwrap_or_default();
        Self { text, fields: fields.into_iter().collect() }
    }

    pub(crate) fn with_field(mut self, name: &str, value: impl Serialize) -> Self {
        self.fields.push((name.into(), json!(value)));
        self
    }
}

impl<Text: Into<String>> From<Text> for Message {
    fn from(text: Text) -> Self {
        Self { text: text.into(), fields: Vec::new() }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Problems {
    pub(crate) findings: Vec<Finding>,
    /// Places that could not be read. What is missing there is no second problem.
    unreadable: BTreeSet<String>,
}

impl Problems {
    pub(crate) fn add(
        &mut self,
        code: Code,
        at: &At,
        message: impl Into<Message>,
        next: impl Into<String>,
    ) {
        if self.is_unreadable(&at.pointer) {
            return;
        }
        let key = at.pointer.rsplit('/').find(|it| it.parse::<usize>().is_err());
        let key = key.filter(|key| !key.is_empty()).unwrap_or("flow");
        let Message { text, fields } = message.into();
        let mut finding = Finding::new(code, at.node.as_deref().unwrap_or(key), text, next);
        for (name, value) in fields {
            finding = finding.with_field(&name, value);
        }
        let mut location = Location::default();
        (location.pointer, location.node_id) = (at.pointer.clone(), at.node.clone());
        finding.location = Some(Box::new(location));
        self.findings.push(finding);
    }

    pub(crate) fn give_up_on(&mut self, at: &At) {
        self.unreadable.insert(at.pointer.clone());
    }

    pub(crate) fn is_unreadable(&self, pointer: &str) -> bool {
        !self.unreadable.is_empty() && ancestors(pointer).any(|it| self.unreadable.contains(it))
    }

    /// A next step that names the nearest of `names` to `typed`, or else `otherwise`.
    pub(crate) fn suggest<'a>(
        &self,
        typed: &str,
        names: impl IntoIterator<Item = &'a str>,
        otherwise: impl Into<String>,
    ) -> String {
        let plain = |name: &str| name.to_lowercase().replace(['_', '-'], "");
        let typed = plain(typed);
        let is_worth_it = self.findings.len() < MAX_SUGGESTIONS && typed.len() < 200;
        let distances = names
            .into_iter()
            .take_while(|_| is_worth_it)
            .map(|name| (strsim::osa_distance(&typed, &plain(name)), name));
        match distances.min_by_key(|(distance, _)| *distance) {
            Some((distance, name)) if distance <= typed.chars().count().div_ceil(3) => {
                format!("Did you mean `{name}`?")
            }
            _ => otherwise.into(),
        }
    }
}
