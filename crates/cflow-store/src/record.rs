//! Records on their way into the store and out of it.

use cflow_audit::Redactor;
use cflow_core::{Channel, Digest, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Stands for the user's home folder, whose path holds their name.
const HOME: &str = "‹home›";

/// A record to append.
#[derive(Clone, Debug)]
pub struct NewRecord<'a> {
    /// Whose history it belongs to.
    pub stream: &'a str,
    /// The session that it is about; empty if none.
    pub session: &'a str,
    /// `run`, `finding`, `decision` or `resolution`.
    pub r#type: &'a str,
    /// Who said it.
    pub by: Channel,
    /// A JSON object that starts with `kind`.
    pub event: Value,
    /// Bulky content, which is chained by its digest.
    pub payload: Option<Value>,
}

/// A record whose hash has been checked.
#[derive(Clone, Debug)]
pub struct Stored {
    /// Its place in the chain.
    pub seq: u64,
    /// When it was written.
    pub at: Timestamp,
    /// Who said it.
    pub by: Channel,
    /// False for a keyless record when the store has a key.
    pub trusted: bool,
    /// The digest of its payload.
    pub payload: Option<Digest>,
    /// All its fields.
    pub fields: Value,
}

/// A record's own fields, in their stored order.
#[derive(Serialize)]
pub(crate) struct Body<'a> {
    pub(crate) ts: String,
    pub(crate) r#type: &'a str,
    #[serde(rename = "sessionID")]
    pub(crate) session: Value,
    #[serde(flatten)]
    pub(crate) event: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) payload: Option<Digest>,
    pub(crate) by: Channel,
    pub(crate) stream: &'a str,
}

/// The fields of [`Body`] that are read back.
#[derive(Deserialize)]
pub(crate) struct Provenance {
    pub(crate) by: Channel,
    pub(crate) payload: Option<Digest>,
}

/// UTC, to the millisecond.
pub fn format_time(at: Timestamp) -> String {
    format!("{:.3}", jiff::Timestamp::from_millisecond(at.0).unwrap_or_default())
}

/// Reads what [`format_time`] wrote.
pub fn parse_time(text: &str) -> Option<Timestamp> {
    Some(Timestamp(text.parse::<jiff::Timestamp>().ok()?.as_millisecond()))
}

/// Keeps secrets and the user's name out of what is stored.
#[derive(Debug)]
pub(crate) struct Screen {
    pub(crate) redactor: Redactor,
    /// As it was when the store was made, so that every process reads paths back alike.
    pub(crate) user_home: String,
}

impl Screen {
    pub(crate) fn hide(&self, mut value: Value) -> Value {
        self.redactor.json(&mut value);
        if self.user_home.len() > 1 {
            map_strings(&mut value, &|text| hide_folder(text, &self.user_home));
        }
        value
    }

    /// Gives the home folder back. A secret is gone for good.
    pub(crate) fn reveal(&self, mut value: Value) -> Value {
        map_strings(&mut value, &|text| {
            text.contains(HOME).then(|| text.replace(HOME, &self.user_home))
        });
        value
    }
}

/// `/home` is hidden in `/home/a`, and not in `/homework` or `src/home`.
fn hide_folder(text: &str, folder: &str) -> Option<String> {
    let is_name = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
    let (mut hidden, mut done) = (String::new(), 0);
    for (at, _) in text.match_indices(folder) {
        if !text[..at].ends_with(is_name) && !text[at + folder.len()..].starts_with(is_name) {
            hidden.extend([&text[done..at], HOME]);
            done = at + folder.len();
        }
    }
    (done > 0).then(|| hidden + &text[done..])
}

fn map_strings(value: &mut Value, change: &dyn Fn(&str) -> Option<String>) {
    match value {
        Value::String(text) => {
            if let Some(changed) = change(text) {
                *text = changed;
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| map_strings(item, change)),
        Value::Object(fields) => fields.values_mut().for_each(|field| map_strings(field, change)),
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}
