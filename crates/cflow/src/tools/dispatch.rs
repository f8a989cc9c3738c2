//! Starting work: the claim, and the dispatch that fixes the baseline.

use cflow_core::{Code, Error, Finding, RepoPath, Result};
use cflow_gate::card::{Card, Draft, Tier};
use cflow_gate::contract::{Role, contract};
use cflow_gate::json::arguments;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::sealed::Run;
use super::{Effect, SubmitRequirement, Tool};
use crate::Gate;

/// Claims the card for a role, and returns that role's contract. Each dispatch uses up one claim.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Claim {
    /// `executor` (the default) does the work; `auditor` reviews it and edits nothing.
    pub role: Role,
}

/// A claim.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ClaimReply {
    /// The role claimed.
    pub role: Role,
    /// The card.
    pub card: Card,
    /// Its tier.
    pub tier: Tier,
    /// The task's dispatches so far.
    pub dispatch_count: u32,
    /// The contract.
    pub prompt: String,
    /// Present while a bypass is asked for.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub bypass: bool,
}

impl Tool for Claim {
    const NAME: &'static str = "flow_claim";
    type Reply = ClaimReply;
}

impl Run<ClaimReply> for Claim {
    const EFFECT: Effect = Effect::Records;

    fn run(self, gate: &Gate) -> Result<ClaimReply> {
        let session = gate.claim(self.role)?;
        let held = session.need_card()?.clone();
        Ok(ClaimReply {
            role: self.role,
            prompt: contract(&held.card.draft, self.role, None),
            card: held.card,
            tier: held.tier,
            dispatch_count: session.open_task().map_or(0, |task| task.dispatches),
            bypass: session.bypass.is_some(),
        })
    }
}

/// Starts one round of work on a claimed card; call it before the first edit. The first dispatch
/// snapshots the work tree as the baseline. A task has five, and a change outside the scope blocks
/// the next.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Dispatch {
    /// `executor` (the default) or `auditor`.
    pub role: Role,
    /// Added to the contract.
    pub message: Option<String>,
    /// Also write the contract to a file. No agent is started.
    pub run: bool,
    /// If given, it must be in the card's work tree.
    pub cwd: Option<String>,
}

/// One scope entry at the baseline.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct SnapshotEntry {
    /// When, in milliseconds since the Unix epoch.
    pub ts: i64,
    /// The entry's full path.
    pub orig: String,
    /// The snapshot that holds it; null if it did not exist.
    pub backup: Option<String>,
    /// Whether it did not exist.
    pub created: bool,
}

/// A contract in a file.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PromptFile {
    /// The file.
    pub prompt_file: String,
    /// What to do with it.
    pub note: &'static str,
}

/// A dispatch.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct DispatchReply {
    /// The role dispatched.
    pub role: Role,
    /// The contract.
    pub prompt: String,
    /// The task's dispatches, this one included.
    pub dispatch_count: u32,
    /// The scope at the baseline. The snapshot holds the whole work tree.
    pub snapshot: Vec<SnapshotEntry>,
    /// The contract's file, if `run` asked for one.
    pub run: Option<PromptFile>,
}

impl Tool for Dispatch {
    const NAME: &'static str = "flow_dispatch";
    type Reply = DispatchReply;
}

impl Run<DispatchReply> for Dispatch {
    const EFFECT: Effect = Effect::Records;

    fn run(self, gate: &Gate) -> Result<DispatchReply> {
        let gate = &gate.in_tree_of(self.cwd.as_deref())?;
        let (before, now) = (gate.state()?, cflow_host::now());
        let held = before.may_dispatch(now)?;
        let (card, root) = (&held.card, &held.card.env.root);
        if let Some(stray) = gate.stray_cwd(self.cwd.as_deref(), root) {
            let message = format!("It is not in the card's work tree, `{root}`.");
            return Err(Error::new(
                Code::WrongFolder,
                stray.subject,
                message,
                "Submit the card with this `cwd`.",
            ));
        }
        let tree = gate.tree(root)?;
        let session = gate.dispatch(&before, self.role)?;
        let (_, task) = session.need_task()?;
        let prompt = contract(&card.draft, self.role, self.message.as_deref());
        let name = format!("{}.prompt.txt", self.role);
        let file =
            self.run.then(|| gate.write_session_file(&name, &gate.shared.redactor.text(&prompt)));
        let note = "Hand this file to the agent that does the work.";
        let entry = |path: RepoPath| {
            let existed = tree.held(task.baseline.snapshot, &path)?;
            let backup = existed.then(|| task.baseline.snapshot.to_string());
            Ok(SnapshotEntry {
                ts: now.0,
                orig: tree.locate(&path).display().to_string(),
                backup,
                created: !existed,
            })
        };
        Ok(DispatchReply {
            role: self.role,
            dispatch_count: task.dispatches,
            snapshot: card.terms().scope()?.stems().map(entry).collect::<Result<_>>()?,
            run: file.transpose()?.map(|prompt_file| PromptFile { prompt_file, note }),
            prompt,
        })
    }
}

/// Opens a task in one call: submits the card, claims it and dispatches it. Call it before the
/// first edit, with the user's request in `userMessages`, and call `flow_finish` after the last.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Start {
    /// The card, and where its quote comes from.
    #[serde(flatten)]
    pub requirement: SubmitRequirement,
    /// Added to the contract.
    pub message: Option<String>,
}

impl Start {
    /// Starts `card`, which quotes `user_message`.
    pub fn new(card: Draft, user_message: impl Into<String>) -> Self {
        let requirement = SubmitRequirement {
            user_messages: vec![user_message.into()],
            ..SubmitRequirement::new(card)
        };
        Self { requirement, message: None }
    }
}

/// An open task.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct StartReply {
    /// The contract.
    pub prompt: String,
    /// The card's risk tier.
    pub tier: Tier,
    /// The task's dispatches, this one included.
    pub dispatch_count: u32,
    /// Warnings about the card.
    pub findings: Vec<Finding>,
}

impl Tool for Start {
    const NAME: &'static str = "flow_start";
    type Reply = StartReply;
}

impl Run<StartReply> for Start {
    const EFFECT: Effect = Effect::Records;

    fn parse(fields: Map<String, Value>) -> Result<Self> {
        SubmitRequirement::parse(fields.clone())?;
        arguments(fields)
    }

    fn run(self, gate: &Gate) -> Result<StartReply> {
        let submitted = self.requirement.run(gate)?;
        let findings = Error::unless_clear(submitted.details)?;
        // Another agent with this session id may submit its own card meanwhile.
        let gate =
            &submitted.card.map_or_else(|| gate.clone(), |card| gate.in_tree(&card.env.root));
        Claim::default().run(gate)?;
        let DispatchReply { prompt, dispatch_count, .. } =
            Dispatch { message: self.message, ..Dispatch::default() }.run(gate)?;
        Ok(StartReply { prompt, tier: submitted.tier, dispatch_count, findings })
    }
}
