//! The gate's own folder, and what else it takes from its environment.

use std::env;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use cflow_core::{Code, Digest, Error, Result, Timestamp};

use crate::disk::{self, IoContext, read_text};

/// The variables that hold the audit key. No child process gets them.
pub(crate) const KEY_VARIABLES: [&str; 2] = ["CFLOW_AUDIT_KEY", "CARLOS_FLOW_AUDIT_KEY"];
pub(crate) const KEY_FILE_VARIABLE: &str = "CFLOW_AUDIT_KEY_FILE";

/// The folder that holds the store, snapshots and scratch trees.
#[derive(Clone, Debug)]
pub struct Home {
    path: PathBuf,
}

impl Home {
    /// `CFLOW_HOME`, else `CARLOS_FLOW_HOME`, else `~/.cflow`.
    pub fn default_path() -> Result<PathBuf> {
        let named = ["CFLOW_HOME", "CARLOS_FLOW_HOME"].into_iter().find_map(variable);
        expand_tilde(Path::new(&named.unwrap_or_else(|| "~/.cflow".into())))
    }

    /// Opens the home at `path`. A new one is made private, since snapshots hold users' files.
    pub fn open(path: &Path) -> Result<Self> {
        let open = || {
            if !path.is_dir() {
                std::fs::create_dir_all(path)?;
                disk::set_mode(path, 0o700)?;
            }
            dunce::canonicalize(path)
        };
        open().map(|path| Self { path }).map_err(|error| {
            let next = "Point `CFLOW_HOME` at a folder that you can write to.";
            Error::new(
                Code::StoreUnavailable,
                path.display(),
                format!("The home cannot be used: {error}."),
                next,
            )
        })
    }

    /// The folder.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The user's own home folder; empty if there is none.
    pub fn of_user() -> String {
        env::home_dir()
            .and_then(|home| dunce::canonicalize(home).ok())
            .unwrap_or_default()
            .display()
            .to_string()
    }

    /// The audit key: from the environment, the file that it names, or `audit.key` in `home`.
    pub fn audit_key(home: &Path) -> Result<Option<String>> {
        if let Some(key) = KEY_VARIABLES.into_iter().find_map(variable) {
            return Ok(Some(key));
        }
        let named =
            variable(KEY_FILE_VARIABLE).map(|path| expand_tilde(Path::new(&path))).transpose()?;
        match (read_text(named.as_ref().unwrap_or(&home.join("audit.key")))?, named) {
            (None, Some(path)) => {
                let next = format!("Correct `{KEY_FILE_VARIABLE}`.");
                Err(Error::new(
                    Code::BadAuditKey,
                    path.display(),
                    "The key file does not exist.",
                    next,
                ))
            }
            (key, _) => Ok(key.map(|key| key.trim().to_owned())),
        }
    }

    /// Writes a file for an agent of `session` to read, and returns its path.
    pub fn write_session_file(&self, session: &str, name: &str, text: &str) -> Result<PathBuf> {
        let folder = self.path.join("sessions").join(Digest::of(session.as_bytes()).name());
        let path = folder.join(format!("{}_{}_{name}", now().0, &random_digest()?.name()[..6]));
        disk::write_atomically(&path, text.as_bytes()).map(|()| path)
    }

    /// Removes the session files that were written more than `age` ago.
    pub fn prune_session_files(&self, age: Duration) -> Result<()> {
        let entries = |folder: PathBuf| folder.read_dir().into_iter().flatten().flatten();
        for file in entries(self.path.join("sessions")).flat_map(|session| entries(session.path()))
        {
            if file
                .metadata()
                .and_then(|it| it.modified())
                .is_ok_and(|at| at.elapsed().is_ok_and(|it| it >= age))
            {
                disk::remove(&file.path()).at(&file.path())?;
            }
        }
        Ok(())
    }

    /// The roots of the work trees that have data here.
    pub fn known_roots(&self) -> Result<Vec<PathBuf>> {
        let trees = self.path.join("trees");
        let mut roots = Vec::new();
        for entry in disk::if_present(trees.read_dir()).at(&trees)?.into_iter().flatten() {
            roots.extend(read_text(&entry.at(&trees)?.path().join("root"))?.map(PathBuf::from));
        }
        Ok(roots)
    }
}

/// The value of an environment variable, unless it is empty.
pub fn variable(name: &str) -> Option<String> {
    env::var_os(name)
        .filter(|value| !value.is_empty())
        .map(|value| value.to_string_lossy().into_owned())
}

/// Hosts pass `~` on as it is written in their configuration.
pub(crate) fn expand_tilde(path: &Path) -> Result<PathBuf> {
    let Ok(rest) = path.strip_prefix("~") else { return Ok(path.to_owned()) };
    env::home_dir().map(|home| home.join(rest)).ok_or_else(|| {
        Error::new(
            Code::BadFolder,
            path.display(),
            "The user has no home folder.",
            "Give a full path.",
        )
    })
}

/// The time by the machine's clock.
pub fn now() -> Timestamp {
    let since_epoch = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    Timestamp(since_epoch.as_millis().try_into().unwrap_or(i64::MAX))
}

/// A value that no other call will give.
pub fn random_digest() -> Result<Digest> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes)
        .map_err(|error| std::io::Error::other(error.to_string()))
        .at(Path::new("random source"))?;
    Ok(Digest::from_bytes(bytes))
}
