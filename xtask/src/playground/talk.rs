//! A program that does not end by itself, spoken to line by line.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};

use anyhow::{Context, Result};

use super::PATIENCE;

/// The program is killed when this is dropped.
pub(crate) struct Talk {
    child: Child,
    lines: Receiver<String>,
}

impl Talk {
    pub(crate) fn start(mut command: Command) -> Result<Self> {
        let (reader, writer) = std::io::pipe()?;
        let child =
            command.stdin(Stdio::piped()).stdout(writer.try_clone()?).stderr(writer).spawn()?;
        let (sender, lines) = mpsc::channel();
        let printed = BufReader::new(reader).lines().map_while(Result::ok);
        std::thread::spawn(move || printed.for_each(|line| drop(sender.send(line))));
        Ok(Self { child, lines })
    }

    pub(crate) fn say(&mut self, line: impl std::fmt::Display) -> Result<()> {
        Ok(writeln!(self.child.stdin.as_ref().context("its input is closed")?, "{line}")?)
    }

    /// The next line that it prints, on either stream.
    pub(crate) fn hear(&self) -> Result<String> {
        self.lines.recv_timeout(PATIENCE).context("the program says no more")
    }
}

impl Drop for Talk {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
