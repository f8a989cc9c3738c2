//! The worker's side of an order: it is fetched, claimed, done and answered.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use cflow_core::{Code, Error, Result};
use cflow_engine::Outcome;
use cflow_host::Cancel;
use cflow_host::steps::{Letter, Remote};
use serde::de::DeserializeOwned;
use serde_json::json;

use super::Order;
use super::wire::{Greeting, Message, Reply, Ticket, VERSION, unreadable};
use crate::flows::Workspace;
use crate::flows::step::Bench;

const PAUSE: Duration = Duration::from_secs(1);
/// A remote that answers, and turns a push down this often, will not take it.
const MAX_REJECTIONS: u32 = 5;

/// Does the steps that a queue brings, in private copies of its own clones, with this machine's
/// agents and credentials. **Whoever can use both the queue and the remote can run any command here.**
#[derive(Clone)]
pub struct Worker {
    name: String,
    id: String,
    clones: Vec<(Workspace, Remote)>,
    /// For the commit of each order that it is at, the remote and the commit of its claim.
    claims: Arc<Mutex<BTreeMap<String, (Remote, String)>>>,
    log: Arc<dyn Fn(&str) + Send + Sync>,
}

impl Worker {
    /// A worker that serves the repositories of `workspaces` and no others, each through its git
    /// remote called `remote`. Runs show `name` as the place where a step ran.
    pub async fn new(name: &str, workspaces: Vec<Workspace>, remote: &str) -> Result<Self> {
        let mut clones = Vec::new();
        for workspace in workspaces {
            let remote = workspace.remote(remote).await?;
            remote.find("HEAD").await?;
            clones.push((workspace, remote));
        }
        let id = format!("worker-{:.16}", cflow_host::random_digest()?.name());
        Ok(Self { name: name.into(), id, clones, claims: Arc::default(), log: Arc::new(|_| {}) })
    }

