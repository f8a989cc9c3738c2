//! The stop hook: proves the work of an agent that says "done", and sends it back if that fails.

use cflow_core::{Channel, Code, Digest, Result, Severity};
use cflow_gate::hook::{Decision, Farewell};
use cflow_gate::proof::Proof;
use cflow_gate::session::TaskState;
use cflow_host::Location;

use super::records::{Ending, Prompt, TurnEnd};
use crate::Gate;
use crate::gate::check::CheckTerms;
use crate::gate::inspection::{Frame, Inspection};
use crate::gate::person::FoundTask;
use crate::gate::proving::RunOptions;

/// How often one turn is sent back. The hosts' own limits are higher.
const MAX_SEND_BACKS: usize = 3;
const UNPROVED: &str = "The agent stopped, and its work is not proved.";

/// A stop, with what is remembered of the tree.
struct Stop<'a> {
    gate: &'a Gate,
    here: &'a Location,
    /// `None` if the host keeps the agent's last message to itself.
    farewell: Option<Farewell>,
    prompts: Vec<Prompt>,
    ends: Vec<TurnEnd>,
}

/// Unproved work, as it stands.
#[derive(Clone, Copy)]
struct Work {
    id: Digest,
    snapshot: Digest,
}

impl Gate {
    pub(super) fn end_turn(&self, here: &Location, message: Option<&str>) -> Result<Decision> {
        let mut ledger = self.read()?;
        let (prompts, mut ends) = (ledger.prompts(&here.root)?, ledger.turn_ends(&here.root)?);
        ends.retain(|end| end.ending != Ending::Closed);
        let own = FoundTask::read(&mut ledger, self.stream(), &here.root)?;
        drop(ledger);
        let found = match own.filter(|own| own.task.is_open()) {
            None => Self { session: None, ..self.clone() }.find_task(here)?,
            own => own,
        };
        let stop = Stop { gate: self, here, farewell: message.map(Farewell::of), prompts, ends };
        let decision = match found {
            // A flow judges its own steps.
            Some(found) if found.task.is_open() && found.terms.from_flow => Ok(Decision::Allow),
            Some(found) if found.task.is_open() => stop.with_task(&found),
            closed => stop.without_task(closed.as_ref()),
        }?;
        let start = stop.prompt().and_then(|prompt| prompt.start.as_ref());
        if let Some(start) = start.filter(|_| !matches!(decision, Decision::Refuse(_))) {
            let snapshot = start.baseline.snapshot;
            stop.record(Work { id: snapshot, snapshot }, Ending::Closed)?;
        }
        Ok(decision)
    }
}

