//! The driver's side of an order: it is sent, followed, and taken back. Each call can be repeated.

use std::sync::Arc;
use std::time::{Duration, Instant};

use cflow_compiler::{FlowPlan, queue_fault};
use cflow_core::{Code, Error, Finding, Result};
use cflow_engine::Workers;
use cflow_host::Location;
use cflow_host::steps::Remote;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::wire::{Greeting, Message, Reply, Ticket, VERSION, unreadable};
use super::{Answer, Order, Post, Queues, Standing};
use crate::flows::{Workspace, blocking};

/// Workers are asked several times, since some may refuse while they are being replaced.
const GREETINGS: u32 = 5;
const PATIENCE_MS: std::ops::RangeInclusive<u64> = 3000..=86_400_000;
/// How long a worker has to stop a step, and to send what it has of it.
const TIME_TO_STOP: Duration = Duration::from_secs(15);
const TIME_TO_COME_BACK: Duration = Duration::from_secs(15);

pub(in crate::flows) struct Courier {
    queues: Arc<dyn Queues>,
    workers: Workers,
    remote: Remote,
}

/// An order that is on the remote. It is a part of a step's checkpoint, and so a stored format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::flows) struct Sent {
    pub(in crate::flows) queue: String,
    /// Its name at the queue's server.
    pub(in crate::flows) id: String,
    ticket: Ticket,
}

/// How far the ref of an order has moved.
enum Stage {
    Open,
    Claimed { worker: String, id: String },
    Answered(Box<Answer>),
}

pub(in crate::flows) enum News {
    /// No worker has begun it.
    Queued,
    /// The worker of this name has it.
    Taken(String),
    /// A worker would not begin it, and it is back on its queue.
    Refused(Error),
    Answered(Box<Answer>),
    /// It was taken back before any worker began it.
    Withdrawn,
    /// A worker began it and gave no answer. None can come now.
    Lost(Option<String>),
}

impl Workspace {
    pub(in crate::flows) fn queues(&self, workers: &Workers) -> Result<Arc<dyn Queues>> {
        self.queues.clone().ok_or_else(|| {
            let message = "The run's steps go to workers, and this program cannot reach any.";
            let next = "Use a `cflow-cli` that was built with `--features temporal`.";
            Error::new(Code::RuntimeUnavailable, &workers.server, message, next)
                .with_variant("build-lacks-workers")
        })
    }

    pub(in crate::flows) async fn courier(&self, workers: &Workers) -> Result<Courier> {
        let queues = self.queues(workers)?;
        Ok(Courier {
            queues,
            workers: workers.clone(),
            remote: self.remote(&workers.remote).await?,
        })
    }

    /// The git remote called `name`, of the repository that this workspace is in.
    pub(super) async fn remote(&self, name: &str) -> Result<Remote> {
        let (folder, name) = (self.root().to_owned(), name.to_owned());
        blocking(move || Remote::of(Location::find(Some(&folder))?.root.as_ref(), &name)).await
    }

    /// `workers` as a run of `plan` is to keep them. It is refused if its steps could not reach any.
    pub(in crate::flows) async fn need_workers(
        &self,
        workers: &Workers,
        plan: &FlowPlan,
    ) -> Result<Workers> {
        if let Some(fault) = queue_fault(&workers.queue) {
            return Err(Error::new(Code::BadArgument, "queue", fault, "Give another."));
        } else if !PATIENCE_MS.contains(&workers.patience_ms) {
            let next = "Give a time from 3 seconds to a day.";
            return Err(Error::new(Code::BadArgument, "patience", "It is out of range.", next));
        }
        let mut workers = workers.clone();
        if workers.namespace.is_none() {
            workers.namespace = Some(self.queues(&workers)?.namespace()?);
        }
        let courier = self.courier(&workers).await?;
        self.head().await?;
        courier.remote.find("HEAD").await?;
        for queue in plan.queues(&workers.queue) {
            courier.need_worker(queue).await?;
        }
        Ok(workers)
    }
}

