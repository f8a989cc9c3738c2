//! The short form of a flow file. Its doc comments are what an editor shows.

use std::collections::BTreeMap;

use cflow_core::Sandbox;
use schemars::JsonSchema;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

use super::lenient::{ShortOr, Text, Texts};
use crate::compile::MAX_TIMEOUT_MS;
use crate::{EffectType, GateSpec, JoinMode, Limits, Repeat, ResourceRequirement};

/// A flow in the short form.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("required" = ["steps"]))]
pub(super) struct ShortFlow {
    /// The name by which the flow is published and run. Default: the file's name.
    pub(super) name: Option<Text>,
    /// What the flow is for. Agents are told.
    pub(super) objective: String,
    /// A JSON Schema for the input of a run.
    pub(super) input: Option<Value>,
    /// How many steps may run at once, and in all.
    pub(super) limits: Limits,
    /// What one run may use, across resumes.
    pub(super) budget: Budget,
    /// What the flow needs from its surroundings.
    pub(super) resources: Vec<ResourceRequirement>,
    /// The steps. Each follows the one above it, past any failure handlers, unless it says otherwise.
    pub(super) steps: Vec<Step>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Budget {
    /// How long steps may run, all told, such as `8h`.
    pub(super) time: Option<Span>,
    /// How many tokens its agents may use.
    pub(super) tokens: Option<u64>,
    /// How many US dollars its agents may spend.
    pub(super) cost: Option<f64>,
}

/// One step: exactly one of `agent`, `run`, `flow`, `approval`, `extract`, `branch` and `value`.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("required" = ["id"]))]
pub(super) struct Step {
    /// Its id, in any script, without dots.
    pub(super) id: Text,
    /// Its name for people.
    pub(super) name: Option<Text>,
    /// The agent that does the work, or `default` for the workspace's own.
    pub(super) agent: Option<Text>,
    /// A shell command. It gets the input as JSON on stdin, and its stdout is the output.
    pub(super) run: Option<Text>,
    /// Another flow: a file, relative to this one, or a published `NAME[@VERSION]`.
    pub(super) flow: Option<Text>,
    /// A question for a person. The run waits for the answer.
    pub(super) approval: Option<Text>,
    /// Files, folders and globs whose text is read.
    pub(super) extract: Option<ShortOr<Texts, Extract>>,
    /// Chooses one case, and passes its input on.
    pub(super) branch: Option<Branch>,
    /// A constant.
    #[serde(deserialize_with = "even_null")]
    pub(super) value: Option<Value>,
    /// What the agent is to do.
    pub(super) does: Option<Text>,
    /// A file that holds `does`, relative to the flow file.
    pub(super) does_file: Option<String>,
    /// Files of the workspace that the agent should look at.
    pub(super) files: Option<Texts>,
    /// The model that the agent is to use.
    pub(super) model: Option<Text>,
    /// Variables to set for the command.
    pub(super) env: Option<BTreeMap<String, Text>>,
    /// Where the flow's input stands, such as `input.bug` or `STEP.bug`. Default: the item, or else
    /// the output of the step before.
    pub(super) input: Option<String>,
    /// Runs the flow in rounds, each with the result of the one before as its input.
    pub(super) repeat: Option<Repeat>,
    /// What it may do. Default: `file-read` for an agent, `command` for a command, and all three
    /// for a gated agent. `[]` says that it is safe to repeat.
    pub(super) effects: Option<Vec<EffectType>>,
    /// The steps that it follows. `[]` starts it at the entry.
    pub(super) needs: Option<Texts>,
    /// `any` starts it as soon as one of its needs completes.
    pub(super) join: Option<JoinMode>,
    /// Runs it only for these cases, each as `BRANCH.CASE`, or as `CASE` of the nearest branch above.
    pub(super) when: Option<Texts>,
    /// Earlier steps whose output it also gets.
    pub(super) uses: Option<Texts>,
    /// Runs it once for each item of a list, such as `input.files` or `STEP.items`.
    pub(super) each: Option<String>,
    /// A JSON Schema for its output.
    pub(super) output: Option<Value>,
    /// The time limit of one try, such as `10m`.
    pub(super) timeout: Option<Span>,
    /// How many tries it has, the first included.
    pub(super) retry: Option<ShortOr<u32, Retry>>,
    /// `stop` (the default), `continue`, or the id of a step that runs if this one fails.
    pub(super) on_failure: Option<Text>,
    /// Puts it under the gate.
    pub(super) gate: Option<GateSpec>,
    /// Gives it a private copy of the work tree, whose changes are merged when it succeeds. A flow
    /// gets a copy of `HEAD`, and leaves a branch.
    pub(super) isolate: bool,
    /// Confines its processes, and the checks of its gate.
    pub(super) sandbox: Option<Sandbox>,
    /// In place of `sandbox`, shell text to put before their commands, such as a container's.
    pub(super) wrap: Option<String>,
    /// In a run with workers, the queue of those that are to do it. `local` keeps it on the machine
    /// that drives the run.
    pub(super) queue: Option<Text>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Retry {
    /// How many tries it has, the first included. Default: 3.
    pub(super) attempts: Option<u32>,
    /// The wait before the second try; each later one is twice as long. Default: `1s`.
    pub(super) backoff: Option<Span>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Branch {
    /// Where the case stands, such as `input.kind` or `STEP.kind`.
    pub(super) on: Option<String>,
    /// The cases: a list, or a map that says in prose when each holds.
    #[schemars(with = "Option<ShortOr<Vec<Text>, BTreeMap<String, String>>>")]
    pub(super) cases: Option<ShortOr<Vec<Text>, Map<String, Value>>>,
    /// The case to take when no other fits.
    pub(super) default: Option<Text>,
    /// The agent that decides by the prose. Default: the workspace's own.
    pub(super) agent: Option<String>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Extract {
    /// Files, folders and globs in the workspace.
    pub(super) files: Option<Texts>,
    /// Where their paths stand, such as `input.files`, in place of `files`.
    pub(super) from: Option<String>,
    /// The encoding of text files. By default it is detected.
    pub(super) encoding: Option<String>,
    /// Cuts each document's text at this many characters.
    pub(super) max_chars: Option<usize>,
    /// Fails the step unless every file is read.
    pub(super) all: bool,
}

/// A length of time in milliseconds, written as `90s` or `1h 30m`, or as a number of seconds.
#[derive(Clone, Copy, Debug, JsonSchema)]
#[schemars(with = "Text")]
pub(super) struct Span(pub(super) u64);

impl<'de> Deserialize<'de> for Span {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Text(text) = Text::deserialize(deserializer)?;
        let unit = if text.parse::<f64>().is_ok() { "s" } else { "" };
        let span = humantime::parse_duration(&format!("{text}{unit}")).ok();
        let millis = span.and_then(|it| it.as_millis().try_into().ok());
        millis.filter(|it| *it <= MAX_TIMEOUT_MS).map(Self).ok_or_else(|| {
            D::Error::custom(format!(
                "`{text}` is not a time such as `90s` or `10m`, of up to 30 days"
            ))
        })
    }
}

/// `value: null` is a constant, not a missing key.
fn even_null<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}
