//! Decides a request for permission by the tool's kind and its resolved paths. Titles are never
//! read: the agent writes them.

use std::path::{Path, PathBuf};

use agent_client_protocol::v1::schema::{ToolCallContent, ToolCallUpdateFields, ToolKind};
use cflow_core::EffectType;
use cflow_host::steps::real_path;

const PATH_FIELDS: [&str; 9] = [
    "path",
    "file",
    "file_path",
    "filePath",
    "filepath",
    "filename",
    "notebook_path",
    "source",
    "destination",
];

/// Why a request is denied.
#[derive(Clone, Copy)]
pub(super) struct Objection {
    /// The name by which a screen words it.
    pub(super) variant: &'static str,
    pub(super) text: &'static str,
}

impl Objection {
    pub(super) fn new(variant: &'static str, text: &'static str) -> Self {
        Self { variant, text }
    }
}

/// Every path that a call names.
pub(super) fn paths(call: &ToolCallUpdateFields) -> Vec<PathBuf> {
    let located = call.locations.iter().flatten().map(|location| location.path.clone());
    let changed = call.content.iter().flatten().filter_map(|content| match content {
        ToolCallContent::Diff(diff) => Some(diff.path.clone()),
        _ => None,
    });
    let raw = PATH_FIELDS.iter().filter_map(|field| call.raw_input.as_ref()?.get(field)?.as_str());
    located.chain(changed).chain(raw.map(PathBuf::from)).collect()
}

/// Why a call of `kind` on `paths` is denied to a step with `effects` in `folder`, if it is.
pub(super) fn objection(
    kind: ToolKind,
    paths: &[PathBuf],
    effects: &[EffectType],
    folder: &Path,
) -> Option<Objection> {
    let is_write = match kind {
        ToolKind::Think => return None,
        ToolKind::SwitchMode => {
            return Some(Objection::new("mode-change", "the mode is cflow's to choose"));
        }
        ToolKind::Read | ToolKind::Search if effects.is_empty() => {
            return Some(Objection::new("no-reading", "the step may not read files"));
        }
        ToolKind::Read | ToolKind::Search => false,
        ToolKind::Edit | ToolKind::Delete | ToolKind::Move
            if effects.contains(&EffectType::FileWrite) =>
        {
            true
        }
        ToolKind::Edit | ToolKind::Delete | ToolKind::Move => {
            return Some(Objection::new("no-writing", "the step may not change files"));
        }
        // A command, the network or an unknown tool may do anything.
        _ => {
            return (!effects.contains(&EffectType::Command))
                .then_some(Objection::new("no-commands", "the step may not run commands"));
        }
    };
    let root = real_path(folder);
    let inside = |path: &PathBuf| {
        Some(real_path(&folder.join(path))?.strip_prefix(root.as_ref()?).ok()?.to_owned())
    };
    let is_own = |path: &PathBuf| {
        path.iter()
            .any(|name| name.eq_ignore_ascii_case(".git") || name.eq_ignore_ascii_case(".cflow"))
    };
    match paths.iter().map(inside).collect::<Option<Vec<_>>>() {
        None => Some(Objection::new("path-outside", "a path leads out of the workspace")),
        Some(paths) if paths.is_empty() => Some(Objection::new("no-path", "it names no path")),
        Some(paths) => (is_write && paths.iter().any(is_own))
            .then_some(Objection::new("own-path", "the path is git's or cflow's own")),
    }
}

#[cfg(all(test, unix))]
mod tests {
    use EffectType::*;
    use ToolKind::*;

    use super::*;

    #[test]
    fn a_request_is_decided_by_kind_and_resolved_path() {
        let top = tempfile::tempdir().unwrap();
        let folder = top.path().join("work");
        std::fs::create_dir(&folder).unwrap();
        std::os::unix::fs::symlink(top.path(), folder.join("out")).unwrap();
        std::os::unix::fs::symlink(top.path().join("absent"), folder.join("dangling")).unwrap();
        let cases: [(_, &[&str], &[_], _); 14] = [
            (Edit, &["new/file"], &[FileWrite], true),
            (Read, &["a"], &[FileRead], true),
            (Execute, &[], &[Command], true),
            (Execute, &["README.md"], &[FileRead, FileWrite], false),
            (Other, &[], &[FileWrite], false),
            (Edit, &["a"], &[FileRead], false),
            (Edit, &[], &[FileWrite], false),
            (Edit, &["out/file"], &[FileWrite], false),
            (Edit, &["dangling"], &[FileWrite], false),
            (Edit, &["absent/../../file"], &[FileWrite], false),
            (Move, &["a", "/etc/a"], &[FileWrite], false),
            (Edit, &[".cflow/agents.d/a.json"], &[FileWrite], false),
            (Delete, &[".git/hooks/pre-commit"], &[FileWrite, Command], false),
            (Read, &["../secret"], &[FileRead], false),
        ];
        for (kind, paths, effects, is_allowed) in cases {
            let paths: Vec<_> = paths.iter().map(PathBuf::from).collect();
            assert_eq!(
                objection(kind, &paths, effects, &folder).is_none(),
                is_allowed,
                "{kind:?} {paths:?}"
            );
        }
    }
}
