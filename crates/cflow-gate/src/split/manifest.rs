//! Manifests, whose settings for checks are test side and whose other keys are code side.

use cflow_core::Result;
use serde_json::{Map, Value};

use crate::change::{Age, Change, Content, Files};
use crate::ecosystem::{self, fits};

#[derive(Clone, Copy)]
pub(crate) enum Syntax {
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
    /// Tables of what only the tests need.
    pub(crate) test_dependencies: &'static [&'static str],
    /// Whether a new one may be there just for its settings. Any other new one is a new package.
    pub(crate) may_hold_only_settings: bool,
}

/// A manifest whose test side changed, mixed both ways.
pub(super) struct Mix {
    pub(super) control: Content,
    pub(super) original: Content,
    pub(super) code_differs: bool,
    /// The old settings and the new, as text, if they differ.
    pub(super) settings: Option<[String; 2]>,
}

/// `None` unless `change` is to a readable manifest and touches its test side.
pub(super) fn mix(change: &Change, files: &dyn Files) -> Result<Option<Mix>> {
    let Some(manifest) = ecosystem::manifest(&change.path) else { return Ok(None) };
    let old = match files.text(Age::Old, &change.path)? {
        Some(old) => old,
        None if change.old.is_none() && manifest.may_hold_only_settings => String::new(),
        None => return Ok(None),
    };
    let new = files.text(Age::New, &change.path)?;
    Ok(new.and_then(|new| manifest.mix(change, &old, &new)))
}

impl Manifest {
    fn mix(&self, change: &Change, old: &str, new: &str) -> Option<Mix> {
        let form = change.new?.form;
        let (old, new) = (self.syntax.read(old)?, self.syntax.read(new)?);
        let (old_settings, new_settings) = (self.settings_of(&old), self.settings_of(&new));
        let needs_differ =
            self.test_dependencies.iter().any(|key| old.pointer(key) != new.pointer(key));
        if old_settings == new_settings && !needs_differ {
            return None;
        }
        let write = |code, tests| {
            Some(Content::Written(form, self.syntax.write(&self.graft(code, tests))?))
        };
        let mut settings = None;
        if old_settings != new_settings {
            settings = Some([old_settings, new_settings].map(|it| Value::Object(it).to_string()));
        }
        Some(Mix {
            control: write(&old, &new)?,
            original: write(&new, &old)?,
            code_differs: self.code_of(&old) != self.code_of(&new),
            settings,
        })
    }

    /// The settings that `document` has, by their pointers.
    fn settings_of(&self, document: &Value) -> Map<String, Value> {
        let mut settings = Map::new();
        for pointer in self.settings {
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
        for key in self.test_dependencies {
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
        for key in self.test_dependencies {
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
            Self::Ini => manifest.as_object()?.values().filter_map(Value::as_str).collect(),
        };
        Some(text.into_bytes())
    }
}
