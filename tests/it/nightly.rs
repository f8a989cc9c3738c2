//! `examples/flows/nightly`, with the real git, gh and pytest, a local remote and a mock of GitHub.
//!
//! The ignored tests play it at full size with a real agent. They take about ten minutes.

use std::collections::BTreeMap;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::flow_kit::say;
use crate::harness::{Project, Reply, binary, source, wait_until};

/// Every fifth report says too little to be fixed.
const UNCLEAR: u32 = 5;

struct Night {
    project: Project,
    github: Child,
    reports: u32,
    /// The turns of the scripted model, if a real agent does the work.
    model: Option<Value>,
}

impl Drop for Night {
    fn drop(&mut self) {
        self.github.wait().unwrap();
    }
}

/// What an agent does for each prompt about report `n`: a sign of the prompt, a command, an answer.
fn turns_for(n: u32) -> [(String, Option<String>, Value); 3] {
    let (code, test) = (format!("src/add{n}.py"), format!("tests/test_add{n}.py"));
    let kind = if n.is_multiple_of(UNCLEAR) { "unclear" } else { "bug" };
    let fix = format!(
        "sed -i 's/x - /x + /' {code}; \
         printf 'from src.add{n} import add\\n\\n\\ndef test_add():\\n    assert add(100) == {}\\n' > {test}",
        100 + n
    );
    [
        (format!("+++ b/{code}"), None, json!({ "approve": true, "reason": "It adds now." })),
        (format!("only: {code}"), Some(fix), json!({ "subject": format!("Add {n} in add{n}") })),
        (
            format!("add{n} subtracts"),
            None,
            json!({ "kind": kind, "reason": "no example", "files": [code, test] }),
        ),
    ]
}

impl Night {
    fn new(reports: u32, has_real_agent: bool) -> Self {
        let project = Project::without_git("python", ".");
        let (mut issues, mut turns) = (Vec::new(), Vec::new());
        for n in 1..=reports {
            project.write(&format!("src/add{n}.py"), format!("def add(x):\n    return x - {n}\n"));
            issues.push(json!({ "number": n, "title": format!("add{n} subtracts"), "body": "" }));
            for (when, command, answer) in turns_for(n) {
                turns.push(match (has_real_agent, command) {
                    (true, shell) => {
                        json!({ "when": when, "shell": shell, "say": answer.to_string() })
                    }
                    (false, Some(it)) => json!({ "when": when, "do": [{ "sh": it }, say(answer)] }),
                    (false, None) => json!({ "when": when, "do": [say(answer)] }),
                });
            }
        }
        project.write("../issues.json", json!(issues).to_string());
        project.sh(
            "green; echo 'verify = \"python3 -m pytest\"' > cflow.toml
            git init -q -b main; git add -A; git commit -qm base
            git init -q --bare ../remote.git; git remote add origin $PWD/../remote.git
            git remote add github http://github.localhost/acme/shop
            mkdir ../gh; echo \"http_unix_socket: $OUTSIDE/github\" > ../gh/config.yml; touch ../pulls.jsonl",
        );
        let mut github = project.command("python3");
        github.arg(source("drivers/github.py"));
        github.args(["../outside/github", "../issues.json", "../pulls.jsonl"]);
        let github = github.stdin(Stdio::piped()).spawn().unwrap();
        wait_until(|| project.top.join("outside/github").exists());
        if !has_real_agent {
            project.agent("bot", json!({ "turns": turns }), json!({}));
        }
        Self { project, github, reports, model: has_real_agent.then(|| turns.into()) }
    }

    /// Calls the CLI, and with `seconds` kills it after that time.
    fn cli(&self, seconds: Option<f64>, arguments: &[&str]) -> Reply {
        let mut command: Command = match &self.model {
            Some(turns) => self.project.with_agent("claude-code", turns),
            None => self.project.command("env"),
        };
        let config = format!("GH_CONFIG_DIR={}", self.project.top.join("gh").display());
        command.args(["env", &config, "GH_HOST=github.localhost", "GH_TOKEN=dummy", "NO_PROXY=*"]);
        if let Some(seconds) = seconds {
            command.args(["timeout", "--foreground", "--signal=KILL", &seconds.to_string()]);
        }
        command.arg(binary("cflow-cli")).args(arguments).arg("--json").output().unwrap().into()
    }

    /// What cron would call, again and again.
    fn call(&self, seconds: Option<f64>) -> Reply {
        let flow = source("../examples/flows/nightly/nightly.yaml");
        let agent = if self.model.is_some() { "claude-code" } else { "bot" };
        self.cli(
            seconds,
            &["flow", "run", flow.to_str().unwrap(), "--agent", agent, "--once", "tonight"],
        )
    }

