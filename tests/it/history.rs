//! `check --history`.

use serde_json::{Value, json};

use crate::harness::Project;

fn column(history: &Value, field: &str) -> Value {
    history["commits"].as_array().unwrap().iter().map(|it| it[field].clone()).collect()
}

#[test]
fn each_commit_gets_a_row_and_the_project_is_left_as_it_was() {
    let project = Project::shell();
    project.sh("fix; git commit -qam 'Fix it'
        echo Prices > README.md; git add -A; git commit -qm 'Say what it is'
        mkdir scripts; echo true > scripts/release.sh; git add -A; git commit -qm 'Add a script'
        echo unsaved > draft");
    let state = "git status --porcelain; git rev-parse HEAD; git for-each-ref; cat draft";
    let before = project.sh(state);
    let history = ["check", "--history", "9", "--verify", &project.sample.verify];

    let reply = project.cli(&history);
    assert_eq!(reply.status, 0, "{reply:?}");
    for text in ["1/3", "UNWITNESSED", "Say what it is", "2 pass (67%), 1 hold (33%)"] {
        assert!(reply.stdout.contains(text), "{text}: {}", reply.stdout);
    }
    assert_eq!(project.sh(state), before);
    assert_eq!(project.sh("ls ../home/trees/* | grep -c '^history$' || true").trim(), "0");
    assert_eq!(project.tool("audit", json!({})).ok()["events"], json!([]));

    // The line that it offers works before it is committed.
    let hint = reply.stdout.lines().find(|line| line.contains("roles.tooling")).unwrap();
    project.write("cflow.toml", hint);
    let json = project.cli(&[&history[..], &["--json"]].concat()).ok();
    assert_eq!(column(&json, "kind"), json!(["chore", "docs", "change"]));
    assert_eq!(json["totals"], json!({ "pass": 3, "hold": 0, "inconclusive": 0, "fail": 0 }));
}

#[test]
fn a_commit_is_tested_as_itself_where_an_install_points_at_the_work_tree() {
    let project = Project::new("python");
    project.sh("mkdir src; git mv shop src/; git commit -qm Move
        sed -i 's|price - percent|price * (100 - percent) // 100|' src/shop/price.py
        git commit -qam Fix
        echo 'raise SystemError' > src/shop/price.py
        python3 -m venv --without-pip ../env; site=$(echo ../env/lib/*/site-packages)
        printf '%s\\n' $PWD/src $PYTHON_TOOLS/lib/*/site-packages > $site/shop.pth");
    let verify = format!("{}/env/bin/python -m pytest", project.top.display());
    let json = project.cli(&["check", "--history", "1", "--verify", &verify, "--json"]).ok();
    assert_eq!(column(&json, "proof"), json!(["per-test"]), "{json:#}");
}

#[test]
fn each_commit_gets_its_own_dependencies_and_the_users_stay() {
    let project = Project::without_git("shell", ".");
    project.sh(r#"for it in 1 2; do mkdir ../v$it
            echo "{\"name\": \"rate\", \"version\": \"$it.0.0\"}" > ../v$it/package.json; done
        pin() { echo "{\"dependencies\": {\"rate\": \"file:$(dirname $PWD)/v$1\"}}" > package.json
            echo "grep -q $1.0.0 node_modules/rate/package.json" > test.sh; git add -A; }
        git init -q; echo node_modules > .gitignore; pin 1; git commit -qm base
        echo Prices > README.md; git add -A; git commit -qm 'Say what it is'
        pin 2; git commit -qm Update; npm install --no-package-lock --offline"#);
    let json = project.cli(&["check", "--history", "2", "--verify", "sh test.sh", "--json"]).ok();
    assert_eq!(json["commits"][1]["outcome"], "pass", "{json:#}");
    project.sh("sh test.sh");
}

#[test]
fn a_history_that_cannot_be_had_is_refused_with_the_way_out() {
    let project = Project::shell();
    project.cli(&["check", "--history", "5", "--json"]).refused(2, "BAD_REVISION");
    project.cli(&["check", "--history", "0", "--json"]).refused(2, "BAD_ARGUMENT");
    project.cli(&["check", "--history", "1", "--base", "HEAD", "--json"]).refused(2, "BAD_USAGE");
}
