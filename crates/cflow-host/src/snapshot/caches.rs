//! Recognises on disk what the ecosystems' tools leave in a tree, ignored by git or not.

use std::path::Path;
use std::sync::LazyLock;

use bstr::ByteSlice;
use cflow_core::RepoPath;
use cflow_gate::ecosystem::{self, Leftover, LeftoverSort};

/// A scan asks these of every entry, so they are sorted once.
struct Leftovers {
    caches: Vec<&'static Leftover>,
    cache_files: Vec<&'static Leftover>,
    /// Each folder, with the ending of the files in it that are caches.
    bytecode: Vec<(&'static Leftover, &'static str)>,
    installed: Vec<&'static Leftover>,
}

static LEFTOVERS: LazyLock<Leftovers> = LazyLock::new(|| {
    let all = || ecosystem::listed(|it| it.leftovers);
    let of_sort = |sort| all().filter(|it| it.sort == sort).collect();
    let mut bytecode = Vec::new();
    for leftover in all() {
        if let LeftoverSort::Bytecode(ending) = leftover.sort {
            bytecode.push((leftover, ending));
        }
    }
    Leftovers {
        caches: all()
            .filter(|it| matches!(it.sort, LeftoverSort::Cache | LeftoverSort::ConfiguredCache))
            .collect(),
        cache_files: of_sort(LeftoverSort::CacheFile),
        installed: of_sort(LeftoverSort::Installed),
        bytecode,
    }
});

fn find(leftovers: &[&'static Leftover], folder: &Path, name: &[u8]) -> Option<&'static Leftover> {
    let is_marked = |it: &Leftover| {
        it.marker.is_none_or(|marker| folder.join(marker).exists())
            && it.content.is_none_or(|file| folder.join(name.to_path_lossy()).join(file).exists())
    };
    leftovers.iter().copied().find(|it| it.is_named(name) && is_marked(it))
}

fn is_among(leftovers: &[&'static Leftover], folder: &Path, name: &[u8]) -> bool {
    find(leftovers, folder, name).is_some()
}

/// The build cache that lies at `place`, if it is one.
pub(crate) fn build_cache_at(place: &Path) -> Option<&'static Leftover> {
    find(&LEFTOVERS.caches, place.parent()?, place.file_name()?.as_encoded_bytes())
}

/// Whether `name` in `folder` is a cache that its tool rebuilds, so that each tree keeps its own.
pub(crate) fn is_build_cache(folder: &Path, name: &[u8]) -> bool {
    is_among(&LEFTOVERS.caches, folder, name)
}

/// Whether `name` is that of a folder in which an interpreter keeps what it has compiled.
pub(crate) fn is_bytecode_folder(name: &[u8]) -> bool {
    LEFTOVERS.bytecode.iter().any(|(folder, _)| folder.is_named(name))
}

/// Whether `name` in `folder` is a folder of either sort.
pub(crate) fn is_cache_folder(folder: &Path, name: &[u8]) -> bool {
    is_bytecode_folder(name) || is_build_cache(folder, name)
}

/// Whether `name` in `folder` holds installed dependencies.
pub(crate) fn is_installed(folder: &Path, name: &[u8]) -> bool {
    is_among(&LEFTOVERS.installed, folder, name)
}

/// Whether `name` is one that installed dependencies have. Of an ignored folder, that says enough.
pub(crate) fn is_named_like_install(name: &[u8]) -> bool {
    LEFTOVERS.installed.iter().any(|it| it.is_named(name))
}

/// Whether the file `name` in `folder` is one that every run rewrites, even where it is tracked.
pub(crate) fn is_cache_file(folder: &Path, name: &[u8]) -> bool {
    let is_bytecode = |(holder, ending): &(&Leftover, &str)| {
        name.ends_with_str(ending) && folder.ends_with(holder.name)
    };
    let is_own_store = name.starts_with(b"cflow.sqlite") || name == b".gitignore";
    is_among(&LEFTOVERS.cache_files, folder, name)
        || LEFTOVERS.bytecode.iter().any(is_bytecode)
        || (is_own_store && folder.ends_with(".cflow"))
        || folder.ends_with(".cflow/tmp")
}

/// Whether `path`, in the tree at `root`, is such a file.
pub(crate) fn is_cache_path(root: &Path, path: &RepoPath) -> bool {
    let folder = crate::disk::locate(root, &path.parent().unwrap_or_default());
    is_cache_file(&folder, path.names().next_back().unwrap_or_default())
}
