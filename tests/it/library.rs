//! The `Gate` and the `Workspace`, as another Rust program embeds them.

use cflow::flows::{RunStatus, Step, read_flow};
use cflow::tools::{Finish, Start};
use cflow::{Cancel, Channel, Code, Config, Draft, Gate, Kind, Progress, Proof, Workspace};
use serde_json::json;

use crate::harness::{Project, REQUEST, Reply, binary};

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

#[test]
fn the_example_runs_a_flow_with_its_own_executor_and_cancels_another() {
    let run =
        Reply::from(Project::shell().command(binary("examples").join("flow")).output().unwrap());
    let expected = r#"completed: {"outputId":"result","value":[{"words":2},{"words":1}]}"#;
    assert_eq!(run.stdout, format!("{expected}\ncancelled\n"));
    assert!(run.stderr.contains("node.completed count[1]"));
}

#[tokio::test]
async fn an_executor_that_panics_or_is_dropped_has_unknown_effects() {
    let project = Project::with_steps(
        json!([{ "id": "a", "agent": "own", "does": "x", "effects": ["command"], "retry": 3 }]),
    );
    let workspace = Workspace::open(&project.cwd, Config::at(project.home())).await.unwrap();
    let flow = read_flow(project.top.join("flow.yaml")).unwrap().into();
    let panicking = workspace.with_executor("own", async |_| panic!("on purpose"));
    let run = panicking.run(&flow, Default::default()).await.unwrap();
    assert_eq!((run.status, run.steps[0].attempts), (RunStatus::Failed, 1));

    let (started, mut start) = tokio::sync::mpsc::unbounded_channel();
    let hanging = workspace.with_executor("own", move |step: Step| {
        started.send(step.run_id).unwrap();
        std::future::pending()
    });
    let id = tokio::select! {
        run = hanging.run(&flow, Default::default()) => panic!("{run:?}"),
        id = start.recv() => id.unwrap(),
    };
    assert_eq!(workspace.resume(&id).await.err().unwrap().code(), Code::RuntimeNotFound);
    assert_eq!(
        hanging.resume(&id).await.unwrap().drive().await.unwrap().status,
        RunStatus::NeedsReconciliation
    );
}

#[tokio::test]
async fn a_program_without_queues_starts_no_run_for_workers() {
    let project = Project::shell();
    let workspace =
        cflow::Workspace::open(&project.cwd, cflow::Config::at(project.home())).await.unwrap();
    let mut start = cflow::flows::Start::default();
    start.workers = Some(cflow::flows::Workers::at("server"));
    let refusal = workspace.run(&cflow::flows::hello_world().into(), start).await.unwrap_err();
    assert!(refusal.worst().next.contains("--features temporal"), "{refusal}");
    assert_eq!(project.json("runs list").ok()["runs"], json!([]));
}
