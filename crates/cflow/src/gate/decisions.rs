//! What people have decided of a project's changes, so that nobody is asked the same twice.

use std::collections::BTreeSet;

use cflow_core::{Digest, Result};
use cflow_gate::proof::OldFailures;

use super::ledger::{Ledger, Stream};
use super::records::{CheckApproved, Found, OldFailuresSeen};

impl Ledger<'_> {
    /// What people have released in a work tree, of its checks and of its tasks.
    pub(super) fn approvals(&mut self, tree: &Stream) -> Result<BTreeSet<Digest>> {
        let mut approvals = BTreeSet::new();
        for Found { stored, record } in self.every::<CheckApproved>(tree)? {
            if stored.trusted && stored.by.is_person() {
                approvals.extend(record.findings.iter().filter_map(|finding| finding.approval));
            }
        }
        Ok(approvals)
    }

    pub(super) fn old_failures(&mut self, tree: &Stream) -> Result<OldFailures> {
        Ok(self.last_payload::<OldFailuresSeen, _>(tree)?.unwrap_or_default())
    }

    pub(super) fn save_old_failures(&mut self, tree: &Stream, now: &OldFailures) -> Result<()> {
        if self.old_failures(tree)? == *now {
            return Ok(());
        }
        self.add_with(tree, &OldFailuresSeen {}, now)
    }
}
