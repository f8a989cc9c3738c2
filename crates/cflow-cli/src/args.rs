//! The command line.

use std::path::PathBuf;
use std::time::Duration;

use cflow::{Host, Kind, SessionId};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ArgAction, Args, Parser, Subcommand};

use crate::flows::{AgentsArgs, FlowArgs, RunsArgs};
use crate::formats::{Format, Report};
use crate::receipt::ReceiptCommand;

const AFTER_HELP: &str = "\
Any MCP tool runs as: cflow-cli flow_NAME '<json>'   (`-` reads the JSON from standard input)

Exit status: 0 pass or done, 1 fail or refused, 2 bad usage or unreadable input,
3 waiting for a person, 4 inconclusive.";

/// Evidence instead of claims: judges a change by running its tests on the old code and the new,
/// and runs flows of agent and command steps.
#[derive(Parser)]
#[command(name = "cflow-cli", version, after_help = AFTER_HELP)]
pub(crate) struct Cli {
    /// Print one JSON object on standard output
    #[arg(long, global = true)]
    pub(crate) json: bool,
    /// Say on standard error what was decided and why; give it twice for each file too
    #[arg(long, short, global = true, action = ArgAction::Count)]
    pub(crate) verbose: u8,
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Judge the work tree against a commit; needs no set-up
    Check(CheckArgs),
    /// Say what a finding means, and how to get past it
    Explain {
        /// Its code, such as NO_WITNESS
        code: String,
    },
    /// Work with a receipt that `check --write receipt=FILE` wrote
    #[command(subcommand)]
    Receipt(ReceiptCommand),
    /// Set the gate up in your agent's host: its server and its hooks
    Init(InitArgs),
    /// Examine git, the test command, the hosts, the sandbox and the audit log
    Doctor,
    /// Show where the task in this work tree stands
    Status(Task),
    /// Review what is held, and release it (needs a terminal)
    Approve {
        /// Only the findings with these subjects or codes
        subjects: Vec<String>,
        #[command(flatten)]
        task: Task,
    },
    /// Move the task's baseline over a pull or a branch switch (needs a terminal)
    Rebase(Task),
    /// Close the task, or unproved turns, without a pass; the edits stay (needs a terminal)
    Cancel(Task),
    /// Take the task's changes back, or unproved turns, after a preview
    Undo(UndoArgs),
    /// Free old snapshots, scratch trees and test reports, and in a terminal what runs set aside
    Prune {
        /// Keep what is younger than this; an open task's baseline always stays
        #[arg(long, value_name = "AGE", default_value = "30d", value_parser = humantime::parse_duration)]
        older_than: Duration,
    },
    /// Read, export or verify the audit log
    #[command(subcommand)]
    Audit(AuditCommand),
    /// Check, test, publish and run flows
    Flow(FlowArgs),
    /// Follow runs of flows, and answer what they wait for
    Runs(RunsArgs),
    /// List, check and trust the agents that flows can use
    Agents(AgentsArgs),
    /// Run the steps that `flow run --temporal` sends, with this machine's agents and credentials
    Worker(crate::flows::WorkerArgs),
    /// Print the text of documents: Office files, PDF, CSV, HTML and plain text
    #[cfg(feature = "documents")]
    Extract(crate::extract::ExtractArgs),
    /// Open the workbench in the browser (PORT, HOST and CFLOW_NO_OPEN apply)
    #[cfg(feature = "workbench")]
    Serve(crate::flows::Place),
    /// Serve the tools over MCP, by default on standard input and output
    Mcp(cflow_mcp::Transport),
    /// Answer one call of a host's hook; the payload comes on standard input
    Hook(HookArgs),
    /// For the host Cindy: pass JSON-RPC lines to a background cflow, starting it if need be
    Bridge,
    /// Print the completions for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the man page, or write one for each command to a folder
    Man {
        /// The folder, such as ~/.local/share/man/man1
        dir: Option<PathBuf>,
    },
    /// Watch the gate judge an honest fix and a dishonest one
    Demo,
    #[command(external_subcommand)]
    Tool(Vec<String>),
}

#[derive(Args)]
pub(crate) struct Task {
    /// The task of this session, in place of the one dispatched last in this work tree
    #[arg(long, value_name = "ID")]
    pub(crate) session: Option<SessionId>,
}

