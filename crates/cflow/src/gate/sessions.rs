//! Reading and recording sessions, and finding the work tree that a call is about.

use cflow_core::{Channel, Code, Error, Result};
use cflow_gate::session::{Absence, Conversation, Event, Origin, Session, Stamp, Task};
use cflow_host::Location;
use cflow_store::Stored;
use serde_json::{Value, json};

use super::Gate;
use super::ledger::{Ledger, Stream, superseded, unreadable};
use super::records::{Found, Record, SessionCheckpoint};

/// Changes with the JSON form of [`Conversation`]. A checkpoint of another is passed over.
const FOLD_VERSION: u32 = 1;
const RECORDS_PER_CHECKPOINT: u64 = 32;
const MESSAGES_QUOTABLE: u32 = 20;

impl Gate {
    /// This handle's session in the work tree that the call is about.
    pub(crate) fn state(&self) -> Result<Session> {
        self.read()?.own_session()
    }

    /// A handle whose calls are about the work tree at `root`, wherever they come from.
    pub(crate) fn in_tree(&self, root: &str) -> Self {
        Self { root: Some(root.to_owned()), ..self.clone() }
    }

    /// A handle on the tree of `cwd`, if the session has a card there.
    pub(crate) fn in_tree_of(&self, cwd: Option<&str>) -> Result<Self> {
        let named = cwd.filter(|cwd| !cwd.is_empty()).and_then(|cwd| self.locate(Some(cwd)).ok());
        let (None, Some(named)) = (&self.root, named) else { return Ok(self.clone()) };
        let conversation = self.read()?.conversation(&self.stream())?;
        Ok(root_around(&conversation, &named)
            .map_or_else(|| self.clone(), |root| self.in_tree(root)))
    }

    /// A handle on the one tree that an answer may be about. Agents that share a server and a
    /// session id can be told apart only by `cwd`, so while two are at work, a guess is refused.
    pub(crate) fn in_judged_tree(&self, cwd: Option<&str>) -> Result<Self> {
        let gate = self.in_tree_of(cwd)?;
        if gate.root.is_some() {
            return Ok(gate);
        }
        let conversation = self.read()?.conversation(&self.stream())?;
        let roots = self.roots_in_reach(&conversation);
        let Some((newest, others)) = roots.split_first() else { return Ok(gate) };
        for other in others {
            if self.as_it_stands(&conversation, other)?.is_under_way(cflow_host::now()) {
                return Err(Error::new(
                    Code::WrongFolder,
                    "cwd",
                    format!("The session has work in both `{newest}` and `{other}`."),
                    "Call again with your project's folder as `cwd`.",
                ));
            }
        }
        Ok(self.in_tree(newest))
    }

    /// The session at `root`, without work whose project is no longer there.
    pub(crate) fn as_it_stands(&self, conversation: &Conversation, root: &str) -> Result<Session> {
        let session = conversation.session(root);
        let Some(task) = session.task() else { return Ok(session) };
        Ok(match cflow_host::absence(&self.shared.home, root, &task.baseline)? {
            // How a task ended can still be asked after its worktree has been removed.
            Some(Absence::Gone(_)) if !task.is_open() => session,
            Some(absence) => session.without_work(absence),
            None => session,
        })
    }

    /// Records `event` in the session of `stream`, unless `task` has ended since it was read.
    pub(super) fn record_on_task(&self, stream: &Stream, task: &Task, event: &Event) -> Result<()> {
        let mut ledger = self.write(Channel::Agent)?;
        let mut session = ledger.session(stream, &task.root)?;
        if session.open_task().is_none_or(|open| open.id != task.id) {
            return Err(superseded());
        }
        ledger.record(stream, &mut session, event)?;
        ledger.commit()
    }

    /// Where this handle's calls come from.
    pub(super) fn origin(&self) -> Origin {
        let root_of = |folder| Location::find(folder).ok().map(|here| here.root);
        Origin {
            process: root_of(None),
            folder: self.folder.as_deref().and_then(|it| root_of(Some(it))),
        }
    }

    /// The trees that a call from here may be about, the one with the newest card first. Another
    /// repository's is never among them, unless its card came from here.
    pub(super) fn roots_in_reach<'a>(&self, conversation: &'a Conversation) -> Vec<&'a str> {
        let roots = conversation.roots_for(&self.origin());
        if !roots.is_empty() {
            return roots;
        }
        let here = self.locate(None).ok();
        if let Some(root) = here.as_ref().and_then(|here| root_around(conversation, here)) {
            return vec![root];
        }
        let is_in_repository = here.is_some_and(|here| here.is_repository());
        let may_be_meant =
            |root: &&str| !is_in_repository || conversation.session(root).origin.is_none();
        conversation.roots().filter(may_be_meant).collect()
    }
}

