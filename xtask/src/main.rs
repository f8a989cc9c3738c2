//! Project automation. Run it as `cargo xtask COMMAND`.

mod bench;
mod claims;
mod fuzz;
mod generate;
mod layers;
mod mutants;
mod shell;
mod soak;
mod sources;
mod surface;
mod tools;

use anyhow::{Result, bail};

use crate::shell::{built, cargo, command, run};

const USAGE: &str = "\
Usage: cargo xtask COMMAND

  ci                  Install what the tests need, then run every linter, check and test
  tools               Only install it, under target/tools
  check-anchors       The anchor of each named mutant matches exactly once
  check-claims        Each claim of the README or a tool names a test that runs
  check-layers        Crates depend only on earlier ones, and pure ones do no I/O
  mutants             Each named regression is caught by its test
  generate [--check]  Write the reference pages and the schema, or check that they are current
  soak [--short] [--seed N] [--kills N] [NAME]
                      Put the binary through the faults of docs/reliability.md, or one of them
  fuzz [TARGET] [SECONDS]
                      Fuzz each parser, or one, for ten minutes or that long
  bench [NAME]        Measure the figures of docs/performance.md, or one group of them
  bench documents DIR Read the documents in DIR beside markitdown";

fn main() -> Result<()> {
    std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))?;
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["ci"] => ci(),
        ["tools"] => tools::install(),
        ["check-anchors"] => mutants::check_anchors(),
        ["check-claims"] => claims::check(),
        ["check-layers"] => layers::check(),
        ["soak", ref options @ ..] => soak::run(options),
        ["fuzz", ref options @ ..] => fuzz::fuzz(options),
        ["mutants"] => mutants::check(),
        ["generate"] => generate::write(),
        ["generate", "--check"] => generate::check(),
        ["bench"] => bench::run(None),
        ["bench", name] => bench::run(Some(name)),
        ["bench", "documents", folder] => bench::documents(folder),
        _ => bail!("{USAGE}"),
    }
}

/// The quick checks come first. The browser tests use the embedded app, so a build without it fails.
fn ci() -> Result<()> {
    let npm = |arguments: &[&str]| {
        let mut npm = command("npm");
        npm.args(arguments).current_dir("crates/cflow-http/web");
        npm
    };
    tools::install()?;
    run(&mut cargo(&["fmt", "--all", "--check"]))?;
    fuzz::check_format()?;
    layers::check()?;
    mutants::check_anchors()?;
    run(&mut npm(&["ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"]))?;
    run(&mut npm(&["run", "lint"]))?;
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
    run(&mut cargo(&["test", "--workspace", "--locked", "--no-fail-fast"]))?;
    soak::run_on(&built("debug", "cflow-cli")?, &["--short"])?;
    mutants::check()?;
    run(npm(&["test"]).env("CFLOW_CLI", built("debug", "cflow-cli")?).env_remove("CFLOW_WEB_DIR"))
}

/// Succeeds if `problems` is empty, and lists them otherwise.
fn report(check: &str, problems: &[String]) -> Result<()> {
    if !problems.is_empty() {
        bail!("{check} failed:\n  {}", problems.join("\n  "));
    }
    eprintln!("{check}: ok");
    Ok(())
}
