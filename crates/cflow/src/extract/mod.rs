//! The text of documents: Word, Excel, PowerPoint, PDF, CSV, Markdown, HTML, text, JSON and XML.
//!
//! Each is parsed in a child process under limits of time and memory, so that none can take the
//! caller down. That process is `cflow-cli`, a program that you name, or your own:
//!
//! ```no_run
//! use cflow::extract::{Extractor, Options, serve_if_worker};
//!
//! # async fn example() -> cflow::Result<()> {
//! serve_if_worker(); // First thing in `main`.
//! let read = Extractor::default().read(".", &["contracts".into()], &Options::default()).await?;
//! println!("read {} of {}", read.succeeded, read.documents.len());
//! # Ok(())
//! # }
//! ```

mod sources;
mod worker;

use std::path::{Path, PathBuf};

use cflow_core::{Code, Error, Finding, Result};
use cflow_extract::MAX_TEXT_BYTES;
pub use cflow_extract::{Block, BlockKind, Cell, Format, Options, Text};
use futures_util::{StreamExt, stream};
use serde::{Deserialize, Serialize};

use self::sources::Source;
pub use self::worker::serve_if_worker;
use crate::threads::blocking;

const MAX_FILE_BYTES: u64 = 50 << 20;
const MAX_AT_ONCE: usize = 4;

/// Reads documents.
#[derive(Clone, Debug, Default)]
pub struct Extractor {
    worker: Option<PathBuf>,
}

/// What was read of a set of files.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "kind", rename = "file-extraction")]
#[non_exhaustive]
pub struct Extraction {
    /// Each file, read or not, in the order in which they were named.
    pub documents: Vec<Document>,
    /// How many were read.
    pub succeeded: usize,
    /// How many were not.
    pub failed: usize,
}

/// One file.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Document {
    /// Its path in the workspace.
    pub path: String,
    /// The format that its extension names.
    pub format: Option<Format>,
    /// `completed` or `failed`.
    pub status: &'static str,
    /// What was read.
    #[serde(flatten)]
    pub content: Text,
    /// Why it was not read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Miss>,
}

/// Why a file was not read.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Miss {
    /// The stable name of the reason.
    pub code: Code,
    /// The reason.
    pub message: String,
    /// The next step.
    pub next: String,
}

impl From<Error> for Miss {
    fn from(error: Error) -> Self {
        let Finding { code, message, next, .. } = error.worst().clone();
        Self { code, message, next }
    }
}

impl Extractor {
    /// Parses in `program`, whose `main` must begin with [`serve_if_worker`].
    pub fn with_worker(program: impl Into<PathBuf>) -> Self {
        Self { worker: Some(program.into()) }
    }

    /// Reads the files, folders and globs in `paths`, which must lie under `root`. A file that cannot
    /// be read is a failed [`Document`]; only a request for more than 100 files is refused whole.
    pub async fn read(
        &self,
        root: impl AsRef<Path>,
        paths: &[String],
        options: &Options,
    ) -> Result<Extraction> {
        let root = root.as_ref().to_owned();
        let (top, paths) = (root.clone(), paths.to_vec());
        let sources = blocking(move || sources::find(&top, &paths)).await?;
        let at_once = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_AT_ONCE);
        let mut reads = stream::iter(sources)
            .map(|source| self.read_one(root.clone(), source, options))
            .buffered(at_once);
        let (mut documents, mut room) = (Vec::new(), MAX_TEXT_BYTES);
        while let Some((path, text)) = reads.next().await {
            let text = text.and_then(|text| {
                let next = "Set a limit of characters, or read fewer files at once.";
                let full = || {
                    Error::new(
                        Code::OutputLimit,
                        &path,
                        "With it, the text of all files would pass 16 MiB.",
                        next,
                    )
                };
                room = room.checked_sub(text.text.len()).ok_or_else(full)?;
                Ok(text)
            });
            let (status, content, error) = match text {
                Ok(text) => ("completed", text, None),
                Err(miss) => ("failed", Text::default(), Some(miss)),
            };
            documents.push(Document { format: Format::of(&path), path, status, content, error });
        }
        let failed = documents.iter().filter(|it| it.error.is_some()).count();
        Ok(Extraction { succeeded: documents.len() - failed, failed, documents })
    }

    async fn read_one(
        &self,
        root: PathBuf,
        Source { name, path }: Source,
        options: &Options,
    ) -> (String, Result<Text, Miss>) {
        let read = async {
            let (path, format) = (path?, Format::of(&name));
            let limit = if format.is_some() { MAX_FILE_BYTES } else { 0 };
            let bytes =
                blocking(move || cflow_host::steps::read_regular(&root, &path, limit)).await;
            match (format, bytes) {
                (Some(format), Ok(bytes)) => {
                    worker::parse(self.worker.as_deref(), format, options, bytes).await
                }
                // That it is missing or a link says more than its extension does.
                (_, Err(error)) if format.is_some() || error.code() != Code::FileTooLarge => {
                    Err(error.into())
                }
                _ => {
                    let next =
                        "Save it as DOCX, XLSX, PPTX, PDF, CSV, Markdown, HTML, TXT, JSON or XML.";
                    Err(Error::new(
                        Code::UnsupportedFormat,
                        &name,
                        "cflow reads no files with this extension.",
                        next,
                    )
                    .into())
                }
            }
        };
        let text = read.await;
        (name, text)
    }
}

impl Extraction {
    /// Says how many files were read and why each of the others was not, unless all were. It blocks
    /// if none was, or if `all` are demanded.
    pub fn shortfall(&self, all: bool) -> Option<Finding> {
        let misses = self.documents.iter().filter_map(|it| Some((&it.path, it.error.as_ref()?)));
        let misses: String = misses
            .map(|(path, miss)| format!("\n{path}: {} {}", miss.code, miss.message))
            .collect();
        let code = match (self.succeeded, self.failed) {
            (0, _) => Code::AllFilesFailed,
            (_, 0) => return None,
            _ if all => Code::SomeFilesFailed,
            _ => Code::PartialExtraction,
        };
        let message =
            format!("It read {} of {} files.{misses}", self.succeeded, self.documents.len());
        let finding =
            Finding::new(code, "extract", message, "Mend those files, or leave them out.");
        Some(
            finding
                .with_variant("files-unread")
                .with_field("read", self.succeeded)
                .with_field("count", self.documents.len()),
        )
    }
}
