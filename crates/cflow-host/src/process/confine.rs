//! Puts a process in the sandbox or the wrap that a flow or a policy asks for.

use std::path::{Path, PathBuf};
use std::time::Duration;

use cflow_core::{Code, Confinement, Error, NetworkUser, Result};
use cflow_gate::report::End;
use tempfile::TempDir;

use super::{Launch, Limits, Sandbox, Sequence, caches};
use crate::Cancel;
use crate::disk::IoContext;

/// Places in a work tree that nothing confined may write: cflow's data, and what git would run.
const PROTECTED: [&str; 3] = [".cflow", ".git/hooks", ".git/config"];
/// Not 0, which a wrap that ignores its command might give too.
const TRIAL_STATUS: i32 = 42;
/// A container's image may have to be fetched.
const TRIAL_TIME: Duration = Duration::from_secs(600);

/// What a confined process may do, beside what its sandbox names.
pub struct Grant<'a> {
    /// The tree that it works in.
    pub tree: &'a Path,
    /// Whether it may write there, and in the caches of its tools.
    pub may_write: bool,
    /// Its folder for temporary files.
    pub temporary: Option<&'a TempDir>,
    /// More places that it may write.
    pub more: Vec<PathBuf>,
    /// What it is, if a sandbox can leave the network to that.
    pub user: Option<NetworkUser>,
}

impl Launch {
    /// Has it start under `confinement`, in `tree`. Keep what this returns until it has ended: in
    /// a sandbox that is its folder for temporary files.
    pub fn confine_to(
        &mut self,
        tree: &Path,
        confinement: &Confinement,
        may_write: bool,
        user: Option<NetworkUser>,
    ) -> Result<Option<TempDir>> {
        let temporary = temporary_folder(confinement)?;
        let grant =
            Grant { tree, may_write, temporary: temporary.as_ref(), more: Vec::new(), user };
        self.confine(confinement, grant);
        Ok(temporary)
    }

    /// Has it start under `confinement`.
    pub fn confine(&mut self, confinement: &Confinement, grant: Grant) {
        self.wraps = confinement.wraps().to_vec();
        if !confinement.has_sandbox() {
            return;
        }
        let mut writable = grant.more;
        for named in confinement.writable() {
            writable.extend(expand_path(named).map(|path| grant.tree.join(path)));
        }
        // Landlock can only name what exists.
        for place in &writable {
            let _ = std::fs::create_dir_all(place);
        }
        if let Some(temporary) = grant.temporary.map(TempDir::path) {
            writable.push(temporary.into());
            for name in ["TMPDIR", "TEMP", "TMP"] {
                self.variables.push((name.into(), temporary.into()));
            }
        }
        if grant.may_write {
            writable.push(grant.tree.into());
            writable.extend_from_slice(caches::writable());
        }
        let mut protected = Vec::new();
        for folder in self.folder.ancestors().take_while(|it| it.starts_with(grant.tree)) {
            protected.extend(PROTECTED.map(|name| folder.join(name)));
        }
        // What a scratch run must leave alone stays so, even if `write` names a folder above it.
        if let Some(Sandbox::AllBut { read_only, own }) = self.sandbox.take() {
            protected.extend(read_only.into_iter().filter(|folder| !own.starts_with(folder)));
        }
        protected.retain(|place| writable.iter().any(|it| place.starts_with(it)));
        let is_offline = confinement.is_offline(grant.user);
        self.sandbox = Some(Sandbox::Only { writable, protected, is_offline });
    }
}

/// A folder for the temporary files of processes in a sandbox, if `confinement` has one. It goes when
/// it is dropped.
pub fn temporary_folder(confinement: &Confinement) -> Result<Option<TempDir>> {
    let make = || tempfile::Builder::new().prefix("cflow-").tempdir().at(&std::env::temp_dir());
    confinement.has_sandbox().then(make).transpose()
}

/// `path`, with a `~` or `$NAME` at its start filled in. `None` if that names no absolute path.
pub fn expand_path(path: &str) -> Option<PathBuf> {
    let (start, rest) = path.split_once('/').unwrap_or((path, ""));
    let base = match start.strip_prefix('$') {
        Some(name) => PathBuf::from(std::env::var_os(name)?),
        None if start == "~" => std::env::home_dir()?,
        None => return Some(path.into()),
    };
    base.is_absolute().then(|| if rest.is_empty() { base } else { base.join(rest) })
}

/// Refuses unless all that `confinement` asks can be had in `folder`. It blocks while it tries.
pub fn need_confinement(confinement: &Confinement, folder: &Path, cancel: &Cancel) -> Result<()> {
    let refuse = |key: &str, message: &str, next: &str| {
        Error::new(Code::SandboxUnavailable, key, message, next)
    };
    let has_wrap = !confinement.wraps().is_empty();
    if !confinement.is_asked() {
        return Ok(());
    } else if has_wrap && confinement.has_sandbox() {
        let message =
            "Both a `wrap` and a `sandbox` apply here, and neither works inside the other.";
        let next = "Keep one of them, in the flow and in `cflow.toml`.";
        return Err(refuse("wrap", message, next).with_variant("wrap-meets-sandbox"));
    } else if has_wrap && cfg!(windows) {
        let error = refuse("wrap", "A wrap needs a Unix shell.", "Run cflow under WSL.");
        return Err(error.with_variant("wrap-needs-unix"));
    } else if !has_wrap && !Sandbox::is_available() {
        let message = "This machine has no Landlock, or `CFLOW_SANDBOX` is `off`.";
        let next = "Use Linux 5.19 or later, or a `wrap` in its place.";
        return Err(refuse("sandbox", message, next).with_variant("no-sandbox-here"));
    }
    let mut trial = Launch {
        script: Some(format!("exit {TRIAL_STATUS}")),
        folder: folder.into(),
        mark: crate::random_digest()?.name(),
        ..Launch::default()
    };
    let (temporary, more) = (None, Vec::new());
    trial
        .confine(confinement, Grant { tree: folder, may_write: true, temporary, more, user: None });
    let limits = Limits { time: TRIAL_TIME, caps_memory: false, cancel, has_hung: &mut || false };
    let finished = Sequence::new().and_then(|mut it| it.run(&trial, limits));
    cancel.check()?;
    let said = match finished {
        Ok(finished) if finished.end == End::Exited(TRIAL_STATUS) => return Ok(()),
        Ok(finished) => finished.stderr,
        Err(error) => error.to_string(),
    };
    let said = format!("{said:.500}");
    let error = if has_wrap {
        let message = format!("The wrap did not run a command and pass its status on. {said}");
        let next = "Try it by hand, with `/bin/sh -c 'exit 42'` after it.";
        refuse("wrap", message.trim_end(), next).with_variant("wrap-fails")
    } else {
        let message = format!("No process could be started in the sandbox: {said}");
        let next = "Turning the network off needs user namespaces. Allow them, or use a `wrap`.";
        refuse("sandbox", &message, next).with_variant("sandbox-fails")
    };
    Err(error.with_field("said", said))
}
