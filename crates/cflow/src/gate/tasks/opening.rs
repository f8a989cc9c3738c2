//! Opening a task: its baseline, and the unproved work that it takes over.

use cflow_core::{Code, Error, Finding, Result};
use cflow_gate::card::Card;
use cflow_gate::change::{Age, Change};
use cflow_gate::policy::Policy;
use cflow_gate::scope::Scope;
use cflow_gate::session::{Inheritance, Task};
use cflow_host::WorkTree;

use super::dispatch::Unfinished;
use crate::Gate;
use crate::gate::person::FoundTask;
use crate::gate::turns::{Request, without};

/// Changes in the tree that no proof covers.
#[derive(Default)]
struct Unjudged {
    /// The present turn made these.
    own: Vec<Change>,
    earlier: Vec<Change>,
}

impl Gate {
    /// A new task on `card`. It is refused while the tree holds a change that it could not pass.
    pub(super) fn open_task(&self, tree: &WorkTree, card: &Card) -> Result<Task> {
        let scope = card.terms().scope()?;
        let other = self.task_left_open(&card.env.root)?;
        let mut inherited = Inheritance::default();
        let mut others_changes = Vec::new();
        if let Some(other) = &other {
            others_changes = self.changes_without_violation(tree, other)?;
            inherited = other.task.handed_over(&scope, others_changes.clone())?;
        }

        let Unjudged { mut own, mut earlier } = self.unjudged(tree, card)?;
        earlier.extend(own.extract_if(.., |it| is_among(it, &others_changes)));
        need_within(&scope, &own)?;
        earlier.retain(|change| !is_among(change, &inherited.changes));
        let (taken_up, unfinished): (Vec<_>, _) =
            earlier.iter().cloned().partition(|change| scope.allows(&change.path, &earlier));

        let changes = [inherited.changes.clone(), own, taken_up].concat();
        let paths: Vec<_> = changes.iter().map(|change| change.path.clone()).collect();
        let (mut baseline, _) = tree.take_baseline(&paths)?;
        baseline.snapshot = without(tree, baseline.snapshot, &changes)?;
        let files = tree.pair(baseline.snapshot, baseline.snapshot);
        let policy = Policy::nearest(&files, Age::Old, &card.env.folder)?;

        let id = cflow_host::random_digest()?;
        let mut task = Task::open(id, card, baseline, &inherited.changes, inherited.dispatches);
        task.unfinished = unfinished;
        if let Some(other) = &other
            && let Some(agreed) = self.scope_for_same_request(other, card)?
        {
            task.hold_to(&agreed, &policy)?;
        }
        task.need_quota()?;
        Ok(task)
    }

    /// The task that another session has left open in the tree at `root`.
    fn task_left_open(&self, root: &str) -> Result<Option<FoundTask>> {
        let mut ledger = self.read()?;
        let Some(stream) = ledger.last_dispatcher(root)? else { return Ok(None) };
        Ok(FoundTask::read(&mut ledger, stream, root)?.filter(|found| found.task.is_open()))
    }

    fn changes_without_violation(&self, tree: &WorkTree, other: &FoundTask) -> Result<Vec<Change>> {
        let Unfinished { changes, mut violations, .. } =
            self.unfinished(tree, &other.task, &other.session.need_card()?.card)?;
        for finding in &mut violations {
            finding.message += &format!(
                " That is the scope of the task that session `{}` left open here.",
                other.stream.label
            );
            let fields = finding.fields.get_or_insert_default();
            fields.insert("leftOpenBy".into(), other.stream.label.clone().into());
            finding.next +=
                " If that task is abandoned, they can close it with `cflow-cli cancel`.";
        }
        Error::unless_clear(violations)?;
        Ok(changes)
    }

    /// The scope of `other`, if `card` only carries on with its request under a new session id.
    fn scope_for_same_request(&self, other: &FoundTask, card: &Card) -> Result<Option<Scope>> {
        let agreed = other.task.agreed_terms(&other.session.need_card()?.card)?.scope()?;
        let is_same = match self.request_of(card, other)? {
            Request::Same => true,
            Request::Later | Request::Elsewhere => false,
            Request::Unheard => {
                other.session.is_under_way(cflow_host::now())
                    && agreed.overlaps(&card.terms().scope()?)
            }
        };
        Ok((is_same && !card.env.from_flow && !other.terms.from_flow).then_some(agreed))
    }

    fn unjudged(&self, tree: &WorkTree, card: &Card) -> Result<Unjudged> {
        let root = &card.env.root;
        if card.env.from_flow {
            return Ok(Unjudged::default());
        }
        // Agents seldom know their conversation's id, so the quote may have to tell it.
        let prompts = self.read()?.prompts(root)?;
        let own = prompts.iter().find(|it| it.conversation == self.stream());
        let asked = own.or_else(|| prompts.iter().find(|it| it.holds(&card.draft.quote)));
        let latest =
            asked.and_then(|asked| prompts.iter().find(|it| it.conversation == asked.conversation));
        if let Some(prompt) = latest
            && let Some(start) = self.start_if_under_way(root, prompt)?
            && tree.keeps(start.baseline.snapshot)?
        {
            let turn = self.measure_turn(tree, root, &start)?;
            let mut own = turn.inspection.changes;
            own.retain(|change| !turn.earlier.contains(change));
            return Ok(Unjudged { own, earlier: turn.earlier });
        }
        if self.read()?.left_unproved(root)?.is_none() {
            return Ok(Unjudged::default());
        }
        Ok(Unjudged { own: Vec::new(), earlier: self.baseline_and_leftovers(tree, root)?.1 })
    }
}

fn is_among(change: &Change, changes: &[Change]) -> bool {
    changes.iter().any(|other| other.path == change.path)
}

/// Said now, the scope can still be chosen freely. After the dispatch it would take a person.
fn need_within(scope: &Scope, changes: &[Change]) -> Result<()> {
    let mut findings = Vec::new();
    for change in changes.iter().filter(|change| !scope.allows(&change.path, changes)) {
        findings.push(Finding::new(
            Code::OutOfScope,
            &change.path,
            format!("It was {} earlier in this turn, so it belongs to the task.", change.verb()),
            "Add it to the scope, or take that edit back if you made it. Then start again.",
        ));
    }
    Error::unless_clear(findings).map(drop)
}
