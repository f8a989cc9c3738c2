//! The manual builds, its links, paths, versions and translation are right, and its commands run.

mod book;
mod commands;
mod facts;
mod links;
mod output;
mod translation;
mod variables;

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
    problems.extend(book::unlisted(page(book::SUMMARY)?, &pages));
    problems.extend(variables::check(page(variables::PAGE)?)?);
    if let Err(error) = book::build() {
        problems.push(format!("{error:#}"));
    }
    surface::build()?;
    for (path, rehearsal) in commands::Rehearsal::all()? {
        problems.extend(rehearsal.play(page(&path)?).err().map(|it| format!("{path}: {it:#}")));
    }
    crate::report("check-docs", &problems)
}
