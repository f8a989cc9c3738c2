//! The `Gate`, as another Rust program embeds it.

use cflow::tools::{Finish, Start};
use cflow::{Cancel, Channel, Code, Config, Draft, Gate, Kind, Progress, Proof};

use crate::harness::{Project, REQUEST};

async fn started(project: &Project, kind: Kind) -> Gate {
    let gate = Gate::open(Config::at(project.home())).await.unwrap().in_folder(&project.cwd);
    let mut card = Draft::default();
    (card.goal, card.quote, card.kind) = ("Correct prices".into(), REQUEST.into(), kind);
    (card.scope, card.verify.cmd) = (project.sample.scope.clone(), project.sample.verify.clone());
    gate.call(Start::new(card, REQUEST)).await.unwrap();
    gate
}

#[tokio::test]
async fn an_embedder_runs_a_task_and_puts_its_hold_to_a_person() {
    let project = Project::shell();
    let gate = started(&project, Kind::Refactor).await;
    project.sh("fix");
    assert_eq!(gate.call(Finish::default()).await.unwrap_err().code(), Code::Refactor);
    let question = gate.question().await.unwrap().unwrap();
    assert_eq!(
        gate.approve(question.clone(), Channel::Agent).await.unwrap_err().code(),
        Code::NeedsTerminal
    );
    gate.approve(question, Channel::Embedder).await.unwrap();
    assert_eq!(gate.call(Finish::default()).await.unwrap().proof, Some(Proof::Preserved));
}

#[tokio::test]
async fn a_proof_can_be_followed_and_cancelled() {
    let project = Project::shell();
    project.write("check.sh", "sleep 600");
    let cancel = Cancel::default();
    let gate = started(&project, Kind::Change).await.with_cancel(cancel.clone());
    let gate = gate.with_progress(move |progress| {
        if matches!(progress, Progress::Running { .. }) {
            cancel.cancel();
        }
    });
    assert_eq!(gate.call(Finish::default()).await.unwrap_err().code(), Code::Cancelled);
}
