//! The manual builds as a book, and its table of contents has every page.

use anyhow::Result;

use crate::page::{Page, Part};
use crate::shell::{command, run};
use crate::tools;

pub(super) const SUMMARY: &str = "docs/SUMMARY.md";

/// `book.toml` puts it in `target/book`.
pub(super) fn build() -> Result<()> {
    let mdbook = tools::conda_unless_present("mdbook", "--version", "mdbook=0.5")?;
    run(command(mdbook).arg("build"))
}

/// mdBook leaves such pages out without a word.
pub(super) fn unlisted(summary: &Page, pages: &[Page]) -> Vec<String> {
    let mut problems = Vec::new();
    for page in pages {
        let Some(name) = page.path.strip_prefix("docs/") else { continue };
        let is_listed = summary.parts.iter().any(|(_, part)| *part == Part::Link(name.into()));
        if !is_listed && page.path != SUMMARY {
            problems.push(format!("{} is missing from {SUMMARY}", page.path));
        }
    }
    problems
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_of_the_manual_that_the_summary_lacks_is_found() {
        let summary = Page::new(SUMMARY, "- [A](guides/a.md)");
        let paths = [SUMMARY, "README.md", "docs/guides/a.md", "docs/concepts/a.md"];
        assert_eq!(
            unlisted(&summary, &paths.map(|path| Page::new(path, ""))),
            ["docs/concepts/a.md is missing from docs/SUMMARY.md"]
        );
    }
}
