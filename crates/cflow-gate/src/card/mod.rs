//! The task card: what the user asked for, where the work may happen, and how it is checked.

mod quote;
mod review;
mod sensitive;
mod step;
mod text;

use cflow_core::{Code, Digest, Finding, Kind, RepoPath, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub use review::{Review, Surroundings, review};
pub use sensitive::is_sensitive;
pub use step::{StepPart, TaskStep};
pub use text::parse as parse_text;

use crate::change::Change;
use crate::policy::Policy;
use crate::scope::Scope;

/// How much a card puts at risk. It decides which fields the card needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Tier {
    /// The scope is empty.
    ReadOnly,
    /// The scope has one entry.
    SingleFile,
    /// The scope has several entries.
    CrossModule,
    /// The scope reaches a sensitive path.
    Sensitive,
}

impl Tier {
    /// The tier of a card with the entries `scope`.
    pub(crate) fn of(scope: &[String], is_sensitive: bool) -> Self {
        match scope.len() {
            0 => Self::ReadOnly,
            _ if is_sensitive => Self::Sensitive,
            1 => Self::SingleFile,
            _ => Self::CrossModule,
        }
    }
}

/// A place in the code that the card points to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Place {
    /// The file.
    pub path: String,
    /// The line in it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u64>,
}

impl Place {
    /// Line `line` of the file `path`.
    pub fn new(path: impl Into<String>, line: u64) -> Self {
        Self { path: path.into(), line: Some(line) }
    }
}

/// How the work is checked.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Verify {
    /// A shell command that runs the tests, such as `cargo test`.
    pub cmd: String,
}

/// The fields of a card that its author fills in.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Draft {
    /// What the work is to achieve.
    pub goal: String,
    /// The user's own words that ask for it, copied exactly.
    pub quote: String,
    /// The files, folders and globs that may change, relative to `cwd`. Include the tests.
    pub scope: Vec<String>,
    /// How one can tell that the work is done.
    pub acceptance: Vec<String>,
    /// Where the work starts. Needed when the scope has several entries.
    pub files: Vec<Place>,
    /// The command that runs the tests. Without it, the policy's or a detected one is used.
    pub verify: Verify,
    /// What kind of change this is.
    pub kind: Kind,
    /// What is not yet known.
    pub unknowns: Vec<String>,
    /// What is assumed in place of the unknowns.
    pub assumptions: Vec<String>,
    /// How the work splits between agents, if it does.
    pub parallel_plan: String,
    /// The user has agreed to a scope that reaches sensitive paths.
    pub confirmed: bool,
    /// From now on, this session's cards need a scope, acceptance criteria and a verify command.
    pub activation: bool,
}

impl Draft {
    /// The verify command, unless it is blank.
    pub fn command(&self) -> Option<&str> {
        Some(self.verify.cmd.trim()).filter(|command| !command.is_empty())
    }

    /// What an activated session still needs from this card.
    pub(crate) fn activation_gaps(&self) -> Vec<String> {
        let fields = [
            ("scope", self.scope.is_empty()),
            ("acceptance", self.acceptance.is_empty()),
            ("verify.cmd", self.command().is_none()),
        ];
        fields.into_iter().filter(|(_, missing)| *missing).map(|(name, _)| name.into()).collect()
    }
}

/// Where a card was written.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Env {
    /// The commit that was checked out, if any.
    pub git_head: Option<String>,
    /// The card's folder: scope entries are relative to it, and its command runs in it.
    pub project: String,
    /// The root of the work tree.
    pub root: String,
    /// The card's folder, from the root.
    #[schemars(with = "String")]
    pub folder: RepoPath,
    /// Present if the card is a flow's step, whose terms a person wrote.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub from_flow: bool,
    /// Which step that is. The schemas of the gate's tools omit it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(skip)]
    pub step: Option<TaskStep>,
}

impl Env {
    /// The folder `project`, which is `folder` in the work tree at `root`.
    pub fn new(git_head: Option<String>, project: String, root: String, folder: RepoPath) -> Self {
        Self { git_head, project, root, folder, from_flow: false, step: None }
    }
}

/// An accepted card.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Card {
    /// What its author filled in.
    #[serde(flatten)]
    pub draft: Draft,
    /// Where it was written.
    pub env: Env,
    /// The keys of `cardText` that cflow does not know.
    #[serde(flatten)]
    pub extra: Map<String, Value>,
}

impl Card {
    /// A card in `env`. Of `extra`, only keys that are not a card's own are kept.
    pub fn new(draft: Draft, env: Env, extra: Map<String, Value>) -> Self {
        let mut card = Self { draft, env, extra: Map::new() };
        let own = serde_json::to_value(&card).unwrap_or_default();
        card.extra = extra.into_iter().filter(|(key, _)| own.get(key).is_none()).collect();
        card
    }

    /// The part of the card that the work is held to.
    pub fn terms(&self) -> Terms {
        Terms {
            folder: self.env.folder.clone(),
            scope: self.draft.scope.clone(),
            acceptance: self.draft.acceptance.clone(),
            command: self.draft.command().map(str::to_owned),
            kind: self.draft.kind,
            from_flow: self.env.from_flow,
        }
    }
}

