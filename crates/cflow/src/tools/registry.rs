//! The tools by name, with their schemas and their JSON form.

use cflow_core::{Code, Digest, Error, Finding, Result, SessionId, Severity};
use cflow_gate::proof::Outcome;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::*;
use crate::gate::inspection::Inspection;

const MAX_ARGUMENT_BYTES: usize = 8 << 20;

static SPECS: &[Spec] = &[
    Spec::of::<GetProtocol>(),
    Spec::of::<SubmitRequirement>(),
    Spec::of::<Claim>(),
    Spec::of::<Dispatch>(),
    Spec::of::<GiveVerdict>(),
    Spec::of::<Status>(),
    Spec::of::<Audit>(),
    Spec::of::<DiffHunks>(),
    Spec::of::<Bypass>(),
    Spec::of::<AddUserMsg>(),
    Spec::of::<SaveResult>(),
    Spec::of::<RevertPlan>(),
    Spec::of::<RunVerify>(),
    Spec::of::<Falsify>(),
    Spec::of::<CheckScope>(),
    Spec::of::<TriggerCheck>(),
    Spec::of::<Start>(),
    Spec::of::<Finish>(),
    #[cfg(feature = "flows")]
    Spec::of::<ListFlows>(),
    #[cfg(feature = "flows")]
    Spec::of::<CheckFlow>(),
    #[cfg(feature = "flows")]
    Spec::of::<RunFlow>(),
    #[cfg(feature = "flows")]
    Spec::of::<ShowRun>(),
];

/// Every tool, in the order in which they are listed.
pub fn specs() -> &'static [Spec] {
    SPECS
}

/// The tool called `name`.
pub fn find(name: &str) -> Result<&'static Spec> {
    SPECS.iter().find(|spec| spec.name == name).ok_or_else(|| {
        let names: Vec<_> = SPECS.iter().map(|spec| spec.name).collect();
        Error::new(
            Code::UnknownTool,
            name,
            format!("Unknown tool: {name}"),
            format!("Use one of {}.", names.join(", ")),
        )
    })
}

/// A tool, for callers that have its name and JSON arguments.
pub struct Spec {
    /// Its name.
    pub name: &'static str,
    /// What calling it does.
    pub effect: Effect,
    takes_session: bool,
    rules: bool,
    arguments: fn() -> Schema,
    reply: fn() -> Schema,
    call: fn(&Gate, Map<String, Value>) -> Result<Answer>,
}

impl Spec {
    const fn of<T: Tool>() -> Self {
        Self {
            name: T::NAME,
            effect: T::EFFECT,
            takes_session: T::TAKES_SESSION,
            rules: T::RULES,
            arguments: || schema_of::<T>(false),
            reply: || schema_of::<T::Reply>(true),
            call: |gate, fields| {
                let reply = T::parse(fields)?.run(gate)?;
                Ok(Answer::reply(&reply, T::failure(&reply).as_ref()))
            },
        }
    }

    /// What the tool does, as an agent is told.
    pub fn description(&self) -> String {
        (self.arguments)().get("description").and_then(Value::as_str).unwrap_or_default().to_owned()
    }

    /// The JSON Schema of its arguments.
    pub fn input_schema(&self) -> Map<String, Value> {
        let description =
            "Names the conversation. Use the same one in every call. Default: `unknown`.";
        let session = self
            .takes_session
            .then(|| ("sessionId", json!({ "type": "string", "description": description })));
        with_first_property((self.arguments)(), session)
    }

    /// The JSON Schema of its answer. Only `ok` is required, since a refusal has other fields.
    pub fn output_schema(&self) -> Map<String, Value> {
        let description = "When false, `code`, `message` and `next` say why, and what to do.";
        let ok = json!({ "type": "boolean", "description": description });
        let mut schema = with_first_property((self.reply)(), Some(("ok", ok)));
        schema.insert("required".into(), json!(["ok"]));
        schema
    }

    /// Calls the tool with JSON `arguments`. `sessionId` among them overrides that of `gate`.
    pub async fn call(&'static self, gate: &Gate, arguments: Value) -> Answer {
        let answer = gate.blocking(move |gate| {
            let (session, fields) = self.read(arguments)?;
            (self.call)(
                &session.map_or_else(|| gate.clone(), |session| gate.session(session)),
                fields,
            )
        });
        let mut answer = answer.await.unwrap_or_else(|error| {
            let mut answer = Answer::refusal(&error);
            if self.rules && error.worst().severity < Severity::BadInput {
                answer.json["outcome"] = json!(Outcome::of(error.findings()));
                answer.json["completed_ok"] = false.into();
            }
            answer
        });
        answer.drop_fields();
        answer
    }

    /// What a call with `arguments` would be about now: the root of a work tree, and a digest of
    /// its files and of the session's state there. An answer is stale once either is another.
    #[doc(hidden)]
    pub async fn subject(&self, gate: &Gate, arguments: &Value) -> Result<(String, Digest)> {
        let cwd = arguments["cwd"].as_str().map(str::to_owned);
        let gate = self.session_in(arguments)?.map_or_else(|| gate.clone(), |it| gate.session(it));
        gate.blocking(move |gate| {
            let session = gate.in_tree_of(cwd.as_deref())?.state()?;
            let mut files = None;
            if let Ok((held, task)) = session.need_task() {
                let tree = gate.tree(&task.root)?;
                let inspection = Inspection::of_task(gate, &tree, task, &held.card.terms())?;
                files = Some((inspection.snapshot, inspection.scope_findings(&held.card, task)?));
            }
            Ok((session.root.clone(), Digest::of_json(&(session, files))))
        })
        .await
    }

