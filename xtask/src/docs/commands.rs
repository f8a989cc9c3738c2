//! Runs the shell commands of a page, in order and as they are written.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use serde::Deserialize;

use crate::page::Page;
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
        let lines = Vec::from_iter(page.shell_lines().map(|line| self.adapt(line)));
        let script = format!("{}\nset -xo pipefail\n{}", self.setting, lines.join("\n"));
        Playground::new(&target()?.join("debug"))?.sh(&script).map(drop)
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
}
