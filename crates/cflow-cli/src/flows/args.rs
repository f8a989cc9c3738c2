//! The commands `flow`, `runs` and `agents`.

use std::path::PathBuf;
use std::time::Duration;

use cflow::flows::Workers;
use clap::{ArgGroup, Args, Subcommand, ValueEnum};

#[derive(Args)]
pub(crate) struct Place {
    /// The workspace [default: this folder, or the nearest one above it in the repository that has flows]
    #[arg(long, short = 'C', global = true, value_name = "DIR")]
    pub(crate) workspace: Option<PathBuf>,
}

#[derive(Args)]
pub(crate) struct FlowArgs {
    #[command(flatten)]
    pub(super) place: Place,
    #[command(subcommand)]
    pub(super) command: FlowCommand,
}

#[derive(Subcommand)]
pub(super) enum FlowCommand {
    /// Compile a flow file, and list every problem with its line
    Check {
        /// The flow file
        file: PathBuf,
        /// Print the graph as a Mermaid flowchart
        #[arg(long)]
        graph: bool,
        #[command(flatten)]
        agent: AgentChoice,
    },
    /// Run a flow file for real; once that has completed, the file can be published
    Test {
        /// The flow file
        file: PathBuf,
        #[command(flatten)]
        start: StartArgs,
    },
    /// Publish a tested flow file as its next version, which never changes
    Publish {
        /// The flow file
        file: PathBuf,
        /// Publish it though no run of it has completed
        #[arg(long)]
        untested: bool,
        #[command(flatten)]
        agent: AgentChoice,
    },
    /// Run a published flow or a flow file; `hello-world` is built in
    Run {
        /// A published flow, by default its latest version, or a flow file
        #[arg(value_name = "NAME[@VERSION]|FILE")]
        flow: String,
        /// Run it once for each item of a JSON Lines, JSON array or CSV file, and go on past failures
        #[arg(long, value_name = "FILE", conflicts_with = "input")]
        each: Option<PathBuf>,
        /// With --each, how many runs go at once
        #[arg(long, short, value_name = "N", default_value_t = 1, requires = "each")]
        jobs: usize,
        /// Start at most one run or batch of this flow for the key; a later call carries that one on
        #[arg(long, value_name = "KEY")]
        once: Option<String>,
        #[command(flatten)]
        start: StartArgs,
    },
    /// List the published versions
    List {
        /// Only those of this flow
        name: Option<String>,
        #[command(flatten)]
        page: PageArgs,
    },
    /// Print a published flow as a file that compiles to the same contentHash
    Export {
        /// The flow, by default its latest version
        #[arg(value_name = "NAME[@VERSION]")]
        name: String,
        /// The format to print
        #[arg(long, value_enum, default_value_t = Format::Yaml)]
        format: Format,
    },
    /// Withdraw one version of a flow, or all; its runs stay
    Delete {
        /// The flow, by default all its versions
        #[arg(value_name = "NAME[@VERSION]")]
        name: String,
    },
    /// Have an agent draft a flow for a goal, or revise a flow file; it prints the flow
    Propose {
        /// What the flow is to do, or with --revise what is to change
        goal: String,
        /// A document that the flow must be grounded in; repeat it for more
        #[arg(long, value_name = "FILE")]
        attach: Vec<PathBuf>,
        /// The flow file to revise; it is not changed
        #[arg(long, value_name = "FILE")]
        revise: Option<PathBuf>,
        #[command(flatten)]
        agent: AgentChoice,
    },
    /// Print a small flow file to start from
    Example,
    /// Print the JSON Schema of flow files, for an editor
    Schema,
    /// Manage the profiles that bind a flow's resources
    #[command(subcommand)]
    Resources(ResourcesCommand),
}

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum Format {
    Yaml,
    Json,
}

#[derive(Subcommand)]
pub(super) enum ResourcesCommand {
    /// List the profiles
    List(PageArgs),
    /// Save the profile in a YAML or JSON file
    Add {
        /// The file
        file: PathBuf,
    },
    /// Delete a profile
    Remove {
        /// The profile's id
        id: String,
    },
}

#[derive(Args)]
pub(super) struct AgentChoice {
    /// The agent to use where none is named [default: that of the settings, else the first installed]
    #[arg(long, value_name = "ID")]
    pub(super) agent: Option<String>,
}

#[derive(Args)]
pub(super) struct StartArgs {
    /// The flow's input, or @FILE [default: {}]
    #[arg(long, value_name = "JSON", allow_hyphen_values = true)]
    pub(super) input: Option<String>,
    /// Work in a private copy of HEAD, and leave the changes as a new branch
    #[arg(long)]
    pub(super) isolate: bool,
    /// The resource profile
    #[arg(long, value_name = "ID")]
    pub(super) resources: Option<String>,
    #[command(flatten)]
    pub(super) agent: AgentChoice,
    /// Send the command and agent steps to workers, through the Temporal server at this address
    #[arg(long, value_name = "ADDRESS")]
    pub(super) temporal: Option<String>,
    /// With --temporal, the queue of the steps that name none
    #[arg(long, value_name = "NAME", default_value = Workers::QUEUE, requires = "temporal")]
    pub(super) queue: String,
    /// With --temporal, the git remote through which files travel
    #[arg(long, value_name = "NAME", default_value = Workers::REMOTE, requires = "temporal")]
    pub(super) remote: String,
    /// With --temporal, how long a worker, the server or the remote may be silent [default: 30s]
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration, requires = "temporal")]
    pub(super) patience: Option<Duration>,
}

