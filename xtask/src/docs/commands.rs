//! Runs the shell commands of a page, in order and as they are written.
//!
//! A `text` block shows the standard output of the last `sh` block above it, and is compared with it.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;

use super::output;
use crate::page::{Page, Part};
use crate::playground::Playground;
use crate::shell::target;
use crate::sources;

/// How one page is played.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Rehearsal {
    /// A script that makes the project in which the reader is assumed to stand.
    setting: String,
    /// By the start of a line. Every other line must exit with 0.
    except: BTreeMap<String, Exception>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Exception {
    /// It must exit with this status.
    Status(u8),
    /// It runs until it is stopped, and must print this.
    Prints(String),
    /// This takes the place of the line's start.
    As(String),
    /// It is not run, for this reason.
    Skip(String),
}

impl Rehearsal {
    /// By the page's path.
    pub(super) fn all() -> Result<BTreeMap<String, Self>> {
        sources::read_toml("tests/rehearsals.toml")
    }

    pub(super) fn play(&self, page: &Page) -> Result<()> {
        ensure!(page.shell_lines().next().is_some(), "it has no commands");
        for start in self.except.keys() {
            let is_there = page.shell_lines().any(|line| line.starts_with(start));
            ensure!(is_there, "it no longer has the command `{start}`");
        }
        let outputs = tempfile::tempdir()?;
        let mut script = format!("{}\nset -xo pipefail\n", self.setting);
        let mut latest_output = None;
        let mut shown_outputs = Vec::new();
        for (number, part) in &page.parts {
            let Part::Block { language, text } = part else { continue };
            if language == "sh" {
                let file = outputs.path().join(number.to_string());
                script += &format!("exec > '{}'\n", file.display());
                for line in text.lines() {
                    script += &format!("{}\n", self.adapt(line));
                }
                latest_output = Some(file);
            } else if language == "text" {
                let file = latest_output.clone().context("it shows output before any command")?;
                shown_outputs.push((number, text, file));
            }
        }
        if let Err(error) = Playground::new(&target()?.join("debug"))?.sh(&script) {
            let mut printed = String::new();
            for (number, _) in &page.parts {
                printed +=
                    &sources::read(outputs.path().join(number.to_string())).unwrap_or_default();
            }
            bail!("{error}\nIts standard output:\n{printed}");
        }
        for (number, shown, file) in shown_outputs {
            let printed = sources::read(file)?;
            let is_true = output::matches(shown, &printed)?;
            ensure!(is_true, "the output at line {number} is not what was printed:\n{printed}");
        }
        Ok(())
    }

    fn adapt(&self, line: &str) -> String {
        let Some((start, exception)) = self.except.iter().rfind(|it| line.starts_with(it.0)) else {
            return line.to_owned();
        };
        match exception {
            Exception::Status(status) => {
                format!("status=0; {{ {line}\n}} || status=$?; [ $status = {status} ]")
            }
            Exception::Prints(text) => format!(
                "exec 3< <({line}\n); server=$!; read -r -t 100 said <&3 || true\n\
                 pkill -P $server || kill $server; [[ $said == *{text:?}* ]]"
            ),
            Exception::As(other) => line.replacen(start, other, 1),
            Exception::Skip(reason) => format!("# {reason}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn play(commands: &str, rehearsal: &str) -> String {
        let page = Page::new("a.md", &format!("```sh\n{commands}\n```"));
        let outcome = toml::from_str::<Rehearsal>(rehearsal).unwrap().play(&page);
        outcome.err().map(|error| error.to_string()).unwrap_or_default()
    }

    #[test]
    fn a_command_that_does_not_do_what_the_page_says_is_found() {
        let rehearsal = "setting = 'touch here'\n[except]\n\
            false.status = 1\nabsent.as = 'true'\nreboot-it.skip = 'No.'\ntail.prints = 'ready'";
        let commands = "echo ready > here\nfalse # fails\nabsent -x\nreboot-it\ntail -f here";
        assert_eq!(play(commands, rehearsal), "");
        for (commands, rehearsal, expected) in [
            ("ls absent | cat\ntrue", "", "ls absent"),
            ("true", "except.true.status = 1", "a script failed"),
            ("tail -f here", "setting = 'echo no > here'\nexcept.tail.prints = 'ready'", "failed"),
            ("true", "except.false.status = 1", "no longer has the command `false`"),
        ] {
            assert!(play(commands, rehearsal).contains(expected), "{expected}");
        }
    }

    #[test]
    fn shown_output_is_compared_with_that_of_the_block_above_it() {
        let shown =
            |text: &str| play(&format!("echo one\n```\n```sh\necho two\n```\n```text\n{text}"), "");
        assert_eq!(shown("two"), "");
        assert_eq!(shown("one"), "the output at line 7 is not what was printed:\ntwo\n");
    }
}
