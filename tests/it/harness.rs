//! A project in a temporary folder with a gate home of its own, and the binaries run against it.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde::Deserialize;
use serde_json::{Value, json};

pub(crate) const REQUEST: &str = "Fix the price calculation";

/// One of the sample projects in `cases/projects.toml`.
#[derive(Clone, Deserialize)]
pub(crate) struct Sample {
    pub(crate) scope: Vec<String>,
    pub(crate) verify: String,
    shell: String,
    files: BTreeMap<String, String>,
}

pub(crate) fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub(crate) fn binary(name: &str) -> PathBuf {
    let name = format!("{name}{}", std::env::consts::EXE_SUFFIX);
    let path = std::env::current_exe().unwrap().parent().unwrap().with_file_name(&name);
    assert!(path.exists(), "{name} is not built; run `cargo test --workspace`");
    path
}

pub(crate) struct Project {
    _folder: tempfile::TempDir,
    pub(crate) top: PathBuf,
    pub(crate) cwd: PathBuf,
    pub(crate) sample: Sample,
    pub(crate) env: BTreeMap<&'static str, String>,
    /// The words that take a command to the machine that the project is on, if that is another.
    pub(crate) way_there: Vec<String>,
}

impl Project {
    /// The sample `name`, committed.
    pub(crate) fn new(name: &str) -> Self {
        let project = Self::without_git(name, ".");
        project.sh("git init -q -b main; git add -A; git commit -qm base");
        project
    }

    /// The quickest sample: a shell script, and a script that checks it.
    pub(crate) fn shell() -> Self {
        Self::new("shell")
    }

    pub(crate) fn without_git(name: &str, subfolder: &str) -> Self {
        let samples = std::fs::read_to_string(source("cases/projects.toml")).unwrap();
        let sample =
            toml::from_str::<BTreeMap<String, Sample>>(&samples).unwrap().remove(name).unwrap();
        let folder = tempfile::tempdir().unwrap();
        // On Windows, std gives a `\\?\` path, which git and the shells do not take.
        let top = dunce::canonicalize(folder.path()).unwrap();
        let project = Self {
            cwd: top.join("repo").join(subfolder).components().collect(),
            top,
            _folder: folder,
            sample,
            env: BTreeMap::new(),
            way_there: Vec::new(),
        };
        project.sample.files.iter().for_each(|(path, text)| project.write(path, text));
        std::fs::create_dir(project.top.join("outside")).unwrap();
        std::fs::write(
            project.top.join("gitconfig"),
            "[user]\nname = Test\nemail = test@example.invalid\n",
        )
        .unwrap();
        project
    }

    pub(crate) fn home(&self) -> PathBuf {
        self.top.join("home")
    }

