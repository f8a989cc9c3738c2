//! One session id across work trees. Agents in several trees may share an id, as all those do that
//! give none, so each tree has a [`Session`] of its own.

use cflow_core::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Event, Session, Stamp};

/// How many trees without an open task are remembered.
const CLOSED_TREES_KEPT: usize = 16;

/// Where a call comes from, as the roots of work trees. A card may name another tree with `cwd`,
/// and the calls that follow it from the same place are about that tree.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    /// The tree in which the calling process runs.
    pub process: Option<String>,
    /// The tree that an embedder or the Bridge chose in its place.
    pub folder: Option<String>,
}

impl Origin {
    /// The caller's own work tree.
    pub fn root(&self) -> Option<&str> {
        self.folder.as_deref().or(self.process.as_deref())
    }

    fn is_where(&self, card_came_from: &Self) -> bool {
        match &self.folder {
            Some(_) => self.folder == card_came_from.folder,
            None => self.process == card_came_from.process,
        }
    }
}

/// The fold of all the records of one session id.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Conversation {
    first_seq: Option<u64>,
    activated: bool,
    triggers: Vec<Timestamp>,
    /// The one with the newest card is last.
    sessions: Vec<Session>,
}

impl Conversation {
    /// Folds in the next record. `root` is the tree that it names. Records of store format 1 mostly
    /// name none, and are about the newest card.
    pub fn apply(&mut self, stamp: Stamp, root: Option<&str>, event: Option<Event>) {
        self.first_seq.get_or_insert(stamp.seq);
        match event {
            None | Some(Event::UserMessage { .. }) => {}
            Some(Event::Trigger { .. }) => self.triggers.push(stamp.at),
            Some(event) => {
                if let Event::Record { card, .. } = &event {
                    self.put_last(&card.env.root);
                }
                let place = match root {
                    Some(root) => self.place_of(root),
                    None => self.sessions.len().checked_sub(1),
                };
                if let Some(session) = place.map(|place| &mut self.sessions[place]) {
                    session.apply(stamp, event);
                    self.activated |= session.activated;
                }
            }
        }
    }

    /// Makes the tree at `root` the one with the newest card.
    fn put_last(&mut self, root: &str) {
        let known = self.place_of(root).map(|place| self.sessions.remove(place));
        let is_closed = |session: &Session| session.open_task().is_none();
        if self.sessions.iter().filter(|it| is_closed(it)).count() >= CLOSED_TREES_KEPT
            && let Some(oldest) = self.sessions.iter().position(is_closed)
        {
            self.sessions.remove(oldest);
        }
        self.sessions.push(known.unwrap_or_else(|| Session::in_tree(root)));
    }

    fn place_of(&self, root: &str) -> Option<usize> {
        self.sessions.iter().position(|session| session.root == root)
    }

    /// The session in the work tree at `root`. It is blank if it has had no card there.
    pub fn session(&self, root: &str) -> Session {
        let own = self.place_of(root).map(|place| self.sessions[place].clone());
        Session {
            first_seq: self.first_seq,
            activated: self.activated,
            triggers: self.triggers.clone(),
            ..own.unwrap_or_else(|| Session::in_tree(root))
        }
    }

    /// The roots of the trees in which it has had a card, the newest first.
    pub fn roots(&self) -> impl Iterator<Item = &str> {
        self.sessions.iter().rev().map(|session| session.root.as_str())
    }

    /// The trees whose card is about the caller's tree or came from it, the newest first.
    pub fn roots_for(&self, caller: &Origin) -> Vec<&str> {
        let mut roots = Vec::new();
        for session in self.sessions.iter().rev() {
            let came_from_caller = session.origin.as_ref().is_some_and(|it| caller.is_where(it));
            if came_from_caller || caller.root() == Some(&session.root) {
                roots.push(session.root.as_str());
            }
        }
        roots
    }
}
