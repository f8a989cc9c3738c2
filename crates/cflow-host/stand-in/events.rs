//! Writes the events that `cflow_gate::report` reads.

use std::fs::File;
use std::io::{self, Write};

use crate::run::Run;

/// One file of events. Each is written at once, as the process may be killed at any time.
pub(crate) struct Events {
    file: File,
}

impl Events {
    pub(crate) fn begin(run: &Run, runner: &str) -> io::Result<Self> {
        let mut name = format!("{runner}-{}", std::process::id());
        let file = loop {
            match File::create_new(run.folder.join("reports").join(format!("{name}.tsv"))) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => name.push('+'),
                file => break file?,
            }
        };
        let events = Self { file };
        events.write(&["runner", runner]);
        Ok(events)
    }

    pub(crate) fn write(&self, fields: &[&str]) {
        let fields: Vec<_> = fields.iter().map(|it| it.replace(['\t', '\r', '\n'], " ")).collect();
        self.write_bytes(format!("{}\n", fields.join("\t")).as_bytes());
    }

    /// A lost event leaves the report incomplete, which cflow sees. The tests must go on.
    pub(crate) fn write_bytes(&self, bytes: &[u8]) {
        let _ = (&self.file).write_all(bytes);
    }

    /// Takes back every event, the runner's name too.
    pub(crate) fn withdraw(self) -> io::Result<()> {
        self.file.set_len(0)
    }
}
