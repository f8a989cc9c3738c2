//! The folders in which hosts keep their files, and how they are to start cflow.

use std::path::{Path, PathBuf};

use cflow_core::{Code, Error, Result};
use cflow_host::{Home, IoContext, Location, real_path, variable};

use super::{Host, kept_program};

const PROGRAM: &str = "cflow-cli";

/// A user's machine, seen from one project.
#[derive(Clone, Debug)]
pub struct Machine {
    pub(super) project: Result<Location>,
    pub(super) user_home: PathBuf,
    /// The full path of the `cflow-cli` that hosts are to start.
    pub(super) program: String,
    /// The one that is running, if that is a copy of it.
    pub(super) transient_program: Option<PathBuf>,
    /// The gate's home, if the environment names one. Hosts do not all pass that on.
    pub(super) gate_home: Option<String>,
}

impl Machine {
    /// This machine, seen from the project that `folder` is in. `program` is the `cflow-cli` that
    /// hosts are to start.
    pub fn new(folder: &Path, program: &Path) -> Result<Self> {
        let text =
            |path: &Path| Ok::<_, Error>(std::path::absolute(path).at(path)?.display().to_string());
        let is_home_named =
            ["CFLOW_HOME", "CARLOS_FLOW_HOME"].into_iter().any(|it| variable(it).is_some());
        let user_home = std::env::home_dir().ok_or_else(|| {
            Error::new(Code::BadFolder, "HOME", "The user has no home folder.", "Set `HOME`.")
        })?;
        let is_transient = kept_program::is_transient(program);
        Ok(Self {
            project: Location::find(Some(folder)),
            program: if is_transient {
                text(&kept_program::place(&user_home))?
            } else {
                text(program)?
            },
            transient_program: is_transient.then(|| program.to_owned()),
            user_home,
            gate_home: is_home_named.then(|| text(&Home::default_path()?)).transpose()?,
        })
    }

    /// The hosts that this project or this user shows signs of.
    pub fn hosts(&self) -> Vec<Host> {
        Host::ALL.iter().copied().filter(|host| self.has(*host)).collect()
    }

    fn has(&self, host: Host) -> bool {
        let home = |path| self.user_home.join(path);
        let (in_project, of_user, program): (&[&str], _, _) = match host {
            Host::ClaudeCode => (&[".claude", "CLAUDE.md"], vec![home(".claude")], Some("claude")),
            Host::Codex => (&[".codex"], vec![self.codex()], Some("codex")),
            Host::Gemini => (&[".gemini", "GEMINI.md"], vec![home(".gemini")], Some("gemini")),
            Host::OpenCode => (
                &[".opencode", "opencode.json", "opencode.jsonc"],
                vec![self.config().join("opencode")],
                Some("opencode"),
            ),
            Host::Cursor => (&[".cursor"], vec![home(".cursor")], None),
            Host::VsCode => {
                (&[".vscode"], vec![self.app_data().join("Code/User"), home(".copilot")], None)
            }
            Host::Windsurf => (&[".devin", ".windsurf"], self.windsurf().into(), None),
            Host::Cline => (&[".clinerules"], vec![home(".cline"), self.cline_in_vscode()], None),
            Host::ClaudeDesktop => (&[], vec![self.claude_desktop()], None),
            _ => (&[], vec![home(".cindy"), self.app_data().join("Cindy")], None),
        };
        let in_project = in_project.iter().filter_map(|path| self.in_project(path).ok());
        in_project.chain(of_user).any(|path| path.exists())
            || program.is_some_and(|program| which::which(program).is_ok())
    }

    /// Whether `folder` is, or holds, one that is not cflow's to remove however empty it is.
    pub(super) fn is_landmark(&self, folder: &Path) -> bool {
        let named = variable("CODEX_HOME").map(PathBuf::from);
        let usual = [self.user_home.clone(), self.config(), self.app_data()];
        let mut landmarks = usual.into_iter().chain(self.in_project("")).chain(named);
        landmarks.any(|landmark| landmark.starts_with(folder))
    }

    pub(super) fn project(&self) -> Result<&Location> {
        self.project.as_ref().map_err(Clone::clone)
    }

    /// `path`, from the root of the project.
    pub(super) fn in_project(&self, path: &str) -> Result<PathBuf> {
        Ok(Path::new(&self.project()?.root).join(path))
    }

    /// The program for a file that a team may commit: its bare name, if `PATH` leads to it.
    pub(super) fn shared_program(&self) -> &str {
        let on_path = which::which(PROGRAM).ok().and_then(|it| real_path(&it));
        if on_path.is_some() && on_path == real_path(self.program.as_ref()) {
            PROGRAM
        } else {
            &self.program
        }
    }

    pub(super) fn codex(&self) -> PathBuf {
        self.named("CODEX_HOME", ".codex")
    }

    /// Its folder since it was renamed, and the one before.
    pub(super) fn windsurf(&self) -> [PathBuf; 2] {
        [self.config().join("devin"), self.user_home.join(".codeium/windsurf")]
    }

    /// Installed from the Microsoft Store, it sees a folder of its own in place of the usual one.
    pub(super) fn claude_desktop(&self) -> PathBuf {
        let packaged = "Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude";
        let packaged = self.named("LOCALAPPDATA", "AppData/Local").join(packaged);
        if packaged.exists() { packaged } else { self.app_data().join("Claude") }
    }

    pub(super) fn cline_in_vscode(&self) -> PathBuf {
        self.app_data().join("Code/User/globalStorage/saoudrizwan.claude-dev")
    }

    /// Where desktop programs keep their settings.
    pub(super) fn app_data(&self) -> PathBuf {
        match std::env::consts::OS {
            "macos" => self.user_home.join("Library/Application Support"),
            "windows" => self.named("APPDATA", "AppData/Roaming"),
            _ => self.config(),
        }
    }

    fn config(&self) -> PathBuf {
        self.named("XDG_CONFIG_HOME", ".config")
    }

    /// The path in the variable `name`, or else `usual` in the user's home.
    pub(super) fn named(&self, name: &str, usual: &str) -> PathBuf {
        variable(name).map_or_else(|| self.user_home.join(usual), PathBuf::from)
    }
}
