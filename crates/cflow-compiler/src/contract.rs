//! Contracts: JSON Schemas that need nothing outside themselves.

use cflow_core::{Code, large_integer, rounded};
use jsonschema::Validator;
use jsonschema::error::{TypeKind, ValidationErrorKind};
use serde_json::{Value, json};

use crate::problems::{At, Message, Problems};

const MAX_BREACHES_LISTED: usize = 5;
const MAX_BREACH_CHARS: usize = 300;

/// A JSON Schema, ready to check values.
#[derive(Debug)]
pub struct Contract(Rule);

/// Most steps have one of the two plainest contracts, which need no validator.
#[derive(Debug)]
enum Rule {
    Anything,
    AnyObject,
    Schema(Box<Validator>),
}

impl Contract {
    /// The contract of a capability that names none.
    pub fn any_object() -> Value {
        json!({ "type": "object" })
    }

    /// Reads `schema`, or says why it is none. No file or URL is ever read for a `$ref`.
    pub fn new(schema: &Value) -> Result<Self, String> {
        match schema.as_object() {
            Some(keywords) if keywords.is_empty() => Ok(Self(Rule::Anything)),
            Some(keywords) if keywords.len() == 1 && schema["type"] == "object" => {
                Ok(Self(Rule::AnyObject))
            }
            _ => match jsonschema::options().offline().build(schema) {
                Ok(validator) => Ok(Self(Rule::Schema(Box::new(validator)))),
                Err(error) => Err(describe(&error)),
            },
        }
    }

    /// Says how `value` breaks the contract, if it does.
    pub fn breach(&self, value: &Value) -> Option<String> {
        match &self.0 {
            Rule::Anything => None,
            Rule::AnyObject => (!is_object(value)).then(|| "it is not an object".into()),
            Rule::Schema(validator) => {
                let value = rounded(value);
                let breaches = validator.iter_errors(&value).take(MAX_BREACHES_LISTED);
                let listed = Vec::from_iter(breaches.map(|error| describe(&error)));
                (!listed.is_empty()).then(|| listed.join("; "))
            }
        }
    }

    /// What [`breach`](Self::breach) lists, each as `{at, keyword, limit, said}`.
    #[doc(hidden)]
    pub fn breaches(&self, value: &Value) -> Vec<Value> {
        match &self.0 {
            Rule::AnyObject if !is_object(value) => {
                vec![json!({ "at": "", "keyword": "type", "limit": "object" })]
            }
            Rule::Anything | Rule::AnyObject => Vec::new(),
            Rule::Schema(validator) => {
                let value = rounded(value);
                let breaches = validator.iter_errors(&value).take(MAX_BREACHES_LISTED);
                breaches.map(|error| fields_of(&error)).collect()
            }
        }
    }
}

fn is_object(value: &Value) -> bool {
    value.is_object() && large_integer(value).is_none()
}

/// `limit` is what the keyword asks for, where that is one plain value.
fn fields_of(error: &jsonschema::ValidationError) -> Value {
    use ValidationErrorKind as Kind;
    let limit = match error.kind() {
        Kind::Minimum { limit }
        | Kind::Maximum { limit }
        | Kind::ExclusiveMinimum { limit }
        | Kind::ExclusiveMaximum { limit } => json!(limit),
        Kind::MinLength { limit }
        | Kind::MaxLength { limit }
        | Kind::MinItems { limit }
        | Kind::MaxItems { limit } => json!(limit),
        Kind::Pattern { pattern } => json!(pattern),
        Kind::Required { property } => json!(property),
        Kind::Type { kind: TypeKind::Single(wanted) } => json!(wanted.to_string()),
        _ => Value::Null,
    };
    json!({
        "at": error.instance_path().as_str(),
        "keyword": error.kind().keyword(),
        "limit": limit,
        "said": text_of(error),
    })
}

fn text_of(error: &jsonschema::ValidationError) -> String {
    match error.to_string() {
        text if text.len() <= MAX_BREACH_CHARS => text,
        _ => error.masked().to_string().chars().take(MAX_BREACH_CHARS).collect(),
    }
}

fn describe(error: &jsonschema::ValidationError) -> String {
    let text = text_of(error);
    match error.instance_path().as_str() {
        "" => text,
        place => format!("at `{place}`, {text}"),
    }
}

/// Reports `schema` with `code` unless it is a contract.
pub(crate) fn check(schema: Option<&Value>, code: Code, at: &At, problems: &mut Problems) {
    let Some((schema, Err(reason))) = schema.map(|it| (it, Contract::new(it))) else { return };
    match remote_reference(schema, at) {
        Some((at, target)) => problems.add(
            code,
            &at,
            format!("`$ref` points outside the schema, to `{target}`. Nothing is fetched."),
            "Copy that schema under `$defs`, and refer to it as `#/$defs/NAME`.",
        ),
        None => problems.add(
            code,
            at,
            Message::with_variant("schema-invalid", format!("It is not a JSON Schema: {reason}."))
                .with_field("said", &reason),
            "Correct the schema.",
        ),
    }
}

fn remote_reference<'a>(schema: &'a Value, at: &At) -> Option<(At, &'a str)> {
    match schema {
        Value::Object(fields) => fields.iter().find_map(|(key, field)| match field.as_str() {
            Some(target) if key == "$ref" && !target.starts_with('#') => {
                Some((at.key(key), target))
            }
            _ => remote_reference(field, &at.key(key)),
        }),
        Value::Array(items) => {
            items.iter().enumerate().find_map(|(index, it)| remote_reference(it, &at.key(index)))
        }
        _ => None,
    }
}
