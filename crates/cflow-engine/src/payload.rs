//! Values whose large parts are kept elsewhere, by digest.
//!
//! A step's input, a join's output and the list of an `each` are put together from payloads
//! without reading those parts, so a large output is stored once however far it travels.

use cflow_core::Digest;
use cflow_core::MAX_VALUE_DEPTH;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::StepError;

/// The size, as JSON, of the largest input or output.
pub const MAX_VALUE_BYTES: u64 = 64 << 20;
/// How deep it may lie once joins have wrapped it.
const MAX_WRAPPED_DEPTH: usize = 120;
const MAX_INLINE_BYTES: usize = 1024;
const MAX_INLINE_DEPTH: usize = 24;

/// A JSON value with `null` in place of each of its parts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Payload {
    /// The value.
    pub value: Value,
    /// What belongs in its gaps.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<Part>,
}

/// A part of a value that is stored by itself, as a payload in JSON.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Part {
    /// A JSON Pointer to its gap.
    pub at: String,
    /// The digest of its stored bytes.
    pub digest: Digest,
    /// About how large it is with all its own parts.
    pub bytes: u64,
}

impl From<Value> for Payload {
    fn from(value: Value) -> Self {
        Self { value, parts: Vec::new() }
    }
}

impl Payload {
    /// `value` as it comes from a step or a person, unless it nests too deep.
    pub fn checked(value: Value) -> Result<Self, StepError> {
        if Self::fits(&value) { Ok(value.into()) } else { Err(StepError::too_large()) }
    }

    /// Whether `value` is shallow enough to be an output or a flow's input.
    pub fn fits(value: &Value) -> bool {
        !nests_past(value, MAX_VALUE_DEPTH)
    }

    pub(crate) fn list(items: impl IntoIterator<Item = Self>) -> Self {
        let mut parts = Vec::new();
        let items = items.into_iter().enumerate().map(|(index, item)| item.nest(index, &mut parts));
        Self { value: items.collect(), parts }
    }

    pub(crate) fn object(fields: impl IntoIterator<Item = (&'static str, Self)>) -> Self {
        let mut parts = Vec::new();
        let fields =
            fields.into_iter().map(|(key, field)| (key.to_owned(), field.nest(key, &mut parts)));
        Self { value: fields.collect::<Map<_, _>>().into(), parts }
    }

    fn nest(self, key: impl std::fmt::Display, parts: &mut Vec<Part>) -> Value {
        parts
            .extend(self.parts.into_iter().map(|it| Part { at: format!("/{key}{}", it.at), ..it }));
        self.value
    }

    /// About how large the parts are.
    pub fn bytes_elsewhere(&self) -> u64 {
        self.parts.iter().fold(0, |sum, part| sum.saturating_add(part.bytes))
    }

    /// Makes the payload small enough for a ledger, and returns what must be stored for that.
    /// One that `is_private` is moved out of the ledger whatever its size.
    pub fn pack(&mut self, is_private: impl FnOnce(&Value) -> bool) -> Option<String> {
        let json = serde_json::to_string(self).ok()?;
        let fits = json.len() <= MAX_INLINE_BYTES && !nests_past(&self.value, MAX_INLINE_DEPTH);
        if fits && !is_private(&self.value) {
            return None;
        }
        let (digest, bytes) =
            (Digest::of(json.as_bytes()), self.bytes_elsewhere().saturating_add(json.len() as u64));
        *self = Self { value: Value::Null, parts: vec![Part { at: String::new(), digest, bytes }] };
        Some(json)
    }

    /// Takes out a part that is still to be read.
    pub fn next_part(&mut self) -> Option<Part> {
        self.parts.pop()
    }

    /// Refuses a payload that would be too large once it is whole.
    pub fn check_size(&self) -> Result<(), StepError> {
        if self.bytes_elsewhere() > MAX_VALUE_BYTES { Err(StepError::too_large()) } else { Ok(()) }
    }

    /// Puts `content`, which was stored for `part`, in its gap. Its own parts become this one's.
    pub fn fill(&mut self, part: &Part, content: Self) -> Result<(), StepError> {
        let room = MAX_WRAPPED_DEPTH.checked_sub(part.at.matches('/').count());
        let fits = room.is_some_and(|room| !nests_past(&content.value, room));
        *self.value.pointer_mut(&part.at).filter(|_| fits).ok_or_else(StepError::too_large)? =
            content.value;
        self.parts.extend(
            content.parts.into_iter().map(|it| Part { at: part.at.clone() + &it.at, ..it }),
        );
        Ok(())
    }
}

fn nests_past(value: &Value, depth: usize) -> bool {
    let past = |inner| depth == 0 || nests_past(inner, depth - 1);
    match value {
        Value::Array(items) => items.iter().any(past),
        Value::Object(fields) => fields.values().any(past),
        _ => false,
    }
}
