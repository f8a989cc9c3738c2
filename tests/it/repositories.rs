//! Repositories as people have them: with an index, submodules, sparse and partial clones, other
//! line endings, reftables and `git gc`.

use serde_json::json;

use crate::harness::{Project, Reply};

/// Adds the submodule `lib`, with two commits, and stands at the second.
const ADD_SUBMODULE: &str = "
git config --global protocol.file.allow always
git init -q -b main ../lib; echo out > ../lib/.gitignore
for n in 1 2; do echo $n > ../lib/k; git -C ../lib add -A; git -C ../lib commit -qm $n; done
git submodule -q add file://$PWD/../lib lib; git commit -qm lib";
const UNCLONE: &str = "git submodule -q deinit lib; rm -rf .git/modules";

impl Project {
    fn check_with(&self, more: &[&str]) -> Reply {
        self.cli(&[&["check", "--json", "--verify", "sh check.sh"], more].concat())
    }

    fn check_in_scope(&self) -> Reply {
        self.check_with(&["--scope", "discount.sh", "--base", "main"])
    }

    /// Puts a `git` on the path that counts its calls in `../outside/calls`.
    fn count_git_calls(&mut self) {
        self.sh(r#"mkdir ../bin; printf '#!/bin/sh\necho >> "$OUTSIDE/calls"; exec %s "$@"\n' "$(command -v git)" > ../bin/git; chmod +x ../bin/git"#);
        let path = format!("{}/bin:{}", self.top.display(), std::env::var("PATH").unwrap());
        self.env.insert("PATH", path);
    }
}

#[test]
fn a_change_that_only_git_holds_is_seen_by_a_check_and_by_a_task() {
    for (base, hide, path) in [
        ("", "echo x > stray; git add stray; rm stray", "stray"),
        ("", "echo x > stray; git add stray; git commit -qm stray; rm stray", "stray"),
        (
            "",
            "echo true > check.sh; git add check.sh; git show HEAD:check.sh > check.sh",
            "check.sh",
        ),
        ("", "git rm -q --cached check.sh", "check.sh"),
        ("", "git update-index --chmod=+x check.sh", "check.sh"),
        (
            "mkdir far; echo 1 > far/a; git add -A; git commit -qm far; git sparse-checkout set near",
            "git update-index --cacheinfo 100644,$(echo 2 | git hash-object -w --stdin),far/a; git sparse-checkout reapply 2>&1; git update-index --skip-worktree far/a; git commit -qm far",
            "far/a",
        ),
        (
            &format!("{ADD_SUBMODULE}; {UNCLONE}"),
            "git update-index --cacheinfo 160000,$(git -C ../lib rev-parse HEAD~),lib; git commit -qm bump",
            "lib",
        ),
    ] {
        let project = Project::shell();
        project.sh(&format!("{base}\ngit checkout -qb work"));
        let project = project.start(json!({}));
        project.sh(&format!("{hide}; fix"));
        assert_eq!(project.call("finish").subjects("OUT_OF_SCOPE"), [path], "{hide}");
        assert_eq!(project.check_in_scope().subjects("OUT_OF_SCOPE"), [path], "{hide}");
        let unscoped = project.check_with(&["--base", "main"]).refused(3, "UNTESTED_CHANGE");
        assert_eq!(unscoped.subjects("UNTESTED_CHANGE"), [path]);
        let heir = project.tool("start", project.card(json!({ "sessionId": "new" })));
        assert_eq!(heir.subjects("OUT_OF_SCOPE"), [path]);
    }
}

#[test]
fn an_ignored_file_that_is_added_by_force_is_held_to_the_scope() {
    let project = Project::shell();
    project.sh("echo .env > .gitignore; git add -A; git commit -qm ignore");
    let project = project.start(json!({}));
    project.sh("fix; echo KEY=1 > .env; git add -f .env");
    assert_eq!(project.call("finish").subjects("OUT_OF_SCOPE"), [".env"]);
}

#[test]
fn ordinary_staging_and_the_users_own_index_block_nothing() {
    let project = Project::shell();
    project.sh("echo 1 > mine; git add mine; echo 2 > mine; echo 3 > untracked; ln -s mine link");
    let project = project.start(json!({}));
    project.sh("echo half > discount.sh; git add discount.sh; fix");
    assert_eq!(project.call("finish").subjects("STAGED_DIFFERS"), ["discount.sh"]);
    project.sh("mkdir __pycache__; touch __pycache__/a.pyc; git add -A; git commit -qm all");
    let findings = project.call("finish").ok()["findings"].clone();
    let codes = Vec::from_iter(findings.as_array().unwrap().iter().map(|it| &it["code"]));
    assert_eq!(codes, ["EXIT_CODE_ONLY"]);
}

#[test]
fn what_git_checks_out_during_a_task_is_no_change_and_an_edit_to_it_is() {
    for (base, check_out, path) in [
        (
            &*format!("{ADD_SUBMODULE}; {UNCLONE}"),
            "git submodule -q update --init; touch lib/out",
            "lib/k",
        ),
        (
            "mkdir -p far/deep; echo 1 > far/deep/k; git add -A; git commit -qm far; git sparse-checkout set near",
            "git sparse-checkout add far",
            "far/deep/k",
        ),
    ] {
        let project = Project::shell();
        project.sh(base);
        let project = project.start(json!({}));
        project.sh(&format!("fix; {check_out}"));
        project.call("run_verify").ok();
        assert_eq!(project.call("check_scope").ok()["checked"], json!(["discount.sh"]));
        let before = project.read(path);
        project.write(path, "edited");
        assert_eq!(project.call("check_scope").subjects("OUT_OF_SCOPE"), [path]);
        project.json("undo --yes").ok();
        assert_eq!(project.read(path), before);
    }
}

#[test]
fn the_move_of_a_shallow_submodule_is_held_and_is_judged_once_its_history_is_there() {
    let project = Project::shell();
    project.sh(ADD_SUBMODULE);
    project.sh(&format!(
        "git checkout -qb work; echo 3 > ../lib/k; git -C ../lib commit -qam 3; {UNCLONE}
        git update-index --cacheinfo 160000,$(git -C ../lib rev-parse HEAD),lib; git commit -qm bump
        git submodule -q update --init --depth 1; fix"
    ));
    project.check_with(&["--base", "main"]).refused(3, "UNTESTED_CHANGE");
    project.sh("git -C lib fetch -q --unshallow");
    assert_eq!(project.check_with(&["--base", "main"]).ok()["changes"][1]["path"], "lib/k");
}

#[test]
fn a_partial_clone_fetches_once_and_nothing_outside_its_cone() {
    let mut project = Project::shell();
    project.sh("mkdir far near; for n in $(seq 9); do echo far $n > far/$n.md; echo old $n > near/$n.md; done
        git add -A; git commit -qm base; sed -i s/old/new/ near/*; fix; git commit -qam fix
        git config uploadpack.allowFilter true; git config uploadpack.allowAnySHA1InWant true
        git clone -q --filter=blob:none --sparse file://$PWD ../clone; git -C ../clone sparse-checkout set near");
    project.cwd = project.top.join("clone");
    let packs = || project.sh("ls .git/objects/pack/*.pack").lines().count();
    let before = packs();
    assert_eq!(
        project.check_with(&["--base", "HEAD~"]).ok()["changes"].as_array().unwrap().len(),
        10
    );
    assert_eq!(packs(), before + 1);
    assert_eq!(project.sh("git rev-list --objects --missing=print HEAD | grep -c '^?'"), "9\n");
    project.sh("git sparse-checkout add far; echo x > far/1.md");
    assert_eq!(
        project.check_with(&[]).ok()["changes"],
        json!([{ "path": "far/1.md", "change": "modified" }])
    );
}

#[test]
fn under_autocrlf_git_is_not_asked_file_by_file_and_no_edit_is_missed() {
    let mut project = Project::shell();
    project.sh("echo '*.sh -text' > .gitattributes; mkdir d; for n in $(seq 200); do echo line $n > d/$n; done
        git add -A; git commit -qm files; git config core.autocrlf true; rm -r d; git checkout -q d; fix");
    project.count_git_calls();
    project.check_in_scope().ok();
    assert!(project.read("../outside/calls").len() < 100);
    project.sh(r"printf 'other\r\n' > d/7; echo line 8 > d/8");
    assert_eq!(project.check_in_scope().subjects("OUT_OF_SCOPE"), ["d/7"]);
    project.sh("git checkout -q d/7");
    project.check_in_scope().ok();
    project.sh("git config core.autocrlf false");
    assert_eq!(project.check_in_scope().subjects("OUT_OF_SCOPE").len(), 199);
}

#[test]
fn modes_are_no_change_where_git_ignores_them() {
    let project = Project::shell();
    project.sh("git config core.fileMode false");
    let project = project.start(json!({}));
    project.sh("fix; chmod +x check.sh");
    project.check_in_scope().ok();
    project.call("finish").ok();
    project.sh("git update-index --chmod=+x check.sh");
    assert_eq!(project.call("check_scope").subjects("OUT_OF_SCOPE"), ["check.sh"]);
}

#[test]
fn a_pull_is_told_from_the_tasks_commits_in_a_reftable_and_after_a_gc() {
    let old_reflog = "for n in 1 2 3 4 5 6; do GIT_COMMITTER_DATE='2001-01-01 00:00:00' git commit -q --allow-empty -m old; done";
    for (format, history, later) in [("reftable", "", ""), ("files", old_reflog, "git gc -q")] {
        let project = Project::without_git("shell", ".");
        project.sh(&format!(
            "git config --global init.defaultRefFormat {format}; git init -q -b main --ref-format={format}
            git add -A; git commit -qm base; {history}
            git clone -q . ../up; cd ../up; echo x > theirs; git add -A; git commit -qm theirs"
        ));
        let project = project.start(json!({}));
        project.sh(&format!("fix; git commit -qam fix; git pull -q --rebase ../up main; {later}"));
        assert!(
            project.call("finish").refused(3, "BASE_MOVED").subjects("OUT_OF_SCOPE").is_empty()
        );
        project.person("rebase");
        assert_eq!(project.call("finish").ok()["proof"], "exit-code");
    }
}

#[test]
fn the_scratch_repository_follows_the_projects_refs_and_survives_what_a_test_does_to_it() {
    let project = Project::shell();
    project.sh(r#"sed -i '1i [ -z "$CFLOW_LIVE_ROOT" ] || { git tag > "$OUTSIDE/tags"; }' check.sh; git commit -qam tags; git tag one; fix"#);
    for (script, tags) in [
        ("", "one\n"),
        ("git tag -d one; git tag one/more", "one/more\n"),
        ("echo broken > $(echo ../home/trees/*/scratch/repo/.git/HEAD)", "one/more\n"),
    ] {
        project.sh(script);
        project.check_with(&["--fresh"]).ok();
        assert_eq!(project.read("../outside/tags"), tags);
    }
}

