//! Tells the request that a task serves from the user's next one, so that an unfinished task
//! neither traps new work nor is escaped within its own request.

use cflow_core::{Finding, Result};
use cflow_gate::card::Card;
use cflow_gate::session::Event;

use super::{Ending, Prompt};
use crate::Gate;
use crate::gate::inspection::Inspection;
use crate::gate::person::FoundTask;

/// Where the words that a new card quotes come from, as seen from an open task.
#[derive(Clone, Copy)]
pub(in crate::gate) enum Request {
    /// From the task's conversation, and said before its card.
    Same,
    /// From that conversation, and said since.
    Later,
    /// From another conversation.
    Elsewhere,
    /// No hook has heard them.
    Unheard,
}

impl Gate {
    /// Whether the agent left `found` unproved, and the user has said something since.
    pub(in crate::gate) fn is_set_aside(&self, found: &FoundTask) -> Result<bool> {
        let FoundTask { session, task, .. } = found;
        let mut ledger = self.read()?;
        let (prompts, ends) = (ledger.prompts(&task.root)?, ledger.turn_ends(&task.root)?);
        let Some(prompt) = prompts.first() else { return Ok(false) };
        let last_end = ends.iter().find(|end| end.work == task.id && end.seq < prompt.seq);
        let was_left =
            session.gave_up.is_some() || last_end.is_some_and(|end| end.ending == Ending::Unproved);
        Ok(was_left && session.need_card()?.stamp.seq < prompt.seq)
    }

    /// How the request that `card` quotes stands to that of the task `found`.
    pub(in crate::gate) fn request_of(&self, card: &Card, found: &FoundTask) -> Result<Request> {
        let held = found.session.need_card()?;
        let prompts = self.read()?.prompts(&found.task.root)?;
        let quoted_by = |card: &Card| {
            let quote = self.shared.redactor.text(&card.draft.quote);
            Vec::from_iter(prompts.iter().filter(|prompt| prompt.holds(&quote)))
        };
        let (new, old) = (quoted_by(card), quoted_by(&held.card));
        let is_with_old =
            |prompt: &&&Prompt| old.iter().any(|it| it.conversation == prompt.conversation);
        let with_old = Vec::from_iter(new.iter().filter(is_with_old));
        Ok(if new.is_empty() {
            Request::Unheard
        } else if with_old.is_empty() {
            Request::Elsewhere
        } else if with_old.iter().all(|prompt| prompt.seq > held.stamp.seq) {
            Request::Later
        } else {
            Request::Same
        })
    }

    /// Closes an open task that `card`, for a later request, would otherwise run into.
    pub(crate) fn make_way_for(&self, card: &Card) -> Result<()> {
        let root = &card.env.root;
        let last = self.read()?.last_dispatcher(root)?;
        for stream in [self.stream()].into_iter().chain(last) {
            let found = FoundTask::read(&mut self.read()?, stream, root)?;
            if let Some(found) = found.filter(|it| it.task.is_open() && !it.terms.from_flow)
                && self.is_in_the_way(&found, card)?
            {
                self.lapse(&found)?;
            }
        }
        Ok(())
    }

    fn is_in_the_way(&self, found: &FoundTask, card: &Card) -> Result<bool> {
        let FoundTask { stream, session, task, .. } = found;
        let (terms, is_own) = (card.terms(), *stream == self.stream());
        let differs =
            terms.loosened_from(&task.agreed, task.id)?.as_ref().is_some_and(Finding::blocks);
        Ok(match self.request_of(card, found)? {
            Request::Same => false,
            Request::Later | Request::Elsewhere if is_own => differs,
            Request::Later => true,
            // Its own conversation may still be at work on it.
            Request::Elsewhere => self.is_set_aside(found)?,
            Request::Unheard => {
                is_own
                    && session.gave_up.is_some()
                    && card.draft.quote != session.need_card()?.card.draft.quote
                    && !terms.scope()?.overlaps(&task.agreed.scope()?)
            }
        })
    }

    /// Closes the open task `found` without a pass. Its changes stay unproved.
    pub(in crate::gate) fn lapse(&self, found: &FoundTask) -> Result<()> {
        let FoundTask { stream, task, terms, .. } = found;
        let tree = self.tree(&task.root)?;
        let inspection = Inspection::of_task(self, &tree, task, terms)?;
        let snapshot = inspection.snapshot;
        self.leave_unproved(&tree, &task.root, snapshot, &inspection.unproved(), Vec::new())?;
        // What came after its last turn is no part of it, and `undo` must leave that alone.
        let ends = self.read()?.turn_ends(&task.root)?;
        let snapshot = match ends.iter().find(|end| end.work == task.id) {
            Some(end) if tree.keeps(end.snapshot)? => end.snapshot,
            _ => snapshot,
        };
        self.record_on_task(stream, task, &Event::Lapsed { snapshot })
    }
}
