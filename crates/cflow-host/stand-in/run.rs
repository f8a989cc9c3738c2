//! What cflow says of the run that this process is a part of.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

/// Set for all that a watched runner starts, so that a runner inside a test stays unwatched.
pub(crate) const OBSERVED: &str = "CFLOW_OBSERVED";
/// The most that every system takes on one command line. Windows takes 32,767 characters.
pub(crate) const MAX_ARGUMENT_BYTES: usize = if cfg!(windows) { 30_000 } else { 100_000 };

pub(crate) struct Run {
    /// Holds the instructions, and takes the reports.
    pub(crate) folder: PathBuf,
    /// The tree in which the checks run.
    pub(crate) root: PathBuf,
    /// The tree that `root` is a scratch copy of, if it is one.
    pub(crate) live_root: Option<PathBuf>,
}

impl Run {
    /// `None` if cflow is not listening, or a test started this process.
    pub(crate) fn from_environment() -> Option<Self> {
        let run = Self {
            folder: path_in("CFLOW_RUN")?,
            root: path_in("CFLOW_ROOT")?,
            live_root: path_in("CFLOW_LIVE_ROOT"),
        };
        (path_in(OBSERVED).is_none() && run.folder.join("reports").is_dir()).then_some(run)
    }

    /// The suite and the name of each test that need not run.
    pub(crate) fn skipped_tests(&self) -> Vec<(String, String)> {
        let text = self.read("skip");
        let pairs = text.lines().filter_map(|line| line.split_once('\t'));
        pairs.map(|(suite, name)| (suite.to_owned(), name.to_owned())).collect()
    }

    /// The names of those in `suite`.
    pub(crate) fn skipped_in(&self, suite: &str) -> BTreeSet<String> {
        let tests = self.skipped_tests().into_iter();
        tests.filter(|(own, _)| own == suite).map(|(_, name)| name).collect()
    }

    pub(crate) fn skipped_suites(&self) -> Vec<String> {
        self.read("skip-suites").lines().map(String::from).collect()
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.folder.join(name)).unwrap_or_default()
    }

    /// The path of a folder from the root of the tree, with `/` between its names. It is `.` for
    /// the root, and the full path for a folder outside.
    pub(crate) fn name_of_folder(&self, folder: &Path) -> String {
        let real = |path: &Path| fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let folder = real(folder);
        let Ok(inside) = folder.strip_prefix(real(&self.root)) else {
            return folder.display().to_string();
        };
        let names: Vec<_> = inside.iter().map(|name| name.to_string_lossy()).collect();
        if names.is_empty() { ".".into() } else { names.join("/") }
    }

    /// The same for a file, which may itself be a link.
    pub(crate) fn name_of_file(&self, file: &Path) -> String {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let folder = Path::new(".").join(file.parent().unwrap_or(file));
        match self.name_of_folder(&folder).as_str() {
            "." => name.into_owned(),
            folder => format!("{folder}/{name}"),
        }
    }
}

/// The value of a variable, unless it is empty.
pub(crate) fn path_in(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
}