    pub(crate) fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.cwd.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    pub(crate) fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.cwd.join(path)).unwrap()
    }

    /// A command that sees this project's home, the installed tools, and nothing of the user's gate.
    pub(crate) fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let tools =
            dunce::canonicalize(source("../target/tools")).expect("run `cargo xtask tools`");
        let python = if cfg!(windows) { "venv/Scripts" } else { "venv/bin" };
        let folders = [
            python,
            "go/bin",
            "actionlint/bin",
            "cosign/bin",
            "temporal/bin",
            "bin",
            "node/node_modules/.bin",
            "ecosystems/bin",
        ]
        .map(|it| tools.join(it));
        let path = std::env::var_os("PATH").unwrap();
        let mut words = Vec::from_iter(self.way_there.iter().map(std::ffi::OsStr::new));
        words.push(program.as_ref());
        let mut command = Command::new(words[0]);
        command.args(&words[1..]);
        for (name, _) in std::env::vars_os() {
            let prefixes = [
                "CFLOW_",
                "CARLOS_",
                "CARGO_TARGET_DIR",
                "CODEX_",
                "GEMINI_",
                "GIT_",
                "NEXTEST",
                "OPENCODE_",
                "PYTHONDONTWRITE",
                "TEMPORAL_",
            ];
            if prefixes.iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
                command.env_remove(name);
            }
        }
        command
            .current_dir(&self.cwd)
            .stdin(Stdio::null())
            .env(
                "PATH",
                std::env::join_paths(folders.into_iter().chain(std::env::split_paths(&path)))
                    .unwrap(),
            )
            .env("CFLOW_HOME", self.home())
            .env("XDG_CONFIG_HOME", self.top.join("config"))
            .env("XDG_DATA_HOME", self.top.join("data"))
            .env("GIT_CONFIG_GLOBAL", self.top.join("gitconfig"))
            .env("OUTSIDE", self.top.join("outside"))
            .env("NODE_TOOLS", tools.join("node/node_modules"))
            .env("PYTHON_TOOLS", tools.join("venv"))
            .env("CGO_ENABLED", "0")
            // Loading the plugins of the other Python tools takes a third of each short run.
            .env("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
            .envs(&self.env);
        command
    }

    /// Runs a script that may call the sample's functions, and returns what it printed.
    #[track_caller]
    pub(crate) fn sh(&self, script: &str) -> String {
        let output = self
            .command("bash")
            .args(["-ec", &format!("{}\n{script}", self.sample.shell)])
            .output()
            .unwrap();
        let reply = Reply::from(output);
        assert_eq!(reply.status, 0, "{script}\n{}{}", reply.stdout, reply.stderr);
        reply.stdout
    }

    pub(crate) fn cli_command(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(binary("cflow-cli"));
        command.args(arguments).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub(crate) fn cli(&self, arguments: &[&str]) -> Reply {
        self.cli_command(arguments).output().unwrap().into()
    }

    pub(crate) fn cli_with_input(&self, arguments: &[&str], input: impl AsRef<[u8]>) -> Reply {
        let mut child = self.cli_command(arguments).stdin(Stdio::piped()).spawn().unwrap();
        // A process that refuses at once does not read its input.
        let _ = child.stdin.take().unwrap().write_all(input.as_ref());
        child.wait_with_output().unwrap().into()
    }

    /// A command that runs its further arguments where the real `agent` reaches only a model that
    /// plays `turns`. That logs its requests to `../model.jsonl`.
    pub(crate) fn with_agent(&self, agent: &str, turns: &Value) -> Command {
        self.write("../model.json", json!({ "turns": turns }).to_string());
        let agents = source("../target/tools/agents/node_modules/.bin").canonicalize().unwrap();
        let folders = [&agents, binary("cflow-cli").parent().unwrap()].map(Path::to_owned);
        let mut command = self.command("node");
        command.arg(source("drivers/with_agent.mjs")).arg(agent);
        command.arg(std::env::join_paths(folders).unwrap());
        command.arg(self.top.join("model.json")).arg(&self.top).arg("--");
        command
    }

    /// Runs the CLI in a terminal. At its question, runs `meanwhile` and then types `answer`.
    pub(crate) fn at_terminal(&self, arguments: &[&str], meanwhile: &str, answer: &str) -> Reply {
        let mut command = self.command("python3");
        command
            .arg(source("drivers/terminal.py"))
            .args([meanwhile, answer])
            .arg(binary("cflow-cli"));
        command.args(arguments).output().unwrap().into()
    }

    /// Says yes to a person's command.
    #[track_caller]
    pub(crate) fn person(&self, command: &str) -> Reply {
        let reply = self.at_terminal(&[command], "", "y");
        assert_eq!(reply.status, 0, "{}", reply.stdout);
        reply
    }

    /// Calls `flow_NAME` in the session `s`, unless `arguments` name another.
    pub(crate) fn tool(&self, name: &str, arguments: Value) -> Reply {
        let arguments = merged(json!({ "sessionId": "s" }), arguments).to_string();
        self.cli_with_input(&[&format!("flow_{name}"), "-"], arguments)
    }

    pub(crate) fn call(&self, name: &str) -> Reply {
        self.tool(name, json!({}))
    }

    /// A complete card for the sample, with `overrides` laid over it.
    pub(crate) fn card(&self, overrides: Value) -> Value {
        let card = json!({
            "goal": "Correct prices", "quote": REQUEST, "userMessages": [REQUEST],
            "scope": self.sample.scope, "acceptance": ["10 percent off 200 is 180"],
            "files": [{ "path": "price", "line": 1 }], "verify": { "cmd": self.sample.verify },
        });
        merged(card, overrides)
    }

    pub(crate) fn submit(&self, overrides: Value) -> Reply {
        self.tool("submit_requirement", self.card(overrides))
    }

    /// Opens a task.
    #[track_caller]
    pub(crate) fn start(self, overrides: Value) -> Self {
        self.tool("start", self.card(overrides)).ok();
        self
    }

    /// A claim, and the dispatch that uses it.
    pub(crate) fn dispatch(&self) -> Reply {
        let claim = self.call("claim");
        if claim.status == 0 { self.call("dispatch") } else { claim }
    }

    pub(crate) fn pass(&self) -> Reply {
        self.tool("verdict", json!({ "verdict": "PASS" }))
    }

    /// Runs SQL on the gate's store, as someone with write access to it could.
    pub(crate) fn sql(&self, script: &str) {
        self.sql_in(&self.home().join("gate.sqlite"), script);
    }

    pub(crate) fn sql_in(&self, database: &Path, script: &str) {
        let program = "import sqlite3, sys; db = sqlite3.connect(sys.argv[1]); db.executescript(sys.argv[2]); db.close()";
        let status =
            self.command("python3").args(["-c", program]).arg(database).arg(script).status();
        assert!(status.unwrap().success());
    }
}

