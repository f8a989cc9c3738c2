//! What the user asked for: their messages, and the card.

use cflow_core::{Channel, Code, Error, Finding, Result};
use cflow_gate::card::{self, Card, Draft, Env, Review, Surroundings, Tier};
use cflow_gate::change::{Age, Files};
use cflow_gate::json::arguments;
use cflow_gate::policy::Policy;
use cflow_gate::scope::Scope;
use cflow_gate::session::{Conversation, Event, Session};
use cflow_host::Location;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::sealed::Run;
use super::{Effect, StatusReply, Tool, need_text, worst};
use crate::Gate;
use crate::gate::check::entries_leaving;
use crate::gate::records::{Listed, Remark};

const MAX_CARD_BYTES: usize = 256 << 10;
const MAX_SENSITIVE_LISTED: usize = 50;

/// Records one message of the user, word for word, so that a card can quote it.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct AddUserMsg {
    /// What the user said.
    pub text: String,
}

impl AddUserMsg {
    /// Records `text`.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into() }
    }
}

/// A recorded message.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct MessageReply {
    /// The session.
    #[serde(rename = "sessionId")]
    pub session_id: String,
    /// The length of the text, in UTF-16 units.
    pub text_len: usize,
}

impl Tool for AddUserMsg {
    const NAME: &'static str = "flow_add_user_msg";
    type Reply = MessageReply;
}

impl Run<MessageReply> for AddUserMsg {
    const EFFECT: Effect = Effect::Records;

    fn run(self, gate: &Gate) -> Result<MessageReply> {
        need_text("text", &self.text)?;
        let (stream, text_len) = (gate.stream(), self.text.encode_utf16().count());
        let mut ledger = gate.write(Channel::Agent)?;
        ledger.record(&stream, &mut Session::default(), &Event::UserMessage { text: self.text })?;
        ledger.commit()?;
        Ok(MessageReply { session_id: stream.label, text_len })
    }
}

/// Submits the task card. It must quote the user, and have the fields that its risk tier needs:
/// with several scope entries, `acceptance` and `files`; with a sensitive path, `acceptance` and
/// `confirmed`. A later card moves neither the baseline nor the quota.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct SubmitRequirement {
    /// The card.
    #[serde(flatten)]
    pub card: Draft,
    /// Messages of the user that the quote may come from, beside the recorded ones. They are
    /// ignored where the host's prompt hook records the user's words.
    pub user_messages: Vec<String>,
    /// Text that holds `FLOW_CARD:` and a JSON object, whose fields override the others.
    pub card_text: Option<String>,
    /// The project's folder. Default: the server's.
    pub cwd: Option<String>,
}

impl SubmitRequirement {
    /// Submits `card`.
    pub fn new(card: Draft) -> Self {
        Self { card, ..Self::default() }
    }
}

/// The ruling on a card.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct SubmitReply {
    /// The card's risk tier.
    pub tier: Tier,
    /// What is wrong with it, one line each. A line that starts with `WARN:` blocks nothing.
    #[schemars(extend("items" = { "type": ["string", "object"] }))]
    pub findings: Vec<String>,
    /// The same findings, with their codes and next steps.
    pub details: Vec<Finding>,
    /// The sensitive paths that the scope reaches.
    pub sensitive: Vec<String>,
    /// The card as it was accepted. Absent if it was rejected.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub card: Option<Card>,
    /// The session with the card in force. Absent if it was rejected.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<StatusReply>,
    /// Why it was rejected.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl Tool for SubmitRequirement {
    const NAME: &'static str = "flow_submit_requirement";
    type Reply = SubmitReply;
}

impl Run<SubmitReply> for SubmitRequirement {
    const EFFECT: Effect = Effect::Records;

    fn parse(fields: Map<String, Value>) -> Result<Self> {
        // Read alone first, since an error inside a flattened type loses its place.
        arguments::<Draft>(fields.clone())?;
        arguments(fields)
    }

    fn failure(reply: &SubmitReply) -> Option<Finding> {
        worst(&reply.details)
    }

