//! The audit chain as the gate's operations use it: streams of records, read and added to.

use std::collections::{BTreeMap, BTreeSet};

use cflow_core::{Channel, Code, Digest, Error, Result, Severity, Timestamp};
use cflow_gate::session::REMARK;
use cflow_store::{NewRecord, Stored, Transaction};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::Gate;
use super::records::{Dispatched, Found, KINDS_OF_TREE, Listed, Record, Remark};

/// Whose history a record belongs to.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Stream {
    /// A digest, so that ids that differ never meet, whatever redaction does to the label.
    name: String,
    /// The session id, as records show it.
    pub(crate) label: String,
}

impl Stream {
    fn new(kind: &str, identity: &str, label: &str) -> Self {
        Self {
            name: format!("{kind}:{}", Digest::of(identity.as_bytes()).name()),
            label: label.to_owned(),
        }
    }

    /// What belongs to a work tree, whichever session did it.
    pub(crate) fn of_tree(root: &str) -> Self {
        Self::new("tree", root, "")
    }

    /// The runs that can stand in for one another.
    pub(super) fn of_run(key: Digest) -> Self {
        Self::new("run", &key.to_string(), "")
    }

    /// The same history, for a record that `session` adds to it.
    pub(crate) fn by(self, session: &Self) -> Self {
        Self { label: session.label.clone(), ..self }
    }
}

/// A transaction on the chain. Nothing that it adds lasts unless it is committed.
pub(crate) struct Ledger<'a> {
    pub(super) gate: &'a Gate,
    transaction: Transaction<'a>,
    channel: Channel,
    /// The streams of the sessions that it has added to.
    sessions: BTreeSet<Stream>,
}

impl Gate {
    /// The stream of this handle's session.
    pub(crate) fn stream(&self) -> Stream {
        self.found_stream.clone().unwrap_or_else(|| {
            let session = self.session.clone().unwrap_or_default();
            Stream::new("session", session.as_str(), session.as_str())
        })
    }

    pub(crate) fn wait<T>(&self, future: impl Future<Output = T>) -> T {
        self.shared.runtime.block_on(future)
    }

    pub(crate) fn read(&self) -> Result<Ledger<'_>> {
        Ok(Ledger {
            gate: self,
            transaction: self.wait(self.shared.store.read())?,
            channel: Channel::Agent,
            sessions: BTreeSet::new(),
        })
    }

    /// Starts a write of what `channel` said. No other can begin, in any process, until it ends,
    /// so nothing slow may happen inside it.
    pub(crate) fn write(&self, channel: Channel) -> Result<Ledger<'_>> {
        let channel = if channel == Channel::Agent { self.caller } else { channel };
        let transaction = self.wait(self.shared.store.write())?;
        Ok(Ledger { gate: self, transaction, channel, sessions: BTreeSet::new() })
    }

    /// If `result` is a refusal, records it as the remark `denied`. Then it hands `result` back.
    pub(crate) fn refused<T>(&self, denied: fn(Listed) -> Remark, result: Result<T>) -> Result<T> {
        if let Err(error) = &result
            && error.worst().severity < Severity::BadInput
        {
            let mut ledger = self.write(Channel::Agent)?;
            ledger.remark(&self.stream(), &denied(Listed::of(error.findings())))?;
            ledger.commit()?;
        }
        result
    }
}

