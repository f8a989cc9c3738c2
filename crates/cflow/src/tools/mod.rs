//! The `flow_*` tools. Each is one type: its fields are the arguments, its doc comment is the
//! description that agents read, and its MCP schemas and JSON form derive from it.
//!
//! ```no_run
//! use cflow::tools::{Finish, Start};
//! use cflow::{Config, Draft, Gate};
//!
//! # async fn example() -> Result<(), Box<dyn std::error::Error>> {
//! let gate = Gate::open(Config::from_env()?).await?.in_folder("shop").session("s1".parse()?);
//! let mut card = Draft::default();
//! card.goal = "Make a discount a percentage".into();
//! card.quote = "the discount is wrong".into();
//! card.scope = vec!["src".into()];
//! let started = gate.call(Start::new(card, "I think the discount is wrong")).await?;
//! // The agent works from `started.prompt`.
//! let verdict = gate.call(Finish::default()).await?;
//! assert!(verdict.completed_ok);
//! # Ok(())
//! # }
//! ```

mod bypass;
mod card;
mod changes;
mod dispatch;
mod evidence;
#[cfg(feature = "flows")]
mod flows;
mod records;
mod registry;
mod trigger;
mod verdict;

use cflow_core::{Code, Error, Finding, Result};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

pub use self::bypass::{Bypass, BypassReply};
pub use self::card::{AddUserMsg, MessageReply, SubmitReply, SubmitRequirement};
pub use self::changes::{
    CheckScope, DiffHunks, FileHunks, HunksReply, RevertPlan, RevertReply, RevertStep, ScopeReply,
};
pub use self::dispatch::{
    Claim, ClaimReply, Dispatch, DispatchReply, PromptFile, SnapshotEntry, Start, StartReply,
};
pub use self::evidence::{Falsify, FalsifyReply, RunOutput, RunVerify, VerifyReply};
#[cfg(feature = "flows")]
pub use self::flows::{
    CheckFlow, FlowCheckReply, FlowRunReply, FlowsReply, ListFlows, ListedFlow, RunFlow, ShowRun,
};
pub use self::records::{
    Audit, AuditReply, GetProtocol, ProtocolReply, ResultReply, SaveResult, Status, StatusReply,
};
pub use self::registry::{Answer, Spec, find, specs};
pub use self::trigger::{Executed, TriggerCheck, TriggerReply};
pub use self::verdict::{Finish, GiveVerdict, VerdictReply};
pub use crate::gate::diff::Hunk;
pub use cflow_gate::contract::Protocol;
pub use cflow_gate::trigger::{
    Assessment, Breakdown, ContextLayer, Decision, IntentLayer, KeywordLayer,
};

use crate::Gate;

/// One of the gate's tools. Pass it to [`Gate::call`].
pub trait Tool:
    sealed::Run<<Self as Tool>::Reply> + DeserializeOwned + JsonSchema + Send + 'static
{
    /// Its name over MCP and on the command line.
    const NAME: &'static str;
    /// What it returns.
    type Reply: Serialize + JsonSchema + Send + 'static;
}

/// What calling a tool does to the world.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Effect {
    /// It changes no session, and none of the user's files.
    Reads,
    /// It changes the session.
    Records,
    /// It runs the project's tests, which may take long and do whatever tests do.
    RunsTests,
    /// It runs a published flow, which may take long and do whatever its steps declare.
    RunsFlow,
}

mod sealed {
    use super::*;

    pub trait Run<Reply>: DeserializeOwned {
        const EFFECT: Effect;
        const TAKES_SESSION: bool = true;
        /// Whether a refusal is a ruling on the work, and so has an outcome.
        const RULES: bool = false;

        fn run(self, gate: &Gate) -> Result<Reply>;

        fn parse(fields: Map<String, Value>) -> Result<Self> {
            cflow_gate::json::arguments(fields)
        }

        /// Why a reply is `ok: false`, if it is.
        fn failure(_: &Reply) -> Option<Finding> {
            None
        }
    }
}

impl Gate {
    /// Calls a tool. A refusal is an `Err`; a rejected card or a red test run is a reply that says so.
    pub async fn call<T: Tool>(&self, tool: T) -> Result<T::Reply> {
        self.blocking(|gate| tool.run(gate)).await
    }

    /// A note if `cwd` is given and is not in the work tree at `root`, which is used regardless.
    fn stray_cwd(&self, cwd: Option<&str>, root: &str) -> Option<Finding> {
        let cwd = cwd.filter(|cwd| !cwd.is_empty())?;
        let message = format!("It is not in the card's work tree, `{root}`, which was used.");
        let is_stray = self.locate(Some(cwd)).ok().and_then(|here| here.under(root)).is_none();
        is_stray.then(|| {
            Finding::new(Code::CwdIgnored, cwd, message, "To work elsewhere, submit a card there.")
        })
    }

    /// Refuses if `cwd` is in another repository than the work tree at `root`. Its caller would
    /// take a pass for its own.
    fn need_own_tree(&self, cwd: Option<&str>, root: &str) -> Result<()> {
        let is_in_repository =
            |cwd: &str| self.locate(Some(cwd)).is_ok_and(|here| here.is_repository());
        match self.stray_cwd(cwd, root) {
            Some(stray) if is_in_repository(&stray.subject) => Err(Error::new(
                Code::WrongFolder,
                stray.subject,
                format!("The session has no card in this work tree. Its card is about `{root}`."),
                "Call `flow_start` with this `cwd` to work here.",
            )),
            _ => Ok(()),
        }
    }

    /// Writes a file for an agent to read, and returns its path.
    fn write_session_file(&self, name: &str, text: &str) -> Result<String> {
        Ok(self
            .shared
            .home
            .write_session_file(&self.stream().label, name, text)?
            .display()
            .to_string())
    }
}

fn need_text(field: &str, text: &str) -> Result<()> {
    const MAX_BYTES: usize = 1 << 20;
    if text.trim().is_empty() {
        Err(Error::new(Code::BadArgument, field, "It is empty.", "Give the text."))
    } else if text.len() > MAX_BYTES {
        Err(Error::new(Code::TooLarge, field, "It is longer than 1 MiB.", "Give a shorter text."))
    } else {
        Ok(())
    }
}

/// The first of the worst of `findings`, if any blocks.
fn worst(findings: &[Finding]) -> Option<Finding> {
    findings
        .iter()
        .filter(|it| it.blocks())
        .min_by_key(|it| std::cmp::Reverse(it.severity))
        .cloned()
}
