//! Do the tests pass for the sake of files that git ignores?

use cflow_core::{Code, Few, Finding, Kind, Severity};

use super::Judge;
use crate::check;
use crate::proof::{LeftOut, Observation, Request, Stage};
use crate::report::TestId;

impl<'a> Judge<'a> {
    pub(super) fn check_ignored_files(&mut self) -> Result<(), Request> {
        self.check_stale_builds()?;
        if self.findings.reach(Severity::Inconclusive) {
            return Ok(());
        }
        let evidence = self.evidence;
        if !evidence.spec.not_handed_on.is_empty()
            && let Some((test, clean)) = self.failing_without(LeftOut::NotHandedOn)?
        {
            let paths = Few::of(&evidence.spec.not_handed_on);
            let message = format!(
                "It fails without what was written to files that are ignored by git or lie in a \
                 submodule, and so are not handed on: {paths}."
            );
            let next = "Put what the change needs where git tracks it, or have the verify command build it.";
            let finding = Finding::new(Code::FileLeftOut, test, message, next)
                .with_variant("needs-left-out")
                .with_field("paths", paths);
            self.findings.add_with(clean.run_behind(test), finding);
        } else if let Some(first) = evidence.suspects.needed.first()
            && let Some((test, clean)) = self.failing_without(LeftOut::Needed)?
        {
            let paths = Few::of(&evidence.suspects.needed);
            let message =
                format!("Git ignores {paths}, so a clone would lack it, and `{test}` then fails");
            let next = "Have git track it, or set `build` in `cflow.toml` if it is generated. If it \
                        is meant to stay local, a person can accept it with `cflow-cli approve`.";
            let finding = Finding::new(Code::NeedsIgnoredFile, first, message, next)
                .with_variant("needs-ignored")
                .with_field("paths", paths)
                .with_field("test", test.to_string())
                .quoting(&clean.said(test));
            self.findings.add_with(clean.run_behind(test), finding);
        }
        Ok(())
    }

    /// Without a build, every tree has the same built files. A witness shows that the tests see the
    /// source itself; with none, they may see neither the old code nor the new.
    fn check_stale_builds(&mut self) -> Result<(), Request> {
        let built = &self.evidence.suspects.built;
        let is_unwitnessed = self.kind != Kind::Docs && self.witnesses.is_empty();
        let has_build = self.evidence.parts.iter().any(check::may_build);
        if built.is_empty() || !is_unwitnessed || has_build {
            return Ok(());
        }
        let Some((test, _)) = self.failing_without(LeftOut::Built)? else { return Ok(()) };
        let paths = Few::of(built);
        let message = format!(
            "`{test}` needs {paths}, which git ignores and which seems to be built from changed code. \
             Nothing builds it again, so the runs cannot tell the old code from the new."
        );
        let next = "Set `build` in `cflow.toml` to the command that makes it, or build in the verify command.";
        self.findings.withdraw(Code::NoWitness);
        self.findings.withdraw(Code::Unwitnessed);
        let finding = Finding::new(Code::StaleBuild, &built[0], message, next)
            .with_variant("needs-stale-build")
            .with_field("paths", paths)
            .with_field("test", test.to_string());
        self.findings.add(finding);
        Ok(())
    }

    /// A test that fails without the files `left_out`, and not with them; and the run in which it does.
    fn failing_without(
        &self,
        left_out: LeftOut,
    ) -> Result<Option<(&'a TestId, &'a Observation)>, Request> {
        let clean = self.seen(self.whole(Stage::Clean(left_out)))?;
        let mut new_failures = clean.failures().filter(|test| !self.verify.is_bad(test)).peekable();
        if new_failures.peek().is_none() {
            return Ok(None);
        }
        // Some tests cannot pass in a scratch tree at all, and show nothing about these files.
        let sanity = self.seen(self.whole(Stage::Sanity))?;
        Ok(new_failures.find(|test| !sanity.is_bad(test)).map(|test| (test, clean)))
    }
}
