//! What detection may ask of a work tree and of the tools that are installed for it.

use cflow_core::{Confinement, RepoPath, decode};
use cflow_gate::ecosystem::Machine;

use super::WorkTree;
use crate::process::{Launch, Sequence};

/// Asking a tool may run the project's code, as Python and Bundler do. So it is confined like a check.
struct Confined<'a> {
    tree: &'a WorkTree,
    confinement: Confinement,
}

impl WorkTree {
    /// This tree, with tools that are started under `confinement`.
    pub fn machine(&self, confinement: Confinement) -> impl Machine {
        Confined { tree: self, confinement }
    }

    /// The content of the file at `path`, ignored or not.
    pub fn read_from_disk(&self, path: &RepoPath) -> Option<Vec<u8>> {
        let place = self.locate(path);
        // Reading a pipe would wait for ever.
        if place.is_file() { std::fs::read(place).ok() } else { None }
    }
}

impl Machine for Confined<'_> {
    fn has_path(&self, path: &RepoPath) -> bool {
        self.tree.locate(path).exists()
    }

    fn read_from_disk(&self, path: &RepoPath) -> Option<Vec<u8>> {
        self.tree.read_from_disk(path)
    }

    fn output_of(&self, program: &str, arguments: &[&str], folder: &RepoPath) -> Option<String> {
        let folder = self.tree.locate(folder);
        let program = if program.contains('/') {
            folder.join(program)
        } else {
            which::which(program).ok()?
        };
        let mut words = vec![program.into()];
        words.extend(arguments.iter().map(Into::into));
        let mark = crate::random_digest().ok()?.name();
        let mut launch = Launch { words, folder, mark, ..Launch::default() };
        let _temporary = launch.confine_to(&self.tree.root, &self.confinement, true, None).ok()?;
        Some(decode(&Sequence::new().ok()?.output(&launch)?).into_owned())
    }
}