#[derive(Args)]
pub(crate) struct CheckArgs {
    /// The commit to compare with [default: HEAD if the tree is dirty, else the merge base with the default branch]
    #[arg(long, value_name = "REV")]
    pub(crate) base: Option<String>,
    /// A file, folder or glob that may change; repeat it for more
    #[arg(long, value_name = "ENTRY")]
    pub(crate) scope: Vec<String>,
    /// The command that runs the tests [default: from cflow.toml, else detected]
    #[arg(long, value_name = "CMD")]
    pub(crate) verify: Option<String>,
    /// The kind of change that it is meant to be [default: from its edits]
    #[arg(long, value_name = "KIND", value_parser = kind())]
    pub(crate) kind: Option<Kind>,
    /// The kind that its author claims; unlike with --kind, a refactor needs a person or `allow_refactor`
    #[arg(long, value_name = "KIND", value_parser = kind(), conflicts_with_all = ["kind", "refactor", "history"])]
    pub(crate) claim: Option<Kind>,
    /// The change keeps behaviour: ask only that the old tests pass (the same as --kind refactor)
    #[arg(long)]
    pub(crate) refactor: bool,
    /// Run the tests even if there are results for this very tree
    #[arg(long)]
    pub(crate) fresh: bool,
    /// Apply the cflow.toml of this commit, in place of the base's
    #[arg(long, value_name = "REV")]
    pub(crate) policy_from: Option<String>,
    /// Judge each of the last N commits in a private clone, under the work tree's cflow.toml
    #[arg(long, value_name = "N", conflicts_with_all = ["base", "scope", "kind", "refactor", "fresh", "format", "write"])]
    pub(crate) history: Option<usize>,
    /// What to print
    #[arg(long, value_enum, default_value_t = Format::Text, conflicts_with = "json")]
    pub(crate) format: Format,
    /// Also write the result to a file, as in `sarif=cflow.sarif` or `receipt=receipt.json`; repeat it for more
    #[arg(long, value_name = "FORMAT=FILE")]
    pub(crate) write: Vec<Report>,
}

#[derive(Args)]
pub(crate) struct InitArgs {
    /// The host; repeat it for more [default: those that are found]
    #[arg(long, value_name = "HOST", value_delimiter = ',', value_parser = host(|_| true))]
    pub(crate) target: Vec<Host>,
    /// Only show what would change
    #[arg(long)]
    pub(crate) dry_run: bool,
    /// Take cflow out of the hosts' files
    #[arg(long)]
    pub(crate) remove: bool,
    /// Also write a starting trigger-config.json, without asking
    #[arg(long, conflicts_with = "remove")]
    pub(crate) starters: bool,
}

#[derive(Args)]
pub(crate) struct HookArgs {
    /// The host that calls
    #[arg(value_parser = host(Host::has_hooks))]
    pub(crate) host: Host,
    /// The gate's home, in place of CFLOW_HOME
    #[arg(long, value_name = "DIR")]
    pub(crate) home: Option<PathBuf>,
}

fn kind() -> impl TypedValueParser<Value = Kind> {
    let names = ["change", "tests", "docs", "refactor", "chore", "repro"];
    PossibleValuesParser::new(names).try_map(|name| serde_json::from_value(name.into()))
}

fn host(is_offered: fn(Host) -> bool) -> impl TypedValueParser<Value = Host> {
    let names = Host::ALL.iter().filter(|host| is_offered(**host)).map(|host| host.name());
    PossibleValuesParser::new(names).try_map(|name| name.parse::<Host>())
}

#[derive(Args)]
pub(crate) struct UndoArgs {
    /// Only these files and folders
    pub(crate) paths: Vec<PathBuf>,
    /// Do it without asking
    #[arg(long, short)]
    pub(crate) yes: bool,
    /// Only show what would be done
    #[arg(long, conflicts_with = "yes")]
    pub(crate) dry_run: bool,
    /// Take back the latest undo
    #[arg(long)]
    pub(crate) revert: bool,
    /// With --revert, take back this undo in place of the latest
    #[arg(long, requires = "revert")]
    pub(crate) id: Option<u64>,
    #[command(flatten)]
    pub(crate) task: Task,
}

#[derive(Subcommand)]
pub(crate) enum AuditCommand {
    /// List the records of one day
    Show {
        /// The local day, as 2026-01-31 [default: today]
        #[arg(long)]
        date: Option<String>,
        /// Only this session's records
        #[arg(long, value_name = "ID")]
        session: Option<SessionId>,
        /// Only the newest so many; 0 for all
        #[arg(long, value_name = "N", default_value_t = 50)]
        limit: usize,
    },
    /// Write the chain as one JSONL file for each local day
    Export {
        /// The folder to write to
        dir: PathBuf,
    },
    /// Print the evidence of the latest proof in this work tree, as JSON
    Evidence,
    /// Rule on saved evidence again, without the project and without running anything
    Replay {
        /// What `audit evidence` printed
        file: PathBuf,
    },
    /// List the hidden tests that failed in the latest proof (needs a terminal)
    Hidden,
    /// Print the chain's length and head, to keep elsewhere
    Checkpoint,
    /// Verify the store, an export, or Carlos Flow's logs
    Verify {
        /// A folder of daily logs [default: the store]
        dir: Option<PathBuf>,
        /// Also check that nothing was cut off since this checkpoint
        #[arg(long, value_name = "TEXT")]
        checkpoint: Option<String>,
    },
}
