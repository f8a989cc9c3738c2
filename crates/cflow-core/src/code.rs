//! The registry of diagnostic codes. A released code keeps its meaning and is never reused.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How much a finding weighs, lightest first.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Severity {
    /// Worth knowing; blocks nothing.
    Note,
    /// Only a person can tell.
    Hold,
    /// The check could not be made.
    Inconclusive,
    /// The work or the request is refused.
    Fail,
    /// The input or the store could not be read.
    BadInput,
}

macro_rules! codes {
    ($($severity:ident { $($variant:ident = $name:literal: $meaning:literal,)* })*) => {
        /// The stable name of an error or finding.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum Code {
            $($(#[doc = $meaning] #[serde(rename = $name)] $variant,)*)*
        }

        impl Code {
            /// Every code, in the order of the reference page.
            pub const ALL: &[Code] = &[$($(Code::$variant,)*)*];

            /// The name as it appears in JSON and in the terminal.
            pub fn as_str(self) -> &'static str {
                match self { $($(Code::$variant => $name,)*)* }
            }

            /// One sentence on when the code is given.
            pub fn meaning(self) -> &'static str {
                match self { $($(Code::$variant => $meaning,)*)* }
            }

            /// The weight of a finding with this code.
            pub fn severity(self) -> Severity {
                match self { $($(Code::$variant => Severity::$severity,)*)* }
            }
        }
    };
}

