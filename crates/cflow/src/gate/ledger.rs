//! The audit chain as the gate's operations use it: streams of records, read and added to.

use std::collections::{BTreeMap, BTreeSet};

use cflow_core::{Channel, Code, Digest, Error, Finding, Result, Severity, Timestamp};
use cflow_gate::session::REMARK;
use cflow_store::{NewRecord, Stored, Transaction};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Gate;

/// The kinds of record in a work tree's stream that this cflow acts on.
const KINDS_OF_TREE: [&str; 10] = [
    "artifacts",
    "bypass_requested",
    "check",
    "check_approved",
    "prompt",
    "rewritten_by_tests",
    "snapshot",
    "turn_end",
    "undo",
    "undo_done",
];

/// What a work tree remembers of sessions, so that they can be found from the tree alone.
#[derive(Clone, Copy)]
pub(super) enum Deed {
    Dispatch,
    AskForBypass,
}

impl Deed {
    fn kind(self) -> &'static str {
        match self {
            Self::Dispatch => "snapshot",
            Self::AskForBypass => "bypass_requested",
        }
    }
}

/// Whose history a record belongs to.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Stream {
    /// A digest, so that ids that differ never meet, whatever redaction does to the label.
    name: String,
    /// The session id, as records show it.
    pub(super) label: String,
}

impl Stream {
    fn new(kind: &str, identity: &str, label: &str) -> Self {
        Self {
            name: format!("{kind}:{}", Digest::of(identity.as_bytes()).name()),
            label: label.to_owned(),
        }
    }

    /// What belongs to a work tree, whichever session did it.
    pub(super) fn of_tree(root: &str) -> Self {
        Self::new("tree", root, "")
    }

    /// The runs that can stand in for one another.
    pub(super) fn of_run(key: Digest) -> Self {
        Self::new("run", &key.to_string(), "")
    }

    /// The same history, for a record that `session` adds to it.
    pub(super) fn by(self, session: &Self) -> Self {
        Self { label: session.label.clone(), ..self }
    }
}

/// A transaction on the chain. Nothing that it adds lasts unless it is committed.
pub(super) struct Ledger<'a> {
    pub(super) gate: &'a Gate,
    transaction: Transaction<'a>,
    channel: Channel,
    /// The streams of the sessions that it has added to.
    sessions: BTreeSet<Stream>,
}

impl Gate {
    /// The stream of this handle's session.
    pub(super) fn stream(&self) -> Stream {
        self.found_stream.clone().unwrap_or_else(|| {
            let session = self.session.clone().unwrap_or_default();
            Stream::new("session", session.as_str(), session.as_str())
        })
    }

    pub(super) fn wait<T>(&self, future: impl Future<Output = T>) -> T {
        self.shared.runtime.block_on(future)
    }

    pub(super) fn read(&self) -> Result<Ledger<'_>> {
        Ok(Ledger {
            gate: self,
            transaction: self.wait(self.shared.store.read())?,
            channel: Channel::Agent,
            sessions: BTreeSet::new(),
        })
    }

    /// Starts a write of what `channel` said. No other can begin, in any process, until it ends,
    /// so nothing slow may happen inside it.
    pub(super) fn write(&self, channel: Channel) -> Result<Ledger<'_>> {
        let channel = if channel == Channel::Agent { self.caller } else { channel };
        let transaction = self.wait(self.shared.store.write())?;
        Ok(Ledger { gate: self, transaction, channel, sessions: BTreeSet::new() })
    }

    /// Records that the session was refused, and hands the refusal back.
    pub(super) fn refused<T>(&self, kind: &str, result: Result<T>) -> Result<T> {
        if let Some(error) =
            result.as_ref().err().filter(|it| it.worst().severity < Severity::BadInput)
        {
            let mut ledger = self.write(Channel::Agent)?;
            ledger.remark(&self.stream(), "decision", about(kind, error.findings()))?;
            ledger.commit()?;
        }
        result
    }
}

/// The first hundred of `findings`, for a record that is only there to be read.
pub(super) fn listed(findings: &[Finding]) -> Vec<String> {
    findings.iter().take(100).map(ToString::to_string).collect()
}

/// A record of `kind` about `findings`.
pub(super) fn about(kind: &str, findings: &[Finding]) -> Value {
    json!({ "kind": kind, "count": findings.len(), "findings": listed(findings) })
}

