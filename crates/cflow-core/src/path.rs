//! Paths inside a work tree.

use std::fmt::{self, Write as _};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

/// A path relative to the root of a work tree, with `/` between its names.
///
/// It holds bytes, because file names need not be UTF-8. It never has an empty, `.` or `..` name,
/// so it cannot leave the tree. The empty path is the root.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "Wire", into = "Wire")]
pub struct RepoPath(Vec<u8>);

impl RepoPath {
    /// The root of the tree.
    pub const ROOT: Self = Self(Vec::new());

    /// Reads a path from the root. `None` if it is absolute or climbs out.
    pub fn parse(path: impl AsRef<[u8]>) -> Option<Self> {
        Self::ROOT.resolve(path)
    }

    /// Follows `relative` from this folder by its names alone. `None` if that leaves the tree.
    pub fn resolve(&self, relative: impl AsRef<[u8]>) -> Option<Self> {
        let relative = relative.as_ref();
        if relative.starts_with(b"/") || relative.contains(&0) {
            return None;
        }
        let mut path = self.clone();
        for name in relative.split_str("/") {
            match name {
                b"" | b"." => {}
                b".." => path = path.parent()?,
                name => path = path.child(name),
            }
        }
        Some(path)
    }

    /// The entry `name` of this folder. `name` is one name, as a folder listing gives it.
    #[must_use]
    pub fn child(&self, name: impl AsRef<[u8]>) -> Self {
        let name = name.as_ref();
        debug_assert!(!matches!(name, b"" | b"." | b"..") && !name.contains(&b'/'));
        if self.is_root() { Self(name.to_vec()) } else { Self([&self.0, &b"/"[..], name].concat()) }
    }

    /// `path`, taken as relative to this folder.
    #[must_use]
    pub fn join(&self, path: &Self) -> Self {
        path.names().fold(self.clone(), |folder, name| folder.child(name))
    }

    /// The folder that holds this path; `None` for the root.
    pub fn parent(&self) -> Option<Self> {
        let end = self.0.rfind_byte(b'/').unwrap_or(0);
        (!self.is_root()).then(|| Self(self.0[..end].to_vec()))
    }

    /// The entry `name` beside this path.
    #[must_use]
    pub fn sibling(&self, name: impl AsRef<[u8]>) -> Self {
        self.parent().unwrap_or_default().child(name)
    }

    /// This path, then each folder above it, ending with the root.
    pub fn ancestors(&self) -> impl Iterator<Item = Self> + use<> {
        std::iter::successors(Some(self.clone()), Self::parent)
    }

    /// The names from the root down.
    pub fn names(&self) -> impl DoubleEndedIterator<Item = &[u8]> {
        self.0.split(|&byte| byte == b'/').filter(|name| !name.is_empty())
    }

    /// The last name, with any byte that is not UTF-8 replaced.
    pub fn file_name(&self) -> std::borrow::Cow<'_, str> {
        self.names().next_back().unwrap_or_default().to_str_lossy()
    }

    /// What follows the last dot of the name, in lower case.
    pub fn extension(&self) -> String {
        self.file_name().rsplit_once('.').map(|(_, end)| end.to_lowercase()).unwrap_or_default()
    }

    /// The part below `folder`; `None` unless this path is `folder` or lies in it.
    pub fn relative_to(&self, folder: &Self) -> Option<Self> {
        let start = if folder.is_root() { 0 } else { folder.0.len() + 1 };
        self.is_within(folder).then(|| Self(self.0.get(start..).unwrap_or_default().to_vec()))
    }

    /// Whether this path is `folder` or lies in it. `shopping` does not lie in `shop`.
    pub fn is_within(&self, folder: &Self) -> bool {
        folder.is_root()
            || self
                .0
                .strip_prefix(&folder.0[..])
                .is_some_and(|rest| matches!(rest, [] | [b'/', ..]))
    }

    /// Whether this is the root.
    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    /// The exact bytes.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }
}

/// Shows the root as `.`, and a byte that is not UTF-8 as `\xNN`.
impl fmt::Display for RepoPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_root() {
            return f.write_char('.');
        }
        for chunk in self.0[..].utf8_chunks() {
            f.write_str(chunk.valid())?;
            chunk.invalid().iter().try_for_each(|byte| write!(f, "\\x{byte:02X}"))?;
        }
        Ok(())
    }
}

impl fmt::Debug for RepoPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{self}`")
    }
}

/// The stored form: text where the path is UTF-8, and its bytes otherwise.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Wire {
    Text(String),
    Bytes(Vec<u8>),
}

impl From<RepoPath> for Wire {
    fn from(path: RepoPath) -> Self {
        String::from_utf8(path.0).map_or_else(|error| Self::Bytes(error.into_bytes()), Self::Text)
    }
}

impl TryFrom<Wire> for RepoPath {
    type Error = &'static str;

    fn try_from(wire: Wire) -> Result<Self, Self::Error> {
        match wire {
            Wire::Text(text) => Self::parse(text),
            Wire::Bytes(bytes) => Self::parse(bytes),
        }
        .ok_or("the path leaves the work tree")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn path(text: &str) -> RepoPath {
        RepoPath::parse(text).unwrap()
    }

    #[test]
    fn resolving_never_leaves_the_tree() {
        for (relative, expected) in [
            ("b", Some("a/b")),
            ("./b//c/", Some("a/b/c")),
            ("../b", Some("b")),
            ("..", Some(".")),
            ("../..", None),
            ("/etc", None),
            ("b\0", None),
        ] {
            let resolved = path("a").resolve(relative).map(|path| path.to_string());
            assert_eq!(resolved.as_deref(), expected, "{relative}");
        }
    }

    #[test]
    fn a_shared_prefix_is_not_a_folder() {
        assert_eq!(path("shop/a").relative_to(&path("shop")), Some(path("a")));
        assert_eq!(path("shop").relative_to(&path("shop")), Some(RepoPath::ROOT));
        assert_eq!(path("shopping/a").relative_to(&path("shop")), None);
    }

    #[test]
    fn a_name_that_is_not_utf8_survives_storage() {
        let original = RepoPath::parse(b"caf\xE9.txt").unwrap();
        let stored = serde_json::to_string(&original).unwrap();
        assert_eq!(serde_json::from_str::<RepoPath>(&stored).unwrap(), original);
        assert_eq!(original.to_string(), r"caf\xE9.txt");
    }
}
