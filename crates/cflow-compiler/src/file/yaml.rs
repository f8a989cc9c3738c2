//! Bytes to a JSON value, within limits, and back to where each part stood.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use cflow_core::{Code, Error, Finding, Location, Result};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_saphyr::{Options, Spanned};

use crate::compile::MAX_DEPTH;

/// The size of the largest flow file.
pub const MAX_FILE_BYTES: usize = 16 << 20;
const MAX_VALUES: usize = 2_000_000;
const MAX_VALUES_FROM_ALIASES: usize = 250_000;

/// The text of a file as editors save it: UTF-8 or UTF-16, with any line ending.
pub fn decode(bytes: &[u8]) -> Option<String> {
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or(match bytes {
        [1..=127, 0, ..] => (UTF_16LE, 0),
        [0, 1..=127, ..] => (UTF_16BE, 0),
        _ => (UTF_8, 0),
    });
    let text: Cow<str> =
        encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark..])?;
    Some(text.replace("\r\n", "\n").replace('\r', "\n"))
}

fn options() -> Options {
    serde_saphyr::options! {
        strict_booleans: true,
        with_snippet: false,
        budget: serde_saphyr::budget! {
            max_depth: MAX_DEPTH,
            max_nodes: MAX_VALUES,
            max_events: 2 * MAX_VALUES,
            max_merge_keys: MAX_VALUES_FROM_ALIASES,
            max_total_scalar_bytes: 2 * MAX_FILE_BYTES,
            // Many steps may honestly share one anchor. What they expand to is limited instead.
            enforce_alias_anchor_ratio: false,
        },
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: MAX_VALUES_FROM_ALIASES },
    }
}

/// Reads the file `name`, whose text is YAML or JSON.
pub(super) fn parse(name: &str, text: &str) -> Result<Value> {
    use serde_saphyr::Error::*;
    serde_saphyr::from_str_with_options(text, options()).map_err(|error| {
        let reason = error.render_with_formatter(&serde_saphyr::UserMessageFormatter);
        let reason = reason.lines().next().unwrap_or_default();
        let is_limit = match error.without_snippet() {
            Budget { .. }
            | AliasReplayLimitExceeded { .. }
            | AliasReplayStackDepthExceeded { .. } => true,
            // These wrap another error as text.
            AliasError { .. } | ExternalMessage { .. } => {
                ["limit", "budget", "too large"].iter().any(|it| reason.contains(it))
            }
            _ => false,
        };
        let mut finding = if is_limit {
            let message = format!(
                "The file nests deeper than {MAX_DEPTH}, has more than {MAX_VALUES} values, or its \
                 aliases expand to more than {MAX_VALUES_FROM_ALIASES} values or 32 MiB."
            );
            Finding::new(Code::TooLarge, name, message, "Make the flow smaller, or flatter.")
                .with_variant("flow-file-too-complex")
                .with_field("maxDepth", MAX_DEPTH)
                .with_field("maxValues", MAX_VALUES)
                .with_field("maxFromAliases", MAX_VALUES_FROM_ALIASES)
        } else {
            let next = "Correct it. Text that has `: ` or starts with a bracket needs quotes.";
            Finding::new(
                Code::BadFlowFile,
                name,
                format!("It is not YAML or JSON: {reason}."),
                next,
            )
            .with_variant("flow-file-unreadable")
            .with_field("said", reason)
        };
        let mut location = Location::default();
        let (line, column) = error.location().map_or((1, 1), |it| (it.line(), it.column()));
        (location.file, location.line, location.column) =
            (Some(name.into()), Some(line), Some(column));
        finding.location = Some(Box::new(location));
        Error::from(finding)
    })
}

/// `value` as YAML. JSON is YAML too, and serves for what would not read back the same.
pub fn to_yaml(value: &Value) -> String {
    let reads_back = |text: &String| parse("", text).is_ok_and(|it| it == *value);
    serde_saphyr::to_string(value).ok().filter(reads_back).unwrap_or_else(|| format!("{value:#}\n"))
}

/// The line and column of each part of a document. It is read only when there is a problem to place.
#[derive(Default)]
pub(super) struct Positions(BTreeMap<String, ((u64, u64), Positions)>);

impl Positions {
    pub(super) fn of(text: &str) -> Self {
        serde_saphyr::from_str_with_options(text, options()).unwrap_or_default()
    }

    /// Where `pointer` stands, or else the nearest thing above it.
    pub(super) fn find(&self, pointer: &str) -> (u64, u64) {
        let (mut parts, mut position) = (self, (1, 1));
        for key in pointer.split('/').skip(1) {
            let Some(part) = parts.0.get(&key.replace("~1", "/").replace("~0", "~")) else { break };
            (position, parts) = (part.0, &part.1);
        }
        position
    }
}

impl<'de> Deserialize<'de> for Positions {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

fn position<T>(spanned: &Spanned<T>) -> (u64, u64) {
    (spanned.referenced.line(), spanned.referenced.column())
}

macro_rules! scalars {
    ($($method:ident($($scalar:ty)?)),*) => {
        $(fn $method<E>(self $(, _: $scalar)?) -> Result<Self, E> { Ok(self) })*
    };
}

impl<'de> Visitor<'de> for Positions {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any value")
    }

    scalars!(
        visit_unit(),
        visit_none(),
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64),
        visit_str(&str)
    );

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while let Some(item) = items.next_element::<Spanned<Self>>()? {
            self.0.insert(self.0.len().to_string(), (position(&item), item.value));
        }
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut fields: A) -> Result<Self, A::Error> {
        while let Some((key, field)) = fields.next_entry::<Spanned<String>, Self>()? {
            let position = position(&key);
            self.0.insert(key.value, (position, field));
        }
        Ok(self)
    }
}
