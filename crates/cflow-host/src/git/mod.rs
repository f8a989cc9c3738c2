//! Questions put to git. Only `branch` and `remote` write to the user's repository.

#[cfg(feature = "steps")]
mod branch;
mod checkout;
mod entries;
mod import;
mod mirror;
mod movement;
#[cfg(feature = "steps")]
mod remote;
mod staged;
mod tree;
mod worktrees;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};

use bstr::ByteSlice;
use cflow_core::{Code, Error, RepoPath, Result};

pub use movement::Movement;
#[cfg(feature = "steps")]
pub use remote::{Letter, Remote};
pub(crate) use worktrees::Worktrees;

use crate::disk::read_text;
use crate::process::without_secrets;

/// The variables by which a hook's caller would point git at another repository.
pub(crate) const REPOSITORY_VARIABLES: [&str; 6] = [
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_WORK_TREE",
];
/// A `git gc` may hold the locks of refs for longer than git waits by default.
const LOCK_WAITS: [&str; 4] =
    ["-c", "core.filesRefLockTimeout=10000", "-c", "core.packedRefsTimeout=10000"];
const DEFAULT_BRANCHES: [&str; 5] =
    ["origin/HEAD", "origin/main", "origin/master", "main", "master"];

/// The repository whose work tree starts at a folder.
#[derive(Clone, Debug)]
pub(crate) struct Git {
    root: PathBuf,
    /// An index of cflow's own, in place of the user's.
    index: Option<PathBuf>,
    /// The same for new objects.
    objects: Option<PathBuf>,
}

impl Git {
    pub(crate) fn at(root: &Path) -> Option<Self> {
        root.join(".git").symlink_metadata().is_ok().then(|| Self {
            root: root.to_owned(),
            index: None,
            objects: None,
        })
    }

    /// The setting `name`, if it is given.
    fn flag(&self, name: &str) -> Result<Option<bool>> {
        Ok(self.answer(&["config", "--bool", name])?.map(|value| value == "true"))
    }

    /// Whether git takes no notice of the executable bit here.
    pub(crate) fn ignores_modes(&self) -> Result<bool> {
        Ok(!cfg!(unix) || self.flag("core.fileMode")? == Some(false))
    }

    /// The commit that `revision` names, if it names one.
    pub(crate) fn commit(&self, revision: &str) -> Result<Option<String>> {
        self.answer(&[
            "rev-parse",
            "--verify",
            "--quiet",
            "--end-of-options",
            &format!("{revision}^{{commit}}"),
        ])
    }

    /// Where HEAD left the default branch, if there is one and they share history.
    pub(crate) fn fork_point(&self) -> Result<Option<String>> {
        for branch in DEFAULT_BRANCHES {
            if let Some(commit) = self.commit(branch)? {
                return self.answer(&["merge-base", "HEAD", &commit]);
            }
        }
        Ok(None)
    }

    /// The paths in the index.
    pub(crate) fn tracked(&self) -> Result<Vec<RepoPath>> {
        paths(&self.read(&["ls-files", "-z"])?)
    }

    /// The paths in `commit`.
    pub(crate) fn paths_in(&self, commit: &str) -> Result<Vec<RepoPath>> {
        paths(&self.read(&["ls-tree", "-r", "-z", "--name-only", "--full-tree", commit])?)
    }

    /// The ignore rules that are not in the tree: the user's own, then the repository's.
    pub(crate) fn excludes(&self) -> Result<String> {
        let configured =
            self.answer(&["config", "--path", "core.excludesFile"])?.map(|it| self.root.join(it));
        let settings =
            std::env::var_os("XDG_CONFIG_HOME").filter(|it| !it.is_empty()).map(PathBuf::from);
        let settings = settings.or_else(|| Some(std::env::home_dir()?.join(".config")));
        let global = configured.or_else(|| Some(settings?.join("git/ignore")));
        let mut text = String::new();
        for path in global.into_iter().chain([self.path_of("info/exclude")?]) {
            text.extend([&*read_text(&path)?.unwrap_or_default(), "\n"]);
        }
        Ok(text)
    }

