//! Reads as much of a value as fits its type, and reports each part that does not.

use std::fmt;

use cflow_core::Code;
use schemars::JsonSchema;
use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_path_to_error::Segment;

use crate::problems::{At, Message, Problems};

/// Each fault costs one more reading, so a value that is all faults is given up.
const MAX_FAULTS: usize = 32;

/// Keys whose bad values have a code of their own, by the end of their pointer.
const CODES: [(&str, Code); 4] = [
    ("/maxConcurrency", Code::FlowInvalidConcurrency),
    ("/maxNodeDispatches", Code::FlowInvalidDispatchLimit),
    ("/when/outcome", Code::FlowEdgeOutcomeInvalid),
    ("/cases", Code::BranchCaseIdsInvalid),
];

/// Reads `value`, leaving out each field that is unknown or does not fit.
pub(super) fn read<T: DeserializeOwned + Default>(
    mut value: Value,
    at: &At,
    problems: &mut Problems,
) -> T {
    for _ in 0..MAX_FAULTS {
        let error = match serde_path_to_error::deserialize(&value) {
            Ok(read) => return read,
            Err(error) => error,
        };
        let (mut place, mut field) = (At::default(), None);
        for segment in error.path() {
            match segment {
                Segment::Map { key } => {
                    field = Some((place.clone(), key));
                    place = place.key(key);
                }
                Segment::Seq { index } => place = place.key(index),
                _ => break,
            }
        }
        let within = |place: &At| At { pointer: at.pointer.clone() + &place.pointer, ..at.clone() };
        let meant = report(&error.inner().to_string(), &within(&place), problems);
        let Some((parent, key)) = field else { break };
        let Some(fields) = value.pointer_mut(&parent.pointer).and_then(Value::as_object_mut) else {
            break;
        };
        problems.give_up_on(&within(&parent.key(key)));
        // Reading a misspelt key as it was meant spares the problems that its absence would cause.
        if let (Some(field), Some(meant)) = (fields.shift_remove(key), meant) {
            problems.give_up_on(&within(&parent.key(&meant)));
            fields.entry(meant).or_insert(field);
        }
    }
    problems.give_up_on(at);
    T::default()
}

/// Takes the list `key` out of `parent`, and reads each item by itself. `id` names an item's step.
pub(super) fn read_list<T: DeserializeOwned + Default>(
    parent: Option<&mut Value>,
    key: &str,
    at: &At,
    id: Option<&str>,
    problems: &mut Problems,
) -> Vec<T> {
    let items = parent.and_then(|it| it.get_mut(key)?.as_array_mut()).map(std::mem::take);
    let read_item = |(index, item): (usize, Value)| {
        let id = id.and_then(|id| item.get(id)?.as_str()).unwrap_or_default();
        let at = at.key(key).key(index).of_node(id);
        read(item, &at, problems)
    };
    items.into_iter().flatten().enumerate().map(read_item).collect()
}

/// Returns the key that was probably meant, if the fault is an unknown key.
fn report(fault: &str, at: &At, problems: &mut Problems) -> Option<String> {
    let (typed, names) = fault.split_once("`, ").unwrap_or_default();
    let names: Vec<_> = names.split('`').skip(1).step_by(2).collect();
    let choices = format!("Use one of: {}.", names.join(", "));
    if let Some(typed) = typed.strip_prefix("unknown field `") {
        let next = problems.suggest(typed, names.iter().copied(), choices);
        let meant = next.split('`').nth(1).map(str::to_owned);
        let message =
            Message::with_variant("key-unknown", format!("There is no key `{typed}` here."))
                .with_field("key", typed);
        problems.add(Code::UnknownKey, at, message, next);
        return meant;
    }
    let parts: Vec<_> = at.pointer.rsplit('/').collect();
    let code = match parts[..] {
        ["kind", _, "nodes", ..] => Code::FlowNodeKindInvalid,
        ["type", _, "effects", ..] | [_, "effects", ..] => Code::CfEffectTypeInvalid,
        _ => CODES
            .iter()
            .find(|(end, _)| at.pointer.ends_with(end))
            .map_or(Code::BadValue, |it| it.1),
    };
    let key =
        parts.iter().find(|it| it.parse::<usize>().is_err() && !it.is_empty()).unwrap_or(&"flow");
    let (message, next) = match typed.strip_prefix("unknown variant `") {
        Some(typed) => {
            let message =
                Message::with_variant("choice-unknown", format!("`{key}` cannot be `{typed}`."))
                    .with_field("typed", typed)
                    .with_field("choices", &names);
            (message, problems.suggest(typed, names, choices))
        }
        None => {
            let said = in_plain_words(fault);
            let message =
                Message::with_variant("value-unfit", format!("`{key}` does not fit: {said}."));
            (message.with_field("said", said), "Correct the value.".into())
        }
    };
    problems.add(code, at, message.with_field("key", key), next);
    None
}

