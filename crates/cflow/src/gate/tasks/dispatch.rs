//! Starting work: the claim, and the dispatch that fixes the baseline.

use cflow_core::{Channel, Code, Error, Finding, Result};
use cflow_gate::card::Card;
use cflow_gate::change::{Age, Change};
use cflow_gate::contract::Role;
use cflow_gate::policy::Policy;
use cflow_gate::session::{Event, Inheritance, Session, Task, release};
use cflow_host::WorkTree;

use crate::Gate;
use crate::gate::inspection::{Inspection, OwnChanges};
use crate::gate::ledger::{Stream, superseded};
use crate::gate::records::{Dispatched, Remark};

/// Where an open task stands, as far as no test run is needed to say.
struct Unfinished {
    changes: Vec<Change>,
    violations: Vec<Finding>,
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
        let Inheritance { changes, dispatches } = self.inherit(tree, card)?;
        let paths: Vec<_> = changes.iter().map(|change| change.path.clone()).collect();
        let (mut baseline, _) = tree.take_baseline(&paths)?;
        let undone = changes.iter().map(|change| (change.path.clone(), change.old));
        baseline.snapshot = tree.edit(baseline.snapshot, undone)?;
        Policy::nearest(
            &tree.pair(baseline.snapshot, baseline.snapshot),
            Age::Old,
            &card.env.folder,
        )?;
        let task = Task::open(cflow_host::random_digest()?, card, baseline, &changes, dispatches);
        task.need_quota()?;
        Ok(Some(task))
    }

    /// What a task on `card` takes over from one that another session left open in the same tree.
    fn inherit(&self, tree: &WorkTree, card: &Card) -> Result<Inheritance> {
        let root = &card.env.root;
        let Some(stream) = self.read()?.last_dispatcher(root)? else {
            return Ok(Inheritance::default());
        };
        let other = self.read()?.session(&stream, root)?;
        let Some(task) = other.open_task() else { return Ok(Inheritance::default()) };
        let Unfinished { changes, mut violations, .. } =
            self.unfinished(tree, task, &other.need_card()?.card)?;
        for finding in &mut violations {
            finding.message += &format!(
                " That is the scope of the task that session `{}` left open here.",
                stream.label
            );
            finding.next +=
                " If that task is abandoned, they can close it with `cflow-cli cancel`.";
        }
        Error::unless_clear(violations)?;
        task.handed_over(&card.terms().scope()?, changes)
    }

    fn unfinished(&self, tree: &WorkTree, task: &Task, card: &Card) -> Result<Unfinished> {
        let terms = task.agreed_terms(card)?;
        let inspection = Inspection::of_task(self, tree, task, &terms)?;
        let OwnChanges { changes, moved, pulled } = inspection.own_changes(task)?;
        let scope = terms.scope()?;
        let mut violations = task.violations(&scope, &changes, &inspection.files())?;
        let staged = inspection.staged_findings(Some(&scope), &pulled, task.id)?;
        let staged = release(staged, &task.approvals);
        violations.extend(staged.into_iter().filter(|finding| finding.code == Code::OutOfScope));
        Ok(Unfinished { changes, violations, moved })
    }
}
