//! What a command printed. It explains a finding, and never makes a pass.

use super::{End, Run};
use crate::ecosystem;

const MAX_EXCERPT_LINES: usize = 20;
const MAX_LINE_CHARS: usize = 200;
/// The codes of `sh` and of `cmd` for a program that could not be found or started.
const NOT_STARTED: [End; 3] = [End::Exited(126), End::Exited(127), End::Exited(9009)];
/// What launchers say of a program that is not installed.
const NOT_INSTALLED: [&str; 6] = [
    ": command not found",
    ": not found",
    "Failed to spawn",
    "could not determine executable",
    "no such command",
    "is not recognized as an internal or external command",
];
const NO_MODULE: [&str; 4] =
    ["No module named", "Cannot find module", "Cannot find package", "Failed to resolve import"];

/// One thing that a linter or a compiler said of one line of a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Complaint {
    /// As it was printed: from the command's folder, or in full.
    pub(crate) file: String,
    pub(crate) line: u64,
    pub(crate) text: String,
}

impl Complaint {
    /// The same for one complaint in two trees, though edits above it have moved it.
    pub(crate) fn identity(&self) -> (&str, String) {
        let name = self.file.rsplit(['/', '\\']).next().unwrap_or_default();
        (name, self.text.replace(|c: char| c.is_ascii_digit(), ""))
    }
}

impl Run {
    fn lines(&self) -> impl Iterator<Item = &str> {
        self.stderr.lines().chain(self.stdout.lines())
    }

    /// The line of output most likely to say why the command failed.
    pub(crate) fn likely_cause(&self) -> &str {
        // A package manager's own lines only say that its script failed.
        let is_telling = |line: &&str| !line.is_empty() && !line.starts_with("npm ");
        let is_error = |line: &&str| {
            ["error", "ERROR"].iter().any(|it| line.starts_with(it))
                || (line.starts_with("[ERROR] ") && !line.contains("COMPILATION ERROR"))
                || ["Error:", ": error"].iter().any(|it| line.contains(it))
        };
        let error = self.lines().map(str::trim).filter(is_telling).find(is_error);
        let last = |text| str::lines(text).map(str::trim).rfind(is_telling);
        error.or_else(|| last(&self.stderr)).or_else(|| last(&self.stdout)).unwrap_or_default()
    }

    /// The last lines of its output and of its errors; `None` if it printed nothing.
    pub(crate) fn excerpt(&self) -> Option<String> {
        let mut excerpt = Vec::new();
        for stream in [&self.stdout, &self.stderr] {
            let lines: Vec<_> =
                stream.lines().map(str::trim_end).filter(|line| !line.is_empty()).collect();
            let last = &lines[lines.len().saturating_sub(MAX_EXCERPT_LINES)..];
            excerpt.extend(last.iter().map(|line| format!("{line:.MAX_LINE_CHARS$}")));
        }
        (!excerpt.is_empty()).then(|| excerpt.join("\n"))
    }

    /// Whether the shell could not start its program.
    pub(crate) fn was_not_started(&self) -> bool {
        self.is_opaque() && NOT_STARTED.contains(&self.end)
    }

    /// The line that says that a program which it needs is not installed.
    pub(crate) fn missing_program(&self) -> Option<&str> {
        self.lines().map(str::trim).find(|line| {
            // With quotes, it is an import that fails, and not `python -m`.
            let is_module = line.contains(": No module named ") && !line.ends_with('\'');
            is_module || NOT_INSTALLED.iter().any(|phrase| line.contains(phrase))
        })
    }

    /// The line by which it says that it found no test to run.
    pub(crate) fn says_it_ran_no_test(&self) -> Option<&str> {
        let says_so =
            |line: &&str| ecosystem::listed(|it| it.no_tests_phrases).any(|it| line.contains(it));
        self.lines().map(str::trim).find(says_so)
    }

    /// Whether it failed, and says that some module could not be found.
    pub(crate) fn misses_a_module(&self) -> bool {
        let mut lines = self.lines().chain(self.report.messages.values().map(String::as_str));
        !self.succeeded() && lines.any(|line| NO_MODULE.iter().any(|phrase| line.contains(phrase)))
    }

    /// Whether the middle of its output was too long to keep.
    pub(crate) fn is_output_cut(&self) -> bool {
        self.lines().any(|line| line.starts_with('[') && line.ends_with("bytes left out]"))
    }

    /// What it said of lines of files, in the forms that linters and compilers use.
    pub(crate) fn complaints(&self) -> Vec<Complaint> {
        let mut complaints = Vec::new();
        // The last line that was not indented: a file's name, or what is wrong at the place below.
        let mut heading = "";
        for line in self.lines() {
            let text = line.trim();
            if let Some(place) = text.strip_prefix("--> ") {
                complaints
                    .extend(at_place(place).map(|it| Complaint { text: heading.into(), ..it }));
            } else if let Some(complaint) = at_place(text) {
                complaints.push(complaint);
            } else if line.starts_with(' ') && is_file_name(heading) {
                complaints.extend(at_place(&format!("{heading}:{text}")));
            } else if !text.is_empty() {
                heading = text;
            }
        }
        complaints
    }
}

/// Reads `a.py:3:7: text`, `a.ts(3,7): text` or `a.py:3 - text`.
fn at_place(text: &str) -> Option<Complaint> {
    let (file, rest) = text.split_once([':', '('])?;
    let digits = rest.len() - rest.trim_start_matches(|c: char| c.is_ascii_digit()).len();
    let line = rest[..digits].parse().ok()?;
    let said =
        rest[digits..].trim_start_matches(|c: char| c.is_ascii_digit() || ":,) -".contains(c));
    let said = said.split_whitespace().collect::<Vec<_>>().join(" ");
    is_file_name(file).then(|| Complaint { file: file.to_owned(), line, text: said })
}

fn is_file_name(text: &str) -> bool {
    let extension = text.rsplit_once('.').map_or("", |(_, extension)| extension);
    !text.contains(' ')
        && extension.starts_with(|c: char| c.is_ascii_alphabetic())
        && extension.chars().all(|c| c.is_ascii_alphanumeric())
}
