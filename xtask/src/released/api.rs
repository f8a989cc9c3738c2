//! The public API of the `cflow` crate, with the types that it takes from the part crates.
//!
//! `public-api` lists one crate at a time, and shows a re-export as a bare name. So each crate is
//! listed, and the re-exports are followed here. Items are named as `cflow` exports them, so moving
//! one between parts changes no line.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use public_api::PublicItem;
use regex::{Captures, Regex};
use serde_json::Value;

use super::Promises;
use crate::platforms::{MACOS, Toolchain};
use crate::shell::run;

const LIBRARY: &str = "cflow";
const PARTS: [&str; 8] = ["acp", "audit", "compiler", "core", "engine", "extract", "gate", "host"];
/// The compiler's own markers, which no program on stable Rust can name.
const UNSTABLE_TRAITS: [&str; 3] = ["Freeze", "StructuralPartialEq", "UnsafeUnpin"];

pub(super) fn promises() -> Result<Promises> {
    // rustdoc's JSON is unstable, so it always comes from the pinned toolchain.
    let toolchain = Toolchain::install()?;
    let as_json = format!(
        "RUSTC_BOOTSTRAP=1 exec '{}' -Z unstable-options --output-format json \"$@\"\n",
        toolchain.program("rustdoc").display()
    );
    let mut doc = toolchain.cargo()?;
    doc.env("RUSTDOC", toolchain.script("rustdoc-json", &as_json)?);
    doc.args(["doc", "--quiet", "--workspace", "--exclude", "cflow-temporal"]);
    run(doc.args(["--lib", "--no-deps", "--target", MACOS]))?;

    let folder = Toolchain::output()?.join(MACOS).join("doc");
    let mut api = Api::default();
    api.add_crate(&folder.join(format!("{LIBRARY}.json")), true)?;
    for part in PARTS {
        api.add_crate(&folder.join(format!("{LIBRARY}_{part}.json")), false)?;
    }
    api.promises()
}

/// The items of all the crates, each under the path at which it is defined.
#[derive(Default)]
struct Api {
    /// An item's own line, and those of its fields, variants, methods and traits.
    lines: BTreeMap<String, Vec<String>>,
    /// The paths by which `cflow` exports an item.
    exports: BTreeMap<String, BTreeSet<String>>,
    /// The other paths by which a crate's listing names its own items.
    aliases: HashMap<String, String>,
}

impl Api {
    fn add_crate(&mut self, file: &Path, is_library: bool) -> Result<()> {
        let json: Value = serde_json::from_slice(&fs::read(file)?)?;
        let listing = public_api::Builder::from_rustdoc_json(file).omit_blanket_impls(true);
        let listing = listing.build()?;
        let by_id: HashMap<_, _> = listing.items().map(|item| (item.id(), item)).collect();
        let described = |item: &PublicItem| &json["index"][item.id().0.to_string()]["inner"];
        let path = Regex::new(r"cflow\w*(::\w+)+")?;
        for item in listing.items().filter(|it| described(it).get("module").is_none()) {
            // The line of a trait's `impl` stands for its methods.
            let parent = item.parent_id().and_then(|id| by_id.get(&id));
            let is_of_trait = parent.is_some_and(|it| described(it)["impl"]["trait"].is_object());
            if is_of_trait && described(item).get("function").is_some() {
                continue;
            }
            let mut owner = item;
            while let Some(parent) = owner.parent_id().and_then(|id| by_id.get(&id))
                && described(parent).get("module").is_none()
            {
                owner = parent;
            }
            let re_exported = described(owner)["use"]["id"].as_u64();
            let id = re_exported.unwrap_or(owner.id().0.into()).to_string();
            let names = json["paths"][id]["path"].as_array().context("an item has no path")?;
            let defined = Vec::from_iter(names.iter().filter_map(Value::as_str)).join("::");
            let line = item.to_string();
            if item.id() == owner.id() {
                let named = path.find(&line).context("an item has no name")?.as_str();
                self.aliases.insert(named.into(), defined.clone());
                if is_library {
                    self.exports.entry(defined.clone()).or_default().insert(named.into());
                }
            }
            if re_exported.is_none() {
                self.lines.entry(defined).or_default().push(line);
            }
        }
        Ok(())
    }

