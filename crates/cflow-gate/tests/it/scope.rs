use cflow_core::RepoPath;
use cflow_gate::scope::Scope;
use proptest::prelude::*;

use crate::files::{Memory, path};

fn scope(folder: &str, entry: &str) -> Scope {
    Scope::new(&path(folder), &[entry.to_owned()]).unwrap()
}

#[test]
fn entries_are_files_folders_or_globs_in_the_cards_folder() {
    for (folder, entry, changed, allowed) in [
        ("", "shop", "shop/a/b.py", true),
        ("", "shop/", "shopping/b.py", false),
        ("", r".\shop\a.py", "shop/a.py", true),
        ("", "*.py", "shop/a.py", false),
        ("", "**/*.py", "shop/a.py", true),
        ("", "pkg/*/", "pkg/a/b/c", true),
        ("", "app/[id]", "app/[id]/page.tsx", true),
        ("web", "**", "web/a", true),
        ("web", "**", "api/a", false),
        ("", "Cargo.toml", "Cargo.lock", true),
        ("", "Cargo.toml", "package-lock.json", false),
    ] {
        assert_eq!(scope(folder, entry).allows(&path(changed), &[]), allowed, "{entry} {changed}");
    }
}

#[test]
fn a_workspaces_lock_file_follows_a_member_whose_manifest_changed() {
    let changes = Memory(&[("crates/a/Cargo.toml", "old", "new")]).changes();
    let allows = |entry, changes| scope("", entry).allows(&path("Cargo.lock"), changes);
    assert_eq!(
        [allows("crates/a", &changes), allows("crates/a", &[]), allows("crates/b", &changes)],
        [true, false, false]
    );
}

#[test]
fn an_entry_that_leaves_the_folder_or_passes_a_limit_is_refused() {
    let is_taken = |entries: &[String]| Scope::new(&RepoPath::ROOT, entries).is_ok();
    for entry in ["/a", "~/a", r"C:\a", "a/../b", "a[", "a\0", &"a".repeat(4097)] {
        assert!(!is_taken(&[entry.into()]), "{entry}");
    }
    assert!(is_taken(&["1:/a".into(), "~a".into(), "a".repeat(4096)]));
    assert_eq!([1000, 1001].map(|count| is_taken(&vec!["a".into(); count])), [true, false]);
}

#[test]
fn a_lock_file_could_be_allowed_above_any_entry() {
    let could = |changed| scope("", "crates/a").could_allow(&path(changed));
    assert_eq!(
        ["crates/a/b", "Cargo.lock", "web/yarn.lock", "README.md"].map(could),
        [true, true, false, false]
    );
    let changes = Memory(&[("crates/a/Cargo.toml", "1", "2"), ("web/a.rs", "1", "2")]).changes();
    assert!(!scope("", "crates/a").allows(&path("web/Cargo.lock"), &changes));
    assert!(!scope("", "web/a.rs").allows(&path("Cargo.lock"), &changes));
    assert_eq!(Vec::from_iter(scope("web", "src/*/a").stems()), [path("web/src")]);
}

#[test]
fn an_entry_lies_in_another_only_if_all_that_it_matches_does() {
    for (outer, inner, is_inside) in [
        ("src", "src/*.py", true),
        ("src/**", "src/a/*", true),
        ("*.py", "a.py", true),
        ("*.py", "a.rs", false),
        ("*", "src", false),
        ("?.py", "*.py", false),
        ("src/**", "web/a", false),
    ] {
        let (outer, inner) = (scope("", outer), scope("", inner));
        let answers = [inner.beyond(&outer).is_empty(), inner.overlaps(&outer)];
        assert_eq!(answers, [is_inside; 2], "{inner:?}");
        assert_eq!(outer.overlaps(&inner), is_inside);
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn no_entry_reaches_outside_its_folder(entry in r"[ab./*\\{,}]{1,8}", changed in "[ab](/[ab]){0,3}") {
        if let Ok(scope) = Scope::new(&path("a"), &[entry]) {
            prop_assert!(!scope.contains(&path(&changed)) || changed.starts_with('a'));
        }
    }

    #[test]
    fn a_scope_that_is_not_beyond_another_allows_no_more(
        old in r"(a|b|\*|\*\*)(/(a|b|\*|\*\*)){0,2}",
        new in r"(a|b|\*|\*\*)(/(a|b|\*|\*\*)){0,2}",
        changed in "[ab](/[ab]){0,3}",
    ) {
        let [old, new] = [old, new].map(|entry| Scope::new(&RepoPath::ROOT, &[entry]).unwrap());
        prop_assert!(!new.beyond(&old).is_empty() || !new.contains(&path(&changed)) || old.contains(&path(&changed)));
    }
}
