//! From files, folders and globs to the files that they name.

use std::collections::BTreeSet;
use std::path::Path;

use cflow_core::{Code, Error, RepoPath, Result};
use cflow_host::Location;
use cflow_host::steps::real_path;
use globset::GlobBuilder;

const MAX_FILES: usize = 100;
const MAX_VISITED: usize = 500_000;
const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];

/// One file to read, or why what was asked for names none.
pub(super) struct Source {
    pub(super) name: String,
    pub(super) path: Result<RepoPath>,
}

/// Each file once, in the order of `asked`, and by name within a folder or a glob.
pub(super) fn find(root: &Path, asked: &[String]) -> Result<Vec<Source>> {
    let real =
        std::path::absolute(root).ok().and_then(|it| real_path(&it)).unwrap_or_else(|| root.into());
    let here = Location { root: real.display().to_string(), folder: RepoPath::ROOT };
    let (mut sources, mut seen) = (Vec::new(), BTreeSet::new());
    for entry in asked {
        let found = match expand(&here, entry) {
            Err(error) if error.code() == Code::DocumentLimit => return Err(error),
            Err(error) => vec![Source { name: entry.clone(), path: Err(error) }],
            Ok(paths) => paths
                .into_iter()
                .map(|path| Source { name: path.to_string(), path: Ok(path) })
                .collect(),
        };
        sources.extend(found.into_iter().filter(|source| seen.insert(source.name.clone())));
        if sources.len() > MAX_FILES {
            return Err(too_many(entry));
        }
    }
    Ok(sources)
}

fn expand(here: &Location, entry: &str) -> Result<Vec<RepoPath>> {
    let outside = || {
        Error::new(
            Code::PathOutsideWorkspace,
            entry,
            "It is not in the workspace.",
            "Copy it there, or name another workspace with `-C`.",
        )
    };
    let path = here
        .resolve(Path::new(entry))
        .and_then(|it| RepoPath::parse(it.as_bytes()))
        .ok_or_else(outside)?;
    let place = |path: &RepoPath| Location { folder: path.clone(), ..here.clone() }.path();
    let is_folder = |path: &RepoPath| {
        path.ancestors().all(|it| place(&it).symlink_metadata().is_ok_and(|it| it.is_dir()))
    };
    let pattern = path.to_string();
    let (start, glob) = if is_folder(&path) {
        (path, None)
    } else if place(&path).symlink_metadata().is_ok() || !pattern.contains(WILDCARDS) {
        return Ok(vec![path]);
    } else {
        let glob =
            GlobBuilder::new(&pattern).literal_separator(true).case_insensitive(true).build();
        let glob = glob.map_err(|error| {
            Error::new(
                Code::BadArgument,
                entry,
                format!("It is no glob: {}.", error.kind()),
                "Correct it.",
            )
            .with_variant("pattern-bad-glob")
            .with_field("said", error.kind().to_string())
        })?;
        (
            path.ancestors().find(|it| !it.to_string().contains(WILDCARDS)).unwrap_or_default(),
            Some(glob.compile_matcher()),
        )
    };
    let depth = if glob.is_none() || pattern.contains("**") {
        usize::MAX
    } else {
        pattern.split('/').count()
    };
    let (mut open, mut files, mut visited) =
        (Vec::from_iter(Some(start).filter(is_folder)), Vec::new(), 0);
    while let Some(folder) = open.pop() {
        let unreadable = |error: std::io::Error| {
            Error::new(
                Code::Io,
                &folder,
                format!("`{folder}` cannot be listed: {error}."),
                "Correct its permissions.",
            )
            .with_variant("file-error")
            .with_field("said", error.to_string())
        };
        for child in place(&folder).read_dir().map_err(unreadable)?.flatten() {
            let (name, path) = (
                child.file_name().to_string_lossy().into_owned(),
                folder.child(child.file_name().as_encoded_bytes()),
            );
            visited += 1;
            // Hidden files, and what Office and Windows leave beside documents, are nobody's documents.
            if name.starts_with(['.'])
                || name.starts_with("~$")
                || ["Thumbs.db", "desktop.ini", "node_modules"].contains(&&*name)
            {
                continue;
            } else if child.file_type().is_ok_and(|kind| kind.is_dir()) {
                open.extend((path.names().count() < depth).then_some(path));
            } else if glob.as_ref().is_none_or(|glob| glob.is_match(path.to_string())) {
                files.push(path);
            }
            if files.len() > MAX_FILES || visited > MAX_VISITED {
                return Err(too_many(entry));
            }
        }
    }
    files.sort();
    if files.is_empty() {
        Err(Error::new(Code::Enoent, entry, "No file is there.", "Check the path."))
    } else {
        Ok(files)
    }
}

fn too_many(entry: &str) -> Error {
    let next = "Name fewer, or use `each` over their folders.";
    Error::new(
        Code::DocumentLimit,
        entry,
        format!("One extraction reads at most {MAX_FILES} files."),
        next,
    )
    .with_variant("too-many-documents")
    .with_field("limit", MAX_FILES)
}
