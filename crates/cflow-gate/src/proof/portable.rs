//! Evidence without what belongs to one machine, for a receipt.

use cflow_core::Digest;

use super::{Evidence, Judgement};
use crate::change::Form;
use crate::check::CheckRole;
use crate::report::{Run, without_volatile_words};

impl Evidence {
    /// The same evidence without times, permission bits and full paths, so that two machines which
    /// saw the same results give the same. `trees` take the place of its two snapshots, and `roots`
    /// are the folders in which its runs were made.
    #[must_use]
    pub fn portable(&self, trees: [Digest; 2], roots: &[String]) -> Self {
        let mut whole = self.clone();
        [whole.spec.baseline, whole.snapshot] = trees;
        whole.has_all_its_runs = true;
        // They serve approvals, which stay on the machine where they were given.
        whole.split.fingerprints = Default::default();
        for change in &mut whole.changes {
            for entry in [&mut change.old, &mut change.new].into_iter().flatten() {
                if let Form::File(mode) = &mut entry.form {
                    *mode = if *mode & 0o100 == 0 { 0o644 } else { 0o755 };
                }
            }
        }
        let without_roots =
            |text: &str| roots.iter().fold(text.to_owned(), |it, root| it.replace(root, "."));
        whole.edit_runs(|run| *run = Run { millis: 0, ..run.clone().redacted(without_roots) });

        // A rule may compare two messages word for word. Where that decides, they stay as they are.
        let mut trimmed = whole.clone();
        trimmed.edit_runs(keep_only_what_is_read);
        let gist = |evidence: &Self| evidence.judge().ok().map(gist);
        if gist(&trimmed) == gist(&whole) { trimmed } else { whole }
    }

    fn edit_runs(&mut self, edit: impl Fn(&mut Run)) {
        for (_, seen) in &mut self.runs {
            *seen = std::mem::take(seen).with_runs_edited(&edit);
        }
        self.failed_install.iter_mut().chain(&mut self.failed_backstop).for_each(edit);
    }
}

fn gist(mut judgement: Judgement) -> Judgement {
    for finding in &mut judgement.findings {
        (finding.message, finding.output, finding.approval) = (String::new(), None, None);
    }
    Judgement { held_failures: Vec::new(), ..judgement }
}

/// Leaves of a run's output the lines that a ruling quotes or compares.
fn keep_only_what_is_read(run: &mut Run) {
    for message in run.report.messages.values_mut() {
        *message = steady(message);
    }
    if run.role == CheckRole::Lint && !run.succeeded() {
        return;
    }
    let is_unexplained = !run.succeeded() && run.report.tests.values().all(|it| !it.is_bad());
    let cause = is_unexplained.then(|| run.likely_cause());
    let lines = [run.says_it_ran_no_test(), run.missing_program(), cause];
    let lines = Vec::from_iter(lines.into_iter().flatten().map(steady));
    (run.stdout, run.stderr) = (lines.join("\n"), String::new());
}

/// `text` without ids, addresses and durations such as `0.25s`.
fn steady(text: &str) -> String {
    let is_duration = |word: &str| {
        let number = word.trim_matches(['(', ')', '[', ']', ',']).strip_suffix('s');
        number.is_some_and(|it| it.trim_end_matches('m').parse::<f64>().is_ok())
    };
    let words = text.split(' ').map(|word| if is_duration(word) { "*" } else { word });
    without_volatile_words(&Vec::from_iter(words).join(" "))
}
