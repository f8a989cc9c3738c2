//! What the tests of a work tree have been seen to write in it. The JSON forms are a stored format.

use std::collections::{BTreeMap, BTreeSet};

use cflow_core::{RepoPath, Result};
use cflow_gate::change::{Change, Entry};
use serde_json::json;

use super::ledger::{Ledger, Stream};

/// The kinds of record whose payloads hold the two lists.
pub(super) const OUTPUTS: &str = "artifacts";
pub(super) const REWRITTEN: &str = "rewritten_by_tests";

#[derive(Default)]
pub(super) struct TestWrites {
    /// Files that the tests made, as they last wrote them. They are not changes.
    pub(super) outputs: BTreeMap<RepoPath, Entry>,
    /// Files of the project that the tests write again as they were.
    pub(super) rewritten: BTreeSet<RepoPath>,
}

impl TestWrites {
    pub(super) fn read(ledger: &mut Ledger, root: &str) -> Result<Self> {
        let stream = Stream::of_tree(root);
        let outputs: Vec<_> = ledger.latest_payload(&stream, OUTPUTS)?.unwrap_or_default();
        let rewritten = ledger.latest_payload(&stream, REWRITTEN)?.unwrap_or_default();
        Ok(Self { outputs: outputs.into_iter().collect(), rewritten })
    }

    pub(super) fn save(&self, ledger: &mut Ledger, tree: &Stream) -> Result<()> {
        let event = json!({ "kind": OUTPUTS, "count": self.outputs.len() });
        ledger.append(tree, "run", event, Some(json!(Vec::from_iter(&self.outputs))))?;
        if !self.rewritten.is_empty() {
            let event = json!({ "kind": REWRITTEN, "count": self.rewritten.len() });
            ledger.append(tree, "run", event, Some(json!(self.rewritten)))?;
        }
        Ok(())
    }

    /// Whether `change` is an output, just as the tests left it.
    pub(super) fn is_output(&self, change: &Change) -> bool {
        change.new.is_some() && self.outputs.get(&change.path) == change.new.as_ref()
    }
}
