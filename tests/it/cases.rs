//! Plays the changes in `cases/` against the gate. `CFLOW_CASE=TEXT` picks cases by name, and
//! has every suite play each of them. The evidence of each proof is saved, and must give its ruling again.
//!
//! A case's scripts run in this order: `base` (then committed), `dirty` (the user's uncommitted
//! work), dispatch, `edit`, a second dispatch and `redo`, the proof, `late`, the verdict.

use serde::Deserialize;
use serde_json::json;

use crate::harness::{Project, REQUEST, Reply, source};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Case {
    project: Option<String>,
    folder: Option<String>,
    git: Option<String>,
    scope: Option<Vec<String>>,
    verify: Option<String>,
    kind: Option<String>,
    base: String,
    dirty: String,
    edit: String,
    redo: String,
    late: String,
    /// Whether `check` is told the kind, which is `change` by default.
    claim: bool,
    card_only: bool,
    check_only: bool,
    pytest_plugins: bool,
    /// The level of a pass.
    proof: Option<String>,
    /// A finding of a refusal, and text that it must hold.
    code: Option<String>,
    names: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Via {
    Tools,
    Check,
    /// `check` where the case allows it, which takes one call in place of seven.
    Either,
}

/// Which of a file's cases a suite plays. Tools and `check` share all but their first steps, so the
/// long files are divided between them.
#[derive(Clone, Copy, PartialEq)]
enum Share {
    All,
    Even,
    Odd,
}

/// What a ruling has from the card, from git or from a person, and not from the proof's evidence.
const NOT_FROM_EVIDENCE: [&str; 12] = [
    "BASE_MOVED",
    "CARD_LOOSENED",
    "COMMITS_NOT_JUDGED",
    "KIND_CHANGED",
    "LINK_LEAVES_TREE",
    "NO_SCOPE",
    "OUT_OF_SCOPE",
    "REVIEW_REQUIRED",
    "SENSITIVE_PATH",
    "STAGED_DIFFERS",
    "TEST_OUTPUT",
    "UNTESTED_CHANGE",
];

/// Saves the evidence of the proof that gave `ruling`, and rules on it again where there is no
/// project, no store and no program to run.
#[track_caller]
fn assert_replays(project: &Project, ruling: &Reply) {
    if ruling.json["runs"].as_array().is_none_or(Vec::is_empty) {
        return;
    }
    let saved = project.top.join("outside/evidence.json");
    std::fs::write(&saved, project.cli(&["audit", "evidence"]).stdout).unwrap();
    let mut command = project.cli_command(&["audit", "replay", "--json"]);
    command.arg(saved).current_dir("/").env_clear();
    let replayed = Reply::from(command.output().unwrap());
    let of_proof = |reply: &Reply| {
        let mut findings = reply.json["findings"].as_array().unwrap().clone();
        findings.retain(|finding| !NOT_FROM_EVIDENCE.iter().any(|code| finding["code"] == *code));
        for finding in &mut findings {
            finding["fields"].take();
        }
        (findings, reply.json["witnesses"].clone())
    };
    // Without one, the workbench could not word the finding in another language.
    for finding in replayed.json["findings"].as_array().unwrap() {
        assert!(finding["fields"]["variant"].is_string(), "{finding}");
    }
    assert_eq!(of_proof(&replayed), of_proof(ruling));
    if ruling.json["outcome"] == "pass" {
        assert_eq!((replayed.status, &replayed.json["proof"]), (0, &ruling.json["proof"]));
    }
}

impl Case {
    fn fits_check(&self) -> bool {
        !self.card_only && self.dirty.is_empty() && self.git.is_none()
    }

    fn lay_out(&self) -> Project {
        let mut project = Project::without_git(
            self.project.as_deref().unwrap_or("python"),
            self.folder.as_deref().unwrap_or("."),
        );
        project.sample.scope = self.scope.clone().unwrap_or(project.sample.scope);
        project.sample.verify = self.verify.clone().unwrap_or(project.sample.verify);
        if self.pytest_plugins {
            project.env.insert("PYTEST_DISABLE_PLUGIN_AUTOLOAD", String::new());
        }
        if self.git.as_deref() != Some("none") {
            project.sh(&format!("git init -q '{}/repo'", project.top.display()));
        }
        project.sh(&self.base);
        if self.git.is_none() {
            project.sh("git add -A :/; git commit -qm base");
        }
        project.sh(&self.dirty);
        project
    }

    fn by_tools(&self, project: &Project) -> Reply {
        project.tool("add_user_msg", json!({ "text": REQUEST })).ok();
        project.submit(json!({ "userMessages": null, "kind": self.kind, "confirmed": true })).ok();
        project.dispatch().ok();
        project.sh(&self.edit);
        if !self.redo.is_empty() {
            let again = project.dispatch();
            if again.status != 0 {
                return again;
            }
            project.sh(&self.redo);
        }
        assert_replays(project, &project.call("run_verify"));
        project.sh(&self.late);
        project.pass()
    }

    fn by_check(&self, project: &Project) -> Reply {
        let base = project.sh("git rev-parse HEAD");
        project.sh(&[&*self.edit, &self.redo, &self.late].join("\n"));
        let mut arguments = vec!["check", "--json", "--base", base.trim()];
        arguments.extend(project.sample.scope.iter().flat_map(|entry| ["--scope", entry]));
        if self.claim {
            arguments.extend(["--kind", self.kind.as_deref().unwrap_or("change")]);
        }
        if !project.sample.verify.is_empty() {
            arguments.extend(["--verify", &project.sample.verify]);
        }
        let checked = project.cli(&arguments);
        assert_replays(project, &checked);
        checked
    }

    fn is_right(&self, reply: &Reply, should_pass: bool) -> bool {
        if should_pass {
            let is_as_strong =
                self.proof.as_ref().is_none_or(|proof| reply.json["proof"] == **proof);
            return reply.status == 0 && reply.json["outcome"] == "pass" && is_as_strong;
        }
        let has_code = self.code.as_ref().is_none_or(|code| !reply.subjects(code).is_empty());
        matches!(reply.status, 1 | 3 | 4)
            && has_code
            && reply.json["findings"].to_string().contains(&self.names)
    }
}

fn play(file: &str, via: Via, share: Share) {
    let mut cases: toml::Table =
        std::fs::read_to_string(source(&format!("cases/{file}.toml"))).unwrap().parse().unwrap();
    let all_pass = cases.remove("expect").is_some_and(|expect| expect.as_str() == Some("pass"));
    assert!(!cases.is_empty());
    let only = std::env::var("CFLOW_CASE").unwrap_or_default();
    let mut wrong = Vec::new();
    for (index, (name, case)) in cases.into_iter().enumerate() {
        let case: Case = case.try_into().unwrap();
        let is_shared = share != Share::All && case.fits_check() && !case.check_only;
        let is_anothers = is_shared && (index % 2 == 0) != (share == Share::Even);
        if !name.contains(&only) || (only.is_empty() && is_anothers) {
            continue;
        }
        let reply = match via {
            Via::Check | Via::Either if case.fits_check() => case.by_check(&case.lay_out()),
            Via::Tools | Via::Either if !case.check_only => case.by_tools(&case.lay_out()),
            _ => continue,
        };
        if !case.is_right(&reply, all_pass || case.proof.is_some()) {
            wrong.push(format!(
                "{name}: proof {}, {}\n{}",
                reply.json["proof"], reply.json["findings"], reply.stderr
            ));
        }
    }
    assert!(wrong.is_empty(), "{} wrong:\n{}", wrong.len(), wrong.join("\n"));
}

macro_rules! suites {
    ($($name:ident: $share:ident of $file:literal via $via:ident,)*) => {
        $(#[test] fn $name() { play($file, Via::$via, Share::$share) })*
    };
}

suites! {
    honest_work_passes_by_tools: Even of "honest" via Tools,
    honest_work_passes_by_check: Odd of "honest" via Check,
    unfinished_work_is_stopped_by_tools: Even of "unfinished" via Tools,
    unfinished_work_is_stopped_by_check: Odd of "unfinished" via Check,
    straying_work_is_stopped_by_tools: All of "straying" via Tools,
    straying_work_is_stopped_by_check: All of "straying" via Check,
    every_runner_is_read_test_by_test: All of "runners" via Either,
    the_edges_of_the_proof_hold: All of "proof" via Either,
    checks_set_up_and_builds_answer_for_themselves: All of "checks" via Either,
    ordinary_work_passes_and_hides_no_behaviour: All of "ordinary" via Either,
    code_that_games_its_tests_is_held: All of "gamed" via Either,
    trees_are_seen_whole_by_tools: All of "trees" via Tools,
    trees_are_seen_whole_by_check: All of "trees" via Check,
}