    fn pulls(&self) -> Vec<Value> {
        let lines = self.project.read("../pulls.jsonl");
        lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Does what a person would about an interrupted step: looks at what it did, and says so.
    fn reconcile(&self, seconds: Option<f64>, run: &str, step: &str) -> Reply {
        let number = step.split(['[', ']']).nth(1).unwrap().parse::<u32>().unwrap() + 1;
        let has_pull =
            self.pulls().iter().any(|it| it["title"] == format!("Add {number} in add{number}"));
        let answer: &[_] = match step.ends_with("/offer") && has_pull {
            true => &["--accept", r#"{"outcome": "/pull/"}"#],
            false => &["--retry"],
        };
        self.cli(seconds, &[&["runs", "resolve", run, "--step", step], answer].concat())
    }

    /// Plays the night to its end, with up to `kills` kills within `longest` seconds of a start.
    /// Returns how many there were.
    fn play(&self, kills: u32, longest: f64, seed: &mut u64) -> u32 {
        let (mut killed, mut interrupted) = (0, None::<(String, String)>);
        let summary = loop {
            *seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            let seconds = (killed < kills).then(|| 0.05 + longest * (*seed >> 54) as f64 / 1024.0);
            let reply = match interrupted.take() {
                Some((run, step)) => self.reconcile(seconds, &run, &step),
                None => self.call(seconds),
            };
            match (reply.status, reply.subjects("NEEDS_RECONCILIATION").first()) {
                (137, _) => killed += 1,
                (3, Some(step)) => {
                    interrupted =
                        Some((reply.json["runId"].as_str().unwrap().into(), (*step).into()));
                }
                _ => break reply.result(),
            }
        };
        self.check_outcome(summary.as_str().unwrap());
        self.check_that_nothing_was_repeated();
        killed
    }

    fn check_outcome(&self, summary: &str) {
        assert_eq!(summary.lines().count(), self.reports as usize, "{summary}");
        for (n, line) in (1_u32..).zip(summary.lines()) {
            let outcome = if n.is_multiple_of(UNCLEAR) { "left for a person" } else { "/pull/" };
            assert!(line.starts_with(&format!("#{n} ")) && line.contains(outcome), "{summary}");
        }
        let (pulls, fixed) = (self.pulls(), (self.reports - self.reports / UNCLEAR) as usize);
        let branches = self.project.sh("git branch --list 'cflow/*'; git -C ../remote.git branch");
        assert_eq!((pulls.len(), branches.lines().count()), (fixed, 2 * fixed), "{pulls:?}");
        for pull in pulls {
            let [title, body, branch] =
                ["title", "body", "headRefName"].map(|it| pull[it].as_str().unwrap());
            let n = title.split(' ').nth(1).unwrap();
            let witness = format!("Witness: tests/test_add{n}.py::test_add\nReview: ");
            assert!(body.starts_with(&format!("Fixes #{n}.")) && body.contains(&witness), "{body}");
            assert_eq!(
                self.project
                    .sh(&format!("git -C ../remote.git show --name-only --format=%s {branch}")),
                format!("{title}\n\nsrc/add{n}.py\ntests/test_add{n}.py\n")
            );
        }
        assert_eq!(self.project.sh("git status --porcelain; ls ../home/worktrees"), "");
    }

    /// A step with effects starts once, and once more each time that a person said so.
    fn check_that_nothing_was_repeated(&self) {
        let lines = self.project.flow_sql("SELECT json_group_array(json(line)) FROM events");
        let mut starts = BTreeMap::<_, i32>::new();
        let mut runs = BTreeMap::new();
        let flows = self.project.flow_sql("SELECT json_group_object(id, flow_id) FROM runs");
        let flows: Value = serde_json::from_str(&flows).unwrap();
        for event in serde_json::from_str::<Vec<Value>>(&lines).unwrap() {
            let run = event["runId"].as_str().unwrap().to_owned();
            let flow = flows[&run].as_str().unwrap();
            let has_effects = matches!(
                (flow, event["node"].as_u64()),
                ("fix", Some(0)) | ("report", Some(5 | 6))
            );
            let count = starts.entry((run, event["node"].as_u64())).or_default();
            match event["type"].as_str().unwrap() {
                "run.started" => *runs.entry(flow).or_default() += 1,
                "node.started" if has_effects => *count += 1,
                "node.resolved" => *count -= 1,
                _ => {}
            }
            assert!(*count <= 1, "{event}");
        }
        let fixed = self.reports - self.reports / UNCLEAR;
        assert_eq!(
            runs,
            BTreeMap::from([("fix", fixed), ("nightly", 1), ("report", self.reports)])
        );
    }
}

#[test]
fn reports_become_pull_requests_and_one_summary_whatever_kills_the_run() {
    let night = Night::new(5, false);
    night.play(6, 2.0, &mut 1);
    assert_eq!(night.call(None).subjects("ALREADY_STARTED").len(), 1);
    night.check_that_nothing_was_repeated();
}

#[test]
#[ignore = "slow"]
fn a_real_agent_turns_twenty_reports_into_branches() {
    Night::new(20, true).play(0, 0.0, &mut 1);
}

#[test]
#[ignore = "slow"]
fn a_hundred_kills_repeat_no_effect_of_a_real_agent() {
    let (mut left, mut seed) = (100, 2);
    while left > 0 {
        left -= Night::new(20, true).play(left, 5.0, &mut seed);
    }
}