/// The tree of `conversation` that `here` is in.
pub(super) fn root_around<'a>(conversation: &'a Conversation, here: &Location) -> Option<&'a str> {
    let own = conversation.roots().find(|root| *root == here.root);
    own.or_else(|| conversation.roots().find(|root| here.under(root).is_some()))
}

impl Ledger<'_> {
    /// The session of `stream` in the work tree at `root`.
    pub(crate) fn session(&mut self, stream: &Stream, root: &str) -> Result<Session> {
        let conversation = self.conversation(stream)?;
        self.gate.as_it_stands(&conversation, root)
    }

    /// The handle's own session, in the work tree that the call is about.
    pub(crate) fn own_session(&mut self) -> Result<Session> {
        let gate = self.gate;
        let conversation = self.conversation(&gate.stream())?;
        let root =
            gate.root.as_deref().or_else(|| gate.roots_in_reach(&conversation).first().copied());
        if let Some(root) = root {
            return gate.as_it_stands(&conversation, root);
        }
        let blank = conversation.session("");
        Ok(match conversation.roots().next() {
            Some(other) if std::path::Path::new(other).is_dir() => {
                blank.without_work(Absence::Elsewhere(other.into()))
            }
            Some(other) => blank.without_work(Absence::Gone(other.into())),
            None => blank,
        })
    }

    /// The fold of the records of `stream`, from its last checkpoint on.
    pub(crate) fn conversation(&mut self, stream: &Stream) -> Result<Conversation> {
        let (mut conversation, mut folded) = (Conversation::default(), 0);
        // One that was written without the chain's key is nobody's word.
        if let Some(Found { stored, record }) = self.last::<SessionCheckpoint>(stream)?
            && stored.trusted
            && record.fold == FOLD_VERSION
            && let Some(saved) = self.payload(&stored)?
        {
            (conversation, folded) = (saved, stored.seq);
        }
        for record in self.after(stream, folded)? {
            let root = record.fields["root"].as_str();
            conversation.apply(stamp(&record), root, read_event(&record)?);
        }
        Ok(conversation)
    }

    /// Adds a checkpoint to `stream` if one is due, so that reading it costs the same at any length.
    pub(super) fn checkpoint(&mut self, stream: &Stream) -> Result<()> {
        if self.count_since(stream, SessionCheckpoint::KIND)? < RECORDS_PER_CHECKPOINT {
            return Ok(());
        }
        let conversation = self.conversation(stream)?;
        self.add_with(stream, &SessionCheckpoint { fold: FOLD_VERSION }, &conversation)
    }

    /// The user's latest messages in the conversation of `stream`.
    pub(crate) fn messages(&mut self, stream: &Stream) -> Result<Vec<String>> {
        let mut messages = Vec::new();
        for record in self.newest(stream, "user_message", MESSAGES_QUOTABLE)?.iter().rev() {
            if let Some(Event::UserMessage { text }) = read_event(record)? {
                messages.push(text);
            }
        }
        Ok(messages)
    }

    /// Adds `event` to a session, and folds it into `session` as it will be read back.
    pub(crate) fn record(
        &mut self,
        stream: &Stream,
        session: &mut Session,
        event: &Event,
    ) -> Result<()> {
        self.record_with(stream, session, event, None)
    }

    /// The same, with a `payload` that is there to be read and may be pruned.
    pub(super) fn record_with(
        &mut self,
        stream: &Stream,
        session: &mut Session,
        event: &Event,
        payload: Option<Value>,
    ) -> Result<()> {
        let mut fields = json!(event);
        if !session.root.is_empty() {
            fields["root"] = session.root.as_str().into();
        }
        let stored = self.append(stream, event.record_type(), fields, payload)?;
        if let Some(event) = read_event(&stored)? {
            session.apply(stamp(&stored), event);
        }
        Ok(())
    }
}

fn stamp(record: &Stored) -> Stamp {
    Stamp { seq: record.seq, at: record.at, by: record.by, trusted: record.trusted }
}

fn read_event(record: &Stored) -> Result<Option<Event>> {
    Event::read(&record.fields).map_err(|_| unreadable(record))
}
