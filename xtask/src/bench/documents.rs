//! Reading documents.

use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::Project;
use super::figures::{Figure, Target, time};
use crate::shell::{built, command, run, works};

const ROWS: usize = 10_000;
const MARKITDOWN: &str = "markitdown[docx,pdf,pptx,xlsx]==0.1.10";

pub(super) fn sheet(project: &Project) -> Result<()> {
    for rows in [ROWS, ROWS * 10] {
        let generator = std::path::absolute("tests/drivers/documents.py")?;
        run(project.command("python3").arg(generator).arg(rows.to_string()))?;
    }
    project.growth(
        "rows of a sheet",
        ROWS,
        |rows| format!("extract sheets/{rows}.xlsx"),
        "Last row",
    )
}

/// One process for each file. A file that either program refuses counts for neither.
pub(super) fn against_markitdown(folder: &Path) -> Result<()> {
    let venv = std::path::absolute("target/tools/markitdown")?;
    if !venv.join("bin/markitdown").exists() {
        run(command("python3").args(["-m", "venv"]).arg(&venv))?;
        run(command(venv.join("bin/pip")).args(["install", "--quiet", MARKITDOWN]))?;
    }
    let (mut ours, mut theirs, mut count) = (Duration::ZERO, Duration::ZERO, 0);
    for entry in fs::read_dir(folder)? {
        let name = entry?.file_name();
        let timed = |program: &Path, words: &[&str]| {
            time(|| {
                ensure!(works(command(program).current_dir(folder).args(words).arg(&name)));
                Ok(())
            })
        };
        if let Ok(our_time) = timed(&built("release", "cflow-cli")?, &["extract"])
            && let Ok(their_time) = timed(&venv.join("bin/markitdown"), &[])
        {
            ours += our_time.time;
            theirs += their_time.time;
            count += 1;
        }
    }
    let figure = Figure(&format!("{count} documents"), ours.into());
    figure.time_against("markitdown", theirs.into(), Target::None);
    Ok(())
}
