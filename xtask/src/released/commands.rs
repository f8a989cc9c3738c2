//! The commands and flags of the binaries, from their help.

use anyhow::Result;

use super::Promises;
use crate::operations::{self, CLI, Operation};

pub(super) fn promises() -> Result<Promises> {
    let mut commands = operations::commands(CLI)?;
    commands.extend(operations::commands("cflow-mcp")?);
    Ok(commands.iter().flat_map(of_command).collect())
}

fn of_command(command: &Operation) -> Promises {
    let name = &command.name;
    // One line for them all, so that one more required argument is a break.
    let mut promises =
        Promises::from([format!("{name} requires [{}]", command.required.join(" "))]);
    let mut place = 0;
    for parameter in &command.parameters {
        let mut spellings = Vec::new();
        if parameter.name.starts_with('-') {
            spellings.extend([&parameter.name].into_iter().chain(&parameter.aliases).cloned());
        } else {
            place += 1;
            spellings.push(format!("argument {place}"));
        }
        if parameter.owner != *name {
            promises.insert(format!("{name} {}", parameter.name));
            continue;
        }
        let value = if parameter.takes_value { " VALUE" } else { "" };
        for spelling in &spellings {
            promises.insert(format!("{name} {spelling}{value}"));
        }
        for choice in &parameter.choices {
            promises.insert(format!("{name} {} {choice}", spellings[0]));
        }
    }
    promises
}

#[cfg(test)]
mod tests {
    use super::*;

    const HELP: &str = "Usage: x [OPTIONS] <DIR>\n\nArguments:\n  <DIR>  Where\n\nOptions:\n  \
        -y, --yes  Yes\n      --format <FORMAT>  How [possible values: text, json]\n";

    fn promised(help: &str) -> Promises {
        let mut commands = Vec::new();
        operations::add_commands("x", &[], &|_| Ok(help.into()), &mut commands).unwrap();
        of_command(&commands[0])
    }

    #[test]
    fn what_would_break_a_script_breaks_a_promise_and_an_addition_does_not() {
        for (old, new, is_break) in [
            ("--yes", "--sure", true),
            ("-y, ", "    ", true),
            ("--yes", "--yes <WORD>", true),
            ("text, json", "text", true),
            ("[OPTIONS] <DIR>", "[OPTIONS] --format <FORMAT> <DIR>", true),
            ("text, json", "text, json, sarif", false),
            ("Options:\n", "Options:\n      --more  More\n", false),
            ("Where", "The folder", false),
        ] {
            let is_kept = promised(&HELP.replace(old, new)).is_superset(&promised(HELP));
            assert_eq!(!is_kept, is_break, "{old} -> {new}");
        }
    }
}
