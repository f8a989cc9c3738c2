//! Every linter, check and test, in an order that fails early and keeps two cores busy.

use anyhow::{Result, anyhow};

use crate::shell::{built, cargo, cargo_on_all, command, run};
use crate::web::npm;
use crate::{
    claims, docs, generate, handlers, layers, licences, mutants, params, platforms, released, soak,
    surface, tools, web,
};

pub(crate) fn run_all() -> Result<()> {
    run(&mut cargo(&["fmt", "--all", "--check"]))?;
    layers::check()?;
    mutants::check_anchors()?;
    together(lint_and_build_rust, install_and_lint_the_rest)?;
    generate::check()?;
    claims::check()?;
    handlers::check()?;
    platforms::check()?;
    released::check()?;
    together(docs::check, params::check)?;
    run(&mut cargo_on_all("test", &["--no-fail-fast"]))?;
    together(mutants::check, soak_and_browse)
}

fn lint_and_build_rust() -> Result<()> {
    run(cargo_on_all("clippy", &["--all-targets"]).args(["--", "--deny", "warnings"]))?;
    // What the README's first command builds.
    run(cargo(&["clippy", "--package", "cflow-cli", "--no-default-features", "--locked"])
        .args(["--", "--deny", "warnings"]))?;
    run(cargo_on_all("doc", &["--lib", "--no-deps"]).env("RUSTDOCFLAGS", "--deny warnings"))?;
    surface::build()
}

fn install_and_lint_the_rest() -> Result<()> {
    tools::install()?;
    licences::check()?;
    web::install()?;
    run(&mut npm(&["run", "lint"]))?;
    run(command("sh").arg("tests/tools/lint.sh"))
}

/// The browser tests use the embedded app, so a build without it fails.
fn soak_and_browse() -> Result<()> {
    let cli = built("debug", "cflow-cli")?;
    soak::run_on(&cli, &["--short"])?;
    run(npm(&["test"]).env("CFLOW_CLI", cli).env_remove("CFLOW_WEB_DIR"))
}

fn together(one: fn() -> Result<()>, other: fn() -> Result<()>) -> Result<()> {
    let other = std::thread::spawn(other);
    match (one(), other.join().unwrap_or_else(|_| Err(anyhow!("a step panicked")))) {
        (Err(one), Err(other)) => Err(anyhow!("{one:#}\n{other:#}")),
        (one, other) => one.and(other),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_that_run_together_fail_if_either_does() {
        let (pass, fail): (fn() -> _, fn() -> _) = (|| Ok(()), || Err(anyhow!("red")));
        let outcomes =
            [(pass, pass), (pass, fail), (fail, pass), (fail, fail), (pass, || panic!())].map(
                |(one, other)| {
                    together(one, other).map_or_else(|it| it.to_string(), |()| "ok".into())
                },
            );
        assert_eq!(outcomes, ["ok", "red", "red", "red\nred", "a step panicked"]);
    }
}
