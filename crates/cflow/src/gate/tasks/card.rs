//! Putting a card in force.

use cflow_core::Result;
use cflow_gate::card::{Card, Tier};
use cflow_gate::session::{Event, Session};

use crate::Gate;
use crate::gate::inspection::Inspection;
use crate::gate::ledger::Ledger;
use crate::gate::records::Remark;

impl Gate {
    /// Lets the docs and tests that `card` adds join the scope of the session's open task, if nothing
    /// has been written there yet.
    pub(crate) fn widen_for(&self, card: &Card) -> Result<()> {
        let (stream, root, terms) = (self.stream(), &card.env.root, card.terms());
        let session = self.read()?.session(&stream, root)?;
        let Some(task) = session.open_task() else { return Ok(()) };
        if terms.entries_beyond(&task.agreed.scope()?)?.is_empty() {
            return Ok(());
        }
        let tree = self.tree(root)?;
        let inspection = Inspection::of_task(self, &tree, task, &task.agreed)?;
        let entries = task.harmless_additions(&terms, &inspection.policy, &inspection.changes)?;
        if entries.is_empty() {
            return Ok(());
        }
        self.record_on_task(&stream, task, &Event::Widened { entries })
    }
}

impl Ledger<'_> {
    /// Puts `card` in force in the handle's `session`, and records what that does to the activation gate.
    pub(crate) fn accept(&mut self, session: &mut Session, card: Card, tier: Tier) -> Result<()> {
        let stream = self.gate.stream();
        let was_activated = session.activated;
        let was_pending = !session.activation_pending().is_empty();
        let event = Event::Record { card: Box::new(card), tier, origin: Some(self.gate.origin()) };
        self.record(&stream, session, &event)?;
        self.remark(&stream, &Remark::Accepted { tier })?;

        let pending = session.activation_pending();
        if !was_activated && session.activated {
            self.remark(&stream, &Remark::Activation { pending: pending.clone() })?;
            self.remark(&stream, &Remark::ActivationGateActivated { pending })?;
        } else if was_activated && !pending.is_empty() {
            self.remark(&stream, &Remark::ActivationGateHeld { pending })?;
        } else if was_activated && was_pending {
            self.remark(&stream, &Remark::ActivationGateUnlocked { pending: pending.clone() })?;
            self.remark(&stream, &Remark::ActivationReleased { pending })?;
        }
        Ok(())
    }
}