#[derive(Args)]
pub(super) struct PageArgs {
    /// Only the newest so many, up to 1000
    #[arg(long, value_name = "N", default_value_t = 50)]
    pub(super) limit: u32,
    /// Go on from where an earlier list ended
    #[arg(long, value_name = "N")]
    pub(super) cursor: Option<i64>,
}

#[derive(Args)]
pub(crate) struct RunsArgs {
    #[command(flatten)]
    pub(super) place: Place,
    #[command(subcommand)]
    pub(super) command: RunsCommand,
}

#[derive(Subcommand)]
pub(super) enum RunsCommand {
    /// List the runs, the newest first
    List {
        /// Only those of this flow
        #[arg(long, value_name = "NAME")]
        flow: Option<String>,
        /// List the runs that are steps of this run
        #[arg(long, value_name = "RUN")]
        parent: Option<String>,
        /// List the batches, a line each
        #[arg(long, conflicts_with = "parent")]
        batches: bool,
        #[command(flatten)]
        page: PageArgs,
    },
    /// Check a run's ledger, and show where the run or a batch stands
    Show {
        /// The id of a run, or its start, or that of a batch
        id: String,
        /// Print this step's whole output
        #[arg(long, value_name = "STEP")]
        step: Option<String>,
        /// Also print every event
        #[arg(long, conflicts_with = "step")]
        events: bool,
    },
    /// Print what a run's commands print, as they do, until the run ends or waits
    Follow {
        /// The id of a run, or its start
        id: String,
        /// Only the lines of this step
        #[arg(long, value_name = "STEP")]
        step: Option<String>,
    },
    /// Stop a run and its steps, or a batch
    Cancel {
        /// The id of a run, or its start, or that of a batch
        id: String,
    },
    /// Delete old runs that have ended, with their ledgers and values
    Prune {
        /// Keep those that ended less long ago than this
        #[arg(long, value_name = "AGE", default_value = "30d", value_parser = humantime::parse_duration)]
        older_than: Duration,
    },
    /// Carry on a run or a batch whose process has gone [default: all such runs]
    Resume {
        /// The id of a run, or its start, or that of a batch
        id: Option<String>,
        /// For a batch, how many runs go at once
        #[arg(long, short, value_name = "N", default_value_t = 1, requires = "id")]
        jobs: usize,
    },
    /// Say yes to a step that waits, and carry the run on
    Approve(AnswerArgs),
    /// Say no to a step that waits; it fails, or with a reason a gated agent tries again
    Reject(AnswerArgs),
    /// Say what became of an interrupted step, and carry the run on
    #[command(group = ArgGroup::new("resolution").required(true))]
    Resolve {
        /// The id of a run, or its start; with that of a batch, it is said of all its runs
        id: String,
        /// Only this step [default: every interrupted one; --accept takes just one]
        #[arg(long, value_name = "STEP")]
        step: Option<String>,
        /// Run it again
        #[arg(long, group = "resolution")]
        retry: bool,
        /// Count it as done, with this output, or @FILE
        #[arg(long, group = "resolution", value_name = "JSON", allow_hyphen_values = true)]
        accept: Option<String>,
        /// Count it as failed
        #[arg(long, group = "resolution")]
        abandon: bool,
    },
}

#[derive(Args)]
pub(super) struct AnswerArgs {
    /// The id of a run, or its start
    pub(super) id: String,
    /// The step, if several wait; one in a subflow is named like `fixes[3]/ask`
    #[arg(long, value_name = "STEP")]
    pub(super) step: Option<String>,
    /// Recorded with the answer
    #[arg(
        long,
        visible_alias = "reason",
        value_name = "TEXT",
        default_value = "",
        hide_default_value = true
    )]
    pub(super) note: String,
}

#[derive(Args)]
pub(crate) struct AgentsArgs {
    #[command(flatten)]
    pub(super) place: Place,
    #[command(subcommand)]
    pub(super) command: AgentsCommand,
}

#[derive(Subcommand)]
pub(super) enum AgentsCommand {
    /// List the agents; none is started
    List,
    /// Start an agent and see that it answers; no prompt is sent
    Check {
        /// The agent's id
        id: String,
    },
    /// Let an agent that this project describes be started, as it now is
    Trust {
        /// The agent's id
        id: String,
    },
    /// Make an agent the one for steps that name none
    Default {
        /// The agent's id
        id: String,
    },
}