    /// A worker that gives `log` a line when it begins, ends or refuses an order.
    #[must_use]
    pub fn with_log(self, log: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { log: Arc::new(log), ..self }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The queue on which it alone is to be greeted. No other worker has it, even of the same name.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Replies whether it is at the order of `ticket`, or if that names none, whether it would take one.
    pub fn greet(&self, ticket: &str) -> String {
        let answer = match read::<Ticket>(ticket) {
            Ok(ticket) if self.claims().contains_key(&ticket.commit) => Ok(()),
            Ok(_) => Err(refusal("It is not at that order.".into())),
            Err(_) => self.clones_for(ticket).map(drop),
        };
        self.reply(answer)
    }

    /// Whether its claim on the order of `ticket` may still stand. A step whose server has given up
    /// on it goes on for that long, since its answer does not need the server.
    pub async fn is_wanted(&self, ticket: &str) -> bool {
        let Ok(Ticket { reference, commit, .. }) = read(ticket) else { return false };
        let Some((remote, claim)) = self.claims().get(&commit).cloned() else { return false };
        remote.find(&reference).await.ok().is_none_or(|found| found == Some(claim))
    }

    fn claims(&self) -> MutexGuard<'_, BTreeMap<String, (Remote, String)>> {
        self.claims.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Does the order of `ticket`, unless another worker has begun it, and leaves the answer on the
    /// git remote. `stop` ends the step's processes. Returns the reply for the driver.
    pub async fn serve(&self, ticket: &str, stop: Cancel) -> String {
        let served = self.try_to_serve(ticket, stop).await;
        if let Err(error) = &served {
            (self.log)(&format!("refused an order: {}", error.worst().message));
        }
        self.reply(served)
    }

    fn reply(&self, served: Result<()>) -> String {
        let mut reply = Reply { worker: self.name.clone(), refusal: None, fields: None };
        if let Err(error) = served {
            let mut finding = error.worst().clone();
            if finding.code != Code::WorkerRefused {
                // Its text also names what it is about, which its fields would not.
                finding.message = finding.to_string();
                finding.fields = None;
            }
            // The queue's server keeps it.
            if let Some((workspace, _)) = self.clones.first() {
                workspace.redact_finding(&mut finding);
            }
            reply.refusal = Some(finding.message);
            reply.fields = finding.fields.map(|fields| *fields);
        }
        json!(reply).to_string()
    }

    /// The clones that the sender of `ticket` may mean.
    fn clones_for(&self, ticket: &str) -> Result<Vec<&(Workspace, Remote)>> {
        let Greeting { cflow, repository } = read(ticket)?;
        if cflow != VERSION {
            let message = format!("It is cflow {VERSION}, and the run is driven by {cflow}.");
            return Err(refusal(message)
                .with_variant("worker-of-another-version")
                .with_field("own", VERSION)
                .with_field("wanted", cflow));
        }
        let clones =
            Vec::from_iter(self.clones.iter().filter(|it| it.1.repository() == repository));
        if clones.is_empty() {
            let served = Vec::from_iter(self.clones.iter().map(|it| it.1.repository()));
            let own = served.join("`, `");
            let message = format!(
                "The address of the run's git remote ends in `{repository}`, and it serves only `{own}`."
            );
            return Err(refusal(message)
                .with_variant("worker-of-another-repository")
                .with_field("repository", repository)
                .with_field("served", served));
        }
        Ok(clones)
    }

    /// An order is looked for only on the worker's own remotes, whatever a ticket says.
    async fn fetch(&self, text: &str) -> Result<(&Workspace, &Remote, Ticket, Box<Order>)> {
        let clones = self.clones_for(text)?;
        let ticket: Ticket = read(text)?;
        let is_order = ticket.reference.strip_prefix("refs/cflow/orders/").is_some_and(is_plain);
        if !is_order || !ticket.commit.chars().all(|c| c.is_ascii_hexdigit()) {
            return Err(refusal("The ticket names no order.".into()));
        }
        let mut failure = unreadable();
        for (workspace, remote) in clones {
            match remote.fetch(&ticket.reference, &ticket.commit, true).await {
                Ok(letter) => match Message::open(letter, ticket.key).await? {
                    Message::Order(order) => return Ok((workspace, remote, ticket, order)),
                    _ => break,
                },
                Err(_) if matches!(remote.find(&ticket.reference).await, Ok(None)) => {
                    failure = refusal(
                        "Its git remote lacks the order, so it may be another than the run's."
                            .into(),
                    )
                    .with_variant("worker-lacks-order");
                }
                Err(error) => failure = error,
            }
        }
        Err(failure)
    }

    async fn try_to_serve(&self, ticket: &str, stop: Cancel) -> Result<()> {
        let (workspace, remote, ticket, order) = self.fetch(ticket).await?;
        let title = order.title();
        let claim = Message::Claim { worker: self.name.clone(), id: self.id.clone() };
        let claim = claim.seal(ticket.key, remote).await?;
        let bench = Bench::prepare(workspace, *order, &claim.commit()[..12]).await?;
        let is_claimed = !stop.is_cancelled()
            && deliver(remote, &ticket.reference, &ticket.commit, &claim).await;
        if !is_claimed {
            bench.clear().await;
            return Err(refusal(format!("It could not claim {title} on the git remote.")));
        }
        self.claims().insert(ticket.commit.clone(), (remote.clone(), claim.commit().into()));
        (self.log)(&format!("{title}: begun"));
        let answer = bench.work(&self.name, stop).await;
        let mut ending = match &answer.outcome {
            Outcome::Failed(error) if error.code == Code::RunCancelled => "stopped".into(),
            Outcome::Failed(error) => error.code.to_string(),
            Outcome::Held(_) => "held".into(),
            _ => "done".into(),
        };
        let is_delivered = match Message::Answer(Box::new(answer)).seal(ticket.key, remote).await {
            Ok(answer) => deliver(remote, &ticket.reference, claim.commit(), &answer).await,
            Err(_) => false,
        };
        self.claims().remove(&ticket.commit);
        if !is_delivered {
            ending += ", but its answer is no longer wanted, or the remote would not take it.";
            for notice in bench.save().await {
                ending += &format!(" {}", notice.message);
            }
        }
        bench.clear().await;
        (self.log)(&format!("{title}: {ending}"));
        Ok(())
    }
}

/// Moves `reference` from `seen` to `letter`, however long the remote is away. False if it cannot.
async fn deliver(remote: &Remote, reference: &str, seen: &str, letter: &Letter) -> bool {
    let mut rejections = 0;
    while rejections < MAX_REJECTIONS {
        if let Ok(is_moved) = remote.replace(reference, Some(seen), Some(letter)).await {
            return is_moved;
        }
        rejections += u32::from(remote.find(reference).await.is_ok());
        tokio::time::sleep(PAUSE).await;
    }
    false
}

fn read<T: DeserializeOwned>(ticket: &str) -> Result<T> {
    serde_json::from_str(ticket).map_err(|_| refusal("The ticket is not one of cflow's.".into()))
}

fn is_plain(name: &str) -> bool {
    name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
}

fn refusal(message: String) -> Error {
    Error::new(Code::WorkerRefused, "worker", message, "")
}
