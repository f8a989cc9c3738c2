//! What the tests of flows, agents and the server share.

use std::process::Child;

use serde_json::{Value, json};

use crate::harness::{Project, Reply, source, wait_until};

/// A step that records its start and its process, and then waits for the file `go`.
pub(crate) const WAITER: &str = "echo $$ > ../outside/pid; echo x >> ../outside/starts; until [ -e ../outside/go ]; do sleep 0.05; done; echo 7";

impl Project {
    /// A project whose `../flow.yaml` has `steps`.
    pub(crate) fn with_steps(steps: Value) -> Self {
        let project = Self::shell();
        project.flow(json!({ "steps": steps }));
        project
    }

    /// Writes the flow `f`, outside the work tree.
    pub(crate) fn flow(&self, mut flow: Value) {
        flow["name"] = "f".into();
        self.write("../flow.yaml", format!("{flow:#}"));
    }

    /// Runs the CLI with `--json` and the words of `command`, then `last`.
    pub(crate) fn json_with(&self, command: &str, last: &[&str]) -> Reply {
        self.cli(&[&Vec::from_iter(command.split(' '))[..], last, &["--json"]].concat())
    }

    pub(crate) fn json(&self, command: &str) -> Reply {
        self.json_with(command, &[])
    }

    pub(crate) fn run_flow(&self) -> Reply {
        self.json("flow run ../flow.yaml")
    }

    /// Starts the flow, and returns when `../outside/starts` has `count` lines.
    pub(crate) fn start_flow(&self, arguments: &[&str], count: usize) -> Child {
        let child = self
            .cli_command(&[&["flow", "run", "../flow.yaml", "--json"], arguments].concat())
            .spawn()
            .unwrap();
        wait_until(|| self.starts() >= count);
        child
    }

    /// Kills the flow's process inside its waiting step, and returns the run's id.
    pub(crate) fn crash_flow(&self) -> String {
        let mut child = self.start_flow(&[], 1);
        child.kill().unwrap();
        child.wait().unwrap();
        self.last_run()
    }

    pub(crate) fn starts(&self) -> usize {
        std::fs::read_to_string(self.top.join("outside/starts")).unwrap_or_default().lines().count()
    }

    pub(crate) fn last_run(&self) -> String {
        self.json("runs list").ok()["runs"][0]["runId"].as_str().unwrap().into()
    }

    /// The data of the last run's events of one type.
    pub(crate) fn events(&self, kind: &str) -> Vec<Value> {
        let events =
            self.json(&format!("runs show {} --events", self.last_run())).ok()["events"].take();
        events
            .as_array()
            .unwrap()
            .iter()
            .filter(|it| it["type"] == kind)
            .map(|it| it["data"].clone())
            .collect()
    }

    /// Whether the process whose id is in `../outside/FILE` still runs.
    pub(crate) fn is_alive(&self, file: &str) -> bool {
        let state = self.sh(&format!("ps -o stat= -p $(cat ../outside/{file}) || true"));
        !state.trim().is_empty() && !state.contains('Z')
    }

    /// Runs SQL on the workspace's store, and returns the first column of the last statement.
    pub(crate) fn flow_sql(&self, script: &str) -> String {
        let program = "import sqlite3, sys\ndb = sqlite3.connect('.cflow/cflow.sqlite', isolation_level=None)\n\
            for it in sys.argv[1].split(';'): rows = db.execute(it).fetchall()\nprint(*(row[0] for row in rows), end='')";
        let reply =
            Reply::from(self.command("python3").args(["-c", program, script]).output().unwrap());
        assert_eq!(reply.status, 0, "{}", reply.stderr);
        reply.stdout
    }

    /// Gives the user the scripted agent `id`. What it receives is logged in its own state folder.
    pub(crate) fn agent(&self, id: &str, mut script: Value, manifest: Value) {
        let (state, file) = (self.top.join("outside"), self.top.join(format!("{id}.json")));
        script["log"] = json!(state.join(format!("{id}.log")));
        std::fs::write(&file, script.to_string()).unwrap();
        let mut fields = json!({
            "schemaVersion": 1, "id": id, "name": id, "backend": "acp", "command": "python3",
            "args": [source("drivers/acp_agent.py"), file], "statePaths": [state], "envAllowlist": ["OUTSIDE"],
        });
        manifest.as_object().unwrap().iter().for_each(|(key, value)| fields[key] = value.clone());
        self.write(&format!("../config/cflow/agents.d/{id}.json"), fields.to_string());
    }

    /// An agent that plays `actions` whatever it is asked.
    pub(crate) fn simple_agent(&self, id: &str, actions: Value) {
        self.agent(id, json!({ "turns": [{ "do": actions }] }), json!({}));
    }

    pub(crate) fn agent_log(&self, id: &str) -> Vec<Value> {
        let log =
            std::fs::read_to_string(self.top.join(format!("outside/{id}.log"))).unwrap_or_default();
        log.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    pub(crate) fn prompts(&self, id: &str) -> Vec<String> {
        self.agent_log(id)
            .iter()
            .filter_map(|it| it["params"]["prompt"][0]["text"].as_str().map(Into::into))
            .collect()
    }
}

impl Reply {
    /// The value of a run that completed.
    #[track_caller]
    pub(crate) fn result(self) -> Value {
        let mut run = self.ok();
        assert_eq!(run["status"], "completed");
        run["value"]["value"].take()
    }

    pub(crate) fn step(&self, id: &str) -> &Value {
        self.json["steps"].as_array().unwrap().iter().find(|it| it["id"] == id).unwrap()
    }
}

pub(crate) fn say(answer: Value) -> Value {
    json!({ "say": answer.to_string() })
}
