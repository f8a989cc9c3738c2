//! Finding a value in a step's input, and the expressions by which a branch decides.

use cflow_core::{Code, Finding};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Where in a step's input a value stands.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "kebab-case", deny_unknown_fields)]
#[non_exhaustive]
pub enum ValueSource {
    /// In the flow's input.
    FlowInput {
        /// A JSON Pointer into it.
        #[serde(default)]
        pointer: String,
    },
    /// In the output of a step that comes directly before, or is named in `uses`.
    #[serde(rename_all = "camelCase")]
    Upstream {
        /// The step.
        node_id: String,
        /// A JSON Pointer into its output.
        #[serde(default)]
        pointer: String,
    },
}

impl ValueSource {
    /// A JSON Pointer to the value in `input`, unless its step gave nothing.
    pub fn pointer_in(&self, input: &Value) -> Option<String> {
        match self {
            Self::FlowInput { pointer } => Some(format!("/flowInput{pointer}")),
            Self::Upstream { node_id, pointer } => {
                let index = upstream(input).position(|entry| entry["nodeId"] == **node_id)?;
                Some(format!("/upstream/{index}/output{pointer}"))
            }
        }
    }

    /// The value in `input`.
    pub fn find<'a>(&self, input: &'a Value) -> Option<&'a Value> {
        input.pointer(&self.pointer_in(input)?)
    }

    pub(crate) fn parts(&self) -> (Option<&str>, &str) {
        match self {
            Self::FlowInput { pointer } => (None, pointer),
            Self::Upstream { node_id, pointer } => (Some(node_id), pointer),
        }
    }
}

/// As the short form writes it.
impl std::fmt::Display for ValueSource {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (step, pointer) = self.parts();
        write!(f, "{}{}", step.unwrap_or("input"), pointer.replace('/', "."))
    }
}

fn upstream(input: &Value) -> impl Iterator<Item = &Value> {
    input["upstream"].as_array().into_iter().flatten()
}

/// A branch's `cond`.
#[derive(Clone, Debug, PartialEq)]
pub struct Condition(Expression);

#[derive(Clone, Debug, PartialEq)]
enum Expression {
    Get(String),
    At(ValueSource),
    Equal(Box<[Expression; 2]>),
    All(Vec<Expression>),
    Any(Vec<Expression>),
    Input,
    Literal(Value),
}

impl Condition {
    /// Reads `cond`, or says why it is no expression.
    pub fn new(cond: &Value) -> Result<Self, Finding> {
        Expression::parse(cond).map(Self)
    }

    /// The case that `input` names: a string as it is, and a number or a boolean as it is written.
    pub fn case(&self, input: &Value) -> Option<String> {
        match self.0.evaluate(input) {
            Value::String(text) => Some(text.trim().to_owned()),
            scalar @ (Value::Bool(_) | Value::Number(_)) => Some(scalar.to_string()),
            other => cflow_core::large_integer(&other).map(Into::into),
        }
    }

    pub(crate) fn sources(&self) -> Vec<&ValueSource> {
        let (mut open, mut found) = (vec![&self.0], Vec::new());
        while let Some(expression) = open.pop() {
            match expression {
                Expression::At(source) => found.push(source),
                Expression::Equal(pair) => open.extend(pair.iter()),
                Expression::All(parts) | Expression::Any(parts) => open.extend(parts),
                _ => {}
            }
        }
        found
    }
}

fn no_expression(reason: &str) -> Finding {
    let message = format!("It is no expression: {reason}.");
    let next = "Use `$get`, `$at`, `$eq`, `$and` or `$or`.";
    Finding::new(Code::BranchConditionInvalid, "cond", message, next)
}

impl Expression {
    fn parse(cond: &Value) -> Result<Self, Finding> {
        if cond == "$input" || cond == "$inputContext" {
            return Ok(Self::Input);
        }
        let only_field =
            cond.as_object().filter(|it| it.len() == 1).and_then(|it| it.iter().next());
        let Some((operator, operand)) = only_field.filter(|(key, _)| key.starts_with('$')) else {
            return Ok(Self::Literal(cond.clone()));
        };
        let parts = |parts: &[Value]| parts.iter().map(Self::parse).collect::<Result<Vec<_>, _>>();
        match (operator.as_str(), operand) {
            ("$get", Value::String(path)) if !path.is_empty() => Ok(Self::Get(path.clone())),
            ("$at", _) => ValueSource::deserialize(operand).map(Self::At).map_err(|error| {
                let said = error.to_string();
                no_expression(&said).with_variant("at-unreadable").with_field("said", said)
            }),
            ("$eq", Value::Array(pair)) => match parts(pair)?.try_into() {
                Ok(pair) => Ok(Self::Equal(pair)),
                Err(_) => Err(no_expression("`$eq` takes two values").with_variant("eq-needs-two")),
            },
            ("$and", Value::Array(all)) => parts(all).map(Self::All),
            ("$or", Value::Array(any)) => parts(any).map(Self::Any),
            _ => {
                let reason = format!("`{operator}` is unknown, or does not take that value");
                Err(no_expression(&reason)
                    .with_variant("operator-unknown")
                    .with_field("operator", operator))
            }
        }
    }

    fn evaluate(&self, input: &Value) -> Value {
        let holds = |it: &Self| !matches!(it.evaluate(input), Value::Null | Value::Bool(false));
        match self {
            // What a step worked out comes before what the run was started with.
            Self::Get(path) => std::iter::once(input)
                .chain(upstream(input).map(|entry| &entry["output"]))
                .chain([&input["flowInput"]])
                .find_map(|root| path.split('.').try_fold(root, child).filter(|it| !it.is_null()))
                .cloned()
                .unwrap_or_default(),
            Self::At(source) => source.find(input).cloned().unwrap_or_default(),
            Self::Equal(pair) => (pair[0].evaluate(input) == pair[1].evaluate(input)).into(),
            Self::All(parts) => parts.iter().all(holds).into(),
            Self::Any(parts) => parts.iter().any(holds).into(),
            Self::Input => input.clone(),
            Self::Literal(value) => value.clone(),
        }
    }
}

pub(crate) fn child<'a>(parent: &'a Value, name: &str) -> Option<&'a Value> {
    parent.get(name).or_else(|| parent.get(name.parse::<usize>().ok()?))
}