    fn run(self, gate: &Gate) -> Result<SubmitReply> {
        let (card, Review { tier, sensitive, findings }) = self.review(gate)?;
        let rejection = worst(&findings);
        if rejection.is_none() {
            gate.make_way_for(&card)?;
            gate.widen_for(&card)?;
        }
        let stream = gate.stream();
        let mut ledger = gate.write(Channel::Agent)?;
        let mut session = ledger.session(&stream, &card.env.root)?;
        if !findings.is_empty() {
            ledger.remark(&stream, &Remark::CardFinding(Listed::of(&findings)))?;
        }
        if rejection.is_some() {
            ledger.remark(&stream, &Remark::Blocked { tier })?;
        } else {
            ledger.accept(&mut session, card, tier)?;
        }
        ledger.commit()?;
        let line =
            |it: &Finding| format!("{}{it} {}", if it.blocks() { "" } else { "WARN: " }, it.next);
        let state = rejection.is_none().then(|| StatusReply::of(gate, &session));
        Ok(SubmitReply {
            tier,
            findings: findings.iter().map(line).collect(),
            details: findings,
            sensitive: sensitive
                .iter()
                .take(MAX_SENSITIVE_LISTED)
                .map(ToString::to_string)
                .collect(),
            card: state.as_ref().and_then(|state| state.card.clone()),
            state,
            reason: rejection.map(|finding| finding.to_string()),
        })
    }
}

impl SubmitRequirement {
    fn review(self, gate: &Gate) -> Result<(Card, Review)> {
        let (draft, extra) = self.draft()?;
        let here = gate.locate(self.cwd.as_deref())?;
        let mut ledger = gate.read()?;
        let conversation = ledger.conversation(&gate.stream())?;
        let recorded = ledger.messages(&gate.stream())?;
        drop(ledger);
        let here = in_open_task(gate, &conversation, here)?;
        let session = gate.as_it_stands(&conversation, &here.root)?;
        let tree = gate.tree(&here.root)?;
        let (now, scan) = tree.take_baseline(&[])?;
        let task = session.open_task();
        let files =
            tree.pair(task.map_or(now.snapshot, |task| task.baseline.snapshot), now.snapshot);
        let policy = Policy::nearest(&files, Age::Old, &here.folder)?;

        let scope = Scope::new(&here.folder, &draft.scope).unwrap_or_default();
        let mut existing = scan.ignored;
        for stem in scope.stems() {
            existing.extend(files.paths(Age::New, &stem)?);
        }
        let said = gate.quotable(&here.root, [self.user_messages, recorded].concat())?;
        let env = Env::new(
            now.head.map(|head| head.commit),
            here.path().display().to_string(),
            here.root,
            here.folder,
        );
        let card = Card::new(draft, env, extra);
        let around = Surroundings {
            messages: &said.messages,
            is_from_hook: said.is_from_hook,
            existing: &existing,
            policy: &policy,
            redactor: &gate.shared.redactor,
        };
        let mut review = card::review(&card, &around);
        review.findings.extend(entries_leaving(&tree, &scope).into_iter().chain(said.warning));
        Ok((card, review))
    }

    /// The card with `cardText` laid over it, and the keys of `cardText`.
    fn draft(&self) -> Result<(Draft, Map<String, Value>)> {
        let text = self.card_text.as_deref().filter(|text| !text.trim().is_empty());
        let written = text.map(card::parse_text).transpose()?.unwrap_or_default();
        let mut fields = json!(self.card).as_object().cloned().unwrap_or_default();
        fields.extend(written.clone().into_iter().filter(|(_, value)| !value.is_null()));
        if json!(fields).to_string().len() > MAX_CARD_BYTES {
            return Err(Error::new(
                Code::TooLarge,
                "card",
                "It is longer than 256 KiB.",
                "Say it more briefly.",
            ));
        }
        let mut draft: Draft = arguments(fields)?;
        draft.confirmed |= self.card.confirmed;
        draft.activation |= self.card.activation;
        Ok((draft, written))
    }
}

/// A folder inside an open task's tree stays in it, even if it has become a repository.
fn in_open_task(gate: &Gate, conversation: &Conversation, here: Location) -> Result<Location> {
    for root in conversation.roots() {
        if let Some(inside) = here.under(root)
            && gate.as_it_stands(conversation, root)?.open_task().is_some()
        {
            return Ok(inside);
        }
    }
    Ok(here)
}