impl Stop<'_> {
    fn with_task(&self, found: &FoundTask) -> Result<Decision> {
        let tree = self.gate.tree(&found.task.root)?;
        let snapshot = Inspection::of_task(self.gate, &tree, &found.task, &found.terms)?.snapshot;
        let work = Work { id: found.task.id, snapshot };
        let last_let_through = self.last_let_through(work);
        let is_known = last_let_through.is_some_and(|end| end.snapshot == snapshot);
        let is_claim = self.farewell == Some(Farewell::Claim);
        if self.is_anothers(found) && (is_known || !is_claim) {
            return Ok(Decision::Allow);
        }
        if let Some(reason) = &found.session.gave_up {
            let gave_up = self.gate.read()?.latest(&found.stream, "gave_up")?;
            if gave_up.map(|record| record.seq) > last_let_through.map(|end| end.seq) {
                let text = format!(
                    "The agent gave up: {reason:.500}\n`cflow-cli undo` takes its edits back, and `cflow-cli cancel` closes the task."
                );
                return self.let_through(work, Ending::Unproved, text);
            }
        }
        let finisher = Gate {
            found_stream: Some(found.stream.clone()),
            ..self.gate.in_tree(&found.task.root)
        };
        let advice = format!(
            "If you cannot, call `flow_finish` with `sessionId: {:?}`, `giveUp: true` and a `reason`.",
            found.stream.label
        );
        let next_steps = [&advice, "`cflow-cli status` shows where it stands."];
        self.decide(work, next_steps, || {
            let verdict = finisher.finish(&RunOptions::default(), String::new())?;
            Ok(verdict.pass.and_then(|pass| pass.ruling.proof))
        })
    }

    /// Judges what the turn changed, if the policy asked for that when it began.
    fn without_task(&self, closed: Option<&FoundTask>) -> Result<Decision> {
        let Some((prompt, start)) = self.prompt().and_then(|it| Some((it, it.start.as_ref()?)))
        else {
            return Ok(Decision::Allow);
        };
        let mut baseline = start.baseline.clone();
        // What a task has proved in this turn, perhaps with a person's approval, is not judged again.
        if let Some(FoundTask { stream, session, task, .. }) = closed
            && let (TaskState::Passed, Some(evidence)) = (task.state, &session.evidence)
            && self.gate.read()?.latest(stream, "verdict")?.is_some_and(|it| it.seq > prompt.seq)
        {
            (baseline.snapshot, baseline.cover) = (evidence.snapshot, task.baseline.cover);
        }
        let tree = self.gate.tree(&self.here.root)?;
        let lock = self.gate.lock(&tree)?;
        let (snapshot, cover, scan) = tree.compare_with(&baseline)?;
        // What a pull or a branch switch brought is not the turn's work.
        let movement = tree.movement(&baseline)?;
        let mut frame = Frame::of(&baseline, cover, &start.folder);
        frame.baseline = tree.edit(snapshot, tree.arrivals(&movement, scan.snapshot)?)?;
        frame.commit = movement.base.or(frame.commit);
        let inspection = Inspection::new(self.gate, &tree, &self.here.root, frame, scan)?;
        if inspection.changes.is_empty() {
            return Ok(Decision::Allow);
        }
        let work = Work { id: start.baseline.snapshot, snapshot: inspection.snapshot };
        let next_steps = ["If you cannot, tell the user so.", "`cflow-cli check` judges it."];
        self.decide(work, next_steps, || {
            let checked = self.gate.judge_without_task(inspection, CheckTerms::default(), &lock)?;
            Ok(checked.ruling.need_pass()?.proof)
        })
    }

    /// `advice` goes with a refusal to the agent, and `for_user` with a notice of unproved work.
    fn decide(
        &self,
        work: Work,
        [advice, for_user]: [&str; 2],
        prove: impl FnOnce() -> Result<Option<Proof>>,
    ) -> Result<Decision> {
        let is_unchanged = |end: &TurnEnd| end.snapshot == work.snapshot;
        let is_known = self.last_let_through(work).is_some_and(is_unchanged);
        let sent_back = self.send_backs(work);
        let has_seen_it = sent_back.first().is_some_and(|end| is_unchanged(end));
        let unproved = || format!("{UNPROVED} {for_user}");
        match self.farewell {
            Some(Farewell::Claim) => {}
            Some(Farewell::Question) => return self.let_through(work, Ending::Asked, unproved()),
            Some(Farewell::Admission) => {
                return self.let_through(work, Ending::Unproved, unproved());
            }
            // Nothing has happened since the user was last told.
            Some(Farewell::Other) | None if is_known && sent_back.is_empty() => {
                return Ok(Decision::Allow);
            }
            // It was told that it may stop again to ask something.
            None if has_seen_it => {
                return self.let_through(work, Ending::Asked, unproved());
            }
            Some(Farewell::Other) | None => {}
        }
        let refusal = match prove() {
            Ok(proof) => {
                let proof = proof.map(|proof| format!(" ({proof})")).unwrap_or_default();
                return Ok(Decision::Notify(format!("PASS{proof}")));
            }
            Err(refusal) => refusal,
        };
        // An agent can often remove the cause of a hold. One that it has seen and left is a person's.
        let is_for_person = refusal.code() == Code::NoVerifyCommand
            || (refusal.worst().severity == Severity::Hold && has_seen_it);
        if is_for_person || sent_back.len() >= MAX_SEND_BACKS {
            return self.let_through(
                work,
                Ending::Unproved,
                Decision::explain(UNPROVED, refusal.findings()),
            );
        }
        self.record(work, Ending::SentBack)?;
        let headline = format!(
            "The work is not done: the gate refuses it ({} of {MAX_SEND_BACKS}). Fix these findings. {advice} \
             If you need an answer from the user, ask and stop.",
            sent_back.len() + 1
        );
        Ok(Decision::Refuse(Decision::explain(&headline, refusal.findings())))
    }

    fn let_through(&self, work: Work, ending: Ending, notice: String) -> Result<Decision> {
        self.record(work, ending).map(|()| Decision::Notify(notice))
    }

    fn record(&self, work: Work, ending: Ending) -> Result<()> {
        let mut ledger = self.gate.write(Channel::Hook)?;
        ledger.add_turn_end(&self.here.root, work.id, work.snapshot, ending)?;
        ledger.commit()
    }

    /// The prompt that began this turn.
    fn prompt(&self) -> Option<&Prompt> {
        let conversation = self.gate.stream();
        self.prompts.iter().find(|prompt| prompt.conversation == conversation)
    }

    fn last_let_through(&self, work: Work) -> Option<&TurnEnd> {
        self.ends.iter().find(|end| end.work == work.id && end.ending != Ending::SentBack)
    }

    /// The times that this turn has been sent back, the latest first.
    fn send_backs(&self, work: Work) -> Vec<&TurnEnd> {
        let (conversation, begun) = (self.gate.stream(), self.prompt().map(|prompt| prompt.seq));
        let own =
            self.ends.iter().filter(|end| end.conversation == conversation && end.work == work.id);
        own.take_while(|end| end.ending == Ending::SentBack && Some(end.seq) > begun).collect()
    }

    /// Whether the task's card quotes only the prompts of other conversations.
    fn is_anothers(&self, found: &FoundTask) -> bool {
        let fold = |text: &str| text.split_whitespace().collect::<String>();
        let quote = found
            .session
            .card
            .as_ref()
            .map(|held| fold(&held.card.draft.quote))
            .unwrap_or_default();
        let quoted: Vec<_> =
            self.prompts.iter().filter(|it| fold(&it.text).contains(&quote)).collect();
        let conversation = self.gate.stream();
        found.stream != conversation
            && !quoted.is_empty()
            && quoted.iter().all(|it| it.conversation != conversation)
    }
}