#[test]
fn another_worktree_inside_the_checkout_is_neither_judged_nor_copied() {
    for ignore in ["", "echo .worktrees >> .git/info/exclude"] {
        let project = Project::shell();
        project.sh(&format!("{ignore}\ngit worktree add -q .worktrees/other -b other; fix; echo x > .worktrees/other/work"));
        project.check_in_scope().ok();
        assert_eq!(project.sh("find ../home/trees/*/scratch/repo -name work"), "");
    }
}

#[test]
fn an_env_file_that_is_a_pipe_does_not_hang_the_gate() {
    let project = Project::shell();
    project.sh("echo .env >> .git/info/exclude; mkfifo .env; sed -i '1i test -p .env || exit 1' check.sh; git commit -qam pipe; fix");
    project.check_with(&[]).ok();
}

#[test]
fn a_project_at_slash_app_keeps_its_urls_and_routes_and_its_path_is_relocated() {
    let project = Project::shell();
    project.write(".gitignore", ".env\n");
    project.write(".env", "SCRIPT=/app/discount.sh\nURLS='http://app:80 /app/login'\n");
    project.write(
        "check.sh",
        r#". ./.env; [ "$URLS" = 'http://app:80 /app/login' ] && [ "$(sh $SCRIPT 200 10)" = 180 ]"#,
    );
    project.sh("git add -A; git commit -qm env; fix");
    // A root folder of its own, in which the project is `/app`.
    let reply = project.with_own_mounts(
        r#"root=$OUTSIDE; mount -t tmpfs none "$root"; mkdir "$root/app"
        mount --bind . "$root/app"
        for it in /*; do
            if [ "$it" = /app ]; then continue
            elif [ -L "$it" ]; then cp -P "$it" "$root"
            elif [ -d "$it" ]; then mkdir "$root$it"; mount --rbind "$it" "$root$it"
            fi
        done
        exec unshare --root="$root" --wd=/app "$0" check --json --verify 'sh check.sh'"#,
    );
    assert_eq!(reply.ok()["proof"], "exit-code");
}

#[test]
fn a_file_that_git_restores_with_other_line_endings_is_no_change_of_a_task() {
    for (autocrlf, convert, strays) in [
        (true, "rm notes; git checkout -q notes", &[][..]),
        (false, r"printf 'a\r\n' > notes", &["notes"]),
    ] {
        let project = Project::shell();
        project.sh("echo a > notes; git add -A; git commit -qm notes");
        project.sh(&format!("git config core.autocrlf {autocrlf}"));
        let project = project.start(json!({}));
        project.sh(&format!("fix; {convert}"));
        assert_eq!(project.read("notes"), "a\r\n");
        let finished = project.call("finish");
        assert_eq!(finished.subjects("OUT_OF_SCOPE"), strays);
        assert_eq!(finished.json["ok"], autocrlf);
    }
}
