//! Manifests, whose settings for checks are test side and whose other keys each have a role.

use cflow_core::Result;
use serde_json::{Map, Value};

use crate::change::{Age, Change, Content, Files};
use crate::ecosystem::{self, fits};
use crate::edit::{Edit, EditRole};

#[derive(Clone, Copy)]
pub(crate) enum Syntax {
    /// Lines that start with a keyword, and blocks of them in brackets, as in `go.mod`.
    Directives,
    Ini,
    /// With comments and trailing commas.
    Json,
    Toml,
}

/// A file that holds both what a project is and how it is checked.
pub(crate) struct Manifest {
    pub(crate) file: &'static str,
    pub(crate) syntax: Syntax,
    /// Keys that decide which checks run and how, as JSON pointers. The last name may hold a `*`.
    pub(crate) settings: &'static [&'static str],
    /// The same for linters.
    pub(crate) lint_settings: &'static [&'static str],
    /// The keys that are no behaviour, as JSON pointers.
    pub(crate) roles: &'static [(EditRole, &'static [&'static str])],
    /// Tables of what only the tests need.
    pub(crate) test_dependencies: &'static [&'static str],
    /// Whether a new one may be there just for its settings. Any other new one is a new package.
    pub(crate) may_hold_only_settings: bool,
}

/// The change to one manifest.
pub(super) struct ManifestChange {
    /// Those outside its test side.
    pub(super) edits: Vec<Edit>,
    /// `None` if its test side is as it was.
    pub(super) mix: Option<Mix>,
}

/// A manifest whose test side changed, mixed both ways.
pub(super) struct Mix {
    pub(super) control: Content,
    pub(super) original: Content,
    /// The old settings and the new, as text, if they differ.
    pub(super) settings: Option<[String; 2]>,
}

/// `None` unless `change` is to a readable manifest that is no new package. The settings of linters
/// are test side only if a check `may_lint`.
pub(super) fn read(
    change: &Change,
    files: &dyn Files,
    may_lint: bool,
) -> Result<Option<ManifestChange>> {
    let Some(manifest) = ecosystem::manifest(&change.path) else { return Ok(None) };
    let old = match files.text(Age::Old, &change.path)? {
        Some(old) => old,
        None if change.old.is_none() && manifest.may_hold_only_settings => String::new(),
        None => return Ok(None),
    };
    let new = files.text(Age::New, &change.path)?;
    Ok(new.and_then(|new| Reader { manifest, may_lint }.compare(change, &old, &new)))
}

struct Reader {
    manifest: &'static Manifest,
    may_lint: bool,
}

impl Reader {
    fn compare(&self, change: &Change, old: &str, new: &str) -> Option<ManifestChange> {
        let Manifest { syntax, test_dependencies, .. } = self.manifest;
        let form = change.new?.form;
        let (old, new) = (syntax.read(old)?, syntax.read(new)?);
        let mut edits = Vec::new();
        self.add_edits(
            change,
            "",
            Some(&self.code_of(&old)),
            Some(&self.code_of(&new)),
            &mut edits,
        );

        let (old_settings, new_settings) = (self.settings_of(&old), self.settings_of(&new));
        let needs_differ = test_dependencies.iter().any(|key| old.pointer(key) != new.pointer(key));
        if old_settings == new_settings && !needs_differ {
            return Some(ManifestChange { edits, mix: None });
        }
        let write =
            |code, tests| Some(Content::Written(form, syntax.write(&self.graft(code, tests))?));
        let mut settings = None;
        if old_settings != new_settings {
            settings = Some([old_settings, new_settings].map(|it| Value::Object(it).to_string()));
        }
        let mix = Mix { control: write(&old, &new)?, original: write(&new, &old)?, settings };
        Some(ManifestChange { edits, mix: Some(mix) })
    }

    /// Adds an edit for each entry under `pointer` that differs.
    fn add_edits(
        &self,
        change: &Change,
        pointer: &str,
        old: Option<&Value>,
        new: Option<&Value>,
        edits: &mut Vec<Edit>,
    ) {
        // Tables are equal in any order, but that of a package's `exports` decides which applies.
        let text = |value: Option<&Value>| value.map(Value::to_string);
        if text(old) == text(new) {
            return;
        }
        let role = self.role_of(pointer);
        let is_table = [old, new].iter().flatten().all(|value| value.is_object());
        let listed = self
            .manifest
            .roles
            .iter()
            .flat_map(|(_, keys)| *keys)
            .chain(self.manifest.lint_settings);
        let holds_listed = listed.into_iter().any(|key| key.starts_with(&format!("{pointer}/")));
        if role.is_some() || !is_table || !(holds_listed || pointer.is_empty()) {
            let name = Some(pointer.trim_start_matches('/').replace('/', "."));
            edits.push(Edit {
                name,
                ..Edit::of_file(&change.path, role.unwrap_or(EditRole::Behaviour))
            });
            return;
        }
        let tables = [old, new].into_iter().flatten().filter_map(Value::as_object);
        for key in tables.flat_map(Map::keys).collect::<std::collections::BTreeSet<_>>() {
            let [old, new] = [old, new].map(|table| table?.get(key));
            self.add_edits(
                change,
                &format!("{pointer}/{}", key.replace('/', "~1")),
                old,
                new,
                edits,
            );
        }
    }

