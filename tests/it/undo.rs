//! Undo, which must never lose a byte.

use serde_json::json;

use crate::harness::{Project, wait_until};

/// Every name, kind, mode, link target and content in the tree, outside git's own folders.
const LISTING: &str = r"find . -name .git -prune -o -printf '%p %y %m %l\n' | LC_ALL=C sort | od -An -c
    find . -name .git -prune -o -type f -print0 | LC_ALL=C sort -z | xargs -0 cat | cksum";

#[test]
fn undo_is_byte_exact_and_can_itself_be_undone() {
    let project = Project::shell();
    project.sh(
        r"git config core.autocrlf true; echo '* text=auto' > .gitattributes
        printf 'a\r\nb\n' > crlf.txt; printf 'x' > $'caf\xe9.txt'; printf '旧' > '账单 说明.txt'
        head -c 5000000 /dev/urandom > big.bin; ln -s crlf.txt link; ln -s nowhere dangling
        echo s > secret; chmod 600 secret; echo r > readonly; chmod 444 readonly; echo e > run; chmod 755 run
        mkdir empty was-folder; echo f > was-folder/f; echo f > was-file
        git init -q vendor; echo v > vendor/v; git -C vendor add v; git -C vendor commit -qm v",
    );
    let project = project.start(json!({}));
    let (before, untouched) = (project.sh(LISTING), project.sh("stat -c %z%i check.sh"));
    project.sh(
        r"fix; printf 'a\nb\n' > crlf.txt; rm $'caf\xe9.txt'; printf y > $'new\xff'; printf '新' > '账单 说明.txt'
        echo >> big.bin; ln -sfn ../outside link; rm dangling; echo d > dangling; chmod 644 secret run; rm -f readonly
        echo n > empty/n; mkdir -p new/deep; echo n > new/deep/n; echo w > vendor/v
        rm -r was-folder was-file; ln -s ../outside was-folder; mkdir was-file; echo f > was-file/f",
    );
    let after = project.sh(LISTING);

    project.cli(&["undo", "--json"]).refused(3, "CONFIRM_UNDO");
    assert!(project.cli(&["undo", "--dry-run"]).stdout.contains("delete   new/deep/n"));
    assert_eq!(project.sh(LISTING), after, "a preview changes nothing");
    project.cli(&["undo", "--json", "--yes"]).ok();
    assert_eq!(project.sh(LISTING), before);
    assert_eq!(
        project.sh("stat -c %z%i check.sh; ls ../outside"),
        untouched,
        "only files that differ are written"
    );
    project.cli(&["prune", "--json", "--older-than", "0s"]).ok();
    project.cli(&["undo", "--json", "--yes", "--revert"]).ok();
    assert_eq!(project.sh(LISTING), after, "and no prune without a person drops what was saved");
}

#[test]
fn undo_takes_paths_relative_to_where_it_is_run() {
    let mut project = Project::new("python").start(json!({}));
    project.sh("fix; echo x > billing/a; echo x > billing/b");
    project.cwd.push("billing");
    assert_eq!(
        project.cli(&["undo", "--json", "--yes", "a", "../shop"]).ok()["paths"],
        json!(["billing/a", "shop/price.py"])
    );
    assert_eq!(project.read("b"), "x\n");
    for path in ["../../outside", "mistyped"] {
        project.cli(&["undo", "--json", path]).refused(2, "BAD_ARGUMENT");
    }
}

#[test]
fn after_a_pass_undo_leaves_later_work_alone() {
    let project = Project::shell().start(json!({}));
    project.sh("fix");
    project.call("finish").ok();
    project.write("later", "the user's own");
    assert_eq!(project.cli(&["undo", "--json", "--yes"]).ok()["paths"], json!(["discount.sh"]));
}

