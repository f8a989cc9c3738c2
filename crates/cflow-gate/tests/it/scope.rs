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
