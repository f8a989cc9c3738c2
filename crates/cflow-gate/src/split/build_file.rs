//! Files that say how a project is built, in a syntax that cflow can read but not write back. Each of
//! their entries has a role.

use cflow_core::Result;

use crate::change::{Age, Change, Files};
use crate::ecosystem::{self, fits};
use crate::edit::{Edit, EditRole};

pub(crate) struct BuildFile {
    /// Its name. One `*` stands for any text.
    pub(crate) file: &'static str,
    /// Its entries in order, without comments and layout. `None` if it is malformed.
    pub(crate) read: fn(&str) -> Option<Vec<BuildEntry>>,
}

#[derive(PartialEq)]
pub(crate) struct BuildEntry {
    pub(crate) role: EditRole,
    /// What an edit to it is called.
    pub(crate) name: String,
    pub(crate) text: String,
}

impl BuildEntry {
    pub(crate) fn new(role: EditRole, name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { role, name: name.into(), text: text.into() }
    }
}

/// One edit for each role whose entries `change` alters. `None` unless it is to a build file that is
/// there before and after, and can be read.
pub(super) fn edits(change: &Change, files: &dyn Files) -> Result<Option<Vec<Edit>>> {
    let name = change.path.file_name();
    let Some(build_file) = ecosystem::listed(|it| it.build_files).find(|it| fits(it.file, &*name))
    else {
        return Ok(None);
    };
    let read = |age| -> Result<_> {
        Ok(files.text(age, &change.path)?.and_then(|it| (build_file.read)(&it)))
    };
    let (Some(old), Some(new)) = (read(Age::Old)?, read(Age::New)?) else { return Ok(None) };

    let mut edits = Vec::new();
    for role in std::collections::BTreeSet::from_iter(old.iter().chain(&new).map(|it| it.role)) {
        let [old, new] =
            [&old, &new].map(|all| Vec::from_iter(all.iter().filter(|it| it.role == role)));
        let same = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
        let first = if new.len() >= old.len() { new.get(same) } else { old.get(same) };
        if let Some(entry) = first {
            edits
                .push(Edit { name: Some(entry.name.clone()), ..Edit::of_file(&change.path, role) });
        }
    }
    if edits.is_empty() {
        edits.push(Edit::of_file(&change.path, EditRole::Inert));
    }
    Ok(Some(edits))
}

/// The entries of an XML file: one for each element, with its attributes and its text. `role_of` is
/// given the path of an element, in which each one that has a `label` child is followed by that child's
/// text, as in `project/build/plugins/plugin/maven-jar-plugin/version`.
pub(crate) fn xml_entries(
    xml: &str,
    label: &str,
    role_of: fn(&[String]) -> EditRole,
) -> Option<Vec<BuildEntry>> {
    let document = roxmltree::Document::parse(xml).ok()?;
    let mut entries = Vec::new();
    for element in document.descendants().filter(roxmltree::Node::is_element) {
        let mut path = Vec::new();
        for outer in element.ancestors().filter(roxmltree::Node::is_element) {
            let labelled = outer.children().find(|child| child.has_tag_name(label));
            path.extend(
                labelled
                    .and_then(|it| it.text())
                    .filter(|_| outer != document.root_element())
                    .map(|it| it.trim().to_owned()),
            );
            path.push(outer.tag_name().name().to_owned());
        }
        path.reverse();
        let mut words =
            Vec::from_iter(element.attributes().map(|it| format!("{}={}", it.name(), it.value())));
        let texts = element.children().filter(roxmltree::Node::is_text).filter_map(|it| it.text());
        words.extend(texts.flat_map(str::split_whitespace).map(String::from));
        // An element that only holds others counts through them.
        if !words.is_empty() || element.first_element_child().is_none() {
            entries.push(BuildEntry::new(role_of(&path), path[1..].join("."), words.join(" ")));
        }
    }
    Some(entries)
}