codes! {
    BadInput {
        BadUsage = "BAD_USAGE": "The command line could not be understood.",
        BadJson = "BAD_JSON": "The arguments are not one JSON object.",
        BadArgument = "BAD_ARGUMENT": "An argument is missing, too large or of the wrong type.",
        UnknownTool = "UNKNOWN_TOOL": "No tool has that name.",
        BadCardText = "BAD_CARD_TEXT": "`cardText` holds no readable `FLOW_CARD:` object.",
        BadPolicy = "BAD_POLICY": "`cflow.toml` has a syntax error, an unknown key or a bad value.",
        BadFolder = "BAD_FOLDER": "The folder does not exist, or cannot be a work tree.",
        BadRevision = "BAD_REVISION": "Git knows no such commit, or there is no repository to ask.",
        BadCheckpoint = "BAD_CHECKPOINT": "The text is not a checkpoint that cflow printed.",
        BadAuditKey = "BAD_AUDIT_KEY": "The audit key is unreadable or shorter than 16 characters.",
        GitMissing = "GIT_MISSING": "The folder is a git repository, and git could not be started.",
        GitFailed = "GIT_FAILED": "Git failed, or gave output that could not be read.",
        Io = "IO_ERROR": "A file could not be read or written.",
        TooLarge = "TOO_LARGE": "An input is past a stated limit of size or depth.",
        StoreUnavailable = "STORE_UNAVAILABLE": "The store cannot be opened or written.",
        StoreCorrupt = "STORE_CORRUPT": "The store is damaged. It is left as it is.",
        StoreForeign = "STORE_FOREIGN": "The store's file belongs to another program.",
        StoreNewer = "STORE_NEWER": "The store was written by a newer cflow.",
    }
    Fail {
        NoCard = "NO_CARD": "The session has no task card.",
        CardIncomplete = "CARD_INCOMPLETE": "The card lacks a field that its risk tier requires.",
        CardFiller = "CARD_FILLER": "A field of the card holds filler such as `TODO`.",
        QuoteTooShort = "QUOTE_TOO_SHORT": "The quote is too short to anchor the card.",
        QuoteNotFound = "QUOTE_NOT_FOUND": "The quote is in none of the user's messages.",
        BadScope = "BAD_SCOPE": "A scope entry is blank, absolute, a bad glob, or leaves its folder.",
        ConfirmationRequired = "CONFIRMATION_REQUIRED": "A sensitive scope or a bypass needs `confirmed: true`.",
        SecretInCommand = "SECRET_IN_COMMAND": "A command or path holds a literal secret.",
        CardStale = "CARD_STALE": "The card is more than four hours old.",
        QuotaSpent = "QUOTA_SPENT": "The task has used its five dispatches.",
        ActivationPending = "ACTIVATION_PENDING": "An activated session needs a scope, acceptance criteria and a verify command.",
        NoClaim = "NO_CLAIM": "A dispatch needs an unused claim.",
        NotDispatched = "NOT_DISPATCHED": "Nothing was dispatched, so there is no baseline to compare with.",
        NoTask = "NO_TASK": "The work tree has no task that the command could act on.",
        WrongFolder = "WRONG_FOLDER": "`cwd` is not in the work tree of the card.",
        NoEvidence = "NO_EVIDENCE": "The proof has not been run for this card.",
        StaleEvidence = "STALE_EVIDENCE": "The work tree changed after the proof was run.",
        Superseded = "SUPERSEDED": "The card, task or files changed while the call was running.",
        GaveUp = "GAVE_UP": "The agent reported that it could not do the task.",
        OutOfScope = "OUT_OF_SCOPE": "A path outside the scope changed.",
        LinkLeavesTree = "LINK_LEAVES_TREE": "A link points out of the work tree.",
        NothingChanged = "NOTHING_CHANGED": "The work tree is the same as its baseline.",
        WrongKind = "WRONG_KIND": "The change is not of the kind that the card names.",
        TestFailed = "TEST_FAILED": "A test fails that did not fail at the baseline.",
        VerifyFailed = "VERIFY_FAILED": "The verify command fails, and did not at the baseline.",
        NoWitness = "NO_WITNESS": "No test passes with the change and fails without it.",
        NeedsTerminal = "NEEDS_TERMINAL": "Only a person at a terminal may give this answer.",
        Declined = "DECLINED": "The person did not say yes.",
        NothingToDo = "NOTHING_TO_DO": "There is nothing to approve, rebase or undo.",
        UndoBlocked = "UNDO_BLOCKED": "Restoring a path would destroy bytes that are not saved.",
        WouldOverwrite = "WOULD_OVERWRITE": "An export would replace a file with other content.",
        AuditKeyRequired = "AUDIT_KEY_REQUIRED": "The chain is keyed, and its key was not given.",
        ChainBroken = "CHAIN_BROKEN": "An audit record was edited, removed, reordered, forged or cut off.",
    }
    Inconclusive {
        NoVerifyCommand = "NO_VERIFY_COMMAND": "No verify command was given, and none was detected.",
        TimedOut = "TIMED_OUT": "A run passed its time limit.",
        NoTestRan = "NO_TEST_RAN": "The verify command ran no test.",
        ReportCutShort = "REPORT_CUT_SHORT": "The runner stopped before every test had a result.",
        RunnerChanged = "RUNNER_CHANGED": "One run shows a known runner and another does not.",
        SanityFailed = "SANITY_FAILED": "The witnesses do not pass in the scratch tree, so their failure there shows nothing.",
        Flaky = "FLAKY": "A result flipped when the same tree was run again.",
        TreeUnsettled = "TREE_UNSETTLED": "Files kept changing while they were read or tested.",
        Cancelled = "CANCELLED": "The call was cancelled before it had an answer.",
    }
    Hold {
        OldTestFails = "OLD_TEST_FAILS": "A test, as it was at the baseline, fails on the new code.",
        TestVanished = "TEST_VANISHED": "A test ran at the baseline and no longer runs.",
        AlreadyFailing = "ALREADY_FAILING": "A test or command fails, as it did at the baseline.",
        PolicyChanged = "POLICY_CHANGED": "The change touches `cflow.toml`.",
        CardLoosened = "CARD_LOOSENED": "The card asks for less than it did at the first dispatch.",
        SensitivePath = "SENSITIVE_PATH": "A sensitive path changed under a card that was not confirmed.",
        Refactor = "REFACTOR": "The agent calls the change a refactor, which no test can show.",
        UnknownRunner = "UNKNOWN_RUNNER": "The only evidence comes from a command that the agent chose and cflow cannot read.",
        NewCodeUnproved = "NEW_CODE_UNPROVED": "The tests need the new code to load, and cflow cannot show that they run it.",
        NoArea = "NO_AREA": "Changed source is in none of the policy's areas, and no other command tests it.",
        ReviewRequired = "REVIEW_REQUIRED": "The policy asks for an auditor's review.",
        BaseMoved = "BASE_MOVED": "A pull or a branch switch moved the base under the task.",
        BypassRequested = "BYPASS_REQUESTED": "The agent asks a person to waive the control run.",
        ConfirmUndo = "CONFIRM_UNDO": "An undo was previewed and waits for a yes.",
    }
    Note {
        NoScope = "NO_SCOPE": "No scope applies, so any path may change.",
        CommitsNotJudged = "COMMITS_NOT_JUDGED": "The tree is dirty, so `check` compared it with `HEAD` and not with the default branch.",
        OutsideFolder = "OUTSIDE_FOLDER": "Changed source lies outside the folder in which the tests ran.",
        CwdIgnored = "CWD_IGNORED": "`cwd` is outside the card's work tree, and the card's folder was used.",
        UnknownsOpen = "UNKNOWNS_OPEN": "The card lists unknowns and no assumptions.",
        TestRemoved = "TEST_REMOVED": "A test was removed, renamed or skipped; its old form passes on the new code.",
        KnownFailing = "KNOWN_FAILING": "A test that the policy lists as failing failed.",
        ControlWaived = "CONTROL_WAIVED": "A person's bypass waived the control run.",
        Approved = "APPROVED": "A person released a finding.",
        VerdictReplaced = "VERDICT_REPLACED": "This verdict replaces a different one.",
        BadTriggerConfig = "BAD_TRIGGER_CONFIG": "`trigger-config.json` is unreadable, so the defaults apply.",
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

// A plain string, because the list grows and would swell every tool's schema.
impl JsonSchema for Code {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Code".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        String::json_schema(generator)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_code_reads_back_as_itself() {
        for &code in Code::ALL {
            let json = serde_json::Value::from(code.as_str());
            assert_eq!(serde_json::from_value::<Code>(json).unwrap(), code);
        }
    }
}