    /// Where a file of the git folder lies, in a linked worktree too.
    pub(crate) fn path_of(&self, name: &str) -> Result<PathBuf> {
        Ok(self
            .root
            .join(self.read(&["rev-parse", "--git-path", name])?.trim_ascii_end().to_path_lossy()))
    }

    /// The one line that git prints; `None` if it says no with exit code 1.
    pub(crate) fn answer(&self, arguments: &[&str]) -> Result<Option<String>> {
        let output = self.finish(self.spawn(arguments)?, &[])?;
        match output.status.code() {
            Some(0) => Ok(Some(output.stdout.trim_ascii_end().to_str_lossy().into_owned())),
            Some(1) => Ok(None),
            _ => Err(self.failed(&output.stderr.to_str_lossy())),
        }
    }

    pub(crate) fn read(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        self.filter(arguments, &[])
    }

    /// What git prints when it is given `input`.
    pub(crate) fn filter(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let output = self.finish(self.spawn(arguments)?, input)?;
        if output.status.success() {
            Ok(output.stdout)
        } else {
            Err(self.failed(&output.stderr.to_str_lossy()))
        }
    }

    fn spawn(&self, arguments: &[&str]) -> Result<Child> {
        let mut command = without_secrets(Command::new("git"));
        command.envs(self.index.iter().map(|index| ("GIT_INDEX_FILE", index)));
        command.envs(self.objects.iter().map(|folder| ("GIT_OBJECT_DIRECTORY", folder)));
        command.current_dir(&self.root).args(["--no-replace-objects", "--no-optional-locks"]);
        command
            .args(["-c", "core.fsmonitor=false", "-c", "log.showSignature=false"])
            .args(LOCK_WAITS)
            .args(arguments);
        // A mirror must be readable by whatever version of git or libgit2 the tests use.
        command.env("GIT_DEFAULT_REF_FORMAT", "files");
        // A damaged repository must fail, not fall through to the one around it.
        command.env("GIT_CEILING_DIRECTORIES", self.root.parent().unwrap_or(&self.root));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().map_err(
            |error| {
                let message =
                    format!("This is a git repository, and git could not be started: {error}.");
                Error::new(
                    Code::GitMissing,
                    self.root.display(),
                    message,
                    "Install git, and put it on `PATH`.",
                )
                .with_variant("git-not-started")
                .with_field("said", error.to_string())
            },
        )
    }

    fn finish(&self, mut child: Child, input: &[u8]) -> Result<Output> {
        let stdin = child.stdin.take().filter(|_| !input.is_empty());
        std::thread::scope(|scope| {
            if let Some(mut stdin) = stdin {
                scope.spawn(move || stdin.write_all(input));
            }
            child.wait_with_output().map_err(|error| self.failed(&error.to_string()))
        })
    }

    fn failed(&self, cause: &str) -> Error {
        let said = cause.lines().find(|line| !line.trim().is_empty());
        let cause = said.unwrap_or("it gave no reason");
        let next = "Run `git status` there, and repair what it reports.";
        Error::new(Code::GitFailed, self.root.display(), format!("Git failed: {cause}"), next)
            .with_variant("git-failed")
            .with_field("said", said)
    }
}

/// The fields of output that ends each with a zero byte. Output that was cut short is refused.
fn fields(output: &[u8]) -> Result<impl Iterator<Item = &[u8]>> {
    if !output.is_empty() && !output.ends_with(b"\0") {
        return Err(unreadable());
    }
    Ok(output.split_inclusive(|&byte| byte == 0).map(|field| &field[..field.len() - 1]))
}

fn paths(output: &[u8]) -> Result<Vec<RepoPath>> {
    fields(output)?.map(|path| RepoPath::parse(path).ok_or_else(unreadable)).collect()
}

fn unreadable() -> Error {
    Error::new(
        Code::GitFailed,
        "git",
        "Git's output was cut short or could not be read.",
        "Check that `git` on `PATH` works.",
    )
    .with_variant("git-output-unreadable")
}
