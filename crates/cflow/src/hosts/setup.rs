//! Plans the edits that set a host up or take cflow out of it, and makes them.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use cflow_core::{Code, Error, Finding, Result};
use cflow_host::IoContext;
use serde::{Serialize, Serializer};
use serde_json::json;

use super::layout::{Content, Part};
use super::{Host, Machine, cindy, json, toml};

const MAX_CONFIG_BYTES: u64 = 16 << 20;
pub(super) const BYTE_ORDER_MARK: &str = "\u{FEFF}";

/// Edits that have been worked out and not yet made.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Plan {
    /// The files that would change.
    pub files: Vec<FileEdit>,
    /// A refusal for each host that is left as it is, and the steps that only the user can take.
    pub findings: Vec<Finding>,
}

/// One file, before and after. As JSON it is its `path`, `change` and `diff`.
#[derive(Clone, Debug)]
pub struct FileEdit {
    path: PathBuf,
    before: Option<String>,
    after: Option<String>,
    mode: u16,
    /// The folders that go with the file if it leaves them empty, the deepest first. One that
    /// stayed would be taken for a sign of its host.
    folders: Vec<PathBuf>,
}

impl FileEdit {
    pub(super) fn of(path: PathBuf, before: Option<String>, after: Option<String>) -> Self {
        Self { path, before, after, mode: 0o644, folders: Vec::new() }
    }

    /// The file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// `created`, `changed` or `removed`.
    pub fn change(&self) -> &'static str {
        match (&self.before, &self.after) {
            (None, _) => "created",
            (_, None) => "removed",
            _ => "changed",
        }
    }

    /// The lines that differ. It has no others, since these files hold keys for other servers.
    pub fn diff(&self) -> String {
        let [before, after] =
            [&self.before, &self.after].map(|it| it.as_deref().unwrap_or_default());
        let diff = similar::TextDiff::from_lines(before, after);
        let diff = diff.unified_diff().context_radius(0).missing_newline_hint(false).to_string();
        cflow_audit::Redactor::default().text(&diff).into_owned()
    }

    fn apply(&self) -> Result<()> {
        if read(&self.path)? != self.before {
            let message = "It has changed since it was read.";
            return Err(Error::new(
                Code::Superseded,
                self.path.display(),
                message,
                "Run the command again.",
            ));
        }
        match &self.after {
            Some(text) => cflow_host::rewrite(&self.path, text.as_bytes(), self.mode),
            // What a link leads to may be kept elsewhere, and would keep cflow's entries.
            None if self.path.is_symlink() => {
                let empty =
                    if self.path.extension().is_some_and(|it| it == "json") { "{}\n" } else { "" };
                cflow_host::rewrite(&self.path, empty.as_bytes(), self.mode)
            }
            None => {
                std::fs::remove_file(&self.path).at(&self.path)?;
                let _ = self.folders.iter().try_for_each(std::fs::remove_dir);
                Ok(())
            }
        }
    }
}

impl Serialize for FileEdit {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        json!({ "path": self.path.to_string_lossy(), "change": self.change(), "diff": self.diff() })
            .serialize(out)
    }
}

impl Plan {
    /// Makes the edits. It stops at a file that has changed since it was read.
    pub fn apply(&self) -> Result<()> {
        self.files.iter().try_for_each(FileEdit::apply)
    }

    /// A host is edited whole or not at all.
    fn take(&mut self, edits: Result<Vec<FileEdit>>, step: Option<Finding>) {
        match edits {
            Ok(edits) => {
                self.findings.extend(step.filter(|_| !edits.is_empty()));
                self.files.extend(edits);
            }
            Err(refusal) => drop(self.findings.splice(..0, refusal.findings().iter().cloned())),
        }
    }
}

impl Machine {
    /// The edits that give each of `hosts` the gate's server and hooks.
    pub fn plan_setup(&self, hosts: &[Host]) -> Plan {
        let mut plan = Plan::default();
        hosts.iter().for_each(|&host| plan.take(self.edits(host, with), self.last_step(host)));
        plan
    }

    /// The edits that take cflow out of each of `hosts`.
    pub fn plan_removal(&self, hosts: &[Host]) -> Plan {
        let mut plan = Plan::default();
        hosts.iter().for_each(|&host| plan.take(self.edits(host, without), None));
        plan
    }

    /// The edits that take cflow out of this project. A host with settings that serve every project
    /// is left as it is, with a note.
    pub fn plan_removal_here(&self) -> Plan {
        let (mut plan, root) = (Plan::default(), self.in_project("").ok());
        let is_here = |it: &FileEdit| root.as_ref().is_some_and(|root| it.path.starts_with(root));
        let present = self.hosts();
        for &host in Host::ALL {
            match self.edits(host, without) {
                Ok(edits) if !edits.iter().all(is_here) => plan.findings.push(Finding::new(
                    Code::HostStep,
                    host,
                    "Its settings serve every project, and were left as they are.",
                    format!("To take cflow out of them: cflow-cli init --remove --target {host}"),
                )),
                Err(_) if !present.contains(&host) => {}
                edits => plan.take(edits, None),
            }
        }
        plan
    }