impl Courier {
    /// Refuses unless a worker of `queue` is alive, and would take an order from here.
    pub(in crate::flows) async fn need_worker(&self, queue: &str) -> Result<()> {
        let mut refused = Ok(());
        for _ in 0..GREETINGS {
            let Some(reply) = self.greet(queue, self.greeting()).await? else {
                let Post { server, namespace, .. } = self.post(queue, "", "");
                let message =
                    format!("No worker answers on this queue, in the namespace `{namespace}`.");
                let next = format!(
                    "In a clone of the project, run `cflow-cli worker --temporal {server} --queue {queue}`."
                );
                return Err(Error::new(Code::NoWorker, queue, message, next)
                    .with_variant("queue-unserved")
                    .with_field("queue", queue)
                    .with_field("namespace", namespace)
                    .with_field("server", server));
            };
            match refusal_in(&reply) {
                Some(refusal) => refused = Err(refusal),
                None => return Ok(()),
            }
        }
        refused
    }

    async fn greet(&self, queue: &str, ticket: impl Serialize) -> Result<Option<String>> {
        let id = format!("greeting-{:.16}", cflow_host::random_digest()?.name());
        let ticket = json!(ticket).to_string();
        self.queues.greet(self.post(queue, &id, &ticket)).await
    }

    /// Whether the worker `id` says that it is still at the order of `ticket`. A server that was away
    /// has given up on every worker, and each needs a moment to come back to it.
    async fn is_at_work(&self, id: &str, ticket: &Ticket) -> Result<bool> {
        let limit = TIME_TO_COME_BACK.min(Duration::from_millis(self.workers.patience_ms));
        let asked = Instant::now();
        while asked.elapsed() < limit {
            if let Some(reply) = self.greet(id, ticket).await? {
                return Ok(refusal_in(&reply).is_none());
            }
        }
        Ok(false)
    }

    /// Leaves `order` on the remote, at the ref of the step called `name`. No worker knows of it yet.
    pub(in crate::flows) async fn leave(
        &self,
        order: Order,
        name: &str,
        queue: &str,
    ) -> Result<Sent> {
        let key = cflow_host::random_digest()?;
        let letter = Message::Order(Box::new(order)).seal(key, &self.remote).await?;
        let (reference, commit) = (format!("refs/cflow/orders/{name}"), letter.commit().to_owned());
        self.remote.replace(&reference, None, Some(&letter)).await?;
        Ok(Sent {
            queue: queue.into(),
            id: format!("{name}-{commit:.8}"),
            ticket: Ticket { greeting: self.greeting(), reference, commit, key },
        })
    }

    /// Puts `sent` on its queue.
    pub(in crate::flows) async fn announce(&self, sent: &Sent) -> Result<()> {
        let ticket = json!(sent.ticket).to_string();
        self.queues.send(self.post(&sent.queue, &sent.id, &ticket)).await
    }

    /// How `sent` stands, once its worker has ended or `wait` has passed.
    pub(in crate::flows) async fn follow(&self, sent: &Sent, wait: Duration) -> Result<News> {
        let refusal = match self.queues.watch(self.post(&sent.queue, &sent.id, ""), wait).await? {
            Standing::Queued => return Ok(News::Queued),
            Standing::Taken(worker) => return Ok(News::Taken(worker)),
            Standing::Replied(reply) => refusal_in(&reply),
            Standing::Gone => None,
        };
        // The server may have given up on a worker that goes on, or forgotten it. The ref knows.
        let mut found = self.look(&sent.ticket).await?;
        if let Some((_, Stage::Claimed { worker, id })) = &found {
            if self.is_at_work(id, &sent.ticket).await? {
                tokio::time::sleep(wait).await;
                return Ok(News::Taken(worker.clone()));
            }
            found = self.look(&sent.ticket).await?;
        } else if matches!(found, Some((_, Stage::Open))) && sent.ticket.greeting.cflow == VERSION {
            self.announce(sent).await?;
            return Ok(refusal.map_or(News::Queued, News::Refused));
        }
        self.settle(&sent.ticket, found).await
    }