/// What a task is held to. The first dispatch fixes it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Terms {
    /// The card's folder, from the root.
    pub folder: RepoPath,
    /// The scope entries.
    pub scope: Vec<String>,
    /// The acceptance criteria.
    pub acceptance: Vec<String>,
    /// The verify command, if the card gives one.
    pub command: Option<String>,
    /// The kind of change.
    pub kind: Kind,
    /// Whether they are a flow's, and so a person's word.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub from_flow: bool,
}

/// An entry that widens a scope.
pub struct Addition {
    /// As the card has it.
    pub entry: String,
    path: RepoPath,
    scope: Scope,
}

impl Addition {
    /// Whether it needs no person: it adds only docs or tests, and none of `changes` is among them.
    pub fn is_harmless(&self, policy: &Policy, changes: &[Change]) -> bool {
        policy.is_docs_or_tests(&self.path)
            && !changes.iter().any(|change| self.scope.contains(&change.path))
    }
}

/// The card that records a flow's step with `terms`, and its tier. Nobody asked for it in
/// words, so it has no quote.
pub fn step_card(terms: Terms, goal: String, mut env: Env) -> (Card, Tier) {
    env.from_flow = true;
    let tier = Tier::of(&terms.scope, false);
    let draft = Draft {
        goal,
        scope: terms.scope,
        acceptance: terms.acceptance,
        verify: Verify { cmd: terms.command.unwrap_or_default() },
        kind: terms.kind,
        ..Draft::default()
    };
    (Card::new(draft, env, Map::new()), tier)
}

impl Terms {
    /// The scope, ready to match.
    pub fn scope(&self) -> Result<Scope> {
        Scope::new(&self.folder, &self.scope)
    }

    /// The scope entries that reach further than `agreed`.
    pub fn entries_beyond(&self, agreed: &Scope) -> Result<Vec<Addition>> {
        let mut additions = Vec::new();
        for entry in &self.scope {
            let scope = Scope::new(&self.folder, std::slice::from_ref(entry))?;
            if let Some(path) = scope.beyond(agreed).pop() {
                additions.push(Addition { entry: entry.clone(), path, scope });
            }
        }
        Ok(additions)
    }

    /// A hold, if these terms ask for less than `agreed` did or cannot be compared with them.
    pub fn loosened_from(&self, agreed: &Self, task: Digest) -> Result<Option<Finding>> {
        let mut ways = self.ways_looser_than(agreed)?;
        if self.kind != agreed.kind {
            let (was, now) = (agreed.kind, self.kind);
            let way = way(format!("the kind was `{was}` and is now `{now}`"))
                .with_variant("kind-differs")
                .with_field("agreed", was)
                .with_field("declared", now);
            // These kinds let no behaviour through unproved, so it is enough that the user is told.
            let holds_no_behaviour = matches!(now, Kind::Chore | Kind::Docs | Kind::Tests);
            if ways.is_empty() && was == Kind::Change && holds_no_behaviour {
                let message = format!(
                    "Since the first dispatch, {}: the program behaves as it did.",
                    way.message
                );
                let next = "Check that this is what was asked for.";
                let note = Finding::new(Code::KindChanged, "card", message, next);
                return Ok(Some(note.with_variant("kind-changed").with_causes([&way])));
            }
            ways.push(way);
        }
        if ways.is_empty() {
            return Ok(None);
        }
        let listed = Vec::from_iter(ways.iter().map(|way| way.message.as_str())).join("; ");
        let message = format!("Since the first dispatch, {listed}.");
        let next = "Submit the earlier card again, or ask the user to run `cflow-cli approve`.";
        let hold = Finding::new(Code::CardLoosened, "card", message, next)
            .with_variant("card-loosened")
            .with_causes(&ways);
        Ok(Some(hold.releasable(Digest::of_json(&(task, self)))))
    }

    /// How the scope, the criteria and the command differ from those `agreed`.
    fn ways_looser_than(&self, agreed: &Self) -> Result<Vec<Finding>> {
        let mut ways = Vec::new();
        for path in self.scope()?.beyond(&agreed.scope()?) {
            let way = way(format!("the scope adds `{path}`"));
            ways.push(way.with_variant("scope-adds").with_field("path", path.to_string()));
        }
        for line in agreed.acceptance.iter().filter(|line| !self.acceptance.contains(line)) {
            let way = way(format!("the criterion \"{line}\" is gone"));
            ways.push(way.with_variant("criterion-gone").with_field("said", line));
        }
        if (&self.command, &self.folder) != (&agreed.command, &agreed.folder) {
            let [was, now] = [agreed, self].map(|terms| {
                let command = terms.command.as_deref().unwrap_or("the default");
                format!("`{command}` in `{}`", terms.folder)
            });
            ways.push(
                way(format!("the verify command was {was} and is now {now}"))
                    .with_variant("command-differs")
                    .with_field("was", &agreed.command)
                    .with_field("wasIn", agreed.folder.to_string())
                    .with_field("now", &self.command)
                    .with_field("nowIn", self.folder.to_string()),
            );
        }
        Ok(ways)
    }
}

/// One way in which a card was loosened, as a clause of the finding that lists them all.
fn way(clause: String) -> Finding {
    Finding::new(Code::CardLoosened, "", clause, "")
}