    /// What `cflow` exports, and every type that a field or a result of that hands out.
    fn promises(&self) -> Result<Promises> {
        let path = Regex::new(r"\b\w+(::\w+)+")?;
        let parameter_name = Regex::new(r"(\(|, )\w+: ")?;
        // `#[serde(default)]` adds this bound to a type's `impl`. It always holds.
        let own_default = Regex::new(r" where cflow[\w:]+: Default$")?;
        let mut promises = Promises::new();
        let mut seen: BTreeSet<&String> = self.exports.keys().collect();
        let mut pending = Vec::from_iter(seen.clone());
        while let Some(defined) = pending.pop() {
            let name = self.shown(defined);
            for export in self.exports.get(defined).into_iter().flatten() {
                promises.insert(format!("{name} | pub use {export}"));
            }
            let lines = self.lines.get(defined).with_context(|| format!("{defined} is in no part"));
            for line in lines?.iter().filter(|it| !UNSTABLE_TRAITS.iter().any(|t| it.contains(t))) {
                for mention in path.find_iter(handed_out(line)) {
                    let known = self.lines.get_key_value(self.defined(mention.as_str()));
                    if let Some((other, _)) = known
                        && seen.insert(other)
                    {
                        pending.push(other);
                    }
                }
                let line = path.replace_all(line, |found: &Captures| self.shown(&found[0]));
                let line = own_default.replace(&line, "");
                promises.insert(format!("{name} | {}", parameter_name.replace_all(&line, "$1")));
            }
        }
        Ok(promises)
    }

    fn defined<'a>(&'a self, path: &'a str) -> &'a str {
        self.aliases.get(path).map_or(path, String::as_str)
    }

    /// `path` as `cflow` exports it, and else without its modules.
    fn shown(&self, path: &str) -> String {
        if let Some(export) = self.exports.get(self.defined(path)).and_then(BTreeSet::first) {
            return export.clone();
        }
        match path.rsplit_once("::") {
            Some((owner, member)) if owner.contains(char::is_uppercase) => {
                format!("{}::{member}", self.shown(owner))
            }
            Some((_, name)) => name.into(),
            None => path.into(),
        }
    }
}

/// The part of a line that names what a program can get: a result, a field or a variant's content.
fn handed_out(line: &str) -> &str {
    if line.starts_with("impl") {
        ""
    } else if line.contains("fn ") {
        line.split_once(" -> ").map_or("", |(_, result)| result)
    } else {
        line
    }
}

/// The exported types that a program can spell out whole, and that `client` does not name.
///
/// A new field or variant breaks such a program while it only adds a line to the list.
pub(super) fn unused_closed_types(listed: &Promises, client: &str) -> Vec<String> {
    let words: BTreeSet<_> = client.split(|c: char| !c.is_alphanumeric()).collect();
    let mut unused = Vec::new();
    for (path, line) in listed.iter().filter_map(|line| line.split_once(" | ")) {
        let Some((_, name)) = path.rsplit_once("::") else { continue };
        let field = format!("{path} | pub {path}::");
        let has_fields =
            listed.range(field.clone()..).next().is_some_and(|it| it.starts_with(&field));
        let is_closed = line.starts_with("pub enum") || line.starts_with("pub struct");
        let member = line.strip_prefix(&format!("pub {path}::")).and_then(|it| it.split_once(": "));
        let variant = member.and_then(|(member, _)| member.split_once("::"));
        let has_closed_variant = variant.is_some_and(|(variant, _)| {
            listed.contains(&format!("{path} | pub {path}::{variant}"))
        });
        if ((is_closed && has_fields) || has_closed_variant) && !words.contains(name) {
            unused.push(path.to_owned());
        }
    }
    unused
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The promises of a `cflow` that re-exports `Usage` from the crate `part`.
    fn promised(part: &str, lines: &[&str]) -> Promises {
        let placed = |line: &&str| line.replace("PART", part);
        let mut api = Api::default();
        api.exports.insert(placed(&"PART::Usage"), ["cflow::Usage".into()].into());
        api.lines.insert(placed(&"PART::Usage"), lines.iter().map(placed).collect());
        api.lines.insert(placed(&"PART::Cost"), vec![placed(&"pub struct PART::Cost")]);
        api.promises().unwrap()
    }

    #[test]
    fn a_move_between_parts_keeps_every_promise_and_a_new_mark_does_not() {
        let usage = ["pub struct PART::Usage", "pub PART::Usage::tokens: core::Option<u64>"];
        let released = promised("cflow_engine::event", &usage);
        assert!(released.contains("cflow::Usage | pub cflow::Usage::tokens: Option<u64>"));
        assert_eq!(promised("cflow_core", &usage), released);
        let marked = ["#[non_exhaustive] pub struct PART::Usage", usage[1]];
        assert!(!promised("cflow_core", &marked).is_superset(&released));
    }

    #[test]
    fn a_type_without_a_public_name_is_promised_if_it_is_handed_out() {
        let has_cost = |line| promised("cflow_core", &[line]).contains("Cost | pub struct Cost");
        assert!(has_cost("pub fn PART::Usage::cost(&self) -> PART::Cost"));
        assert!(has_cost("pub PART::Usage::cost: PART::Cost"));
        assert!(!has_cost("pub fn PART::Usage::new(PART::Cost) -> Self"));
    }

    #[test]
    fn a_closed_type_that_the_client_leaves_out_is_found() {
        let listed = promised("cflow_core", &["pub struct PART::Usage", "pub PART::Usage::a: u8"]);
        assert_eq!(unused_closed_types(&listed, "fn main() {}"), ["cflow::Usage"]);
        assert!(unused_closed_types(&listed, "Usage { a: 1 }").is_empty());
    }
}