impl Ledger<'_> {
    pub(crate) fn remark(&mut self, stream: &Stream, remark: &Remark) -> Result<()> {
        self.remark_with(stream, remark, None)
    }

    pub(crate) fn remark_with(
        &mut self,
        stream: &Stream,
        remark: &Remark,
        payload: Option<Value>,
    ) -> Result<()> {
        let mut fields = json!(remark);
        fields[REMARK] = true.into();
        self.append(stream, remark.record_type(), fields, payload).map(drop)
    }

    pub(crate) fn add<R: Record>(&mut self, stream: &Stream, record: &R) -> Result<Stored> {
        self.append(stream, R::TYPE, fields_of(record), None)
    }

    /// Adds `record` with a `payload`, which may be pruned.
    pub(super) fn add_with<R: Record>(
        &mut self,
        stream: &Stream,
        record: &R,
        payload: &impl Serialize,
    ) -> Result<()> {
        self.append(stream, R::TYPE, fields_of(record), Some(json!(payload))).map(drop)
    }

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

    /// Every record `R` of `stream`, the oldest first.
    pub(super) fn every<R: Record>(&mut self, stream: &Stream) -> Result<Vec<Found<R>>> {
        let all = self.gate.wait(self.transaction.all(&stream.name, R::KIND))?;
        all.into_iter().map(Found::read).collect()
    }

    pub(super) fn last<R: Record>(&mut self, stream: &Stream) -> Result<Option<Found<R>>> {
        self.latest(stream, R::KIND)?.map(Found::read).transpose()
    }

    /// Of the last `limit` records `R`, those that can be trusted, the newest first.
    pub(super) fn recent<R: Record>(
        &mut self,
        stream: &Stream,
        limit: u32,
    ) -> Result<Vec<Found<R>>> {
        let newest = self.newest(stream, R::KIND, limit)?.into_iter();
        newest.filter(|stored| stored.trusted).map(Found::read).collect()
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

    /// The payload of the last record `R`, if it can be trusted and has not been pruned.
    pub(super) fn last_payload<R: Record, T: DeserializeOwned>(
        &mut self,
        stream: &Stream,
    ) -> Result<Option<T>> {
        match self.latest(stream, R::KIND)? {
            Some(record) if record.trusted => self.payload(&record),
            _ => Ok(None),
        }
    }

    /// The payload of `record`, unless it has been pruned.
    pub(super) fn payload<T: DeserializeOwned>(&mut self, record: &Stored) -> Result<Option<T>> {
        let payload = self.gate.wait(self.transaction.payload(record))?;
        payload.map(serde_json::from_value).transpose().map_err(|_| unreadable(record))
    }

    /// The last `limit` records of `kind`, the newest first.
    pub(super) fn newest(
        &mut self,
        stream: &Stream,
        kind: &str,
        limit: u32,
    ) -> Result<Vec<Stored>> {
        self.gate.wait(self.transaction.newest(&stream.name, kind, limit))
    }

    /// The session that last dispatched a task in the tree at `root`.
    pub(super) fn last_dispatcher(&mut self, root: &str) -> Result<Option<Stream>> {
        Ok(self.last::<Dispatched>(&Stream::of_tree(root))?.map(|found| found.record.session))
    }

    /// Every session that has dispatched in the tree at `root`, with the time of its last dispatch.
    pub(super) fn dispatchers(&mut self, root: &str) -> Result<BTreeMap<Stream, Timestamp>> {
        let all = self.every::<Dispatched>(&Stream::of_tree(root))?.into_iter();
        Ok(all.map(|found| (found.record.session, found.stored.at)).collect())
    }

    /// Refuses unless the chain is whole from record `seq` on.
    pub(super) fn check_since(&mut self, seq: u64) -> Result<()> {
        self.gate.wait(self.transaction.check_since(seq))
    }

    pub(crate) fn head(&mut self) -> Result<cflow_audit::Checkpoint> {
        self.gate.wait(self.transaction.head())
    }

    pub(crate) fn commit(mut self) -> Result<()> {
        for stream in std::mem::take(&mut self.sessions) {
            self.checkpoint(&stream)?;
        }
        self.gate.wait(self.transaction.commit())
    }
}

fn fields_of<R: Record>(record: &R) -> Value {
    let mut fields = Map::from_iter([("kind".into(), R::KIND.into())]);
    if let Value::Object(own) = json!(record) {
        fields.extend(own);
    }
    if R::IS_REMARK {
        fields.insert(REMARK.into(), true.into());
    }
    fields.into()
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
