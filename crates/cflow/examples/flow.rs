//! Runs a flow with an executor of its own, follows its progress, and cancels a second run.

use std::time::Duration;

use cflow::flows::{EffectState, Executor, Flow, FlowFile, Start, Step, StepError};
use cflow::{Cancel, Config, Workspace};
use serde_json::{Value, json};

const FLOW: &str = "
name: count-words
steps:
  - { id: count, agent: counter, does: Count the words., each: input.texts }
";

/// Stands for any service of yours.
struct Counter {
    delay: Duration,
}

impl Executor for Counter {
    async fn execute(&self, step: Step) -> Result<Value, StepError> {
        let text =
            step.input["item"].as_str().ok_or_else(|| StepError::other("The item is no text."))?;
        tokio::select! {
            () = tokio::time::sleep(self.delay) => Ok(json!({ "words": text.split_whitespace().count() })),
            () = step.stopped() => Err(StepError::other("Stopped.").with_effects(EffectState::None)),
        }
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let workspace = Workspace::open(folder.path(), Config::at(folder.path().join("home"))).await?;
    let flow = Flow::from(FlowFile::read("count.yaml", FLOW.as_bytes(), &|_| {
        Err("there are no files".into())
    })?);
    let start = Start::with_input(json!({ "texts": ["one two", "three"] }));

    let quick = workspace
        .with_executor("counter", Counter { delay: Duration::ZERO })
        .with_progress(|event| {
            eprintln!("{} {}", event.r#type, event.step.as_ref().map_or("", |step| &step.id));
        });
    let run = quick.run(&flow, start.clone()).await?;
    println!("{}: {}", run.status.as_str(), json!(run.value));

    let cancel = Cancel::default();
    let slow = workspace
        .with_executor("counter", Counter { delay: Duration::from_secs(3600) })
        .with_cancel(cancel.clone());
    let running = tokio::spawn(slow.start(&flow, start).await?.drive());
    tokio::time::sleep(Duration::from_millis(200)).await;
    cancel.cancel();
    println!("{}", running.await??.status.as_str());
    Ok(())
}