    /// Whether the files of `host` call cflow's hooks.
    pub fn is_hooked(&self, host: Host) -> bool {
        let calls_hook = |edit: &FileEdit| {
            edit.before.as_ref().is_some_and(|it| it.contains(&format!("hook {host}")))
        };
        self.plan_removal(&[host]).files.iter().any(calls_hook)
    }

    fn edits(&self, host: Host, change: Change) -> Result<Vec<FileEdit>> {
        let mut edits = Vec::new();
        for Part { path, content } in self.parts(host)? {
            let before = read(&path)?;
            let text = before.as_deref().map(|text| text.trim_start_matches(BYTE_ORDER_MARK));
            let mark = if text == before.as_deref() { "" } else { BYTE_ORDER_MARK };
            let after = change(text, &content).map_err(|reason| unusable(&path, &reason))?;
            let after = after.map(|text| format!("{mark}{text}"));
            let mode = if let Content::Whole { mode, .. } = content { mode } else { 0o644 };
            let folders = path.ancestors().skip(1).take_while(|it| !self.is_landmark(it));
            let folders = folders.map(Path::to_owned).collect();
            edits.extend((before != after).then_some(FileEdit {
                path,
                before,
                after,
                mode,
                folders,
            }));
        }
        Ok(edits)
    }

    fn last_step(&self, host: Host) -> Option<Finding> {
        let (message, next) = match host {
            Host::ClaudeCode => (
                "It asks before it starts a project's server.",
                "Start it here, and approve `cflow`.".into(),
            ),
            Host::Codex => (
                "It skips new hooks in silence until you trust them.",
                "Start it, type `/hooks`, and trust cflow's three.".into(),
            ),
            Host::Gemini => (
                "It reads a project's settings only in a trusted folder.",
                "Start it here, and trust the folder.".into(),
            ),
            Host::VsCode if self.in_project(".mcp.json").is_ok_and(|it| it.exists()) => (
                "Copilot CLI takes this project's servers from `.mcp.json` alone.",
                "If `cflow` is not in it, copy that server from `.github/mcp.json`. Then restart the host.".into(),
            ),
            Host::Cline => (
                "Its extension runs hooks only once they are switched on.",
                "Switch them on in its settings.".into(),
            ),
            Host::Cindy => (
                "It loads a plugin only once you install it.",
                format!("Ask Cindy to install the plugin in `{}`.", cindy::folder(self).display()),
            ),
            _ => ("It may read its settings only when it starts.", "Restart it.".into()),
        };
        Some(Finding::new(Code::HostStep, host, message, next))
    }
}

/// From a file's text to its next one. `None` is no file, and an error is a reason in words.
type Change = fn(Option<&str>, &Content) -> Result<Option<String>, String>;

fn with(text: Option<&str>, content: &Content) -> Result<Option<String>, String> {
    match content {
        Content::Json(entries) => json::add(text.unwrap_or("{}\n"), entries).map(Some),
        Content::CodexServer(patch) => toml::add(text.unwrap_or_default(), patch).map(Some),
        Content::Whole { sign, .. }
            if text.is_some_and(|it| !it.trim().is_empty() && !it.contains(sign)) =>
        {
            Err("cflow needs this name for a file of its own, and did not write this one".into())
        }
        Content::Whole { text, .. } => Ok(Some(text.clone())),
    }
}

fn without(text: Option<&str>, content: &Content) -> Result<Option<String>, String> {
    let Some(text) = text else { return Ok(None) };
    match content {
        Content::Json(entries) => json::remove(text, entries),
        Content::CodexServer(_) => toml::remove(text),
        Content::Whole { sign, .. } => Ok((!text.contains(sign)).then(|| text.to_owned())),
    }
}

pub(super) fn read(path: &Path) -> Result<Option<String>> {
    match path.metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound && !path.is_symlink() => return Ok(None),
        Err(error) if error.kind() == ErrorKind::NotADirectory => {
            return match path.ancestors().find(|it| it.is_file()) {
                Some(file) => Err(unusable(
                    file,
                    "It is a file, and the host's hooks or settings need a folder there",
                )),
                None => Err(error).at(path),
            };
        }
        Ok(it) if !it.is_file() || it.len() > MAX_CONFIG_BYTES => {
            return Err(unusable(path, "It is not a file of at most 16 MiB"));
        }
        metadata => _ = metadata.at(path)?,
    }
    let text = String::from_utf8(std::fs::read(path).at(path)?);
    text.map(Some).map_err(|_| unusable(path, "It is not in UTF-8"))
}

fn unusable(path: &Path, reason: &str) -> Error {
    let message =
        format!("{}. This host's files were left as they are.", reason.trim_end_matches('.'));
    Error::new(
        Code::BadHostConfig,
        path.display(),
        message,
        "Correct the file or move it aside, and give the same command again.",
    )
}
