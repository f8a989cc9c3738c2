//! The stop hook: proves the work of an agent that says "done", and sends it back if that fails.

use cflow_core::{Channel, Code, Digest, Error, Finding, Result};
use cflow_gate::change::Change;
use cflow_gate::hook::{
    Decision, Farewell, asks_to_fix_behaviour, is_about_failing_test, says_tests_pass,
};
use cflow_gate::proof::{Outcome, Proof};
use cflow_gate::session::TaskState;
use cflow_host::{Location, WorkTree};

use super::notices::{self, STILL_RED, UNPROVED};
use crate::Gate;
use crate::gate::inspection::Inspection;
use crate::gate::person::FoundTask;
use crate::gate::proving::RunOptions;
use crate::gate::turns::{Ending, Judged, Prompt, TurnEnd};

/// How often one turn is sent back. The hosts' own limits are higher.
const MAX_SEND_BACKS: usize = 3;

/// A stop, with what is remembered of the tree.
struct Stop<'a> {
    gate: &'a Gate,
    root: &'a str,
    /// `None` if the host keeps the agent's last message to itself.
    message: Option<&'a str>,
    prompts: Vec<Prompt>,
    ends: Vec<TurnEnd>,
}

/// Unproved work, as it stands.
struct Work<'a> {
    /// The id of the task, or without one, the snapshot at the start of the turn.
    id: Digest,
    tree: &'a WorkTree,
    root: String,
    snapshot: Digest,
    changes: Vec<Change>,
    /// Whether the user has been told of it, and nothing has changed since.
    is_known: bool,
}

impl Gate {
    pub(super) fn end_turn(&self, here: &Location, message: Option<&str>) -> Result<Decision> {
        let mut ledger = self.read()?;
        let (prompts, ends) = (ledger.prompts(&here.root)?, ledger.turn_ends(&here.root)?);
        let own = FoundTask::read(&mut ledger, self.stream(), &here.root)?;
        drop(ledger);
        let found = match own.filter(|own| own.task.is_open()) {
            None => Self { session: None, ..self.clone() }.find_task(here)?,
            own => own,
        };
        let stop = Stop { gate: self, root: &here.root, message, prompts, ends };
        let decision = match found {
            // A flow judges its own steps.
            Some(found) if found.task.is_open() && found.terms.from_flow => Decision::Allow,
            Some(found) if found.task.is_open() => stop.with_task(&found)?,
            Some(closed) => match stop.without_task()? {
                Decision::Allow => stop.tell_of_pass(&closed)?,
                decision => decision,
            },
            None => stop.without_task()?,
        };
        if matches!(decision, Decision::Notify(_))
            || (stop.is_checked() && decision == Decision::Allow)
        {
            let nothing = Digest::of(&[]);
            stop.record(nothing, nothing, Ending::Closed)?;
        }
        Ok(decision)
    }
}

