//! What a command step has printed so far. It is no part of the run's state, so it is kept in a
//! log beside the run's lock, where any process can read it, and it goes when the run ends.
//!
//! A log's first line names its step. It only grows, so a follower that has it open misses nothing.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::time::Duration;

use cflow_core::{Digest, Result};
use cflow_engine::RunStatus;
use cflow_host::IoContext;
use cflow_host::process::Tail;
use cflow_store::{Page, RunFilter};

use super::Workspace;

const REFRESH: Duration = Duration::from_millis(200);
/// A longer log is replaced by a new one.
const MAX_LOG_BYTES: u64 = 16 << 20;
const LAST_BYTES: u64 = 8 << 10;

/// One line that a command has printed, with secrets masked.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Printed {
    /// The path of its step, as in `fixes[3]/build`.
    pub step: String,
    /// The line.
    pub line: String,
}

/// A log that is being followed.
struct Followed {
    step: String,
    reader: BufReader<File>,
    /// What has been read of a line that is still being written.
    line: Vec<u8>,
}

impl Followed {
    /// `None` if it has gone, or does not name its step yet.
    fn open(path: &Path, above: &str) -> Option<Self> {
        let (mut reader, mut step) = (BufReader::new(File::open(path).ok()?), String::new());
        reader.read_line(&mut step).ok()?;
        Some(Self {
            step: format!("{above}{}", step.strip_suffix('\n')?),
            reader,
            line: Vec::new(),
        })
    }

    fn read_on(&mut self, listener: &mut impl FnMut(Printed)) {
        while self.reader.read_until(b'\n', &mut self.line).is_ok() && self.line.ends_with(b"\n") {
            let line = cflow_core::decode(&self.line).trim_end().into();
            listener(Printed { step: self.step.clone(), line });
            self.line.clear();
        }
    }
}

impl Workspace {
    /// The last lines that the command of `step` has printed, with secrets masked. They are empty
    /// in its first moments, and once the run `id` has ended.
    pub async fn printed(&self, id: &str, step: &str) -> Result<String> {
        let (row, step) = self.descend(id, step).await?;
        let Some(path) = self.logs_of(&row.run.id, Some(step)).pop() else {
            return Ok(String::new());
        };
        let Ok(mut file) = File::open(&path) else { return Ok(String::new()) };
        let mut bytes = Vec::new();
        let start = file.metadata().at(&path)?.len().saturating_sub(LAST_BYTES);
        file.seek(SeekFrom::Start(start)).and_then(|_| file.read_to_end(&mut bytes)).at(&path)?;
        // The first line is the step's name, or is cut.
        Ok(cflow_core::decode(&bytes).split_once('\n').unwrap_or_default().1.trim().into())
    }

    /// Gives `listener` each line that the commands of the run `id` and of its subflows print, until
    /// no process drives the run. A command that ends at once is not heard.
    pub async fn follow(&self, id: &str, mut listener: impl FnMut(Printed)) -> Result<()> {
        let mut logs = BTreeMap::<PathBuf, Followed>::new();
        loop {
            let run = self.glance(id).await?;
            for (id, above) in self.running_in(run.run_id.clone()).await? {
                for path in self.logs_of(&id, None) {
                    if !logs.contains_key(&path) {
                        logs.extend(Followed::open(&path, &above).map(|log| (path, log)));
                    }
                }
            }
            logs.retain(|path, log| {
                let is_there = path.exists();
                log.read_on(&mut listener);
                is_there
            });
            if run.status != RunStatus::Running || run.interrupted {
                return Ok(());
            }
            tokio::time::sleep(REFRESH / 2).await;
        }
    }

    /// The run `id` and the running ones under it, each with the start of its steps' paths.
    async fn running_in(&self, id: String) -> Result<Vec<(String, String)>> {
        let (mut open, mut found) = (vec![(id, String::new())], Vec::new());
        while let Some((id, above)) = open.pop() {
            let status = Some(RunStatus::Running.as_str());
            let filter = RunFilter { parent_id: Some(Some(&id)), status, ..RunFilter::default() };
            for child in self.store().runs(filter, Page::ALL).await? {
                let (_, step) = child.run.parent.unwrap_or_default();
                open.push((child.run.id, format!("{above}{step}/")));
            }
            found.push((id, above));
        }
        Ok(found)
    }

    /// Awaits `command`, and meanwhile writes to the log of `step` what it prints to `tail`.
    pub(super) async fn log_printed<T>(
        &self,
        id: &str,
        step: &str,
        tail: &Tail,
        command: impl Future<Output = T>,
    ) -> T {
        let (mut command, mut log, mut is_slow) = (pin!(command), None, false);
        loop {
            let ending = tokio::time::timeout(REFRESH, &mut command).await;
            // Most commands end at once, and are spared the file.
            is_slow |= ending.is_err();
            if is_slow {
                if ending.is_ok() {
                    tail.end_line();
                }
                // The step must not fail for want of a view of it.
                let _ = self.append(&mut log, id, step, &tail.take_lines());
            }
            if let Ok(ending) = ending {
                return ending;
            }
        }
    }

    fn append(
        &self,
        log: &mut Option<File>,
        id: &str,
        step: &str,
        lines: &str,
    ) -> std::io::Result<()> {
        let is_full = |file: &mut File| file.metadata().is_ok_and(|it| it.len() > MAX_LOG_BYTES);
        log.take_if(is_full);
        let file = match log {
            Some(file) => file,
            None => {
                for earlier in self.logs_of(id, Some(step)) {
                    std::fs::remove_file(earlier)?;
                }
                let folder = self.printed_folder(id);
                std::fs::create_dir_all(&folder)?;
                let name = format!("{}-{}", log_name(step), cflow_host::now().0);
                let file = log.insert(File::create(folder.join(name))?);
                writeln!(file, "{step}")?;
                file
            }
        };
        // A progress bar ends its lines with a return alone.
        file.write_all(self.redact(lines).replace("\r\n", "\n").replace('\r', "\n").as_bytes())
    }

    /// The logs of `step`, or of all steps.
    fn logs_of(&self, id: &str, step: Option<&str>) -> Vec<PathBuf> {
        let start = step.map(log_name).unwrap_or_default();
        let entries = self.printed_folder(id).read_dir().into_iter().flatten().flatten();
        let own = entries.filter(|it| it.file_name().to_string_lossy().starts_with(&start));
        own.map(|entry| entry.path()).collect()
    }

    pub(super) fn printed_folder(&self, id: &str) -> PathBuf {
        self.lock_path(id).with_extension("printed")
    }
}

fn log_name(step: &str) -> String {
    Digest::of(step.as_bytes()).name()
}
