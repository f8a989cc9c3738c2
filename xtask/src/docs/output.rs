//! The output that a page shows is what its commands print.

use anyhow::Result;
use regex::Regex;

/// In `shown`, `…` stands for any text within a line. On a line of its own, it stands for any lines.
pub(super) fn matches(shown: &str, printed: &str) -> Result<bool> {
    let mut pattern = String::from("^");
    for line in shown.lines() {
        if line.trim() == "…" {
            pattern += "(.*\n)*";
        } else {
            pattern += &regex::escape(line).replace('…', ".*");
            pattern += "\n";
        }
    }
    Ok(Regex::new(&format!("{pattern}$"))?.is_match(&format!("{}\n", printed.trim_end())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_ellipsis_leaves_something_out() {
        let printed = "PASS (1.2 s)\n\nnote\nend\n";
        for (shown, expected) in [
            (printed, true),
            ("PASS (… s)\n…\nend\n", true),
            ("…\nnote\n…\n", true),
            ("PASS (1.2 s)\n", false),
            ("PASS…\nend\n", false),
            ("…\nnot\n…\n", false),
            ("PASS (... s)\n…\n", false),
        ] {
            assert_eq!(matches(shown, printed).unwrap(), expected, "{shown}");
        }
    }
}