    /// The session that `arguments` name, if they name one.
    pub fn session_in(&self, arguments: &Value) -> Result<Option<SessionId>> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Named {
            session_id: Option<SessionId>,
        }
        let id = arguments.get("sessionId").filter(|id| self.takes_session && *id != "");
        let fields = id.map(|id| ("sessionId".to_owned(), id.clone())).into_iter().collect();
        Ok(cflow_gate::json::arguments::<Named>(fields)?.session_id)
    }

    fn read(&self, arguments: Value) -> Result<(Option<SessionId>, Map<String, Value>)> {
        if arguments.to_string().len() > MAX_ARGUMENT_BYTES {
            return Err(Error::new(
                Code::TooLarge,
                "arguments",
                "They are longer than 8 MiB.",
                "Send less.",
            ));
        }
        match (self.session_in(&arguments)?, arguments) {
            (session, Value::Object(fields)) => Ok((session, fields)),
            _ => Err(Error::new(
                Code::BadJson,
                "arguments",
                "They are not a JSON object.",
                "Pass one, such as `{}`.",
            )),
        }
    }
}

/// A schema without references or defaults, which some hosts cannot pass on to their models.
fn schema_of<T: JsonSchema>(is_reply: bool) -> Schema {
    let tidy = move |schema: &mut Schema| {
        for keyword in ["default", "format", "title"] {
            schema.remove(keyword);
        }
        if let Some(Value::String(text)) = schema.get_mut("description") {
            *text = text.replace('\n', " ");
        }
        if schema.get("description").is_some_and(|text| text == "") {
            schema.remove("description");
        }
        // It says nothing, and some clients take only objects for schemas.
        if schema.get("items").is_some_and(|items| items == true) {
            schema.remove("items");
        }
        // `null` is accepted as absence; the plain type is all that a model needs to see.
        if let Some(Value::Array(types)) = schema.get("type").filter(|_| !is_reply)
            && let Some(plain) = types.iter().find(|it| *it != "null").cloned()
        {
            schema.insert("type".into(), plain);
        }
        let choices = schema.get("oneOf").and_then(Value::as_array);
        if let Some(names) = choices
            .and_then(|it| it.iter().map(|it| it.get("const").cloned()).collect::<Option<Vec<_>>>())
        {
            schema.remove("oneOf");
            schema.insert("type".into(), "string".into());
            schema.insert("enum".into(), names.into());
        }
    };
    let settings = SchemaSettings::draft2020_12().with_transform(RecursiveTransform(tidy));
    let mut settings = if is_reply { settings.for_serialize() } else { settings };
    (settings.inline_subschemas, settings.meta_schema) = (true, None);
    settings.into_generator().into_root_schema_for::<T>()
}

fn with_first_property(schema: Schema, first: Option<(&str, Value)>) -> Map<String, Value> {
    let mut schema = schema.as_object().cloned().unwrap_or_default();
    schema.shift_remove("description");
    let rest = schema.get("properties").and_then(Value::as_object).cloned().unwrap_or_default();
    let properties = first.map(|(name, it)| (name.to_owned(), it)).into_iter().chain(rest);
    schema.insert("properties".into(), properties.collect::<Map<_, _>>().into());
    schema
}

/// The one JSON object that answers a call, whatever became of it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Answer {
    /// It starts with `ok`. When that is false, it has `code`, `subject`, `message` and `next`.
    pub json: Value,
    /// Whether the call was refused, as against answered with `ok: false`.
    pub is_refusal: bool,
    /// The weight of what made `ok` false.
    pub severity: Option<Severity>,
}

impl Answer {
    /// The answer that `reply` gives; `ok` unless there is a `failure`.
    pub fn reply(reply: &impl Serialize, failure: Option<&Finding>) -> Self {
        let mut json = match failure {
            Some(it) => {
                json!({ "ok": false, "code": it.code, "subject": it.subject, "message": it.message, "next": it.next })
            }
            None => json!({ "ok": true }),
        };
        if let (Value::Object(json), Value::Object(fields)) = (&mut json, json!(reply)) {
            json.extend(fields);
        }
        Self { json, is_refusal: false, severity: failure.map(|finding| finding.severity) }
    }

    /// The answer that refuses with `error`.
    pub fn refusal(error: &Error) -> Self {
        Self {
            is_refusal: true,
            ..Self::reply(&json!({ "findings": error.findings() }), Some(error.worst()))
        }
    }

    /// An agent reads the messages of the findings, and would pay twice for the values in them.
    fn drop_fields(&mut self) {
        let findings = self.json.get_mut("findings").and_then(Value::as_array_mut);
        for finding in findings.into_iter().flatten().filter_map(Value::as_object_mut) {
            finding.shift_remove("fields");
        }
    }
}
