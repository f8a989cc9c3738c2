//! Installs the tool chains that `ci` leaves out, and plays the table of changes with every one.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

use crate::shell::{cargo_on_all, command, run, works};
use crate::tools;

const PINS: &str = "tests/tools/ecosystems";
/// Maven and Gradle take their plug-ins and JUnit from here, so that they need no repository.
const DEBIAN_PACKAGES: [&str; 8] = [
    "catch2",
    "junit4",
    "junit5",
    "libmaven-compiler-plugin-java",
    "libmaven-resources-plugin-java",
    "libsurefire-java",
    "maven",
    "ninja-build",
];

pub(crate) fn play() -> Result<()> {
    let is_there = works(command("dpkg").arg("--status").args(DEBIAN_PACKAGES));
    ensure!(is_there, "first run `apt-get install {}`", DEBIAN_PACKAGES.join(" "));
    tools::install()?;
    let folder = std::path::absolute("target/tools/ecosystems")?;
    tools::python_venv(Path::new(PINS), &folder.join("venv"))?;
    tools::npm_ci(Path::new(PINS), &folder.join("node"))?;
    tools::conda("gradle", &["bun=1.3", "deno=2.8", "gradle=9.3"], &folder.join("conda"))?;

    // Each folder has a Python, a Node or a Java too, which must not shadow the machine's.
    fs::create_dir_all(folder.join("bin"))?;
    for (place, programs) in [
        ("venv/bin", &["nox", "poetry", "tox"][..]),
        ("node/node_modules/.bin", &["turbo", "yarn"]),
        ("conda/bin", &["bun", "deno", "gradle"]),
    ] {
        let programs = programs.iter().map(|program| folder.join(place).join(program));
        run(command("ln").arg("-sf").args(programs).arg(folder.join("bin")))?;
    }
    run(&mut cargo_on_all("test", &["ecosystems::", "--", "--include-ignored"]))
}
