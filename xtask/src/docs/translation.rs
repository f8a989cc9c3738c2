//! A translation has the structure, the links and the commands of its original.

use crate::page::{Page, Part};

/// The first place at which they part. Their words are not compared.
pub(super) fn difference(original: &Page, translation: &Page) -> Option<String> {
    let [ours, theirs] = [original, translation].map(skeleton);
    let at = (0..ours.len().max(theirs.len()))
        .find(|&at| ours.get(at).map(|it| &it.1) != theirs.get(at).map(|it| &it.1))?;
    let describe = |page: &Page, bones: &[(usize, String)]| match bones.get(at) {
        Some((line, bone)) => format!("{}:{line} has {bone}", page.path),
        None => format!("{} has ended", page.path),
    };
    Some(format!("{}, where {}", describe(translation, &theirs), describe(original, &ours)))
}

fn skeleton(page: &Page) -> Vec<(usize, String)> {
    let bone = |part: &Part| {
        Some(match part {
            Part::Heading { level, .. } => format!("a heading of level {level}"),
            Part::Paragraph => "a paragraph".into(),
            Part::Item => "a list item".into(),
            Part::Row => "a table row".into(),
            // Each links to the other, and to its own headings.
            Part::Link(link) if link.starts_with("README") || link.starts_with('#') => return None,
            Part::Link(link) => format!("a link to {link}"),
            Part::Code(code) if code.starts_with("cflow-cli ") || code.starts_with("cargo ") => {
                format!("the command `{code}`")
            }
            Part::Code(_) => return None,
            Part::Block { text, .. } => {
                let lines = text.lines().filter_map(|line| line.split("# ").next());
                format!("the block {:?}", Vec::from_iter(lines.map(str::trim_end)))
            }
        })
    };
    let mut bones =
        Vec::from_iter(page.parts.iter().filter_map(|(line, part)| Some((*line, bone(part)?))));
    // The order within a sentence is the language's own.
    bones.sort();
    bones
}

#[cfg(test)]
mod tests {
    use super::*;

    const ENGLISH: &str = "# Title\n\nRun `cargo test`, see [it](a.md).\n\n\
        - Flies. <!-- tests: flies -->\n\n```sh\nls -l  # lists\n```\n";
    const CHINESE: &str = "# 标题\n\n见[它](a.md)，运行 `cargo test`。\n\n\
        - 会飞。\n\n```sh\nls -l # 列出\n```\n";

    #[test]
    fn a_translation_that_lags_is_found() {
        let differs = |text: &str| difference(&Page::new("en", ENGLISH), &Page::new("zh", text));
        assert_eq!(differs(CHINESE), None);
        for (from, to) in [
            ("# 标题", "## 标题"),
            ("cargo test", "cargo check"),
            ("a.md", "b.md"),
            ("- 会飞", "- 会游。\n- 会飞"),
            ("ls -l", "ls -a"),
            ("```sh\nls -l # 列出\n```\n", ""),
        ] {
            assert!(differs(&CHINESE.replace(from, to)).is_some(), "{from}");
        }
    }
}
