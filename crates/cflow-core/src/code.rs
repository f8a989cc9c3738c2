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
        CflowTooOld = "CFLOW_TOO_OLD": "`min_version` in `cflow.toml` asks for a newer cflow.",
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
        StoreNewer = "STORE_NEWER": "The store, or a record or plan in it, was written by a newer cflow.",
        BadFlowFile = "BAD_FLOW_FILE": "The flow file is missing, or is not one YAML or JSON object.",
        BadFlowInput = "BAD_FLOW_INPUT": "The input of a run is not JSON, or breaks the flow's input contract.",
        BadManifest = "BAD_MANIFEST": "An agent's manifest has a missing or bad field.",
        CannotListen = "CANNOT_LISTEN": "A server's port is in use, or its address is not this machine's.",
        BadHookPayload = "BAD_HOOK_PAYLOAD": "A host gave its hook something that cflow cannot read.",
        BadHostConfig = "BAD_HOST_CONFIG": "A host's settings file cannot be read or merged with. It is left as it is.",
        HookCrashed = "HOOK_CRASHED": "A hook met a bug in cflow.",
        BridgeUnavailable = "BRIDGE_UNAVAILABLE": "The Bridge could not be started or reached.",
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
        WrongFolder = "WRONG_FOLDER": "`cwd` is not in the work tree of the card, or the call could be about several work trees.",
        NoEvidence = "NO_EVIDENCE": "The proof has not been run for this card.",
        StaleEvidence = "STALE_EVIDENCE": "The work tree changed after the proof was run.",
        Superseded = "SUPERSEDED": "The card, task or files changed while the call was running.",
        GaveUp = "GAVE_UP": "The agent reported that it could not do the task.",
        OutOfScope = "OUT_OF_SCOPE": "A path outside the scope changed.",
        LinkLeavesTree = "LINK_LEAVES_TREE": "A link points out of the work tree.",
        NothingChanged = "NOTHING_CHANGED": "The work tree is the same as its baseline.",
        WrongKind = "WRONG_KIND": "The change is not of the kind that the card or `--kind` names.",
        TestFailed = "TEST_FAILED": "A test fails that did not fail at the baseline.",
        VerifyFailed = "VERIFY_FAILED": "The verify command fails, and did not at the baseline.",
        LintFailed = "LINT_FAILED": "A lint check has a complaint that it did not have at the baseline.",
        NoWitness = "NO_WITNESS": "No test passes with the change and fails without it.",
        EditUntested = "EDIT_UNTESTED": "An edit lacks the evidence that `require` in the policy asks for.",
        HiddenTestsFail = "HIDDEN_TESTS_FAIL": "Some of the policy's hidden tests fail.",
        FileLeftOut = "FILE_LEFT_OUT": "The tests need a file that an isolated run or step cannot hand on, such as one that git ignores.",
        NeedsTerminal = "NEEDS_TERMINAL": "Only a person at a terminal may give this answer.",
        Declined = "DECLINED": "The person did not say yes.",
        NothingToDo = "NOTHING_TO_DO": "There is nothing to approve, rebase or undo.",
        UndoBlocked = "UNDO_BLOCKED": "Restoring a path would destroy bytes that are not saved.",
        WouldOverwrite = "WOULD_OVERWRITE": "An export would replace a file with other content.",
        AuditKeyRequired = "AUDIT_KEY_REQUIRED": "The chain is keyed, and its key was not given.",
        ChainBroken = "CHAIN_BROKEN": "An audit record was edited, removed, reordered, forged or cut off.",
        UnknownKey = "UNKNOWN_KEY": "A flow has a key that its form does not know.",
        BadValue = "BAD_VALUE": "A key of a flow is missing, or has a value of the wrong type or range.",
        StepKindRequired = "STEP_KIND_REQUIRED": "A step is not exactly one of `agent`, `run`, `flow`, `approval`, `extract`, `branch` and `value`.",
        CfDoesRequired = "CF_DOES_REQUIRED": "A capability or an agent step does not say what it does.",
        CfIdInvalid = "CF_ID_INVALID": "A capability's id is blank, too long, repeated or reserved, or the draft has `execution`.",
        CfEffectTypeInvalid = "CF_EFFECT_TYPE_INVALID": "An effect is not `file-read`, `file-write` or `command`.",
        CfEffectScopeInvalid = "CF_EFFECT_SCOPE_INVALID": "An effect's scope is not `workspace`.",
        CfEffectDescriptionRequired = "CF_EFFECT_DESCRIPTION_REQUIRED": "An effect has no description.",
        CfInputContractInvalid = "CF_INPUT_CONTRACT_INVALID": "A capability's input contract is not a self-contained JSON Schema.",
        CfOutputContractInvalid = "CF_OUTPUT_CONTRACT_INVALID": "A capability's output contract is not a self-contained JSON Schema.",
        CfFileReferencesLimit = "CF_FILE_REFERENCES_LIMIT": "A capability lists more than 100 files.",
        CfFilePathInvalid = "CF_FILE_PATH_INVALID": "A listed file is repeated, or is not a plain relative path.",
        CfVersionExists = "CF_VERSION_EXISTS": "That version of the capability is published with other content.",
        UnknownCf = "UNKNOWN_CF": "A step calls a capability that is not built in, published or in the flow.",
        FlowIdInvalid = "FLOW_ID_INVALID": "A flow's id is blank or too long, or has `@`, a slash or a control character.",
        FlowEmpty = "FLOW_EMPTY": "The flow has no steps.",
        FlowInvalidConcurrency = "FLOW_INVALID_CONCURRENCY": "`maxConcurrency` is not a whole number from 1 to 1024.",
        FlowInvalidDispatchLimit = "FLOW_INVALID_DISPATCH_LIMIT": "`maxNodeDispatches` is not a positive whole number.",
        FlowNodeKindInvalid = "FLOW_NODE_KIND_INVALID": "A node is not a `cf-call`, `branch`, `join` or `output`.",
        FlowNodeIdRequired = "FLOW_NODE_ID_REQUIRED": "A step has no usable id.",
        FlowDuplicateNode = "FLOW_DUPLICATE_NODE": "Two steps have the same id.",
        FlowInputContractInvalid = "FLOW_INPUT_CONTRACT_INVALID": "The input contract of a flow or step is not a self-contained JSON Schema.",
        FlowOutputContractInvalid = "FLOW_OUTPUT_CONTRACT_INVALID": "The output contract of a step is not a self-contained JSON Schema.",
        FlowRecursive = "FLOW_RECURSIVE": "A flow runs itself as a step, directly or through others.",
        ToolInputInvalid = "TOOL_INPUT_INVALID": "`toolInput` is missing or wrong on a built-in tool, or is given to another step.",
        SourceNotUpstream = "SOURCE_NOT_UPSTREAM": "A step reads the output of a step that does not come before it.",
        FlowNoEntry = "FLOW_NO_ENTRY": "No edge leaves `$entry`.",
        FlowEdgeOutcomeInvalid = "FLOW_EDGE_OUTCOME_INVALID": "An edge's outcome is not `completed`, `failed` or `branch-case`, or cannot occur.",
        FlowEdgeIdRequired = "FLOW_EDGE_ID_REQUIRED": "An edge has no id.",
        FlowDuplicateEdge = "FLOW_DUPLICATE_EDGE": "Two edges have the same id.",
        BadEdgeFrom = "BAD_EDGE_FROM": "An edge or `needs` starts at a step that does not exist.",
        BadEdgeTo = "BAD_EDGE_TO": "An edge or `on_failure` leads to a step that does not exist.",
        NonTerminatingPath = "NON_TERMINATING_PATH": "The steps form a cycle.",
        UnreachableNode = "UNREACHABLE_NODE": "No path leads from the entry to a step.",
        FlowNoOutput = "FLOW_NO_OUTPUT": "The flow has no output node.",
        OutputMustBeTerminal = "OUTPUT_MUST_BE_TERMINAL": "An edge leaves an output node.",
        NonTerminalNode = "NON_TERMINAL_NODE": "No edge leaves a node that is not an output.",
        BranchCasesRequired = "BRANCH_CASES_REQUIRED": "A branch has no cases.",
        BranchCaseIdsInvalid = "BRANCH_CASE_IDS_INVALID": "A branch has a blank or repeated case.",
        BranchConditionRequired = "BRANCH_CONDITION_REQUIRED": "A branch has no way to decide, or a case lacks its prose.",
        BranchConditionInvalid = "BRANCH_CONDITION_INVALID": "A branch's `cond` is not an expression.",
        BranchCasesIncomplete = "BRANCH_CASES_INCOMPLETE": "A case has no edge, or a branch has an edge without a case.",
        BranchEdgeSourceRequired = "BRANCH_EDGE_SOURCE_REQUIRED": "An edge with a case starts at a step that is no branch.",
        UnknownBranchCase = "UNKNOWN_BRANCH_CASE": "An edge, `when` or a default names a case that the branch does not have.",
        ResourceRequirementIdRequired = "RESOURCE_REQUIREMENT_ID_REQUIRED": "A resource requirement has no id.",
        DuplicateResourceRequirement = "DUPLICATE_RESOURCE_REQUIREMENT": "Two resource requirements have the same id.",
        ResourceTypeRequired = "RESOURCE_TYPE_REQUIRED": "A resource requirement has no type.",
        ResourceBindingRequired = "RESOURCE_BINDING_REQUIRED": "A required resource is not bound.",
        ResourceBindingDuplicate = "RESOURCE_BINDING_DUPLICATE": "A resource profile binds one requirement twice.",
        ResourceBindingUnknownRequirement = "RESOURCE_BINDING_UNKNOWN_REQUIREMENT": "A resource profile binds a requirement that the flow does not have.",
        ResourceTypeMismatch = "RESOURCE_TYPE_MISMATCH": "A resource is not of the type that the flow requires.",
        NotFound = "NOT_FOUND": "There is no such flow, version, draft, run, step or profile.",
        FlowDraftStale = "FLOW_DRAFT_STALE": "The draft was saved elsewhere since this revision was read.",
        TestRequired = "TEST_REQUIRED": "No run of exactly this flow, with these agents, has completed.",
        PlanHashMismatch = "PLAN_HASH_MISMATCH": "A stored plan, program or profile is not what its hash says.",
        LedgerBroken = "LEDGER_BROKEN": "An event or a value of a run was edited, removed or reordered.",
        RunBusy = "RUN_BUSY": "Another process is driving the run.",
        LeaseLost = "LEASE_LOST": "Another process took the run over, so this one stopped.",
        RunNotRunning = "RUN_NOT_RUNNING": "The run has ended.",
        NotWaiting = "NOT_WAITING": "No step of the run waits for that answer.",
        StepAmbiguous = "STEP_AMBIGUOUS": "Several steps wait, and the answer names none.",
        RunCancelled = "RUN_CANCELLED": "The run was cancelled.",
        StepFailed = "STEP_FAILED": "A step's executor reported a failure.",
        CommandFailed = "COMMAND_FAILED": "A command step ended with a status other than 0, or could not start.",
        StepTimedOut = "STEP_TIMED_OUT": "A step passed its time limit.",
        StepAbandoned = "STEP_ABANDONED": "A person gave up an interrupted step.",
        StepLimitExceeded = "STEP_LIMIT_EXCEEDED": "The run used all of `maxNodeDispatches` before it had a result.",
        BudgetExceeded = "BUDGET_EXCEEDED": "The run used its budget of time, tokens or cost.",
        ValueTooLarge = "VALUE_TOO_LARGE": "A step's input or output is past the limit of size or depth.",
        CfInputContractFailed = "CF_INPUT_CONTRACT_FAILED": "A step's input breaks its contract.",
        CfOutputContractFailed = "CF_OUTPUT_CONTRACT_FAILED": "A step's output breaks its contract.",
        EachNotAList = "EACH_NOT_A_LIST": "The source of `each` is not a list.",
        RoundsExhausted = "ROUNDS_EXHAUSTED": "A repeated flow had its last round, and `until` does not hold.",
        BranchNoMatch = "BRANCH_NO_MATCH": "No case of a branch matched, and it has no default.",
        ApprovalRejected = "APPROVAL_REJECTED": "A person rejected the step.",
        NoTerminalOutput = "NO_TERMINAL_OUTPUT": "Every route ended without reaching an output.",
        RuntimeNotFound = "RUNTIME_NOT_FOUND": "No agent or executor has that name.",
        RuntimeUnavailable = "RUNTIME_UNAVAILABLE": "The agent is disabled, or its program cannot be started.",
        RateLimited = "RATE_LIMITED": "The agent's provider asked it to slow down.",
        AgentUntrusted = "AGENT_UNTRUSTED": "The agent's manifest comes from the project, and `agents trust` has not accepted it as it is.",
        AgentSignedOut = "AGENT_SIGNED_OUT": "The agent needs its user to sign in.",
        AgentCrashed = "AGENT_CRASHED": "The agent ended, or broke the protocol, before it had answered.",
        AgentFailed = "AGENT_FAILED": "The agent reported an error, refused, or stopped short.",
        RuntimeJsonInvalid = "RUNTIME_JSON_INVALID": "An agent's answer holds no JSON, even after a repair turn.",
        RuntimeOutputLimitExceeded = "RUNTIME_OUTPUT_LIMIT_EXCEEDED": "An agent or a command printed more than its limit.",
        UndeclaredWrite = "UNDECLARED_WRITE": "A step without write effects changed the workspace.",
        GateRefused = "GATE_REFUSED": "A gated step used all its attempts without a pass.",
        ReviewRejected = "REVIEW_REJECTED": "The reviewing agent rejected the change.",
        TreeBusy = "TREE_BUSY": "Another task has unproved changes in the work tree. Finish it, or close it with `cflow-cli cancel`.",
        MergeConflict = "MERGE_CONFLICT": "An isolated step's change clashes with what the work tree now holds.",
        NotFromAStep = "NOT_FROM_A_STEP": "A step of a flow may not publish, trust, or answer for a person.",
        RuntimeProposalInvalid = "RUNTIME_PROPOSAL_INVALID": "The assistant's answer is no usable stage list, or holds edges, hashes or versions.",
        RuntimeProposalUngrounded = "RUNTIME_PROPOSAL_UNGROUNDED": "A proposed stage quotes words that are too few, or are in no attachment.",
        RuntimeProposalUnquoted = "RUNTIME_PROPOSAL_UNQUOTED": "A proposed stage quotes no attachment.",
        TokenRequired = "TOKEN_REQUIRED": "A request to the workbench lacks this launch's token.",
        ForeignRequest = "FOREIGN_REQUEST": "A request to the workbench names another host, or comes from another site.",
        UnsupportedFormat = "UNSUPPORTED_FORMAT": "The file's extension names no format that cflow reads.",
        FormatMismatch = "FORMAT_MISMATCH": "The file is not what its extension says.",
        PathOutsideWorkspace = "PATH_OUTSIDE_WORKSPACE": "The document is not in the workspace.",
        NotRegularFile = "NOT_REGULAR_FILE": "The document is a link, lies behind one, or is no regular file.",
        Enoent = "ENOENT": "There is no such document, or a folder or glob has none.",
        FileTooLarge = "FILE_TOO_LARGE": "The document is larger than 50 MiB.",
        FileChanged = "FILE_CHANGED": "The document changed while it was read.",
        InvalidEncoding = "INVALID_ENCODING": "The text file is not in the encoding that was named or found.",
        Encrypted = "ENCRYPTED": "The document needs a password.",
        NoTextLayer = "NO_TEXT_LAYER": "The document is empty or scanned, or its text cannot be read.",
        DocumentLimit = "DOCUMENT_LIMIT": "There are too many files, or a document has too many parts, cells or pages, or entities of its own.",
        OutputLimit = "OUTPUT_LIMIT": "The text of a document, or of all together, is past 16 MiB.",
        ParseTimeout = "PARSE_TIMEOUT": "The document was not read in 60 seconds.",
        ParseFailed = "PARSE_FAILED": "The document is damaged or cut short.",
        WorkerExit = "WORKER_EXIT": "The process that parses a document could not start, or died.",
        AllFilesFailed = "ALL_FILES_FAILED": "An extraction read none of its files.",
        SomeFilesFailed = "SOME_FILES_FAILED": "An extraction that demands all its files missed some.",
        NoHost = "NO_HOST": "No agent host was named, and none was found.",
        SetupBroken = "SETUP_BROKEN": "`doctor` found something that keeps the gate from working.",
        DangerousCommand = "DANGEROUS_COMMAND": "`CARLOS_FLOW_BLOCK_DANGEROUS` is set, and the verify command is on its list.",
        ReceiptAltered = "RECEIPT_ALTERED": "What a receipt states is not what its evidence gives.",
        ReceiptOtherTree = "RECEIPT_OTHER_TREE": "A receipt is about another tree than the checkout, or another base than was asked for.",
        ReceiptOtherPolicy = "RECEIPT_OTHER_POLICY": "A receipt was made under another policy than the one that applies.",
        ReceiptNotReproduced = "RECEIPT_NOT_REPRODUCED": "A receipt's check was made again, and gave another result.",
    }
    Inconclusive {
        NoVerifyCommand = "NO_VERIFY_COMMAND": "No verify command was given, and none was detected.",
        TimedOut = "TIMED_OUT": "A run passed its time limit.",
        NoTestRan = "NO_TEST_RAN": "The verify command ran no test.",
        ReportCutShort = "REPORT_CUT_SHORT": "The runner stopped before every test had a result.",
        RunnerChanged = "RUNNER_CHANGED": "One run shows a known runner and another does not.",
        SanityFailed = "SANITY_FAILED": "The witnesses do not pass in the scratch tree, so their failure there shows nothing.",
        InstallFailed = "INSTALL_FAILED": "The command that installs the dependencies fails.",
        DependenciesStale = "DEPENDENCIES_STALE": "A lock file changed, and the installed packages are of other versions.",
        StaleBuild = "STALE_BUILD": "The tests load ignored files that are built from changed code, and nothing builds them again.",
        Flaky = "FLAKY": "A result flipped when the same tree was run again.",
        TreeUnsettled = "TREE_UNSETTLED": "Files kept changing while they were read or tested.",
        SandboxUnavailable = "SANDBOX_UNAVAILABLE": "A `sandbox` or a `wrap` was asked for and cannot be had, so nothing was run.",
        Cancelled = "CANCELLED": "The call was cancelled before it had an answer.",
        ReceiptOtherRelease = "RECEIPT_OTHER_RELEASE": "A receipt is from another release of cflow, whose rules this one cannot apply.",
    }
    Hold {
        OldTestFails = "OLD_TEST_FAILS": "A test, as it was at the baseline, fails on the new code.",
        TestVanished = "TEST_VANISHED": "A test ran at the baseline and no longer runs.",
        AlreadyFailing = "ALREADY_FAILING": "A test or command fails, as it did at the baseline.",
        FailsEitherWay = "FAILS_EITHER_WAY": "A test or command fails with the change and without it, and nothing shows whether the cause is the same.",
        SettingsLoosened = "SETTINGS_LOOSENED": "The change lowers a coverage floor, or passes a check only under its new settings.",
        Suppressed = "SUPPRESSED": "A check that failed at the baseline passes only because the change silences it.",
        SnapshotRewritten = "SNAPSHOT_REWRITTEN": "The verify command rewrites what the tests expect, so they cannot fail.",
        NeedsIgnoredFile = "NEEDS_IGNORED_FILE": "The change needs a file that git ignores, so it would break in a clone.",
        UntestedChange = "UNTESTED_CHANGE": "Git has a staged or committed change that the work tree does not show, so no test saw it.",
        PolicyChanged = "POLICY_CHANGED": "The change touches `cflow.toml`, or a file through which a host calls the gate.",
        UnfinishedWork = "UNFINISHED_WORK": "A test or command fails with and without the change, and an earlier turn's unproved edits may be the cause.",
        CardLoosened = "CARD_LOOSENED": "The card asks for less than it did at the first dispatch.",
        SensitivePath = "SENSITIVE_PATH": "A sensitive path changed under a card that was not confirmed.",
        Unwitnessed = "UNWITNESSED": "Behaviour was edited, no test shows it, and nobody has said whether it is meant to change.",
        Refactor = "REFACTOR": "The agent calls the change a refactor, which no test can show.",
        UnknownRunner = "UNKNOWN_RUNNER": "The only evidence comes from a command that the agent chose and cflow cannot read.",
        NewCodeUnproved = "NEW_CODE_UNPROVED": "The tests need the new code to load, and cflow cannot show that they run it.",
        EditUnmapped = "EDIT_UNMAPPED": "The policy has `require`, and cflow cannot tell whether an edit meets it.",
        HardCoded = "HARD_CODED": "The code answers a test's own input with the value that the test expects.",
        CodeKnowsTests = "CODE_KNOWS_TESTS": "The code asks whether it is under test, equals anything, counts its calls or patches a test tool.",
        WitnessRunsNothing = "WITNESS_RUNS_NOTHING": "The witness runs none of the changed code, and reads its text.",
        WitnessChecksNothing = "WITNESS_CHECKS_NOTHING": "The witness would accept any result of the new code.",
        TestEmptied = "TEST_EMPTIED": "An old test is left with no assertion that can fail.",
        ConflictMarkers = "CONFLICT_MARKERS": "The change leaves the markers of a merge conflict in a file.",
        SecretAdded = "SECRET_ADDED": "An added line holds what looks like a key, a token or a password.",
        TesterDisagrees = "TESTER_DISAGREES": "Tests that a step's tester wrote from the request fail on the change.",
        NoArea = "NO_AREA": "Changed source is in none of the policy's areas, and no other command tests it.",
        ReviewRequired = "REVIEW_REQUIRED": "The policy asks for an auditor's review.",
        BaseMoved = "BASE_MOVED": "A pull or a branch switch moved the base under the task.",
        BypassRequested = "BYPASS_REQUESTED": "The agent asks a person for a bypass: a pass without a test that fails on the old code.",
        ConfirmUndo = "CONFIRM_UNDO": "An undo was previewed and waits for a yes.",
        ApprovalRequired = "APPROVAL_REQUIRED": "A step of the run waits for a person's yes or no.",
        NeedsReconciliation = "NEEDS_RECONCILIATION": "A step with effects was interrupted, and only a person can tell what it did.",
        TreeQueued = "TREE_QUEUED": "A gated step of a batch waits until another task has left the work tree.",
        WorkersUnreachable = "WORKERS_UNREACHABLE": "The server that carries steps to workers cannot be used.",
        RemoteUnreachable = "REMOTE_UNREACHABLE": "The git remote through which steps travel to workers cannot be used.",
        NoWorker = "NO_WORKER": "No worker answers on a step's queue.",
        WorkerRefused = "WORKER_REFUSED": "A worker is another version of cflow, or lacks a step's repository or agent.",
        RunInterrupted = "RUN_INTERRUPTED": "The process that drove the run has gone.",
    }
    Note {
        NoScope = "NO_SCOPE": "No scope applies, so any path may change.",
        CommitsNotJudged = "COMMITS_NOT_JUDGED": "The tree is dirty, so `check` compared it with `HEAD` and not with the default branch.",
        StagedDiffers = "STAGED_DIFFERS": "Git's index has another version of a changed file than the one that was tested.",
        TestOutput = "TEST_OUTPUT": "The tests write these files, so they are no part of the change.",
        SetupSkipped = "SETUP_SKIPPED": "The old dependencies could not be installed, so the old code ran with the new ones.",
        ExitCodeOnly = "EXIT_CODE_ONLY": "A test command showed no single tests, so only its exit code was used.",
        OutsideFolder = "OUTSIDE_FOLDER": "Changed source lies outside the folder in which the tests ran.",
        CwdIgnored = "CWD_IGNORED": "`cwd` is outside the card's work tree, and the card's folder was used.",
        UnknownsOpen = "UNKNOWNS_OPEN": "The card lists unknowns and no assumptions.",
        ScopeWidened = "SCOPE_WIDENED": "Docs or tests joined the scope, before anything was written there.",
        BaseUpdated = "BASE_UPDATED": "A pull brought commits that are already upstream, and they joined the baseline.",
        NewTestFails = "NEW_TEST_FAILS": "A new test fails, as a change of the kind `repro` asks.",
        KindChanged = "KIND_CHANGED": "The task began as a `change`, and ends as a kind that holds no behaviour.",
        TestRemoved = "TEST_REMOVED": "A test was removed, renamed or skipped; its old form passes on the new code.",
        FailsElsewhere = "FAILS_ELSEWHERE": "A test outside the agent's command fails, as it did at the baseline.",
        OwnTestsSkipped = "OWN_TESTS_SKIPPED": "The project's own test command could not be started beside the agent's.",
        KnownFailing = "KNOWN_FAILING": "A test that the policy lists as failing failed.",
        ControlWaived = "CONTROL_WAIVED": "A person's bypass waived the control run.",
        Approved = "APPROVED": "A person released a finding.",
        VerdictReplaced = "VERDICT_REPLACED": "This verdict replaces a different one.",
        BadTriggerConfig = "BAD_TRIGGER_CONFIG": "`trigger-config.json` is unreadable, so the defaults apply.",
        IndexedFileMissing = "INDEXED_FILE_MISSING": "A file that a capability lists is not in the workspace.",
        FileMentionNotIndexed = "FILE_MENTION_NOT_INDEXED": "A capability mentions a file that it does not list.",
        DispatchLimitLow = "DISPATCH_LIMIT_LOW": "`maxNodeDispatches` is less than the number of steps.",
        RetryLimited = "RETRY_LIMITED": "A step has effects, so it is retried only after a failure that changed nothing.",
        AgentNotReady = "AGENT_NOT_READY": "A step's agent is unknown, missing or untrusted on this machine, so the flow cannot run here yet.",
        AlreadyStarted = "ALREADY_STARTED": "The flow was started with this `--once` key before, so nothing new was.",
        AgentOffline = "AGENT_OFFLINE": "A step's sandbox keeps its agent off the network, and so from any remote model.",
        NoSandbox = "NO_SANDBOX": "An agent ran without a sandbox, so its writes were not confined.",
        EditsLeft = "EDITS_LEFT": "A step or its run did not succeed, and edits or commits that may be the step's are still in place.",
        AnswerOutdated = "ANSWER_OUTDATED": "The files changed after a person was asked about them, so the question is asked again.",
        EditsSetAside = "EDITS_SET_ASIDE": "The edits of a step that did not pass were saved and taken out of the work tree.",
        NotDelivered = "NOT_DELIVERED": "An isolated run or step made files or commits that are not in its result. They are saved aside.",
        WorkerLost = "WORKER_LOST": "The worker that had a step stopped answering, and was given up on.",
        DecisionFailed = "DECISION_FAILED": "A person's decision about a run could not be carried out, and the step still waits.",
        StepIncomplete = "STEP_INCOMPLETE": "A step failed or was stopped, and is not what decided the run.",
        PartialExtraction = "PARTIAL_EXTRACTION": "An extraction read only some of its files.",
        HostStep = "HOST_STEP": "A host needs a step that only its user can take.",
        MessagesUnread = "MESSAGES_UNREAD": "OpenCode's database could not be read, so no quote can come from it.",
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
