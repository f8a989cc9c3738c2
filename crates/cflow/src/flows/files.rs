//! Reading flows and their inputs from disk, as editors and other programs save them.

use std::io::Read;
use std::path::Path;

use cflow_compiler::{FlowFile, MAX_FILE_BYTES, decode};
use cflow_core::{Code, Error, Result};
use serde_json::Value;

const MAX_TASK_BYTES: usize = 1 << 20;

/// Up to one byte more than `limit`, so that an endless file is refused as quickly as a long one.
fn read(path: &Path, limit: usize) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(limit as u64 + 1).read_to_end(&mut bytes).map(|_| bytes)
}

pub(super) fn read_text(path: &Path, limit: usize) -> Result<String, String> {
    match read(path, limit).map_err(|error| error.to_string())? {
        bytes if bytes.len() > limit => Err(format!("it is larger than {} MiB", limit >> 20)),
        bytes => decode(&bytes).ok_or_else(|| "it is not UTF-8 or UTF-16".into()),
    }
}

fn read_flow_bytes(path: &Path) -> Result<Vec<u8>> {
    read(path, MAX_FILE_BYTES).map_err(|error| {
        Error::new(
            Code::BadFlowFile,
            path.display(),
            format!("It cannot be read: {error}."),
            "Check the path.",
        )
    })
}

/// Reads the flow file at `path`, in YAML or JSON, with each `does_file` and flow file that it names.
pub fn read_flow(path: impl AsRef<Path>) -> Result<FlowFile> {
    let path = path.as_ref();
    let beside = |name: &str| match Path::new(name).has_root() {
        true => Err("it is not relative".into()),
        false => read_text(&path.with_file_name("").join(name), MAX_TASK_BYTES),
    };
    FlowFile::read(&path.display().to_string(), &read_flow_bytes(path)?, &beside)
}

/// Reads a YAML or JSON file that holds one `T`, such as a resource profile.
pub fn read_document<T: serde::de::DeserializeOwned>(path: impl AsRef<Path>) -> Result<T> {
    let name = path.as_ref().display().to_string();
    let (_, document) = FlowFile::document(&name, &read_flow_bytes(path.as_ref())?)?;
    T::deserialize(document).map_err(|error| {
        Error::new(
            Code::BadArgument,
            name,
            format!("It does not fit: {error}."),
            "Correct the file.",
        )
    })
}

pub(super) fn bad_input(
    subject: impl std::fmt::Display,
    reason: impl std::fmt::Display,
    next: &str,
) -> Error {
    Error::new(Code::BadFlowInput, subject, format!("It cannot be read as JSON: {reason}."), next)
}

/// Reads a value as a person gives it on a command line: JSON, or `@` and the path of a JSON file.
pub fn read_input(given: &str) -> Result<Value> {
    let next = "Give JSON in single quotes, or `@FILE`.";
    let text = match given.strip_prefix('@') {
        Some(path) => &read_text(path.as_ref(), MAX_FILE_BYTES)
            .map_err(|reason| bad_input(path, reason, next))?,
        None => given,
    };
    cflow_core::parse_json(text)
        .map_err(|error| bad_input(given.strip_prefix('@').unwrap_or("value"), error, next))
}
