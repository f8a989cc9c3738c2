//! `cflow-cli`: parses a command, calls the `cflow` library, and renders its answer.

mod args;
mod audit;
mod demo;
mod doctor;
mod explain;
#[cfg(feature = "documents")]
mod extract;
mod flows;
mod formats;
mod history;
mod hook;
mod init;
mod judge;
mod launcher;
mod manual;
mod person;
mod progress;
mod receipt;
mod render;
mod tool;

use std::io::Write;
use std::process::ExitCode;

use cflow::tools::Answer;
use cflow::{Code, Config, Error, Finding, Gate, Result, Severity};
use clap::Parser;
use serde::Serialize;

use crate::args::{AuditCommand, Cli, Command, Task};

/// A command's answer, for a program and for a person.
struct Output {
    answer: Answer,
    text: String,
    /// The command has printed its answer itself.
    is_printed: bool,
}

impl Output {
    /// `ok`, unless one of `findings` blocks. They come worst first.
    fn new(reply: &impl Serialize, findings: &[Finding], text: String) -> Self {
        Self::of(Answer::reply(reply, findings.iter().find(|it| it.blocks())), text)
    }

    fn of(answer: Answer, text: String) -> Self {
        Self { answer, text, is_printed: false }
    }

    /// The same, from a command that only reports, and so succeeds whatever it finds.
    fn into_report(mut self) -> Self {
        if let Some(fields) = self.answer.json.as_object_mut() {
            fields
                .retain(|key, _| !matches!(key.as_str(), "code" | "subject" | "message" | "next"));
            fields.insert("ok".into(), true.into());
        }
        self.answer.severity = None;
        self
    }
}

fn main() -> ExitCode {
    #[cfg(feature = "documents")]
    cflow::extract::serve_if_worker();
    launcher::exit_code(answer_command_line())
}

fn answer_command_line() -> ExitCode {
    let cli = Cli::try_parse();
    if let Ok(Cli { verbose: verbose @ 1.., .. }) = cli {
        progress::log_decisions(verbose);
    }
    let (wants_json, output) = match cli {
        Ok(Cli { command: Command::Mcp(transport), .. }) => return cflow_mcp::serve(&transport),
        Ok(Cli { command: Command::Bridge, .. }) => return cflow_mcp::relay(&["mcp", "--bridge"]),
        Ok(Cli { command: Command::Hook(args), .. }) => return hook::run(args),
        Ok(Cli { json, command, .. }) => {
            (json || tool::is_call(&command), block_on(run(command, json)))
        }
        Err(usage) if usage.use_stderr() && std::env::args_os().any(|word| word == "--json") => {
            (true, Err(bad_usage(usage.to_string().lines().next().unwrap_or_default())))
        }
        Err(usage) => {
            let _ = usage.print();
            return ExitCode::from(if usage.use_stderr() { 2 } else { 0 });
        }
    };
    let (Output { answer, text, is_printed }, is_error) = match output {
        Ok(output) => (output, false),
        Err(error) => (Output::of(Answer::refusal(&error), render::refusal(&error)), true),
    };
    let printed = match (wants_json, is_error) {
        _ if is_printed => Ok(()),
        (true, _) => writeln!(std::io::stdout().lock(), "{:#}", cflow::flows::Exact(&answer.json)),
        (false, true) => write!(anstream::stderr(), "{text}"),
        (false, false) => write!(anstream::stdout(), "{text}"),
    };
    if let Err(error) = delivered(printed.and_then(|()| std::io::stdout().flush())) {
        let _ = write!(anstream::stderr(), "{}", render::refusal(&error));
        return ExitCode::from(2);
    }
    ExitCode::from(match answer.severity {
        None | Some(Severity::Note) => 0,
        Some(Severity::BadInput) => 2,
        Some(Severity::Hold) => 3,
        Some(Severity::Inconclusive) => 4,
        Some(_) => 1,
    })
}

/// An error if output was lost. A reader that has gone away, as `head` does, wanted no more of it.
fn delivered(printed: std::io::Result<()>) -> Result<()> {
    match printed {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(Error::new(
            Code::Io,
            "standard output",
            format!("The command was carried out, and its answer could not be written: {error}."),
            "Make room where the output goes.",
        )),
        _ => Ok(()),
    }
}

fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime
        .map_err(|error| Error::new(Code::Io, "runtime", error.to_string(), "Try again."))?;
    let output = runtime.block_on(work);
    // What still runs on other threads has nobody to answer to, and its processes end with this one.
    runtime.shutdown_background();
    output
}

async fn run(command: Command, json: bool) -> Result<Output> {
    if matches!(command, Command::Check(_) | Command::Doctor | Command::Status(_)) {
        init::renew_kept_program();
    }
    match command {
        Command::Demo => demo::run(json).await,
        Command::Check(args) => judge::check(args, json).await,
        Command::Explain { code } => explain::run(&code),
        Command::Receipt(command) => receipt::run(command).await,
        Command::Init(args) => init::run(&args, json).await,
        Command::Doctor => doctor::run().await,
        Command::Completions { shell } => Ok(manual::completions(shell)),
        Command::Man { dir } => manual::man(dir.as_deref()),
        #[cfg(feature = "workbench")]
        Command::Serve(place) => cflow_http::serve(place.open().await?, json)
            .await
            .map(|()| Output::new(&(), &[], String::new())),
        #[cfg(feature = "documents")]
        Command::Extract(args) => extract::run(args, json).await,
        Command::Flow(args) => flows::flow(args).await,
        Command::Runs(args) => flows::runs(args, json).await,
        Command::Agents(args) => flows::agents(args).await,
        Command::Worker(args) => flows::worker(args).await,
        Command::Audit(AuditCommand::Verify { dir: Some(dir), checkpoint }) => {
            audit::verify_logs(&dir, checkpoint)
        }
        Command::Audit(AuditCommand::Replay { file }) => audit::replay(&file),
        command => with_gate(async |gate| run_on(gate, command).await).await,
    }
}

async fn with_gate<T>(work: impl AsyncFnOnce(&Gate) -> Result<T>) -> Result<T> {
    let gate = progress::follow(&Gate::open(Config::from_env()?).await?);
    let output = work(&gate).await;
    gate.close().await;
    output
}

async fn run_on(gate: &Gate, command: Command) -> Result<Output> {
    let of = |task: &Task| {
        task.session.clone().map_or_else(|| gate.clone(), |session| gate.session(session))
    };
    match command {
        Command::Status(task) => judge::status(&of(&task)).await,
        Command::Approve { subjects, task } => person::approve(&of(&task), &subjects).await,
        Command::Rebase(task) => person::rebase(&of(&task)).await,
        Command::Cancel(task) => person::cancel(&of(&task)).await,
        Command::Undo(args) => person::undo(&of(&args.task), args).await,
        Command::Prune { older_than } => person::prune(gate, older_than).await,
        Command::Audit(command) => audit::run(gate, command).await,
        Command::Tool(words) => tool::call(gate, &words).await,
        _ => unreachable!("the other commands open no gate of the user's"),
    }
}

fn io_error(path: &std::path::Path, error: &std::io::Error) -> Error {
    Error::new(Code::Io, path.display(), format!("{error}."), "Check the path, then try again.")
}

fn bad_usage(message: &str) -> Error {
    Error::new(Code::BadUsage, "command line", message, "See `cflow-cli --help`.")
}