#[test]
fn a_file_that_was_ignored_at_the_baseline_is_never_touched() {
    let project = Project::shell();
    project.sh("echo '*.key' > .gitignore; echo old > kept.key; echo f > was-file");
    let project = project.start(json!({}));
    project.sh(": > .gitignore; echo new > kept.key; git add -A; rm was-file; mkdir was-file; echo unsaved > was-file/new.key");
    let undone = project.cli(&["undo", "--json", "--yes"]).refused(1, "UNDO_BLOCKED");
    assert_eq!(
        (undone.subjects("UNDO_BLOCKED"), &undone.json["paths"]),
        (vec!["was-file"], &json!([".gitignore"]))
    );
    assert_eq!(
        [project.read("kept.key"), project.read("was-file/new.key")],
        ["new\n", "unsaved\n"]
    );
}

#[test]
fn an_undo_that_left_a_file_and_was_run_again_is_taken_back_whole() {
    let project = Project::shell();
    project.sh("echo '*.key' > .gitignore; echo f > was-file");
    let project = project.start(json!({}));
    project.sh("fix; rm was-file");
    let edited = project.sh(LISTING);
    project.sh("mkdir was-file; touch was-file/in-the-way.key");
    project.cli(&["undo", "--json", "--yes"]).refused(1, "UNDO_BLOCKED");
    project.sh("rm -r was-file");
    project.cli(&["undo", "--json", "--yes"]).ok();
    project.cli(&["undo", "--json", "--yes", "--revert"]).ok();
    assert_eq!(project.sh(LISTING), edited);
}

#[test]
fn a_file_edited_after_the_preview_is_left() {
    let project = Project::shell().start(json!({}));
    project.sh("echo saved > a; echo saved > b");
    let reply = project.at_terminal(&["undo"], "echo unsaved > a", "y");
    assert!(reply.status == 1 && reply.stdout.contains("UNDO_BLOCKED"), "{reply:?}");
    assert_eq!(project.sh("cat a; ls"), "unsaved\na\ncheck.sh\ndiscount.sh\n");
}

#[test]
fn a_killed_undo_leaves_every_file_whole_and_loses_none() {
    const FILES: usize = 600;
    let project = Project::shell();
    let name = |n: usize| format!("many/{n:03}");
    let fill = |project: &Project, text: &str| {
        (0..FILES).for_each(|n| project.write(&name(n), text.repeat(1000)))
    };
    fill(&project, "old");
    let project = project.start(json!({}));
    fill(&project, "new");
    let count =
        |text: &str| (0..FILES).filter(|n| project.read(&name(*n)) == text.repeat(1000)).count();

    for reached in [0, FILES / 4, FILES / 2] {
        let mut undo = project
            .cli_command(&["undo", "--yes"])
            .stdout(std::process::Stdio::null())
            .spawn()
            .unwrap();
        wait_until(|| project.read(&name(reached)).starts_with("old"));
        undo.kill().unwrap();
        undo.wait().unwrap();
        assert_eq!(count("old") + count("new"), FILES);
    }
    project.cli(&["undo", "--json", "--yes"]).ok();
    assert_eq!((count("old"), project.sh("ls -A many | wc -l").trim()), (FILES, "600"));
    project.cli(&["undo", "--json", "--yes", "--revert"]).ok();
    assert_eq!(count("new"), FILES);
}

#[test]
fn the_draft_of_a_killed_undo_is_removed_and_no_revert_brings_it_back() {
    let project = Project::shell();
    project.sh("mkdir big; head -c 100000000 /dev/zero > big/file");
    let project = project.start(json!({}));
    project.write("big/file", "small");
    let names = || std::fs::read_dir(project.cwd.join("big")).unwrap().count();
    let mut undo = project.cli_command(&["undo", "--yes"]).spawn().unwrap();
    while names() == 1 {
        assert!(undo.try_wait().unwrap().is_none(), "it ended before its draft was seen");
    }
    undo.kill().unwrap();
    undo.wait().unwrap();
    assert_eq!(project.cli(&["undo", "--json", "--yes"]).ok()["paths"], json!(["big/file"]));
    project.cli(&["undo", "--json", "--yes", "--revert"]).ok();
    assert_eq!((names(), &*project.read("big/file")), (1, "small"));
}