pub(crate) fn merged(mut base: Value, overrides: Value) -> Value {
    base.as_object_mut().unwrap().extend(overrides.as_object().unwrap().clone());
    base
}

/// Polls until `condition` holds. The limit only keeps a failure from hanging.
#[track_caller]
pub(crate) fn wait_until(mut condition: impl FnMut() -> bool) {
    let start = std::time::Instant::now();
    while start.elapsed().as_secs() < 120 {
        if condition() {
            return;
        }
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    panic!("the condition never held");
}

#[derive(Debug)]
pub(crate) struct Reply {
    pub(crate) status: i32,
    /// Null unless standard output was exactly one JSON value.
    pub(crate) json: Value,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl From<Output> for Reply {
    fn from(output: Output) -> Self {
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|it| String::from_utf8_lossy(&it).into_owned());
        Self {
            status: output.status.code().unwrap_or(-1),
            json: serde_json::from_str(&stdout).unwrap_or_default(),
            stdout,
            stderr,
        }
    }
}

impl Reply {
    #[track_caller]
    pub(crate) fn ok(self) -> Value {
        assert!(self.status == 0 && self.json["ok"] == true, "{}{}", self.stdout, self.stderr);
        self.json
    }

    /// The subjects of the findings with `code`.
    pub(crate) fn subjects(&self, code: &str) -> Vec<&str> {
        let lists =
            ["findings", "details"].into_iter().filter_map(|field| self.json[field].as_array());
        lists
            .flatten()
            .filter(|it| it["code"] == code)
            .filter_map(|it| it["subject"].as_str())
            .collect()
    }

    /// Asserts a coded refusal with this exit status, and a next step.
    #[track_caller]
    pub(crate) fn refused(self, status: i32, code: &str) -> Self {
        let has_code = self.json["code"] == code || !self.subjects(code).is_empty();
        let is_whole = self.json["ok"] == false
            && self.json["next"].as_str().is_some_and(|next| !next.is_empty());
        assert!(
            self.status == status && has_code && is_whole,
            "exit {}: {}{}",
            self.status,
            self.stdout,
            self.stderr
        );
        self
    }
}
