//! What a driver and a worker say to one another. Both must be the same version of cflow, so only
//! a [`Greeting`] and a [`Reply`] keep their form from one version to the next.

use cflow_compiler::FlowPlan;
use cflow_core::{Code, Confinement, Digest, Error, RepoPath, Result};
use cflow_engine::{Fact, Outcome};
use cflow_host::steps::{Letter, Parcel, Remote};
use chacha20poly1305::aead::{Aead, KeyInit};
use chacha20poly1305::{XChaCha20Poly1305, XNonce};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::flows::blocking;
use crate::flows::step::StepRequest;
use crate::gate::proving::Brought;
use crate::gate::travel::PackedTask;

pub(super) const VERSION: &str = env!("CARGO_PKG_VERSION");
const NONCE_BYTES: usize = 24;

/// What a worker needs to know to say whether it would take an order.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Greeting {
    pub(super) cflow: String,
    pub(super) repository: String,
}

/// All that a queue's server sees of an order. Without the git remote it opens nothing.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Ticket {
    #[serde(flatten)]
    pub(super) greeting: Greeting,
    /// The ref of the order.
    pub(super) reference: String,
    /// The commit of the order.
    pub(super) commit: String,
    /// Opens the messages at that ref, and no others.
    pub(super) key: Digest,
}

/// All that a queue's server sees of a worker's work.
#[derive(Serialize, Deserialize)]
pub(super) struct Reply {
    pub(super) worker: String,
    /// Why it has not begun the order.
    pub(super) refusal: Option<String>,
    /// The values in that refusal, as a finding has them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) fields: Option<serde_json::Map<String, Value>>,
}

/// What the ref of an order holds, in turn.
#[derive(Serialize, Deserialize)]
pub(super) enum Message {
    Order(Box<Order>),
    /// The worker of this name and id has begun.
    Claim {
        worker: String,
        id: String,
    },
    Answer(Box<Answer>),
}

/// A step, or a proof, with the files that it starts from.
#[derive(Serialize, Deserialize)]
pub(in crate::flows) struct Order {
    pub(in crate::flows) run_id: String,
    /// The commit that the work tree stands on.
    pub(in crate::flows) commit: String,
    /// What turns that commit into the work tree, or into the baseline of `task`.
    pub(in crate::flows) files: Parcel,
    /// Where in the work tree the step works.
    pub(in crate::flows) folder: RepoPath,
    /// The task of a gated step.
    pub(in crate::flows) task: Option<PackedTask>,
    /// What the step and the steps around it ask for.
    pub(in crate::flows) confinement: Confinement,
    /// Its checks run code that an agent may have written.
    pub(in crate::flows) has_agents_code: bool,
    /// It is sent again if its worker is lost, so it must not run without a sandbox.
    pub(in crate::flows) relies_on_sandbox: bool,
    /// Without one, the change in `task` is only to be proved.
    pub(in crate::flows) errand: Option<Errand>,
}

/// The step of an order.
#[derive(Serialize, Deserialize)]
pub(in crate::flows) struct Errand {
    /// Its limits are what is left of the run's budget.
    pub(in crate::flows) plan: FlowPlan,
    pub(in crate::flows) request: StepRequest,
    /// Whether the run's changes become a commit.
    pub(in crate::flows) is_for_branch: bool,
    /// The tests that the step's tester has written already.
    pub(in crate::flows) testers_files: Vec<(RepoPath, Vec<u8>)>,
}

/// What a worker made of an order.
#[derive(Serialize, Deserialize)]
pub(in crate::flows) struct Answer {
    pub(in crate::flows) worker: String,
    pub(in crate::flows) outcome: Outcome,
    /// The step's last checkpoint.
    pub(in crate::flows) checkpoint: Value,
    /// Its traces and notes, and its agents' turns.
    pub(in crate::flows) facts: Vec<Fact>,
    /// What it has done to the files that it was sent.
    pub(in crate::flows) changes: Parcel,
    pub(in crate::flows) evidence: Option<Box<Brought>>,
    pub(in crate::flows) testers_files: Vec<(RepoPath, Vec<u8>)>,
}

impl Order {
    /// What it is, for a worker's log.
    pub(super) fn title(&self) -> String {
        let step = self.errand.as_ref().and_then(|Errand { plan, request, .. }| {
            let item = request.unit.item.map(|item| format!("[{item}]")).unwrap_or_default();
            Some(format!("{}{item}", plan.nodes.get(request.unit.node)?.node.id))
        });
        format!("{} of {}", step.as_deref().unwrap_or("a proof"), self.run_id)
    }
}

impl Message {
    /// Encrypts it, since a remote may have more readers than a step's values and uncommitted files.
    pub(super) async fn seal(self, key: Digest, remote: &Remote) -> Result<Letter> {
        let remote = remote.clone();
        blocking(move || {
            let history = match &self {
                Self::Order(order) => Some(order.commit.as_str()),
                _ => None,
            };
            remote.write(&self.encrypt(key)?, history)
        })
        .await
    }

    pub(super) async fn open(letter: Letter, key: Digest) -> Result<Self> {
        blocking(move || Self::decrypt(&letter.read()?, key).ok_or_else(unreadable)).await
    }

    fn encrypt(&self, key: Digest) -> Result<Vec<u8>> {
        let mut nonce = XNonce::default();
        nonce.copy_from_slice(&cflow_host::random_digest()?.as_bytes()[..NONCE_BYTES]);
        let json = serde_json::to_vec(self).map_err(|_| unreadable())?;
        let sealed = cipher(key).encrypt(&nonce, &json[..]).map_err(|_| unreadable())?;
        Ok([&nonce[..], &sealed].concat())
    }

    fn decrypt(bytes: &[u8], key: Digest) -> Option<Self> {
        let (nonce, sealed) = bytes.split_first_chunk::<NONCE_BYTES>()?;
        serde_json::from_slice(&cipher(key).decrypt(nonce.into(), sealed).ok()?).ok()
    }
}

fn cipher(key: Digest) -> XChaCha20Poly1305 {
    XChaCha20Poly1305::new(key.as_bytes().into())
}

pub(super) fn unreadable() -> Error {
    let message =
        "What is on the git remote for this step was altered, or is from another version of cflow.";
    let next = "Go on with the version that sent the step, or cancel the run.";
    Error::new(Code::WorkerRefused, "remote", message, next).with_variant("order-altered")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_opens_only_whole_and_with_its_key() {
        let (key, other) = (Digest::of(b"key"), Digest::of(b"other"));
        let sealed =
            Message::Claim { worker: "builder".into(), id: String::new() }.encrypt(key).unwrap();
        assert!(
            matches!(Message::decrypt(&sealed, key), Some(Message::Claim { worker, .. }) if worker == "builder")
        );
        assert!(Message::decrypt(&sealed, other).is_none());
        for at in 0..sealed.len() {
            let mut altered = sealed.clone();
            altered[at] ^= 1;
            assert!(Message::decrypt(&altered, key).is_none());
            assert!(Message::decrypt(&sealed[..at], key).is_none());
        }
    }
}
