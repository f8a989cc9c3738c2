//! Files, folders and globs, relative to a folder of the work tree.

use bstr::ByteSlice;
use globset::{GlobBuilder, GlobMatcher};

use crate::{Code, Error, Finding, RepoPath, Result};

const MAX_SCOPE_ENTRIES: usize = 1000;
const MAX_PATTERN_BYTES: usize = 4096;
const GLOB_CHARS: [char; 4] = ['*', '?', '[', '{'];

/// One file, folder or glob.
#[derive(Clone, Debug)]
pub struct Pattern {
    folder: RepoPath,
    /// Every pattern also stands for itself, since `app/[id]` is a real folder's name.
    literal: RepoPath,
    glob: Option<GlobMatcher>,
}

impl Pattern {
    /// Says what is wrong with `text` if it is not a pattern inside `folder`.
    pub fn new(folder: &RepoPath, text: &str) -> Result<Self, Finding> {
        let text = text.trim().replace('\\', "/");
        let has_drive =
            matches!(text.as_bytes(), [letter, b':', b'/', ..] if letter.is_ascii_alphabetic());
        if text.is_empty() {
            return Err(fault("it is blank").with_variant("pattern-blank"));
        } else if text.len() > MAX_PATTERN_BYTES {
            return Err(fault(format!("it is longer than {MAX_PATTERN_BYTES} bytes"))
                .with_variant("pattern-too-long")
                .with_field("limit", MAX_PATTERN_BYTES));
        } else if text.starts_with('/') || text.starts_with("~/") || has_drive {
            return Err(fault("it is an absolute path").with_variant("pattern-absolute"));
        } else if text.split('/').any(|name| name == "..") {
            return Err(fault("it climbs with `..`").with_variant("pattern-climbs"));
        }
        let relative = RepoPath::parse(&text)
            .ok_or_else(|| fault("it holds a NUL character").with_variant("pattern-has-nul"))?;
        let glob = text.contains(GLOB_CHARS).then(|| {
            let below = if text.ends_with('/') { "/**" } else { "" };
            GlobBuilder::new(&format!("{relative}{below}")).literal_separator(true).build()
        });
        let glob = glob.transpose().map_err(|error| {
            fault("it is a bad glob")
                .with_variant("pattern-bad-glob")
                .quoting(&error.kind().to_string())
        })?;
        Ok(Self {
            folder: folder.clone(),
            literal: folder.join(&relative),
            glob: glob.map(|glob| glob.compile_matcher()),
        })
    }

    /// Reads the `entries` of a scope as relative to `folder`, refusing every one that is not.
    pub fn of_scope(folder: &RepoPath, entries: &[String]) -> Result<Vec<Self>> {
        if entries.len() > MAX_SCOPE_ENTRIES {
            let message = format!("A scope has at most {MAX_SCOPE_ENTRIES} entries.");
            return Err(Error::new(Code::TooLarge, "scope", message, "Name folders or globs.")
                .with_variant("scope-too-long")
                .with_field("limit", MAX_SCOPE_ENTRIES));
        }
        let mut patterns = Vec::new();
        let mut refusals = Vec::new();
        for entry in entries {
            match Self::new(folder, entry) {
                Ok(pattern) => patterns.push(pattern),
                Err(reason) => refusals.push(Self::refuse_entry(entry, &reason)),
            }
        }
        Error::unless_clear(refusals)?;
        Ok(patterns)
    }

    /// The refusal of a scope entry that names the whole folder.
    pub fn refuse_whole_folder(entry: &str) -> Finding {
        let reason = fault("it names the whole folder").with_variant("pattern-whole-folder");
        Self::refuse_entry(entry, &reason)
    }

    fn refuse_entry(entry: &str, reason: &Finding) -> Finding {
        Finding::new(
            Code::BadScope,
            if entry.trim().is_empty() { "scope" } else { entry },
            format!("The scope entry is refused: {}.", reason.message),
            "Name a file, folder or glob inside the folder, such as `src` or `tests/**/*.py`.",
        )
        .with_variant("scope-entry-refused")
        .with_field("entry", entry)
        .with_causes([reason])
    }

    /// Whether `path` is the file, lies in the folder, or fits the glob.
    pub fn matches(&self, path: &RepoPath) -> bool {
        path.is_within(&self.literal)
            || self.glob.as_ref().is_some_and(|glob| {
                let relative = path.relative_to(&self.folder);
                relative.is_some_and(|path| glob.is_match(&*path.as_bytes().to_str_lossy()))
            })
    }

    /// Whether all that `other` matches is sure to be matched by this pattern too.
    pub fn includes(&self, other: &Self) -> bool {
        // `*` matches the folder `src` and not what is in it.
        let is_file = other.glob.is_none() && !other.literal.extension().is_empty();
        other.literal.is_within(&self.literal)
            || (is_file && self.matches(&other.literal))
            || self.matches_all_under(other)
    }

    fn matches_all_under(&self, other: &Self) -> bool {
        self.literal.file_name() == "**"
            && self.literal.parent().is_some_and(|it| other.literal.is_within(&it))
    }

    /// The pattern from the root of the tree, read as a plain path.
    pub fn literal(&self) -> &RepoPath {
        &self.literal
    }

    /// The deepest path that holds everything the pattern matches.
    pub fn stem(&self) -> RepoPath {
        let relative = self.literal.relative_to(&self.folder).unwrap_or_default();
        let plain = relative.names().take_while(|name| !name.to_str_lossy().contains(GLOB_CHARS));
        plain.fold(self.folder.clone(), |stem, name| stem.child(name))
    }
}

/// What is wrong with a pattern, as a clause of the finding that refuses it.
fn fault(clause: impl Into<String>) -> Finding {
    Finding::new(Code::BadScope, "", clause, "")
}
