//! The docs' links, paths, versions and translation are right, and their commands run.

mod commands;
mod facts;
mod links;
mod translation;

use std::path::Path;

use anyhow::{Context, Result};

use self::facts::Facts;
use crate::page::Page;
use crate::surface;

pub(crate) fn check() -> Result<()> {
    let (pages, facts) = (Page::all()?, Facts::read()?);
    let page = |path: &str| pages.iter().find(|it| it.path == path).context(path.to_owned());
    let mut problems = links::dead(Path::new("."), &pages);
    problems.extend(pages.iter().flat_map(|page| facts.contradicted_by(page)));
    problems.extend(translation::difference(page("README.md")?, page("README.zh-CN.md")?));
    surface::build()?;
    for (path, rehearsal) in commands::Rehearsal::all()? {
        problems.extend(rehearsal.play(page(&path)?).err().map(|it| format!("{path}: {it:#}")));
    }
    crate::report("check-docs", &problems)
}
