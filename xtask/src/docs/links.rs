//! Each link within the repository leads to a file, and to a heading if it names one.

use std::path::{Path, PathBuf};

use crate::page::{Page, Part};

/// Links to other sites are not followed.
pub(super) fn dead(root: &Path, pages: &[Page]) -> Vec<String> {
    let mut problems = Vec::new();
    for page in pages {
        for (line, part) in &page.parts {
            if let Part::Link(link) = part
                && !link.contains(':')
                && !leads_somewhere(root, pages, page, link)
            {
                problems.push(format!("{}:{line}: the link {link} is dead", page.path));
            }
        }
    }
    problems
}

fn leads_somewhere(root: &Path, pages: &[Page], from: &Page, link: &str) -> bool {
    let real = |path: &Path| -> Option<PathBuf> { root.join(path).canonicalize().ok() };
    let (file, fragment) = link.split_once('#').unwrap_or((link, ""));
    let own = Path::new(&from.path);
    let target = if file.is_empty() { real(own) } else { real(&own.with_file_name(file)) };
    let is_inside =
        target.as_ref().zip(real(Path::new(""))).is_some_and(|(it, root)| it.starts_with(root));
    let mut targets = pages.iter().filter(|page| real(Path::new(&page.path)) == target);
    is_inside
        && (fragment.is_empty()
            || targets.any(|page| page.headings().any(|(_, text)| slug(text) == fragment)))
}

/// The fragment that GitHub gives a heading.
fn slug(heading: &str) -> String {
    let kept = heading.chars().filter(|c| c.is_alphanumeric() || " -_".contains(*c));
    String::from_iter(kept).to_lowercase().replace(' ', "-")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sources;

    #[test]
    fn a_link_to_no_file_or_no_heading_is_found() {
        let root = tempfile::tempdir().unwrap();
        let dead = |text: &str| {
            let pages = [("docs/a.md", text), ("b.md", "## The `gate`'s rules")];
            pages
                .iter()
                .for_each(|(path, it)| sources::write(&root.path().join(path), it).unwrap());
            dead(root.path(), &pages.map(|(path, text)| Page::new(path, text))).join("\n")
        };
        assert_eq!(
            dead("# Top\n[a](#top) [b](../b.md#the-gates-rules) [c](https://a.invalid)"),
            ""
        );
        for link in ["b.md", "../b.md#rules", "#top", "../..", "shot.png"] {
            assert_eq!(
                dead(&format!("\n![it]({link})")),
                format!("docs/a.md:2: the link {link} is dead")
            );
        }
    }
}
