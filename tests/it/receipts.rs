//! Receipts: what they hold, what is refused, and a signature by the real cosign.

use serde_json::{Value, json};

use crate::harness::{Project, Reply};

const CHECK: [&str; 4] = ["check", "--json", "--write", "receipt=receipt.json"];
/// A fix with a new file, under a policy. Its test prints a secret, a time and its own path.
const CHANGE: &str = r#"fix; red_tax; fix_tax
printf 'import os, time\n\ndef teardown_module():\n    print(os.getcwd(), time.time(), "password=hunter2hunter2")\n' >> tests/test_tax.py"#;

fn checked_under(umask: &str) -> Project {
    let project = Project::without_git("python", ".");
    project.write("cflow.toml", "verify = 'python3 -m pytest -s'\nmap_time = '20m'\n");
    project.sh(&format!(
        "umask {umask}; chmod -R =rwX .; export GIT_AUTHOR_DATE='2026-01-01T00:00Z' GIT_COMMITTER_DATE='2026-01-01T00:00Z'
         git init -q; git add -A; git commit -qm base\n{CHANGE}"
    ));
    let objects = project.sh("git count-objects");
    project.cli(&CHECK).ok();
    assert_eq!(project.sh("git count-objects"), objects);
    project
}

fn verify(project: &Project, more: &[&str]) -> Reply {
    project.cli(&[&["receipt", "verify", "receipt.json", "--json"], more].concat())
}

#[test]
fn a_receipt_is_the_same_under_any_umask_and_holds_in_a_clone_of_its_commit() {
    let (mut project, elsewhere) = (checked_under("022"), checked_under("077"));
    let text = project.read("receipt.json");
    assert_eq!(text, elsewhere.read("receipt.json"));
    assert!(!text.contains("hunter2") && !text.contains(project.top.to_str().unwrap()));

    let tree = project.sh("git add shop tests; git commit -qm fix; git rev-parse HEAD^{tree}");
    let receipt: Value = serde_json::from_str(&text).unwrap();
    assert_eq!(receipt["subject"][0]["digest"]["gitTree"], tree.trim());
    assert!(receipt["predicate"]["tools"]["pytest"].as_str().unwrap().starts_with("pytest "));

    project.sh("git clone -q . ../clone; cp receipt.json ../clone");
    project.cwd = project.top.join("clone");
    for options in [&[][..], &["--rerun"]] {
        let verified = verify(&project, options).ok();
        assert_eq!(
            (&verified["proof"], &verified["rerun"]),
            (&json!("per-test"), &json!(!options.is_empty()))
        );
    }
}

#[test]
fn an_edited_result_another_tree_and_another_policy_are_each_refused_by_name() {
    let project = checked_under("022");
    let whole = project.read("receipt.json");
    for (from, to, part) in [
        (r#""proof": "per-test""#, r#""proof": "new-code""#, "proof"),
        (r#""evidence": "proved""#, r#""evidence": "run""#, "edits"),
        ("\"failed\"\n", "\"passed\"\n", "evidence"),
        (r#""refactorAgreed": false"#, r#""refactorAgreed": true"#, "asked"),
    ] {
        assert!(whole.contains(from), "{from}");
        project.write("receipt.json", whole.replacen(from, to, 1));
        assert_eq!(
            verify(&project, &["--rerun"]).refused(1, "RECEIPT_ALTERED").json["subject"],
            part
        );
    }
    project.write("receipt.json", whole.replacen("\"cflow\": \"", "\"cflow\": \"9", 1));
    verify(&project, &[]).refused(4, "RECEIPT_OTHER_RELEASE");
    project.write("receipt.json", &whole[..100]);
    verify(&project, &[]).refused(2, "BAD_JSON");

    project.write("receipt.json", &whole);
    project.sh("git add shop tests; git commit -qm fix; git branch judged; echo 'require = \"proved\"' >> cflow.toml; git commit -qam strict");
    assert_eq!(
        verify(&project, &[]).refused(1, "RECEIPT_OTHER_POLICY").subjects("RECEIPT_OTHER_TREE"),
        ["tree"]
    );
    project.sh("git branch strict; git checkout -q judged");
    verify(&project, &[]).ok();
    verify(&project, &["--policy-from", "strict"]).refused(1, "RECEIPT_OTHER_POLICY");
    let base = project.sh("git rev-parse HEAD^");
    project.write("receipt.json", whole.replace(base.trim(), &"1".repeat(40)));
    assert_eq!(verify(&project, &["--base", "HEAD^"]).ok()["base"], base.trim());
    assert_eq!(verify(&project, &[]).ok()["base"], Value::Null);
    assert_eq!(verify(&project, &["--base", "judged"]).subjects("RECEIPT_OTHER_TREE"), ["base"]);
}

#[test]
fn a_rerun_finds_a_pass_that_this_machine_does_not_give_and_a_hold_stays_one() {
    let project = Project::new("python");
    project.sh("fix; touch $OUTSIDE/service; printf 'import os\ndef test_up():\n    assert os.path.exists(os.environ[\"OUTSIDE\"] + \"/service\")\n' > tests/test_up.py");
    project.cli(&CHECK).ok();
    project.sh("rm $OUTSIDE/service");
    verify(&project, &[]).ok();
    verify(&project, &["--rerun"]).refused(1, "RECEIPT_NOT_REPRODUCED");

    project.sh("rm tests/test_up.py receipt.json; git commit -qam fix; fix_tax");
    project.cli(&[&CHECK[..], &["--claim", "refactor"]].concat()).refused(3, "REFACTOR");
    verify(&project, &[]).refused(3, "REFACTOR");
}

/// Only the release that wrote a receipt can rule on its evidence, but each can make the check again.
#[test]
fn a_receipt_of_the_first_format_is_read_and_reproduced() {
    let project = Project::without_git("empty", ".");
    project.sh("rm README.md");
    project.sh(include_str!("../fixtures/receipt-1/project.sh"));
    project.write("receipt.json", include_str!("../fixtures/receipt-1/receipt.json"));
    assert_eq!(verify(&project, &["--rerun"]).ok()["proof"], "exit-code");
}

#[test]
fn cosign_signs_a_receipt_and_verifies_it_offline() {
    let mut project = checked_under("022");
    project.env.insert("COSIGN_PASSWORD", String::new());
    project.env.insert("HOME", project.top.join("outside").display().to_string());
    project.sh(
        "cosign generate-key-pair --output-key-prefix $OUTSIDE/ci
         cosign sign-blob --key $OUTSIDE/ci.key --use-signing-config=false --tlog-upload=false --bundle receipt.json.sigstore.json receipt.json",
    );
    let is_signed = || {
        let mut cosign = project.command("cosign");
        cosign
            .args(["verify-blob", "--insecure-ignore-tlog", "--key"])
            .arg(project.top.join("outside/ci.pub"));
        cosign
            .args(["--bundle", "receipt.json.sigstore.json", "receipt.json"])
            .output()
            .unwrap()
            .status
            .success()
    };
    assert!(is_signed());
    verify(&project, &[]).ok();
    project.sh("sed -i 's/per-test/new-code/' receipt.json");
    assert!(!is_signed());
}
