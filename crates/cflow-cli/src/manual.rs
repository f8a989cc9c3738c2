//! Shell completions and man pages, derived from the command line's own definition.

use std::path::Path;

use cflow::Result;
use clap::CommandFactory;
use clap_complete::Shell;
use serde_json::json;

use crate::args::Cli;
use crate::render::Plain;
use crate::{Output, io_error};

pub(crate) fn completions(shell: Shell) -> Output {
    let tools = cflow::tools::specs().iter().map(|spec| clap::Command::new(spec.name));
    let mut script = Vec::new();
    clap_complete::generate(
        shell,
        &mut Cli::command().subcommands(tools),
        "cflow-cli",
        &mut script,
    );
    // The generator for bash spells a program's hyphen in two ways, and so finds no subcommand.
    printed(String::from_utf8_lossy(&script).replace("cflow__subcmd__cli", "cflow__cli"))
}

pub(crate) fn man(folder: Option<&Path>) -> Result<Output> {
    let Some(folder) = folder else {
        let mut page = Vec::new();
        clap_mangen::Man::new(Cli::command())
            .render(&mut page)
            .map_err(|error| io_error("man".as_ref(), &error))?;
        return Ok(printed(String::from_utf8_lossy(&page).into()));
    };
    let written = std::fs::create_dir_all(folder)
        .and_then(|()| clap_mangen::generate_to(Cli::command(), folder));
    written.map_err(|error| io_error(folder, &error))?;
    let folder = folder.to_string_lossy();
    Ok(Output::new(
        &json!({ "dir": folder }),
        &[],
        format!("Wrote the man pages to {}.\n", Plain(&folder)),
    ))
}

fn printed(text: String) -> Output {
    Output::new(&json!({ "text": text }), &[], text)
}
