//! Switching the gate on from what the user says.

use cflow_core::{Finding, Result};
use cflow_gate::card::{Card, Draft, Env, Tier};
use cflow_gate::session::{Event, Session};
use cflow_gate::trigger::{self, Assessment, Config, Decision};
use cflow_host::Location;

use crate::Gate;
use crate::gate::ledger::Ledger;

const MAX_QUOTED_CHARS: usize = 2000;

/// What came of a message.
pub(crate) struct Triggered {
    pub(crate) assessment: Assessment,
    /// Whether it activated the session.
    pub(crate) activated: bool,
    /// The session afterwards.
    pub(crate) session: Session,
    /// Why the trigger's configuration could not be used.
    pub(crate) warning: Option<Finding>,
}

impl Ledger<'_> {
    /// Scores what the user said `here`, and unless it `is_dry_run`, adds what follows from that.
    pub(crate) fn trigger(
        &mut self,
        message: String,
        complexity: f64,
        is_dry_run: bool,
        here: Location,
    ) -> Result<Triggered> {
        let (config, warning) = read_config(self.gate, &here)?;
        let stream = self.gate.stream();
        let mut session = self.own_session()?;
        if session.card.is_none() {
            session = self.session(&stream, &here.root)?;
        }
        let assessment =
            trigger::assess(&config, &message, complexity, &session.triggers, cflow_host::now());
        let fires = assessment.decision == Decision::Trigger && !is_dry_run;
        let activated = fires && !assessment.read_only && session.card.is_none();
        if fires {
            self.record(&stream, &mut session, &Event::Trigger { score: assessment.score })?;
        }
        if activated {
            let card = placeholder(&self.gate.shared.redactor.text(&message), here);
            self.record(&stream, &mut session, &Event::UserMessage { text: message })?;
            self.accept(&mut session, card, Tier::ReadOnly)?;
        }
        Ok(Triggered { assessment, activated, session, warning })
    }
}

/// The project's configuration, or else the one in the gate's home.
fn read_config(gate: &Gate, here: &Location) -> Result<(Config, Option<Finding>)> {
    for folder in [here.path().as_path(), here.root.as_ref(), gate.shared.home.path()] {
        if let Some(text) = cflow_host::read_text(&folder.join(Config::FILE_NAME))? {
            return Ok(Config::parse(&text));
        }
    }
    Ok((Config::default(), None))
}

/// A card that allows nothing and lacks everything.
fn placeholder(message: &str, here: Location) -> Card {
    let mut draft = Draft::default();
    draft.quote = message.chars().take(MAX_QUOTED_CHARS).collect();
    draft.goal.clone_from(&draft.quote);
    draft.activation = true;
    Card::new(
        draft,
        Env::new(None, here.path().display().to_string(), here.root, here.folder),
        Default::default(),
    )
}