impl Ledger<'_> {
    /// Adds a record that is there only to be read.
    pub(super) fn remark(&mut self, stream: &Stream, r#type: &str, event: Value) -> Result<()> {
        self.remark_with(stream, r#type, event, None)
    }

    pub(super) fn remark_with(
        &mut self,
        stream: &Stream,
        r#type: &str,
        mut event: Value,
        payload: Option<Value>,
    ) -> Result<()> {
        event[REMARK] = true.into();
        self.append(stream, r#type, event, payload).map(drop)
    }

    /// Adds a record that a later call acts on. A cflow that does not know its kind refuses to go on.
    pub(super) fn append(
        &mut self,
        stream: &Stream,
        r#type: &str,
        event: Value,
        payload: Option<Value>,
    ) -> Result<Stored> {
        if stream.name.starts_with("session:") {
            self.sessions.insert(stream.clone());
        }
        let record = NewRecord {
            stream: &stream.name,
            session: &stream.label,
            r#type,
            by: self.channel,
            event,
            payload,
        };
        self.gate.wait(self.transaction.append(cflow_host::now(), record))
    }

    pub(super) fn all(&mut self, stream: &Stream, kind: &str) -> Result<Vec<Stored>> {
        self.gate.wait(self.transaction.all(&stream.name, kind))
    }

    pub(super) fn after(&mut self, stream: &Stream, seq: u64) -> Result<Vec<Stored>> {
        self.gate.wait(self.transaction.after(&stream.name, seq))
    }

    /// How many records `stream` has after its last of `kind`.
    pub(super) fn count_since(&mut self, stream: &Stream, kind: &str) -> Result<u64> {
        self.gate.wait(self.transaction.count_since(&stream.name, kind))
    }

    /// Refuses if a newer cflow has recorded something of the tree at `root` that this one would miss.
    pub(super) fn need_understood(&mut self, root: &str) -> Result<()> {
        let stream = Stream::of_tree(root);
        for kind in self.gate.wait(self.transaction.kinds(&stream.name))? {
            if !KINDS_OF_TREE.contains(&kind.as_str())
                && let Some(record) = self.latest(&stream, &kind)?
                && record.fields[REMARK] != true
            {
                return Err(unreadable(&record));
            }
        }
        Ok(())
    }

    pub(super) fn latest(&mut self, stream: &Stream, kind: &str) -> Result<Option<Stored>> {
        self.gate.wait(self.transaction.latest(&stream.name, kind))
    }

    /// The payload of the last record of `kind`, if it can be trusted and has not been pruned.
    pub(super) fn latest_payload<T: DeserializeOwned>(
        &mut self,
        stream: &Stream,
        kind: &str,
    ) -> Result<Option<T>> {
        let record = self.latest(stream, kind)?.filter(|record| record.trusted);
        record.map_or(Ok(None), |record| self.payload(&record))
    }

    /// The payload of `record`, unless it has been pruned.
    pub(super) fn payload<T: DeserializeOwned>(&mut self, record: &Stored) -> Result<Option<T>> {
        let payload = self.gate.wait(self.transaction.payload(record))?;
        payload.map(|payload| parse(record, &payload)).transpose()
    }

    /// Of the last `limit` records of `kind`, those that can be trusted, the newest first.
    pub(super) fn newest(
        &mut self,
        stream: &Stream,
        kind: &str,
        limit: u32,
    ) -> Result<Vec<Stored>> {
        let mut records = self.newest_of_any_trust(stream, kind, limit)?;
        records.retain(|record| record.trusted);
        Ok(records)
    }

    pub(super) fn newest_of_any_trust(
        &mut self,
        stream: &Stream,
        kind: &str,
        limit: u32,
    ) -> Result<Vec<Stored>> {
        self.gate.wait(self.transaction.newest(&stream.name, kind, limit))
    }

    /// Notes in the history of the tree at `root` that `session` did `deed` there.
    pub(super) fn note_in_tree(&mut self, root: &str, deed: Deed, session: &Stream) -> Result<()> {
        let event = json!({ "kind": deed.kind(), "root": root, "session": session });
        self.append(&Stream::of_tree(root).by(session), "run", event, None).map(drop)
    }

    /// The session that last did `deed` in the tree at `root`.
    pub(super) fn last_to(&mut self, deed: Deed, root: &str) -> Result<Option<Stream>> {
        let record = self.latest(&Stream::of_tree(root), deed.kind())?;
        record.map(|record| parse(&record, &record.fields["session"])).transpose()
    }

    /// Every session that has dispatched in the tree at `root`, with the time of its last dispatch.
    pub(super) fn dispatchers(&mut self, root: &str) -> Result<BTreeMap<Stream, Timestamp>> {
        let records = self.all(&Stream::of_tree(root), Deed::Dispatch.kind())?;
        records
            .iter()
            .map(|record| Ok((parse(record, &record.fields["session"])?, record.at)))
            .collect()
    }

    /// Refuses unless the chain is whole from record `seq` on.
    pub(super) fn check_since(&mut self, seq: u64) -> Result<()> {
        self.gate.wait(self.transaction.check_since(seq))
    }

    pub(super) fn head(&mut self) -> Result<cflow_audit::Checkpoint> {
        self.gate.wait(self.transaction.head())
    }

    pub(super) fn commit(mut self) -> Result<()> {
        for stream in std::mem::take(&mut self.sessions) {
            self.checkpoint(&stream)?;
        }
        self.gate.wait(self.transaction.commit())
    }
}

/// Reads `value`, which is a part of `record`.
pub(super) fn parse<T: DeserializeOwned>(record: &Stored, value: &Value) -> Result<T> {
    T::deserialize(value).map_err(|_| unreadable(record))
}

/// The refusal to go on past `record`.
pub(super) fn unreadable(record: &Stored) -> Error {
    let kind = record.fields["kind"].as_str().unwrap_or_default();
    Error::new(
        Code::StoreNewer,
        format!("audit record {}", record.seq),
        format!(
            "It is intact, and this cflow does not understand this record of the kind `{kind}`."
        ),
        "Upgrade cflow.",
    )
}

/// The refusal of a slow call whose session moved on without it.
pub(super) fn superseded() -> Error {
    let message = "The card, the task or the files changed while this call was running.";
    Error::new(Code::Superseded, "session", message, "Call again.")
}