    /// Stops the worker of `sent`, if it has one, and says what came of the order.
    pub(in crate::flows) async fn call_off(&self, sent: &Sent) -> Result<News> {
        let (post, asked) = (self.post(&sent.queue, &sent.id, ""), Instant::now());
        // Without the server, taking the ref away still keeps the order from being begun.
        if self.queues.cancel(post).await.is_ok() {
            while let Some(left) = TIME_TO_STOP.checked_sub(asked.elapsed())
                && let Ok(Standing::Taken(_)) = self.queues.watch(post, left).await
            {}
        }
        self.settle(&sent.ticket, self.look(&sent.ticket).await?).await
    }

    /// The commit at the ref of `ticket`, and what that holds.
    async fn look(&self, ticket: &Ticket) -> Result<Option<(String, Stage)>> {
        let mut found = self.remote.find(&ticket.reference).await?;
        while let Some(commit) = found {
            if commit == ticket.commit {
                return Ok(Some((commit, Stage::Open)));
            }
            let letter = self.remote.fetch(&ticket.reference, &commit, false).await?;
            match Message::open(letter, ticket.key).await {
                Ok(Message::Answer(answer)) => return Ok(Some((commit, Stage::Answered(answer)))),
                Ok(Message::Claim { worker, id }) => {
                    return Ok(Some((commit, Stage::Claimed { worker, id })));
                }
                // The ref may have moved on before it was fetched.
                _ => found = self.remote.find(&ticket.reference).await?,
            }
            if found.as_ref() == Some(&commit) {
                return Err(unreadable());
            }
        }
        Ok(None)
    }

    /// Takes the answer that was `found` at the ref of `ticket`, or else takes the ref away.
    async fn settle(&self, ticket: &Ticket, mut found: Option<(String, Stage)>) -> Result<News> {
        while let Some((commit, stage)) = found {
            let news = match stage {
                Stage::Answered(answer) => return Ok(News::Answered(answer)),
                Stage::Claimed { worker, .. } => News::Lost(Some(worker)),
                Stage::Open => News::Withdrawn,
            };
            if self.remote.replace(&ticket.reference, Some(&commit), None).await? {
                return Ok(news);
            }
            found = self.look(ticket).await?;
        }
        Ok(News::Lost(None))
    }

    /// Removes the ref of `sent`, whose answer is in the ledger. One that stays does no harm.
    pub(in crate::flows) async fn forget(&self, sent: &Sent) {
        let _ = self.remote.replace(&sent.ticket.reference, None, None).await;
    }

    fn greeting(&self) -> Greeting {
        Greeting { cflow: VERSION.into(), repository: self.remote.repository().into() }
    }

    fn post<'a>(&'a self, queue: &'a str, id: &'a str, ticket: &'a str) -> Post<'a> {
        let patience = Duration::from_millis(self.workers.patience_ms);
        let namespace = self.workers.namespace.as_deref().unwrap_or_default();
        Post { server: &self.workers.server, namespace, queue, id, ticket, patience }
    }
}

fn refusal_in(reply: &str) -> Option<Error> {
    let Reply { worker, refusal, fields } = serde_json::from_str(reply).unwrap_or_else(|_| Reply {
        worker: "worker".into(),
        refusal: Some("Its reply is not one of cflow's.".into()),
        fields: None,
    });
    let next = "Put that right on the worker, or give the step another `queue`.";
    let mut cause = Finding::new(Code::WorkerRefused, &worker, refusal?, next);
    let error =
        Error::from(cause.clone()).with_variant("worker-refused").with_field("worker", &worker);
    if fields.is_none() {
        return Some(error.with_field("said", cause.message));
    }
    cause.fields = fields.map(Box::new);
    Some(error.with_causes([&cause]))
}
