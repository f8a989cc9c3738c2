//! Ignored files that may bear on a change. Every scratch tree has the live tree's, so a test that
//! loads one cannot tell the trees apart, and a clone would not have it at all.
//!
//! Names only say which files to suspect. A run without them says whether the tests need them.

use std::collections::{BTreeMap, BTreeSet};

use cflow_core::{RepoPath, Result};
use serde::{Deserialize, Serialize};

use crate::change::{Age, Change, Files};
use crate::ecosystem::is_source;
use crate::source::words;

/// Where builds put what they make.
pub(crate) const BUILD_FOLDERS: [&str; 8] =
    ["dist", "build", "lib", "out", "esm", "cjs", "generated", "_build"];
const NATIVE_EXTENSIONS: [&str; 6] = ["dll", "dylib", "node", "pyd", "so", "wasm"];
/// Files that are loaded by the name of their folder.
const FOLDER_MODULES: [&str; 3] = ["__init__", "index", "mod"];

/// The ignored files that the tests may need for the sake of a change.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Suspects {
    /// Files that the change is the first to mention, or that were built from a file it deletes.
    pub needed: Vec<RepoPath>,
    /// Files that seem to be built from code that it changes.
    pub built: Vec<RepoPath>,
}

impl Suspects {
    /// Picks from `ignored` by `changes`, of which the paths `code` are on the code side.
    pub fn new(
        ignored: &[RepoPath],
        changes: &[Change],
        code: &[RepoPath],
        files: &dyn Files,
    ) -> Result<Self> {
        if ignored.is_empty() {
            return Ok(Self::default());
        }
        let stems: BTreeSet<_> = code.iter().map(stem).collect();
        let mut built = Vec::new();
        for path in ignored {
            let is_code = is_source(path) || NATIVE_EXTENSIONS.contains(&&*path.extension());
            // As `price_pb2.py` is made from `price.proto`.
            let stem = stem(path);
            let mut sources = stem.match_indices('_').map(|(at, _)| &stem[..at]).chain([&*stem]);
            if is_code && sources.any(|source| stems.contains(source)) {
                built.push(path.clone());
            }
        }
        let mut needed = newly_mentioned(ignored, changes, files)?;
        let deleted = changes.iter().filter(|change| change.new.is_none());
        needed.extend(built_from(ignored, deleted.map(|change| &change.path), files, Age::New)?);
        Ok(Self { needed, built })
    }
}

/// The files in folders of build output that are named after one of the `absent` source files.
/// One whose name a source file of the tree `present` has too may be made from that.
pub(crate) fn built_from<'a>(
    ignored: &[RepoPath],
    absent: impl Iterator<Item = &'a RepoPath>,
    files: &dyn Files,
    present: Age,
) -> Result<Vec<RepoPath>> {
    let absent: BTreeSet<_> = absent.filter(|path| is_source(path)).collect();
    let mut outputs = Vec::new();
    for path in ignored {
        let is_output =
            path.names().any(|name| BUILD_FOLDERS.iter().any(|it| it.as_bytes() == name));
        if is_output && absent.iter().any(|source| stem(source) == stem(path)) {
            outputs.push(path.clone());
        }
    }
    if !outputs.is_empty() {
        let mut others = files.paths(present, &RepoPath::ROOT)?;
        others.retain(|path| is_source(path) && !absent.contains(path));
        let taken: BTreeSet<_> = others.iter().map(folder_and_stem).collect();
        let top_stems: BTreeSet<_> = others.iter().map(stem).collect();
        // `dist/a/index.js` is from `src/a/index.ts`, and not from `src/b/index.ts`.
        outputs.retain(|path| {
            let place = folder_and_stem(path);
            let is_from_absent = absent.iter().any(|source| folder_and_stem(source) == place);
            !taken.contains(&place) && (is_from_absent || !top_stems.contains(&place.1))
        });
    }
    Ok(outputs)
}

/// The files of `ignored` that a changed file now names, and that no source of the baseline did.
fn newly_mentioned(
    ignored: &[RepoPath],
    changes: &[Change],
    files: &dyn Files,
) -> Result<Vec<RepoPath>> {
    let mut unmentioned = BTreeMap::new();
    for path in ignored {
        let is_secret = path.file_name().starts_with(".env");
        if !is_secret && !path.extension().is_empty() {
            unmentioned.insert(path, Mention::of(path));
        }
    }
    let mut mentioned = BTreeMap::new();
    for change in changes.iter().filter(|change| is_source(&change.path)) {
        let text = files.read(Age::New, &change.path)?.unwrap_or_default();
        let words = words(&text);
        mentioned.extend(unmentioned.extract_if(.., |_, it| it.is_in(&words, &change.path)));
    }
    if mentioned.is_empty() {
        return Ok(Vec::new());
    }
    // The changed files come first, since they are the likeliest to have named it before.
    let changed = changes.iter().map(|change| change.path.clone());
    for path in changed.chain(files.paths(Age::Old, &RepoPath::ROOT)?).filter(is_source) {
        let text = files.read(Age::Old, &path)?.unwrap_or_default();
        let words = words(&text);
        mentioned.retain(|_, mention| !mention.is_in(&words, &path));
        if mentioned.is_empty() {
            break;
        }
    }
    Ok(mentioned.into_keys().cloned().collect())
}

/// The words by which source names a file.
struct Mention {
    folder: RepoPath,
    /// Those of its own name.
    name: Vec<Vec<u8>>,
    /// Those of its folder's name, which a file in the same folder need not use.
    folder_name: Vec<Vec<u8>>,
}

impl Mention {
    fn of(path: &RepoPath) -> Self {
        let owned = |text: &str| words(text.as_bytes()).into_iter().map(<[u8]>::to_vec).collect();
        let folder = path.parent().unwrap_or_default();
        let stem = stem(path);
        if !is_source(path) {
            // The path of a data file is often put together from a constant.
            return Self { folder, name: owned(&path.file_name()), folder_name: Vec::new() };
        }
        let folder_name = folder.file_name();
        let name = if FOLDER_MODULES.contains(&&*stem) { &*folder_name } else { &stem };
        Self { name: owned(name), folder_name: owned(&folder_name), folder }
    }

    fn is_in(&self, words: &BTreeSet<&[u8]>, source: &RepoPath) -> bool {
        let has_all = |wanted: &[Vec<u8>]| wanted.iter().all(|word| words.contains(&word[..]));
        !self.name.is_empty()
            && has_all(&self.name)
            && (source.is_within(&self.folder) || has_all(&self.folder_name))
    }
}

/// The name up to its first dot.
fn stem(path: &RepoPath) -> String {
    path.file_name().split('.').next().unwrap_or_default().to_owned()
}

fn folder_and_stem(path: &RepoPath) -> (String, String) {
    (path.parent().unwrap_or_default().file_name().into_owned(), stem(path))
}
