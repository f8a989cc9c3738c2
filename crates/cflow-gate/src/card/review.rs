//! Decides a card's tier, and whether it is good enough for that tier.

use cflow_audit::Redactor;
use cflow_core::{Code, Finding, Pattern, RepoPath};

use super::{Card, Draft, Tier, quote};
use crate::policy::Policy;
use crate::scope::Scope;

const FILLER: &[&str] = &[
    "fixme",
    "n/a",
    "placeholder",
    "tba",
    "tbc",
    "tbd",
    "todo",
    "xxx",
    "待定",
    "待补充",
    "待确认",
    "待填",
    "略",
];

/// What the review needs to know beside the card.
pub struct Surroundings<'a> {
    /// What the user has said.
    pub messages: &'a [String],
    /// Whether a prompt hook heard `messages`, so that the agent can add none.
    pub is_from_hook: bool,
    /// What the work tree holds where the scope points, so that naming a folder hides nothing.
    pub existing: &'a [RepoPath],
    /// The project's policy.
    pub policy: &'a Policy,
    /// Knows secrets when it sees them.
    pub redactor: &'a Redactor,
}

/// The ruling on a card. It is accepted unless a finding blocks.
#[derive(Clone, Debug)]
pub struct Review {
    /// How much the card puts at risk.
    pub tier: Tier,
    /// The sensitive paths that the scope reaches.
    pub sensitive: Vec<RepoPath>,
    /// Everything that is wrong with it, and warnings.
    pub findings: Vec<Finding>,
}

/// Reviews `card`, reporting every problem at once.
pub fn review(card: &Card, around: &Surroundings) -> Review {
    let draft = &card.draft;
    let mut findings = Vec::new();
    let scope = Scope::new(&card.env.folder, &draft.scope).unwrap_or_else(|error| {
        findings.extend_from_slice(error.findings());
        Scope::default()
    });
    let whole_folder = draft.scope.iter().filter(|entry| {
        !entry.trim().is_empty() && RepoPath::parse(entry.trim()).is_some_and(|it| it.is_root())
    });
    findings.extend(whole_folder.map(|entry| Pattern::refuse_whole_folder(entry)));

    // A fixture is asked about once it is named or changed, and not for lying among the tests.
    let is_reached = |path: &&RepoPath| scope.contains(path) && !around.policy.is_fixture(path);
    let reached = scope.literals().chain(around.existing.iter().filter(is_reached));
    let mut sensitive: Vec<_> =
        reached.filter(|it| around.policy.is_sensitive(it)).cloned().collect();
    sensitive.sort();
    sensitive.dedup();
    let tier = Tier::of(&draft.scope, !sensitive.is_empty());

    findings.extend(missing_fields(draft, tier));
    findings.extend(filler(draft));
    if !draft.quote.trim().is_empty() {
        findings.extend(quote::check(&draft.quote, around));
    }
    findings.extend(secrets(card, around.redactor));
    if let Some(path) = sensitive.first().filter(|_| !draft.confirmed) {
        findings.push(Finding::new(
            Code::ConfirmationRequired,
            path,
            "The scope reaches this sensitive path, and `confirmed` is not true.",
            "Ask the user, then submit with `confirmed: true`; or narrow the scope.",
        ));
    }
    if is_wide(tier) && !draft.unknowns.is_empty() && draft.assumptions.is_empty() {
        findings.push(Finding::new(
            Code::UnknownsOpen,
            "assumptions",
            "The card lists unknowns and no assumptions.",
            "Say what you assume, or ask the user.",
        ));
    }
    Review { tier, sensitive, findings }
}

fn is_wide(tier: Tier) -> bool {
    matches!(tier, Tier::CrossModule | Tier::Sensitive)
}

fn missing_fields(draft: &Draft, tier: Tier) -> impl Iterator<Item = Finding> {
    let half_a_place = draft.files.iter().any(|it| it.path.trim().is_empty() || it.line.is_none());
    let places = "where the work starts, as `[{\"path\": \"src/lib.rs\", \"line\": 1}]`";
    [
        ("goal", draft.goal.trim().is_empty(), "what the work is to achieve"),
        ("quote", draft.quote.trim().is_empty(), "the user's own words"),
        ("acceptance", is_wide(tier) && draft.acceptance.is_empty(), "how to tell that it is done"),
        ("files", tier == Tier::CrossModule && draft.files.is_empty(), places),
        ("files", is_wide(tier) && half_a_place, places),
    ]
    .into_iter()
    .filter(|(_, missing, _)| *missing)
    .map(|(field, _, what)| {
        let message = "A card of this tier needs this field, filled in whole.";
        Finding::new(Code::CardIncomplete, field, message, format!("Give {what}."))
    })
}

fn filler(draft: &Draft) -> impl Iterator<Item = Finding> {
    let texts = [("goal", &draft.goal), ("quote", &draft.quote), ("verify.cmd", &draft.verify.cmd)];
    // A blank text is absent, which `missing_fields` judges. A blank item of a list is filler.
    let texts = texts.into_iter().filter(|(_, text)| !text.trim().is_empty());
    let criteria = draft.acceptance.iter().map(|line| ("acceptance", line));
    // `TODO` and `**` are real scope entries.
    let entries = draft.scope.iter().filter(|entry| is_template_slot(entry));
    let fields = texts.chain(criteria).chain(entries.map(|entry| ("scope", entry)));
    fields.filter(|(_, text)| is_filler(text)).map(|(field, text)| {
        let message = format!("`{text}` is filler.");
        Finding::new(Code::CardFiller, field, message, "Write what is really meant.")
    })
}

fn is_filler(text: &str) -> bool {
    let word = text.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
    word.is_empty() || FILLER.contains(&&*word) || is_template_slot(text)
}

/// `<the goal>` and `...`, as the card template has them.
fn is_template_slot(text: &str) -> bool {
    let text = text.trim();
    let inside = text.strip_prefix('<').and_then(|rest| rest.strip_suffix('>'));
    inside.is_some_and(|inside| !inside.contains(['<', '>'])) || matches!(text, "..." | "…")
}

/// These are stored and then used, so masking them would change what is run or matched.
fn secrets(card: &Card, redactor: &Redactor) -> impl Iterator<Item = Finding> {
    let entries = card.draft.scope.iter().map(|entry| ("scope", entry));
    let fields = [("verify.cmd", &card.draft.verify.cmd), ("cwd", &card.env.project)];
    let fields = fields.into_iter().chain(entries).filter(|(_, text)| redactor.finds_secret(text));
    fields.map(|(field, _)| crate::command::secret_in(field))
}
