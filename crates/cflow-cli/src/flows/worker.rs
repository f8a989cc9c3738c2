//! `cflow-cli worker`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use cflow::Result;
use cflow::flows::Workers;
use clap::Args;

use crate::Output;

#[derive(Args)]
pub(crate) struct WorkerArgs {
    /// The Temporal server, such as localhost:7233; the TEMPORAL_* variables give TLS, an API key and the namespace
    #[arg(long, value_name = "ADDRESS")]
    temporal: String,
    /// The queue to serve
    #[arg(long, value_name = "NAME", default_value = Workers::QUEUE)]
    queue: String,
    /// A clone of a repository whose steps it may run; repeat it for more
    #[arg(long, value_name = "DIR", default_value = ".")]
    repo: Vec<PathBuf>,
    /// The git remote of those clones through which files travel
    #[arg(long, value_name = "NAME", default_value = Workers::REMOTE)]
    remote: String,
    /// How many steps it runs at once
    #[arg(long, short, value_name = "N", default_value = "1")]
    jobs: NonZeroUsize,
    /// What runs show as the place where a step ran [default: its process id and its machine]
    #[arg(long, value_name = "NAME")]
    name: Option<String>,
}

#[cfg(feature = "temporal")]
pub(crate) async fn worker(args: WorkerArgs) -> Result<Output> {
    use cflow::flows::{Worker, queue_fault};
    use cflow::{Code, Config, Error, Workspace};
    use cflow_temporal::{Service, default_name, namespace};

    use super::live::say;
    use crate::render::{Plain, count};

    let WorkerArgs { temporal, queue, repo, remote, jobs, name } = args;
    if let Some(fault) = queue_fault(&queue) {
        return Err(Error::new(Code::BadArgument, "queue", fault, "Give another."));
    }
    let mut workspaces = Vec::new();
    for folder in &repo {
        workspaces.push(Workspace::open(folder, Config::from_env()?).await?);
    }
    let roots = Vec::from_iter(workspaces.iter().map(|it| it.root().display().to_string()));
    let name = name.unwrap_or_else(default_name);
    let worker = Worker::new(&name, workspaces, &remote).await?;
    let worker = worker.with_log(|line| say(&Plain(line).to_string()));
    say(&format!(
        "Connecting as {}, with room for {} at once.",
        Plain(&name),
        count(jobs.get(), "step")
    ));
    let service = Service::connect(worker, &temporal, &queue, jobs).await?;
    say(&format!(
        "It serves the queue {queue} at {temporal}, in the namespace {}, for {}.\n\
         It runs whatever that queue sends, as you, with your agents and credentials.\n\
         Ctrl-C lets its steps finish; a second ends them.",
        namespace()?,
        roots.join(", ")
    ));
    let stop = super::on_ctrl_c();
    let asked = stop.clone();
    tokio::spawn(async move {
        asked.cancelled().await;
        say("It takes no more steps, and ends when those that it has are done.");
    });
    service.run(stop).await?;
    Ok(Output::new(&serde_json::json!({}), &[], String::new()))
}

#[cfg(not(feature = "temporal"))]
pub(crate) async fn worker(args: WorkerArgs) -> Result<Output> {
    let message = "This build of cflow has no Temporal in it.";
    let next = "Use a `cflow-cli` that was built with `--features temporal`.";
    Err(cflow::Error::new(cflow::Code::RuntimeUnavailable, args.temporal, message, next))
}
