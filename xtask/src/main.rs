//! Project automation. Run it as `cargo xtask COMMAND`.

mod bench;
mod claims;
mod generate;
mod layers;
mod shell;
mod surface;
mod tools;

use anyhow::{Result, bail};

use crate::shell::{cargo, command, run};

const USAGE: &str = "\
Usage: cargo xtask COMMAND

  ci                  Install what the tests need, then run every linter, check and test
  tools               Only install it, under target/tools
  check-claims        Each claim of the README or a tool names a test that runs
  check-layers        Crates depend only on earlier ones, and pure ones do no I/O
  generate [--check]  Write the reference pages and the schema, or check that they are current
  bench [NAME]        Measure the figures of docs/performance.md: scope, memory or proof";

fn main() -> Result<()> {
    std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))?;
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["ci"] => ci(),
        ["tools"] => tools::install(),
        ["check-claims"] => claims::check(),
        ["check-layers"] => layers::check(),
        ["generate"] => generate::write(),
        ["generate", "--check"] => generate::check(),
        ["bench"] => bench::run(None),
        ["bench", name] => bench::run(Some(name)),
        _ => bail!("{USAGE}"),
    }
}

/// The quick checks come first.
fn ci() -> Result<()> {
    tools::install()?;
    run(&mut cargo(&["fmt", "--all", "--check"]))?;
    layers::check()?;
    run(command("sh").arg("tests/tools/lint.sh"))?;
    run(&mut cargo(&[
        "clippy",
        "--workspace",
        "--all-targets",
        "--locked",
        "--",
        "--deny",
        "warnings",
    ]))?;
    generate::check()?;
    claims::check()?;
    run(&mut cargo(&["test", "--workspace", "--locked", "--no-fail-fast"]))
}

/// Succeeds if `problems` is empty, and lists them otherwise.
fn report(check: &str, problems: &[String]) -> Result<()> {
    if !problems.is_empty() {
        bail!("{check} failed:\n  {}", problems.join("\n  "));
    }
    eprintln!("{check}: ok");
    Ok(())
}
