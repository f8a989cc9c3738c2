//! What `cargo xtask bench` cannot do in its own debug build, or through the command line.

mod records;
mod ruling;
mod yardsticks;

use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use cflow::flows::{Flow, RunStatus, Start, read_flow};
use cflow::tools::{AddUserMsg, Claim};
use cflow::{Config, Gate, Workspace};

const USAGE: &str = "\
Usage: cflow-rig COMMAND

  runs WARM-UP FLOW COUNT  Run a flow COUNT times in this folder, and print the seconds
  commits FILE COUNT       Make COUNT durable commits in a new database, and print the seconds
  hash FILE...             Print the SHA-256 of the files' bytes
  records FILE COUNT       Repeat the records of a gate's store until it has COUNT
  ruling COUNT             Rule on a change with COUNT tests, whose runs take no time
  session COUNT            Add COUNT messages and claims to the default session";

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let print = |time: Duration| println!("{}", time.as_secs_f64());
    match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        ["runs", warm_up, flow, count] => runs(warm_up, flow, count.parse()?).await.map(print),
        ["commits", file, count] => yardsticks::commits(file, count.parse()?).await.map(print),
        ["hash", ref files @ ..] => yardsticks::hash(files).map(|hash| println!("{hash}")),
        ["records", file, count] => records::repeat(file, count.parse()?).await,
        ["ruling", count] => ruling::rule_on(count.parse()?),
        ["session", count] => session(count.parse()?).await,
        _ => bail!("{USAGE}"),
    }
}

/// As for the peers, the time leaves out starting the process, compiling and one run to warm up.
async fn runs(warm_up: &str, flow: &str, count: u32) -> Result<Duration> {
    let workspace = Workspace::open(".", Config::from_env()?).await?;
    let run = async |flow: &Flow| {
        let report = workspace.run(flow, Start::default()).await?;
        ensure!(report.status == RunStatus::Completed, "the run failed: {:?}", report.findings);
        Ok(())
    };
    let flow = Flow::Published(workspace.publish_untested(&read_flow(flow)?, None).await?.flow_id);
    run(&read_flow(warm_up)?.into()).await?;
    let start = Instant::now();
    for _ in 0..count {
        run(&flow).await?;
    }
    let time = start.elapsed();
    workspace.close().await;
    Ok(time)
}

async fn session(count: u32) -> Result<()> {
    let gate = Gate::open(Config::from_env()?).await?;
    for number in 0..count / 2 {
        gate.call(AddUserMsg::new(format!("Message {number}"))).await?;
        gate.call(Claim::default()).await?;
    }
    gate.close().await;
    Ok(())
}
