//! The reference of the command line, from what each command prints for `-h`.

use anyhow::Result;

use super::cell;
use crate::generate::NOTICE;
use crate::operations::{self, CLI};
use crate::shell::{built, command, read};

/// Every command takes these, so they are listed once.
const GLOBAL_OPTIONS: [&str; 3] = ["--json", "-v, --verbose...", "-h, --help"];

pub(crate) fn page() -> Result<String> {
    let mut page = format!(
        "{NOTICE}\n# Commands\n\nThis is what each command prints for `-h`. Every command also \
         takes `--json`, `--verbose` and `--help`.\n"
    );
    let binary = built("debug", CLI)?;
    for operation in operations::commands(CLI)? {
        let help = read(command(&binary).args(operation.name.split(' ').skip(1)).arg("-h"))?;
        page += &section(&operation.name, &help);
    }
    Ok(page)
}

fn section(name: &str, help: &str) -> String {
    let level = if name.split(' ').count() > 2 { "###" } else { "##" };
    let mut section = format!("\n{level} {name}\n");
    for (index, paragraph) in help.trim().split("\n\n").enumerate() {
        match paragraph.split_once(":\n") {
            Some((heading, entries)) => section += &table(name, heading, entries),
            None if index == 0 => section += &format!("\n{paragraph}.\n"),
            None if paragraph.starts_with("Usage:") => {
                section += &format!("\n```text\n{paragraph}\n```\n");
            }
            None => section += &format!("\n{}\n", paragraph.replace('<', "\\<")),
        }
    }
    section
}

/// Each of `entries` is a line, on which two spaces part a name from its meaning.
fn table(command: &str, heading: &str, entries: &str) -> String {
    let mut rows = String::new();
    for entry in entries.lines().map(str::trim) {
        let (name, meaning) = entry.split_once("  ").unwrap_or((entry, ""));
        if name == "help" || (command != CLI && GLOBAL_OPTIONS.contains(&name)) {
            continue;
        }
        rows += &format!("| `{}` | {} |\n", cell(name), cell(meaning.trim()));
    }
    if rows.is_empty() {
        return rows;
    }
    format!("\n| {heading} | Meaning |\n|---|---|\n{rows}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_help_text_becomes_tables_without_the_global_options() {
        let help = "Run it\n\nUsage: cflow-cli flow run <NAME|FILE>\n\nArguments:\n  \
                    <NAME|FILE>  The flow\n\nOptions:\n      --json  As JSON\n";
        assert_eq!(
            section("cflow-cli flow run", help),
            "\n### cflow-cli flow run\n\nRun it.\n\n```text\nUsage: cflow-cli flow run <NAME|FILE>\n\
             ```\n\n| Arguments | Meaning |\n|---|---|\n| `<NAME\\|FILE>` | The flow |\n"
        );
        assert!(section(CLI, help).contains("| `--json` | As JSON |"));
    }
}
