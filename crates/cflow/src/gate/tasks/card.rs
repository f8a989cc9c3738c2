//! Putting a card in force.

use cflow_core::Result;
use cflow_gate::card::{Card, Tier};
use cflow_gate::session::{Event, Session};

use crate::gate::ledger::Ledger;
use crate::gate::records::Remark;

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