    fn role_of(&self, pointer: &str) -> Option<EditRole> {
        let is_among = |keys: &[&str]| keys.iter().any(|key| fits(key, pointer));
        let listed = self.manifest.roles.iter().find(|(_, keys)| is_among(keys));
        listed
            .map(|(role, _)| *role)
            .or(is_among(self.manifest.lint_settings).then_some(EditRole::Tooling))
    }

    /// The settings that `document` has, by their pointers.
    fn settings_of(&self, document: &Value) -> Map<String, Value> {
        let of_lints = if self.may_lint { self.manifest.lint_settings } else { &[] };
        let mut settings = Map::new();
        for pointer in self.manifest.settings.iter().chain(of_lints) {
            let (table, pattern) = pointer.rsplit_once('/').unwrap_or_default();
            let entries = document.pointer(table).and_then(Value::as_object);
            for (key, value) in entries.into_iter().flatten() {
                if fits(pattern, key) {
                    settings.insert(format!("{table}/{key}"), value.clone());
                }
            }
        }
        settings
    }

    /// The manifest `code` with the test side of the manifest `tests`.
    fn graft(&self, code: &Value, tests: &Value) -> Value {
        let mut mixed = code.clone();
        let wanted = self.settings_of(tests);
        for key in self.settings_of(code).keys().filter(|key| !wanted.contains_key(*key)) {
            set(&mut mixed, key, None);
        }
        for (key, value) in wanted {
            set(&mut mixed, &key, Some(value));
        }
        // Tests that did not change need what they had, so the two tables are joined.
        for key in self.manifest.test_dependencies {
            let mut joined = Map::new();
            for document in [code, tests] {
                joined.extend(
                    document.pointer(key).and_then(Value::as_object).cloned().unwrap_or_default(),
                );
            }
            set(&mut mixed, key, if joined.is_empty() { None } else { Some(joined.into()) });
        }
        mixed
    }

    fn code_of(&self, document: &Value) -> Value {
        let mut code = document.clone();
        for key in self.settings_of(document).keys() {
            set(&mut code, key, None);
        }
        for key in self.manifest.test_dependencies {
            set(&mut code, key, None);
        }
        code
    }
}

/// Sets or removes the value at `pointer`. A table that is left empty goes too.
fn set(table: &mut Value, pointer: &str, value: Option<Value>) {
    let Some(table) = table.as_object_mut() else { return };
    let rest = &pointer[1..];
    let (key, value) = match rest.find('/') {
        Some(at) => {
            let mut inner = table.get(&rest[..at]).cloned().unwrap_or_else(|| Map::new().into());
            set(&mut inner, &rest[at..], value);
            (&rest[..at], Some(inner).filter(|it| it.as_object().is_none_or(|it| !it.is_empty())))
        }
        None => (rest, value),
    };
    match value {
        Some(value) => table.insert(key.to_owned(), value),
        None => table.shift_remove(key),
    };
}

impl Syntax {
    fn read(self, text: &str) -> Option<Value> {
        match self {
            Self::Json => json5::from_str(text).ok(),
            Self::Toml => toml::from_str(text).ok(),
            Self::Directives => {
                let mut directives = std::collections::BTreeMap::<&str, String>::new();
                let mut block = None;
                for line in text.lines().filter_map(|line| line.split("//").next()).map(str::trim) {
                    let keyword = block.or(line.split_whitespace().next()).unwrap_or_default();
                    block = (line.ends_with('(') || (block.is_some() && line != ")"))
                        .then_some(keyword);
                    if !line.is_empty() {
                        directives.entry(keyword).or_default().extend([line, "\n"]);
                    }
                }
                Some(directives.into_iter().collect())
            }
            Self::Ini => {
                let mut sections = vec![("", String::new())];
                for line in text.lines().filter(|line| !line.trim().is_empty()) {
                    if line.starts_with('[') {
                        sections.push((line.trim_end(), String::new()));
                    }
                    sections.last_mut()?.1.extend([line, "\n"]);
                }
                Some(sections.into_iter().collect())
            }
        }
    }

    fn write(self, manifest: &Value) -> Option<Vec<u8>> {
        let text = match self {
            Self::Json => serde_json::to_string_pretty(manifest).ok()?,
            Self::Toml => toml::to_string(manifest).ok()?,
            Self::Directives | Self::Ini => {
                manifest.as_object()?.values().filter_map(Value::as_str).collect()
            }
        };
        Some(text.into_bytes())
    }
}
