//! The process that parses one document, and how it is asked.
//!
//! It reads a line of JSON and then the document from its standard input, and prints one JSON value.

use std::io::{BufRead, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use cflow_core::{Code, Error};
use cflow_extract::{Format, Options, Text};
use cflow_host::process::{Ending, Launch};
use cflow_host::steps::limit_own_memory;

use super::Miss;

/// The only argument of a worker. Its number is that of the exchange described above.
const ARGUMENT: &str = "--cflow-extract-worker=1";
const TIME_LIMIT: Duration = Duration::from_secs(60);
const MEMORY_LIMIT: u64 = 1 << 30;
const MAX_ANSWER_BYTES: usize = 128 << 20;

/// Whether this program has shown that it can be its own worker.
static CAN_SERVE: AtomicBool = AtomicBool::new(false);

/// If this process was started to parse a document, does that and exits. Otherwise it returns at
/// once, and this program will be its own worker.
pub fn serve_if_worker() {
    if std::env::args_os().nth(1).is_some_and(|argument| argument == ARGUMENT) {
        std::process::exit(i32::from(serve().is_err()));
    }
    CAN_SERVE.store(true, Ordering::Relaxed);
}

fn serve() -> std::io::Result<()> {
    limit_own_memory(MEMORY_LIMIT);
    let (mut input, mut order, mut bytes) = (std::io::stdin().lock(), String::new(), Vec::new());
    input.read_line(&mut order)?;
    input.read_to_end(&mut bytes)?;
    let (format, options): (Format, Options) = serde_json::from_str(&order)?;
    let mut output = BufWriter::with_capacity(1 << 16, std::io::stdout().lock());
    serde_json::to_writer(
        &mut output,
        &cflow_extract::extract(&bytes, format, &options).map_err(Miss::from),
    )?;
    output.flush()
}

pub(super) async fn parse(
    worker: Option<&Path>,
    format: Format,
    options: &Options,
    mut bytes: Vec<u8>,
) -> Result<Text, Miss> {
    let program =
        worker.map(PathBuf::from).or_else(own_program).unwrap_or_else(|| "cflow-cli".into());
    let launch = Launch {
        words: vec![program.clone().into(), ARGUMENT.into()],
        folder: ".".into(),
        allowed: Some(vec!["PATH".into(), "SystemRoot".into(), "LD_LIBRARY_PATH".into()]),
        mark: cflow_host::random_digest()?.name(),
        ..Launch::default()
    };
    bytes.splice(..0, format!("{}\n", serde_json::json!((format, options))).into_bytes());
    let miss =
        |code, message: String, next| Miss::from(Error::new(code, "document", message, next));
    let again = "Open it in its own program, and save it again.";
    match launch.run(&bytes, MAX_ANSWER_BYTES, tokio::time::sleep(TIME_LIMIT)).await {
        Ok(Ending::Exited { status, stdout, .. }) => serde_json::from_slice(&stdout)
            .unwrap_or_else(|_| {
                Err(miss(
                    Code::WorkerExit,
                    format!(
                        "Its reader ended with status {status}, as it does past 1 GiB of memory."
                    ),
                    again,
                ))
            }),
        Ok(Ending::Flooded) => Err(miss(
            Code::OutputLimit,
            "What was read of it is too large.".into(),
            "Set a limit of characters, or split it.",
        )),
        Ok(Ending::Stopped) => {
            Err(miss(Code::ParseTimeout, "It was not read in 60 seconds.".into(), again))
        }
        Err(error) => {
            let next = "Put `cflow-cli` on `PATH`, or call `cflow::extract::serve_if_worker` first thing in `main`.";
            Err(miss(
                Code::WorkerExit,
                format!("The reader `{}` could not be started: {error}.", program.display()),
                next,
            ))
        }
    }
}

fn own_program() -> Option<PathBuf> {
    // This path still leads to the program after an upgrade has replaced its file.
    let own = if cfg!(target_os = "linux") {
        Some(format!("/proc/{}/exe", std::process::id()).into())
    } else {
        std::env::current_exe().ok()
    };
    own.filter(|_| CAN_SERVE.load(Ordering::Relaxed))
}