fn in_plain_words(fault: &str) -> String {
    let fault = fault
        .split_once("expected struct ")
        .map_or(fault.to_owned(), |it| format!("{}expected a map", it.0));
    let words = [
        ("invalid type: ", "found "),
        ("invalid value: ", "found "),
        ("a sequence", "a list"),
        ("sequence", "a list"),
        ("found map", "found a map"),
        ("expected u32", "expected a whole number"),
        ("expected u64", "expected a whole number"),
        ("expected usize", "expected a whole number"),
        ("expected f64", "expected a number"),
    ];
    words.iter().fold(fault, |text, (theirs, ours)| text.replacen(theirs, ours, 1))
}

/// Text, which YAML may have taken for a number or a boolean, as in `run: true`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Text(pub(super) String);

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::String(text) => Ok(Self(text)),
            scalar @ (Value::Bool(_) | Value::Number(_)) => Ok(Self(scalar.to_string())),
            _ => Err(D::Error::custom("expected text; put it in quotes")),
        }
    }
}

impl JsonSchema for Text {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Text".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({ "type": ["string", "number", "boolean"] })
    }
}

/// A list of texts, or one alone.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected text, or a list of texts")]
pub(super) enum Texts {
    One(Text),
    Many(Vec<Text>),
}

impl Texts {
    pub(super) fn iter(&self) -> impl Iterator<Item = &str> {
        let texts = match self {
            Self::One(text) => std::slice::from_ref(text),
            Self::Many(texts) => texts,
        };
        texts.iter().map(|text| text.0.as_str())
    }
}

/// A setting with a short form and a map. A fault inside the map keeps its place, which it would
/// not in an untagged enum.
#[derive(Clone, Debug, JsonSchema)]
#[schemars(untagged, inline)]
pub(super) enum ShortOr<Short, Map> {
    Short(Short),
    Map(Map),
}

impl<'de, Short: DeserializeOwned, Map: Deserialize<'de>> Deserialize<'de> for ShortOr<Short, Map> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Either(std::marker::PhantomData))
    }
}

struct Either<Short, Map>(std::marker::PhantomData<(Short, Map)>);

macro_rules! short_forms {
    ($($method:ident($scalar:ty)),*) => {
        $(fn $method<E: serde::de::Error>(self, value: $scalar) -> Result<Self::Value, E> {
            Short::deserialize(Value::from(value)).map(ShortOr::Short).map_err(E::custom)
        })*
    };
}

impl<'de, Short: DeserializeOwned, Map: Deserialize<'de>> serde::de::Visitor<'de>
    for Either<Short, Map>
{
    type Value = ShortOr<Short, Map>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a value or a map")
    }

    short_forms!(visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str));

    fn visit_seq<A: serde::de::SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
        Short::deserialize(serde::de::value::SeqAccessDeserializer::new(items)).map(ShortOr::Short)
    }

    fn visit_map<A: serde::de::MapAccess<'de>>(self, fields: A) -> Result<Self::Value, A::Error> {
        Map::deserialize(serde::de::value::MapAccessDeserializer::new(fields)).map(ShortOr::Map)
    }
}
