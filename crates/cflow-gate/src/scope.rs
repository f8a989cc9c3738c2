//! The paths that a task may change, and the changes that stray from them.

use bstr::ByteSlice;
use cflow_core::{Code, Digest, Finding, Pattern, RepoPath, Result};

use crate::change::{Change, Files, Form};
use crate::ecosystem;

/// A set of files, folders and globs. An empty scope allows nothing.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    patterns: Vec<Pattern>,
}

impl Scope {
    /// Reads `entries` as relative to `folder`, refusing every one that is not.
    pub fn new(folder: &RepoPath, entries: &[String]) -> Result<Self> {
        Ok(Self { patterns: Pattern::of_scope(folder, entries)? })
    }

    /// Whether an entry names `path`.
    pub fn contains(&self, path: &RepoPath) -> bool {
        self.patterns.iter().any(|pattern| pattern.matches(path))
    }

    /// Whether `path` may change: an entry names it, or it is the lock file of a manifest that an
    /// entry names. A workspace has one lock file above its members, so `changes` are asked too.
    pub fn allows(&self, path: &RepoPath, changes: &[Change]) -> bool {
        if self.contains(path) {
            return true;
        }
        let Some(manifest) = ecosystem::lock(path).and_then(|lock| lock.manifest) else {
            return false;
        };
        let folder = path.parent().unwrap_or_default();
        let members = changes.iter().map(|change| &change.path);
        let mut members = members.filter(|it| it.is_within(&folder) && it.file_name() == manifest);
        self.contains(&folder.child(manifest)) || members.any(|member| self.contains(member))
    }

    /// Whether `path` could be allowed, for a caller that does not know what else will change.
    pub fn could_allow(&self, path: &RepoPath) -> bool {
        let folder = path.parent().unwrap_or_default();
        self.allows(path, &[])
            || (ecosystem::is_generated_lock(path)
                && self.stems().any(|stem| stem.is_within(&folder)))
    }

    /// The entries, as paths from the root, that reach further than `agreed` does.
    pub fn beyond(&self, agreed: &Self) -> Vec<RepoPath> {
        let is_new = |new: &&Pattern| !agreed.patterns.iter().any(|old| old.includes(new));
        self.patterns.iter().filter(is_new).map(|pattern| pattern.literal().clone()).collect()
    }

    /// Whether an entry of one scope lies in an entry of the other.
    pub fn overlaps(&self, other: &Self) -> bool {
        let meet = |a: &Pattern, b: &Pattern| a.includes(b) || b.includes(a);
        self.patterns.iter().any(|ours| other.patterns.iter().any(|theirs| meet(ours, theirs)))
    }

    /// Each entry as a path from the root, glob characters and all.
    pub(crate) fn literals(&self) -> impl Iterator<Item = &RepoPath> {
        self.patterns.iter().map(Pattern::literal)
    }

    /// For each entry, the deepest plain path that holds all it matches.
    pub fn stems(&self) -> impl Iterator<Item = RepoPath> {
        self.patterns.iter().map(Pattern::stem)
    }

    /// A finding for each change that this scope does not allow.
    pub fn violations(&self, changes: &[Change], task: Digest) -> Vec<Finding> {
        let strays = changes.iter().filter(|change| !self.allows(&change.path, changes));
        let finding = |change: &Change| {
            Finding::new(
                Code::OutOfScope,
                &change.path,
                format!("It was {}, and it is outside the scope.", change.verb()),
                "Undo this change if you made it. If it may be someone else's, leave it: a person \
                 can accept it with `cflow-cli approve`.",
            )
            .with_variant("outside-scope")
            .with_field("change", change.verb())
            .releasable(as_it_stands(change, task))
        };
        strays.map(finding).collect()
    }
}

/// A finding for each new or changed link that points out of the tree at `root`.
pub fn escaping_links(
    changes: &[Change],
    files: &dyn Files,
    root: &[u8],
    task: Digest,
) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for change in changes {
        let Some(link) = change.new.filter(|entry| entry.form == Form::Link) else { continue };
        let target = files.content(link)?.unwrap_or_default();
        let resolved = match target.strip_prefix(root).and_then(|rest| rest.strip_prefix(b"/")) {
            Some(from_root) => RepoPath::parse(from_root),
            None => change.path.parent().and_then(|folder| folder.resolve(&target)),
        };
        if resolved.is_none() {
            let finding = Finding::new(
                Code::LinkLeavesTree,
                &change.path,
                format!("It links to `{}`, outside the work tree.", target.as_bstr()),
                "Remove the link. If it is meant, a person can accept it with `cflow-cli approve`.",
            )
            .with_variant("link-leaves")
            .with_field("target", target.to_str_lossy());
            findings.push(finding.releasable(as_it_stands(change, task)));
        }
    }
    Ok(findings)
}

/// Binds an approval to one path with its present content, so that a later edit voids it.
pub(crate) fn as_it_stands(change: &Change, task: Digest) -> Digest {
    Digest::of_json(&(task, &change.path, change.new))
}
