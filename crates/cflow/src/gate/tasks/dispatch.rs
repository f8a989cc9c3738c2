//! Starting work: the claim, and the dispatch that fixes the baseline.

use cflow_core::{Channel, Code, Error, Finding, Result};
use cflow_gate::card::Card;
use cflow_gate::change::Change;
use cflow_gate::contract::Role;
use cflow_gate::session::{Event, Session, Task, release};
use cflow_host::WorkTree;

use crate::Gate;
use crate::gate::inspection::{Inspection, OwnChanges};
use crate::gate::ledger::{Stream, superseded};
use crate::gate::records::{Dispatched, Remark};

/// Where an open task stands, as far as no test run is needed to say.
pub(super) struct Unfinished {
    pub(super) changes: Vec<Change>,
    pub(super) violations: Vec<Finding>,
    /// A hold, if its base has moved.
    moved: Option<Finding>,
}

impl Gate {
    /// Claims the session's card for `role`, and returns the session.
    pub(crate) fn claim(&self, role: Role) -> Result<Session> {
        let mut ledger = self.write(Channel::Agent)?;
        let mut session = ledger.own_session()?;
        session.may_claim(cflow_host::now())?;
        ledger.record(&self.stream(), &mut session, &Event::Claimed { role })?;
        ledger.commit()?;
        Ok(session)
    }

    /// Uses the claim of the session `before`, opens its task if need be, and returns it as it then is.
    pub(crate) fn dispatch(&self, before: &Session, role: Role) -> Result<Session> {
        let now = cflow_host::now();
        let held = before.may_dispatch(now)?;
        let root = &held.card.env.root;
        let tree = self.tree(root)?;
        let opening =
            self.refused(Remark::DispatchDenied, self.task_to_open(&tree, before, &held.card))?;

        // The snapshot took time, so the rules are applied again to the session as it is now.
        let stream = self.stream();
        let mut ledger = self.write(Channel::Agent)?;
        let mut session = ledger.session(&stream, root)?;
        if session.may_dispatch(now)?.stamp != held.stamp {
            return Err(superseded());
        }
        if session.open_task().is_none() {
            let task = Box::new(opening.ok_or_else(superseded)?);
            ledger.record(&stream, &mut session, &Event::DispatchBaseline { task })?;
        }
        if session.bypass.is_some() {
            ledger.remark(&stream, &Remark::BypassAutoReset)?;
        }
        ledger.record(&stream, &mut session, &Event::Dispatch { role })?;
        let in_tree = Stream::of_tree(root).by(&stream);
        ledger.add(&in_tree, &Dispatched { root: root.clone(), session: stream })?;
        ledger.commit()?;
        Ok(session)
    }

    /// Refuses while the tree holds a violation. `None` if the session's task is open already.
    fn task_to_open(
        &self,
        tree: &WorkTree,
        session: &Session,
        card: &Card,
    ) -> Result<Option<Task>> {
        if let Some(task) = session.open_task() {
            let Unfinished { violations, moved, .. } = self.unfinished(tree, task, card)?;
            Error::unless_clear(violations.into_iter().chain(moved).collect())?;
            return Ok(None);
        }
        self.open_task(tree, card).map(Some)
    }

    pub(super) fn unfinished(
        &self,
        tree: &WorkTree,
        task: &Task,
        card: &Card,
    ) -> Result<Unfinished> {
        let terms = task.agreed_terms(card)?;
        let inspection = Inspection::of_task(self, tree, task, &terms)?;
        let OwnChanges { changes, moved, pulled } = inspection.own_changes();
        let scope = terms.scope()?;
        let mut violations = task.violations(&scope, &changes, &inspection.files())?;
        let staged = inspection.staged_findings(Some(&scope), &pulled, task.id)?;
        let staged = release(staged, &task.approvals);
        violations.extend(staged.into_iter().filter(|finding| finding.code == Code::OutOfScope));
        Ok(Unfinished { changes, violations, moved })
    }
}
