//! A project and a home in a temporary folder, and the binary run against them.

use std::fmt;
use std::fs::{self, File};
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::shell::{command, read};

/// A command that takes this long hangs.
const PATIENCE: Duration = Duration::from_secs(180);
pub(super) const VERIFY: &str = "sh run-tests.sh";
/// Runs each script in `tests`, and reports them as JUnit.
const RUNNER: &str = r#"echo >> "$OUTSIDE/test-runs"
for test in tests/*.sh; do
  if sh "$test"; then result=; else result='<failure/>'; status=1; fi
  cases="$cases<testcase name='$test'>$result</testcase>"
done
echo "<testsuite name='all'>$cases</testsuite>" > report.xml && exit "${status:-0}"
"#;
const PROJECT: &str = "
git init -q -b main; mkdir src tests docs; echo 0 > src/value; echo true > tests/old.sh
printf 'report.xml\\n.env\\n' > .gitignore; echo 'MODE=test' > .env
printf 'a\\r\\nb\\n' > docs/crlf.txt; ln -s crlf.txt docs/link; echo 'echo hi' > docs/tool; chmod 755 docs/tool
git add -A; git commit -qm base";

pub(super) struct World {
    cli: PathBuf,
    top: TempDir,
    /// Holds the project and the home, and nothing else.
    pub(super) disk: PathBuf,
    pub(super) repo: PathBuf,
    pub(super) home: PathBuf,
    /// Where steps leave their traces. No fault reaches it.
    pub(super) outside: PathBuf,
    pub(super) environment: Vec<(&'static str, String)>,
    /// The session id that the work used last.
    session: Mutex<String>,
}

impl World {
    /// Only the folders. [`Self::populate`] makes the project.
    pub(super) fn empty(cli: &Path) -> Result<Self> {
        let top = tempfile::Builder::new().prefix("cflow-soak-").tempdir()?;
        let [disk, outside] = ["disk", "outside"].map(|name| top.path().join(name));
        [&disk, &outside].into_iter().try_for_each(fs::create_dir)?;
        fs::write(
            outside.join("gitconfig"),
            // The soak's own git commands wait for a `git gc` beside them.
            "[user]\nname = Soak\nemail = soak@example.invalid\n\
             [core]\nfilesRefLockTimeout = 60000\npackedRefsTimeout = 60000\n",
        )?;
        let (repo, home) = (disk.join("repo"), disk.join("home"));
        let session = Mutex::new("unknown".into());
        Ok(Self {
            cli: cli.into(),
            top,
            disk,
            repo,
            home,
            outside,
            environment: Vec::new(),
            session,
        })
    }

    pub(super) fn session(&self) -> String {
        self.session.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub(super) fn use_session(&self, id: &str) {
        *self.session.lock().unwrap_or_else(PoisonError::into_inner) = id.into();
    }

    pub(super) fn populate(&self) -> Result<()> {
        fs::create_dir(&self.repo)?;
        fs::write(self.repo.join("run-tests.sh"), RUNNER)?;
        self.sh(PROJECT)
    }

    /// Leaves the folder in place if `result` is a failure, and says where it is.
    pub(super) fn keep_if_failed<T>(&mut self, result: Result<T>) -> Result<T> {
        self.top.disable_cleanup(result.is_err());
        result.with_context(|| format!("in {}", self.top.path().display()))
    }

    pub(super) fn sh(&self, script: &str) -> Result<()> {
        read(self.command("sh".as_ref()).args(["-ec", script])).map(drop)
    }

    /// The lines that steps or tests have added to the file `name`.
    pub(super) fn traces(&self, name: &str) -> Vec<String> {
        let text = fs::read_to_string(self.outside.join(name)).unwrap_or_default();
        text.lines().map(Into::into).collect()
    }

    /// Writes a flow outside the project, and returns its path.
    pub(super) fn write_flow(&self, name: &str, flow: &Value) -> Result<String> {
        let path = self.outside.join(format!("{name}.json"));
        fs::write(&path, flow.to_string())?;
        Ok(path.display().to_string())
    }

    pub(super) fn start(&self, call: &Call) -> Result<Running> {
        // Files, since a pipe stays open for as long as any orphan of a killed process lives.
        let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
        let mut cli = self.command(&self.cli);
        cli.current_dir(self.repo.join(call.folder));
        cli.args(&call.words).envs(self.environment.iter().cloned());
        cli.stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
        let child =
            cli.spawn().with_context(|| format!("could not start {}", self.cli.display()))?;
        Ok(Running { call: call.clone(), child, stdout, stderr, started: Instant::now() })
    }

    pub(super) fn run(&self, call: &Call) -> Result<Reply> {
        self.start(call)?.finish()
    }

    /// The answer to a call that must succeed.
    pub(super) fn ask(&self, call: &Call) -> Result<Value> {
        let reply = self.run(call)?;
        ensure!(reply.is_ok(), "{reply}");
        Ok(reply.json)
    }

    /// Every record of the audit chain.
    pub(super) fn records(&self) -> Result<Vec<Value>> {
        let folder = self.outside.join("export").display().to_string();
        let mut records = Vec::new();
        for file in items(&self.ask(&Call::of(&["audit", "export", &folder]))?["files"]) {
            for line in fs::read_to_string(text(file))?.lines() {
                records.push(serde_json::from_str(line)?);
            }
        }
        Ok(records)
    }

    fn command(&self, program: &Path) -> Command {
        let mut command = command(program);
        command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command.current_dir(&self.repo).stdin(Stdio::null());
        command.env("HOME", self.outside.join("user")).env("CFLOW_HOME", &self.home);
        command.env("GIT_CONFIG_GLOBAL", self.outside.join("gitconfig"));
        command.env("OUTSIDE", &self.outside);
        command
    }
}

/// The arguments of a command that answers in JSON.
#[derive(Clone)]
pub(super) struct Call {
    words: Vec<String>,
    /// Where it is given, from the project.
    folder: &'static str,
}

impl Call {
    pub(super) fn of(words: &[&str]) -> Self {
        Self {
            words: words.iter().chain(&["--json"]).map(|&word| word.into()).collect(),
            folder: ".",
        }
    }

    pub(super) fn tool(name: &str, arguments: &Value) -> Self {
        Self { words: vec![name.into(), arguments.to_string()], folder: "." }
    }

    pub(super) fn in_folder(self, folder: &'static str) -> Self {
        Self { folder, ..self }
    }

    /// Opens the task `session`, which may change `scope`.
    pub(super) fn start_task(session: &str, scope: &[&str]) -> Self {
        let request = "Set the value to the new number";
        let card = json!({
            "sessionId": session, "userMessages": [request], "quote": request, "goal": request,
            "scope": scope, "acceptance": ["The value is the new number"],
            "files": [{ "path": "src/value", "line": 1 }], "verify": { "cmd": VERIFY },
        });
        Self::tool("flow_start", &card)
    }

    /// The command's name. Calls of one name take about as long.
    pub(super) fn name(&self) -> String {
        let is_name = |word: &&String| word.chars().all(|it| it.is_ascii_lowercase() || it == '_');
        Vec::from_iter(self.words.iter().take_while(is_name).cloned()).join(" ")
    }
}

/// A command under way. Dropping it ends it.
pub(super) struct Running {
    call: Call,
    child: Child,
    stdout: File,
    stderr: File,
    started: Instant,
}

impl Running {
    /// Waits until `moment` after its start, and says whether it is still running then.
    pub(super) fn outlasts(&mut self, moment: Duration) -> Result<bool> {
        while self.child.try_wait()?.is_none() {
            let Some(left) = moment.checked_sub(self.started.elapsed()) else { return Ok(true) };
            std::thread::sleep(left.min(Duration::from_millis(2)));
        }
        Ok(false)
    }

    pub(super) fn has_store_open(&self) -> bool {
        let files = fs::read_dir(format!("/proc/{}/fd", self.child.id())).into_iter().flatten();
        let mut paths = files.flatten().filter_map(|file| file.path().read_link().ok());
        paths.any(|path| path.to_string_lossy().contains(".sqlite"))
    }

    /// Sends SIGKILL.
    pub(super) fn kill(&mut self) -> Result<()> {
        Ok(self.child.kill()?)
    }

    pub(super) fn finish(mut self) -> Result<Reply> {
        if self.outlasts(PATIENCE)? {
            bail!("`{}` hangs: {}", self.call.words.join(" "), written(&mut self.stderr)?);
        }
        Ok(Reply {
            call: self.call.clone(),
            status: self.child.wait()?,
            took: self.started.elapsed(),
            json: serde_json::from_str(&written(&mut self.stdout)?).unwrap_or_default(),
            progress: written(&mut self.stderr)?,
        })
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

fn written(file: &mut File) -> Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into())
}

/// All that a command said before it ended.
pub(super) struct Reply {
    pub(super) call: Call,
    pub(super) status: ExitStatus,
    pub(super) took: Duration,
    /// Null unless it printed a whole answer.
    pub(super) json: Value,
    pub(super) progress: String,
}

impl Reply {
    /// Whether it said yes. That binds it, even if it was killed just after.
    pub(super) fn is_ok(&self) -> bool {
        self.json["ok"] == true
    }

    /// Fails unless this is a refusal with a code, a reason and a next step.
    pub(super) fn check_explained(&self) -> Result<()> {
        let says = |field: &str| !text(&self.json[field]).is_empty();
        let is_refusal = self.json["ok"] == false && matches!(self.status.code(), Some(1..=4));
        let is_explained = ["code", "message", "next"].into_iter().all(says);
        ensure!(is_refusal && is_explained, "the refusal is not explained: {self}");
        Ok(())
    }
}

impl fmt::Display for Reply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { call, status, json, progress, .. } = self;
        write!(f, "`{}` ended with {status}\n{progress}{:.1500}", call.name(), json.to_string())
    }
}

/// The items of a list, and none of anything else.
pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The text of a string, and none of anything else.
pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
