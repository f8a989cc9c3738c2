//! Project automation. Run it as `cargo xtask COMMAND`.

mod bench;
mod ci;
mod claims;
mod docs;
mod ecosystems;
mod fuzz;
mod generate;
mod handlers;
mod layers;
mod licences;
mod mutants;
mod operations;
mod package;
mod page;
mod params;
mod platforms;
mod playground;
mod reference;
mod released;
mod shell;
mod soak;
mod sources;
mod surface;
mod tools;
mod web;

use anyhow::{Result, bail};

const USAGE: &str = "\
Usage: cargo xtask COMMAND

  ci                  Install what the tests need, then run every linter, check and test
  tools               Only install it, under target/tools
  hosts               Install Copilot CLI, Gemini CLI, OpenCode and Cline, and try the hooks in each
  ecosystems          Install Gradle, Poetry, Deno and the like, and play the same changes with each
  check-anchors       The anchor of each named mutant matches exactly once
  check-claims        Each guarantee, tool and section of the docs names a test that runs
  check-docs          The manual builds, and its links, versions, commands and output are right
  check-handlers      Nothing is registered twice, or declared or documented and not served
  check-layers        Crates depend only on earlier ones, and pure ones do no I/O
  check-licences      Every dependency has an allowed licence
  check-params        Every parameter of a tool, command or route changes an outcome
  check-platforms     The workspace type-checks for macOS and Windows
  check-released      The API, flags, tools, routes and file formats keep all that was released
  freeze              Add what they have gained to the lists of what is released
  mutants             Each named regression is caught by its test
  package [--wheel FILE]
                      Build this machine's wheel, or take that one; pack it for npm; and try both
  package --crates [--debug]
                      Install the product from its packaged crates and from git, and try it
  generate [--check]  Write the reference pages, schemas and types, or check that they are current
  soak [--short] [--seed N] [--kills N] [NAME]
                      Put the binary through the faults of docs/internals/reliability.md, or one
  fuzz [TARGET] [SECONDS]
                      Fuzz each parser, or one, for ten minutes or that long
  bench [NAME]        Measure the figures of docs/internals/performance.md, or one group
  bench documents DIR Read the documents in DIR beside markitdown";

fn main() -> Result<()> {
    std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))?;
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["ci"] => ci::run_all(),
        ["tools"] => tools::install(),
        ["hosts"] => tools::try_hosts(),
        ["ecosystems"] => ecosystems::play(),
        ["check-anchors"] => mutants::check_anchors(),
        ["check-claims"] => claims::check(),
        ["check-docs"] => docs::check(),
        ["check-handlers"] => handlers::check(),
        ["check-layers"] => layers::check(),
        ["check-licences"] => licences::check(),
        ["check-params"] => params::check(),
        ["check-platforms"] => platforms::check(),
        ["check-released"] => released::check(),
        ["freeze"] => released::freeze(),
        ["soak", ref options @ ..] => soak::run(options),
        ["fuzz", ref options @ ..] => fuzz::fuzz(options),
        ["mutants"] => mutants::check(),
        ["package"] => package::make(None),
        ["package", "--wheel", file] => package::make(Some(file.as_ref())),
        ["package", "--crates"] => package::crates::check(&[]),
        ["package", "--crates", "--debug"] => package::crates::check(&["--debug"]),
        ["generate"] => generate::write(),
        ["generate", "--check"] => generate::check(),
        ["bench"] => bench::run(None),
        ["bench", name] => bench::run(Some(name)),
        ["bench", "documents", folder] => bench::documents(folder),
        _ => bail!("{USAGE}"),
    }
}

/// Succeeds if `problems` is empty, and lists them otherwise.
fn report(check: &str, problems: &[String]) -> Result<()> {
    if !problems.is_empty() {
        bail!("{check} failed:\n  {}", problems.join("\n  "));
    }
    eprintln!("{check}: ok");
    Ok(())
}
