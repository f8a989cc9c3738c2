//! Running the proof for a task.

use cflow_core::{Code, Digest, Finding, Result};
use cflow_gate::proof::{Observation, Outcome, Stage};
use cflow_gate::report::End;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::sealed::Run;
use super::{Effect, Tool, worst};
use crate::Gate;
use crate::gate::inspection::Ruling;
use crate::gate::proving::RunOptions;
use crate::gate::records::Remark;

const MAX_SHOWN_CHARS: usize = 2000;

/// Runs the verify command in the card's folder and then the rest of the proof, in a scratch tree:
/// some test must fail on the old code, and no old test may be bent or lost. `ok` says that the
/// tests are green; `outcome` says whether PASS can follow.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct RunVerify {
    /// Your project's folder, if the session has cards in several. A folder without one gets a note.
    pub cwd: Option<String>,
    /// Run the tests even if there are results for this very tree, as when a service was down.
    pub fresh: bool,
}

/// The verify run, and the proof that followed it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct VerifyReply {
    /// Whether the tests are green.
    pub verify_passed: bool,
    /// The answer.
    #[serde(flatten)]
    pub ruling: Ruling,
    /// The command's exit code; -1 if it was stopped or not run.
    #[serde(rename = "exitCode")]
    pub exit_code: i32,
    /// The start and the end of what it printed.
    pub stdout: String,
    /// The start and the end of its errors.
    pub stderr: String,
    /// Where it ran.
    pub cwd: String,
}

impl Tool for RunVerify {
    const NAME: &'static str = "flow_run_verify";
    type Reply = VerifyReply;
}

impl Run<VerifyReply> for RunVerify {
    const EFFECT: Effect = Effect::RunsTests;

    fn failure(reply: &VerifyReply) -> Option<Finding> {
        let of_the_run = |it: &&Finding| {
            !matches!(it.code, Code::NotDispatched | Code::NothingChanged | Code::OutOfScope)
        };
        let causes: Vec<_> = reply.ruling.findings.iter().filter(of_the_run).cloned().collect();
        let unexplained = || {
            Finding::new(
                Code::VerifyFailed,
                "verify",
                "The tests are not green.",
                "Read `findings`.",
            )
        };
        (!reply.verify_passed).then(|| worst(&causes).unwrap_or_else(unexplained))
    }

    fn run(self, gate: &Gate) -> Result<VerifyReply> {
        let session = gate.in_judged_tree(self.cwd.as_deref())?.state()?;
        let card = &session.need_card()?.card;
        let options = RunOptions { fresh: self.fresh, ..RunOptions::default() };
        let (proved, mut ruling) = gate.prove_task(&session, &options)?;
        ruling.findings.extend(gate.stray_cwd(self.cwd.as_deref(), &card.env.root));
        let output = proved.evidence.first_of(Stage::Verify).map(RunOutput::of);
        let (exit_code, stdout, stderr) = output
            .map_or((-1, String::new(), String::new()), |it| (it.exit_code, it.stdout, it.stderr));
        Ok(VerifyReply {
            verify_passed: proved.judgement.verify_green,
            ruling,
            exit_code,
            stdout,
            stderr,
            cwd: card.env.project.clone(),
        })
    }
}

/// Reports the control: whether the tests fail without the change. It runs whatever the proof
/// still lacks, and never touches the user's files.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Falsify {
    /// Your project's folder, if the session has cards in several. A folder without one gets a note.
    pub cwd: Option<String>,
}

/// What the verify commands printed on one tree.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct RunOutput {
    /// The first exit code that is not zero; -1 for a command that was stopped.
    #[serde(rename = "exitCode")]
    pub exit_code: i32,
    /// Whether they exited with zero and no test failed.
    pub ok: bool,
    /// A digest of the results, which timings in the output do not change.
    pub hash: Digest,
    /// What they printed.
    pub stdout: String,
    /// Their errors.
    pub stderr: String,
}

impl RunOutput {
    fn of(seen: &Observation) -> Self {
        let exit_code =
            seen.runs().map(|run| End::exit_code(run.end)).find(|code| *code != 0).unwrap_or(0);
        Self {
            exit_code,
            ok: exit_code == 0 && !seen.report().has_failure(),
            hash: Digest::of_json(&(exit_code, &seen.report().tests)),
            stdout: seen.runs().map(|run| &*run.stdout).collect(),
            stderr: seen.runs().map(|run| &*run.stderr).collect(),
        }
    }

    fn shortened(self) -> Self {
        let end = |text: String| {
            text.chars().skip(text.chars().count().saturating_sub(MAX_SHOWN_CHARS)).collect()
        };
        Self { stdout: end(self.stdout), stderr: end(self.stderr), ..self }
    }
}

/// The control, and the proof that it is part of.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct FalsifyReply {
    /// `meaningful`, `vacuous`, `not_passing`, `inconclusive`, or `not_needed` for a kind of
    /// change that has no control.
    pub verdict: &'static str,
    /// Why.
    pub reason: String,
    /// What the verdict does not show.
    pub note: &'static str,
    /// The run on the old code, if one was made.
    pub before: Option<RunOutput>,
    /// The run on the new code.
    pub after: Option<RunOutput>,
    /// The answer of the whole proof.
    #[serde(flatten)]
    pub ruling: Ruling,
}

impl Tool for Falsify {
    const NAME: &'static str = "flow_falsify";
    type Reply = FalsifyReply;
}

impl Run<FalsifyReply> for Falsify {
    const EFFECT: Effect = Effect::RunsTests;

    fn run(self, gate: &Gate) -> Result<FalsifyReply> {
        let session = gate.in_judged_tree(self.cwd.as_deref())?.state()?;
        let (_, task) = gate.refused(Remark::FalsifyDenied, session.need_task())?;
        let (proved, mut ruling) = gate.prove_task(&session, &RunOptions::default())?;
        ruling.findings.extend(gate.stray_cwd(self.cwd.as_deref(), &task.root));
        let judgement = &proved.judgement;
        let is_vacuous = judgement
            .findings
            .iter()
            .any(|it| matches!(it.code, Code::NoWitness | Code::NothingChanged));
        let cause =
            || worst(&ruling.findings).map(|finding| finding.to_string()).unwrap_or_default();
        let (verdict, reason) = match judgement.witnesses.first() {
            _ if !judgement.verify_green => ("not_passing", cause()),
            Some(witness) => {
                ("meaningful", format!("`{witness}` passes with the change, and not without it."))
            }
            None if is_vacuous => ("vacuous", "The tests pass without the change too.".into()),
            None if Outcome::of(&judgement.findings) == Outcome::Inconclusive
                || proved.evidence.first_of(Stage::Control).is_some() =>
            {
                ("inconclusive", cause())
            }
            None => {
                ("not_needed", format!("No control is run for this `{}`.", proved.evidence.kind()))
            }
        };
        let shown =
            |stage| proved.evidence.first_of(stage).map(|seen| RunOutput::of(seen).shortened());
        let note = "This is evidence, not correctness: the code may be wrong where no test looks.";
        Ok(FalsifyReply {
            verdict,
            reason,
            note,
            before: shown(Stage::Control),
            after: shown(Stage::Verify),
            ruling,
        })
    }
}