impl Stop<'_> {
    fn with_task(&self, found: &FoundTask) -> Result<Decision> {
        let FoundTask { stream, session, task, terms } = found;
        let tree = self.gate.tree(&task.root)?;
        let inspection = Inspection::of_task(self.gate, &tree, task, terms)?;
        let last_let_through = self.last_let_through(task.id);
        let work = Work {
            id: task.id,
            tree: &tree,
            root: task.root.clone(),
            snapshot: inspection.snapshot,
            changes: inspection.unproved(),
            is_known: last_let_through.is_some_and(|end| end.snapshot == inspection.snapshot),
        };
        if !work.is_known && self.has_moved_on(found, &work)? {
            self.gate.lapse(found)?;
            return match self.without_task()? {
                Decision::Allow => Ok(Decision::Notify(notices::still_unproved(&work.changes))),
                decision => Ok(decision),
            };
        }
        let is_claim = self.message.map(Farewell::of) == Some(Farewell::Claim);
        if self.is_anothers(found) && (work.is_known || !is_claim) {
            return Ok(Decision::Allow);
        }
        if let Some(reason) = &session.gave_up {
            let gave_up = self.gate.read()?.latest(stream, "gave_up")?;
            if gave_up.map(|record| record.seq) > last_let_through.map(|end| end.seq) {
                let text = format!(
                    "The agent gave up: {reason:.500}\n`cflow-cli undo` takes its edits back, and `cflow-cli cancel` closes the task."
                );
                return self.let_through(&work, Ending::Unproved, text, &[]);
            }
        }
        let finisher = Gate { found_stream: Some(stream.clone()), ..self.gate.in_tree(&task.root) };
        let advice = format!(
            "If you cannot, call `flow_finish` with `sessionId: {:?}`, `giveUp: true` and a `reason`.",
            stream.label
        );
        self.decide(&work, [&advice, "`cflow-cli status` shows where it stands."], || {
            let verdict = finisher.finish(&RunOptions::default(), String::new())?;
            let mut notice = verdict.pass.map(|it| notices::passed(&it.ruling)).unwrap_or_default();
            if !task.unfinished.is_empty() {
                notice += &format!(" {}", notices::still_unproved(&task.unfinished));
            }
            Ok(notice)
        })
    }

    /// Whether the task was set aside, and this turn has worked outside its scope. Where turns are
    /// not checked, it must not have worked inside it too, or nothing would judge that.
    fn has_moved_on(&self, found: &FoundTask, work: &Work) -> Result<bool> {
        if !self.gate.is_set_aside(found)? {
            return Ok(false);
        }
        let (scope, before) = (found.terms.scope()?, self.gate.leftovers(work.tree, &work.root)?);
        let new = work.changes.iter().filter(|change| !before.contains(change));
        let (inside, outside): (Vec<&Change>, Vec<_>) =
            new.partition(|change| scope.allows(&change.path, &work.changes));
        Ok(!outside.is_empty() && (inside.is_empty() || self.is_checked()))
    }

    /// Whether this turn is judged even without a task.
    fn is_checked(&self) -> bool {
        self.prompt().is_some_and(|prompt| prompt.start.is_some())
    }

    /// Judges what the turn changed, if the policy asked for that when it began.
    fn without_task(&self) -> Result<Decision> {
        let Some(prompt) = self.prompt() else { return Ok(Decision::Allow) };
        let Some(start) = self.gate.start_of(self.root, prompt)? else {
            return Ok(Decision::Allow);
        };
        let tree = self.gate.tree(self.root)?;
        let lock = self.gate.lock(&tree)?;
        let turn = self.gate.measure_turn(&tree, self.root, &start)?;
        let (id, snapshot) = (start.baseline.snapshot, turn.inspection.snapshot);
        let changes = turn.inspection.changes.clone();
        if changes.is_empty() {
            return Ok(Decision::Allow);
        }
        let is_known = (turn.is_idle() && self.gate.leftovers(&tree, self.root)? == changes)
            || self.last_let_through(id).is_some_and(|end| end.snapshot == snapshot);
        let work = Work { id, tree: &tree, root: self.root.into(), snapshot, changes, is_known };
        let advice = if turn.is_idle() {
            "These edits are from an earlier turn. If they are no part of this request, say so and stop."
        } else {
            "If you cannot finish, tell the user so."
        };
        self.decide(&work, [advice, "`cflow-cli status` lists it."], || {
            let wants_failing_test =
                is_about_failing_test(&prompt.text, self.message.unwrap_or_default());
            let judged = self.gate.judge_turn(turn, wants_failing_test, &lock)?;
            self.accept(&work, judged)
        })
    }

    /// The notice of a turn that may end, or the refusal of one that may not.
    fn accept(&self, work: &Work, judged: Judged) -> Result<String> {
        let Judged { ruling, with_earlier, left } = judged;
        let is_pass = ruling.outcome == Outcome::Pass;
        let ruling = ruling.need_pass()?;
        let is_first_stop = self.send_backs(work.id).is_empty();
        let has_no_fix =
            ruling.to_read.behaviour_edits == 0 && ruling.proof != Some(Proof::FailingTest);
        // The prompt may have been misread, so this is said only once.
        if has_no_fix
            && is_first_stop
            && self.prompt().is_some_and(|it| asks_to_fix_behaviour(&it.text))
        {
            return Err(notices::no_fix().into());
        }
        let mut notice = if is_pass { notices::passed(&ruling) } else { STILL_RED.into() };
        let mut holds = Vec::new();
        if let Some(whole) = with_earlier {
            // Earlier work need not be finished now, but neither may it be called green.
            let claims_green = self.message.is_some_and(says_tests_pass);
            if claims_green && !is_pass && is_first_stop {
                whole.clone().need_pass()?;
            }
            notice += &format!(" {}", notices::still_unproved(&left));
            holds = approvals_needed(&whole.findings);
        }
        self.gate.leave_unproved(work.tree, &work.root, work.snapshot, &left, holds)?;
        Ok(notice)
    }

    /// Tells the user, once, of a task that the agent has finished by itself in this turn.
    fn tell_of_pass(&self, found: &FoundTask) -> Result<Decision> {
        let verdict = self.gate.read()?.latest(&found.stream, "verdict")?.map(|it| it.seq);
        let told = self.ends.iter().find(|end| end.ending != Ending::SentBack).map(|end| end.seq);
        let is_news = self.prompt().is_some_and(|it| verdict > Some(it.seq)) && verdict > told;
        let is_agents_pass = found.task.state == TaskState::Passed && !found.terms.from_flow;
        Ok(match found.passed_ruling().filter(|_| is_news && is_agents_pass) {
            Some(ruling) => Decision::Notify(notices::passed(&ruling)),
            None => Decision::Allow,
        })
    }

    /// `advice` goes with a refusal to the agent, and `for_user` with a notice of unproved work.
    /// `prove` gives the notice of work that may end.
    fn decide(
        &self,
        work: &Work,
        [advice, for_user]: [&str; 2],
        prove: impl FnOnce() -> Result<String>,
    ) -> Result<Decision> {
        let sent_back = self.send_backs(work.id);
        let has_seen_it = sent_back.first().is_some_and(|end| end.snapshot == work.snapshot);
        let farewell = self.message.map(Farewell::of);
        let ending =
            if farewell == Some(Farewell::Question) { Ending::Asked } else { Ending::Unproved };
        // An agent whose words are withheld was told that it may stop again to ask something.
        let may_stop = match farewell {
            Some(Farewell::Question | Farewell::Admission) => true,
            Some(Farewell::Claim | Farewell::Other) => false,
            None => has_seen_it,
        };
        // Work that has just been judged is worth its findings, whose runs are reused.
        if may_stop && !has_seen_it {
            return self.let_through(work, ending, format!("{UNPROVED} {for_user}"), &[]);
        }
        if farewell != Some(Farewell::Claim) && work.is_known && sent_back.is_empty() {
            return Ok(Decision::Allow);
        }
        let refusal: Error = match prove() {
            Ok(notice) => return Ok(Decision::Notify(notice)),
            Err(refusal) => refusal,
        };
        // A turn that changed nothing may be about something else, with a "done" that is true of that.
        let rounds = if work.is_known { 1 } else { MAX_SEND_BACKS };
        // An agent can often remove the cause of a hold. One that it has seen and left is a person's.
        let is_for_person =
            refusal.code() == Code::NoVerifyCommand || (notices::is_hold(&refusal) && has_seen_it);
        if may_stop || is_for_person || sent_back.len() >= rounds {
            return self.let_through(work, ending, notices::refused(&refusal), refusal.findings());
        }
        self.remember(work, Ending::SentBack, refusal.findings())?;
        Ok(Decision::Refuse(notices::sent_back(&refusal, sent_back.len() + 1, rounds, advice)))
    }

    fn let_through(
        &self,
        work: &Work,
        ending: Ending,
        notice: String,
        findings: &[Finding],
    ) -> Result<Decision> {
        self.remember(work, ending, findings).map(|()| Decision::Notify(notice))
    }

    /// Records that `work` is unproved, because of `findings` if it was judged.
    fn remember(&self, work: &Work, ending: Ending, findings: &[Finding]) -> Result<()> {
        let Work { id, tree, root, snapshot, changes, .. } = work;
        self.gate.leave_unproved(tree, root, *snapshot, changes, approvals_needed(findings))?;
        self.record(*id, *snapshot, ending)
    }

    fn record(&self, work: Digest, snapshot: Digest, ending: Ending) -> Result<()> {
        let mut ledger = self.gate.write(Channel::Hook)?;
        ledger.add_turn_end(self.root, work, snapshot, ending)?;
        ledger.commit()
    }

    /// The prompt that began this turn.
    fn prompt(&self) -> Option<&Prompt> {
        let conversation = self.gate.stream();
        self.prompts.iter().find(|prompt| prompt.conversation == conversation)
    }

    fn last_let_through(&self, work: Digest) -> Option<&TurnEnd> {
        let is_let_through = |end: &TurnEnd| matches!(end.ending, Ending::Asked | Ending::Unproved);
        self.ends.iter().find(|end| end.work == work && is_let_through(end))
    }

    /// The times that this turn has been sent back, the latest first.
    fn send_backs(&self, work: Digest) -> Vec<&TurnEnd> {
        let (conversation, begun) = (self.gate.stream(), self.prompt().map(|prompt| prompt.seq));
        let own =
            self.ends.iter().filter(|end| end.conversation == conversation && end.work == work);
        own.take_while(|end| end.ending == Ending::SentBack && Some(end.seq) > begun).collect()
    }

    /// Whether the task's card quotes only the prompts of other conversations.
    fn is_anothers(&self, found: &FoundTask) -> bool {
        let quote = found.session.card.as_ref().map_or("", |held| &held.card.draft.quote);
        let quoted: Vec<_> = self.prompts.iter().filter(|prompt| prompt.holds(quote)).collect();
        let conversation = self.gate.stream();
        found.stream != conversation
            && !quoted.is_empty()
            && quoted.iter().all(|it| it.conversation != conversation)
    }
}

/// The approvals that would release all that blocks among `findings`; none if that cannot be done.
fn approvals_needed(findings: &[Finding]) -> Vec<Digest> {
    let approvals = findings.iter().filter(|it| it.blocks()).map(|it| it.approval);
    approvals.collect::<Option<_>>().unwrap_or_default()
}
