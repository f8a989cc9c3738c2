//! Commands of which only the exit code is known: did they run a test, and why is none named?

use cflow_core::{Code, Finding};

use super::Judge;
use crate::check::{CheckRole, Part};
use crate::command::Work;
use crate::ecosystem;
use crate::report::Run;

const ANY_RUNNER: &str =
    "Use a test runner that cflow watches, or have this one write JUnit XML into the project.";

impl<'a> Judge<'a> {
    /// The test commands that show no runner, unless they only prepare for one that does.
    fn opaque_tests(&self) -> Vec<(&'a Run, &'a Part)> {
        let (verify, parts) = (self.verify, &self.evidence.parts);
        let mut opaque = Vec::new();
        for part in parts.iter().filter(|part| part.role == CheckRole::Test && !part.may_prepare) {
            let has_runner =
                parts.iter().any(|it| it.chain == part.chain && verify.shows_runner(&it.name));
            if let Some(run) =
                verify.run_of(&part.name).filter(|run| run.succeeded() && !has_runner)
            {
                opaque.push((run, part));
            }
        }
        opaque
    }

    /// Many tools exit with zero when they find no test.
    pub(super) fn check_commands_ran_tests(&mut self) {
        for (run, _) in self.opaque_tests().into_iter().filter(|(_, part)| !part.is_backstop()) {
            if let Some(line) = run.says_it_ran_no_test() {
                let next = "Give a command that runs the tests of this change, and check that it works here.";
                let finding = self.no_test_ran(&run.check, "It ran no test", next);
                self.findings.add_with(run, finding.with_variant("ran-no-test").quoting(line));
            }
        }
    }

    pub(super) fn note_exit_codes(&mut self) {
        for (run, part) in self.opaque_tests() {
            self.findings.add(exit_code_note(run, part));
        }
    }
}

/// Why `part` shows no single tests, and what would bring them back.
fn exit_code_note(run: &Run, part: &Part) -> Finding {
    let note = |why: &str, next: &str| {
        let message = format!("Only its exit code is known, so it counts as one test. {why}");
        Finding::new(Code::ExitCodeOnly, &run.check, message, next)
    };
    let words: Vec<_> = part.command.text.split_whitespace().collect();
    let has = |program: &str, options: &[&str]| {
        words.windows(2).any(|it| it[0].contains(program) && options.contains(&it[1]))
    };
    let is_named = |program: &str| {
        let named = part.reading.named.iter();
        named.map(|path| path.file_name()).any(|name| name == program)
    };
    if has("env", &["-", "-i", "--ignore-environment"]) || has("python", &["-E", "-I", "-S"]) {
        note(
            "It drops the variables through which cflow watches a runner.",
            "Run the tests in the environment that the command is given.",
        )
        .with_variant("variables-dropped")
    } else if ["docker", "podman", "ssh", "sudo"].into_iter().any(is_named) {
        note(
            "It runs the tests where cflow cannot watch them.",
            "Have the runner write JUnit XML into the project.",
        )
        .with_variant("tests-out-of-sight")
    } else if let Some((_, advice)) = ecosystem::listed(|it| it.advice).find(|it| is_named(it.0)) {
        note("Its runner gave no report.", advice).with_variant("no-report")
    } else if part.reading.work.contains(&Work::Tests) {
        note("Its runner gave no report.", "Have it write JUnit XML into the project.")
            .with_variant("no-report")
    } else {
        note("It started no test runner that cflow watches.", ANY_RUNNER).with_variant("no-runner")
    }
}
