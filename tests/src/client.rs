//! A program written against cflow 0.1. It is frozen: it may be added to, and never changed.
//!
//! It makes each exhaustive type by a literal and matches each closed enum, so a new field or
//! variant, or a new `#[non_exhaustive]`, stops it from building.

use cflow::flows::{
    Attachment, CfRef, Choice, EdgeOutcome, Executor, Hold, NodeKind, ProfilePin, Program, Setting,
    Step, StepError, Tail, Turn, Usage, ValueSource,
};
use cflow::tools::{self, Spec};
use cflow::{Check, Config, Gate, Outcome, Timestamp, Workspace};
use serde_json::Value;

fn main() {
    make_each_exhaustive_type();
    match_each_closed_enum(Outcome::Pass, NodeKind::Join, EdgeOutcome::Failed, Tail::Entry);
    let Spec { name, effect, .. } = &tools::specs()[0];
    println!("{name} {effect:?}");
    // Whether a future is `Send` is in no signature.
    need_send(embed());
}

fn make_each_exhaustive_type() {
    let text = String::new;
    let _ = Timestamp(0);
    let _ = Attachment { path: text(), content: text() };
    let _ = CfRef { cf_id: text(), version: text() };
    let _ = Choice { case_id: text(), reason: text() };
    let _ = Hold { question: text(), preview: text(), findings: Vec::new() };
    let _ = ProfilePin { id: text(), profile_version: 1, profile_hash: None };
    let _ = Setting { batch_id: None, batch_line: None, base_commit: None };
    let _ = Turn { role: text(), content: text() };
    let _ = Usage { tokens: None, cost_usd: None };

    // These enums may gain variants, and their variants may not gain fields.
    let _ = Program::Task { cf_id: text(), source_revision: 1, task: text() };
    let _ = Program::Builtin {
        cf_id: text(),
        source_revision: 1,
        kind: text(),
        tool: text(),
        tool_version: text(),
    };
    let _ = ValueSource::FlowInput { pointer: text() };
    let _ = ValueSource::Upstream { node_id: text(), pointer: text() };
}

fn match_each_closed_enum(outcome: Outcome, kind: NodeKind, edge: EdgeOutcome, tail: Tail) {
    let (Outcome::Pass | Outcome::Hold | Outcome::Inconclusive | Outcome::Fail) = outcome;
    let (NodeKind::CfCall | NodeKind::Branch | NodeKind::Join | NodeKind::Output) = kind;
    let (EdgeOutcome::Completed | EdgeOutcome::Failed | EdgeOutcome::BranchCase) = edge;
    let (Tail::Entry | Tail::Node(_)) = tail;
}

/// A trait that gains a required method is a break too.
struct Echo;

impl Executor for Echo {
    async fn execute(&self, step: Step) -> Result<Value, StepError> {
        Ok(Value::clone(&step.input))
    }
}

async fn embed() -> cflow::Result<()> {
    let gate = Gate::open(Config::from_env()?).await?;
    gate.check(Check::default()).await?;
    gate.call(tools::Finish::default()).await?;
    gate.undo(gate.plan_undo(Default::default()).await?, cflow::Channel::Embedder).await?;

    let workspace = Workspace::open(".", Config::from_env()?).await?.with_executor("echo", Echo);
    let flow = cflow::flows::read_flow("flow.yaml")?.into();
    let run = workspace.run(&flow, Default::default()).await?;
    workspace.resume(&run.run_id).await?.drive().await?;
    workspace.drive_batch("batch", 1).await?;
    workspace.cancel_batch("batch", cflow::Channel::Embedder).await?;
    Ok(())
}

fn need_send(_: impl Send) {}
