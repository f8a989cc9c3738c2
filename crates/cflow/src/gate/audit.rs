//! The audit record as a whole: checkpoints, verification and export.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use cflow_audit::{ChainReport, Checkpoint, Format, Mode, Verifier};
use cflow_core::{Code, Error, Result};
use cflow_host::IoContext;
use cflow_store::Day;
use serde::Serialize;

use super::{Config, Gate};

const MAX_LINE_BYTES: u64 = 64 << 20;

/// What an export wrote.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Exported {
    /// One file for each local day.
    pub files: Vec<PathBuf>,
    /// How many records they hold.
    pub records: u64,
    /// How the chain is hashed.
    pub mode: Mode,
}

impl Gate {
    /// How this gate hashes its records.
    pub fn audit_mode(&self) -> Mode {
        self.shared.mode
    }

    /// Where the chain stands. Kept elsewhere, it later shows that nothing was cut off.
    pub async fn checkpoint(&self) -> Result<Checkpoint> {
        self.blocking(|gate| gate.read()?.head()).await
    }

    /// Walks the whole chain, and checks that it passes through `checkpoint`.
    pub async fn verify_chain(&self, checkpoint: Option<Checkpoint>) -> Result<ChainReport> {
        self.shared.store.verify(checkpoint).await
    }

    /// Writes the chain to `folder` as one JSONL file for each local day. An earlier export there
    /// is extended; a file with any other content is never replaced.
    pub async fn export(&self, folder: impl Into<PathBuf>) -> Result<Exported> {
        let folder = folder.into();
        self.blocking(move |gate| {
            fs::create_dir_all(&folder).at(&folder)?;
            let mut exported = Exported { files: Vec::new(), records: 0, mode: gate.shared.mode };
            let mut open: Option<(Day, DayFile)> = None;
            gate.wait(gate.shared.store.export(|day, line| {
                open.take_if(|(current, _)| *current != day)
                    .map_or(Ok(()), |(_, file)| file.finish())?;
                let (_, file) = match &mut open {
                    Some(open) => open,
                    none => {
                        let file = DayFile::open(folder.join(format!("{day}.jsonl")))?;
                        exported.files.push(file.path.clone());
                        none.insert((day, file))
                    }
                };
                exported.records += 1;
                file.add(line)
            }))?;
            open.map_or(Ok(()), |(_, file)| file.finish())?;
            Ok(exported)
        })
        .await
    }
}

/// One day's file. What it already holds must be the start of what is written.
struct DayFile {
    path: PathBuf,
    existing: io::Take<BufReader<File>>,
    out: BufWriter<File>,
}

impl DayFile {
    fn open(path: PathBuf) -> Result<Self> {
        let out = File::options().create(true).append(true).open(&path).at(&path)?;
        let existing =
            BufReader::new(File::open(&path).at(&path)?).take(out.metadata().at(&path)?.len());
        Ok(Self { path, existing, out: BufWriter::new(out) })
    }

    fn add(&mut self, line: &str) -> Result<()> {
        let (line, mut held) = (format!("{line}\n"), Vec::new());
        self.existing.by_ref().take(line.len() as u64).read_to_end(&mut held).at(&self.path)?;
        let rest = line.as_bytes().strip_prefix(&held[..]).ok_or_else(|| self.differs())?;
        self.out.write_all(rest).at(&self.path)
    }

    fn finish(mut self) -> Result<()> {
        if self.existing.limit() > 0 {
            return Err(self.differs());
        }
        self.out.flush().and_then(|()| self.out.get_ref().sync_all()).at(&self.path)
    }

    fn differs(&self) -> Error {
        let message = "The file holds records that this chain does not. It is left as it is.";
        Error::new(
            Code::WouldOverwrite,
            self.path.display(),
            message,
            "Export to an empty folder, and compare the two.",
        )
    }
}

/// Verifies a folder of daily logs: an export of cflow's, or Carlos Flow's own `gate-audit`.
/// It uses the key of `config`, and no store.
pub fn verify_logs(
    folder: &Path,
    config: &Config,
    checkpoint: Option<Checkpoint>,
) -> Result<ChainReport> {
    let mut verifier = None;
    for (day, shard, path) in daily_logs(folder)? {
        let mut reader = BufReader::with_capacity(1 << 16, File::open(&path).at(&path)?);
        let (mut bytes, mut opens_day) = (Vec::new(), shard.is_none());
        while reader.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut bytes).at(&path)? > 0 {
            // What an editor or git may add in transit is no part of a record.
            let text = cflow_core::decode(&bytes);
            let line = text.trim_end_matches(['\r', '\n']);
            if !line.is_empty() {
                let start = || {
                    Verifier::new(Format::of_first_line(line), config.key.as_ref())
                        .through(checkpoint.clone())
                };
                let verifier = verifier.get_or_insert_with(start);
                if std::mem::take(&mut opens_day) {
                    verifier.new_day(day.to_string());
                }
                verifier.push(line);
            }
            bytes.clear();
        }
    }
    verifier.map(Verifier::finish).ok_or_else(|| {
        let next = "Name the folder that holds the `YYYY-MM-DD.jsonl` files.";
        Error::new(Code::BadFolder, folder.display(), "It holds no audit record.", next)
    })
}

/// `DATE.jsonl` and its shards `DATE.N.jsonl`, in the order of the chain.
fn daily_logs(folder: &Path) -> Result<Vec<(Day, Option<u64>, PathBuf)>> {
    let inner = folder.join("gate-audit");
    let folder = if inner.is_dir() { &inner } else { folder };
    let mut logs = Vec::new();
    for entry in folder.read_dir().at(folder)? {
        let path = entry.at(folder)?.path();
        let place = || {
            let stem = path.file_name()?.to_str()?.strip_suffix(".jsonl")?;
            Some(match stem.split_once('.') {
                Some((day, shard)) => (day.parse().ok()?, Some(shard.parse().ok()?)),
                None => (stem.parse().ok()?, None),
            })
        };
        logs.extend(place().map(|(day, shard)| (day, shard, path)));
    }
    logs.sort();
    Ok(logs)
}
