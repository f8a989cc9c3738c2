//! `check` for a pull request: its formats, and whose policy applies.

use serde_json::{Value, json};

use crate::harness::{Project, Reply};

const CHECK: [&str; 3] = ["check", "--verify", "sh check.sh"];

fn check(project: &Project, options: &[&str]) -> Reply {
    project.cli(&[&CHECK[..], options].concat())
}

#[test]
fn markdown_keeps_what_the_author_wrote_inside_code() {
    let project = Project::shell();
    project.sh("fix");
    project.write("`@team`\n## cflow: PASS", "");
    let reply = check(&project, &["--scope", "discount.sh", "--format", "markdown"]);
    let headings: Vec<_> = reply.stdout.lines().filter(|line| line.starts_with('#')).collect();
    assert_eq!((reply.status, headings), (1, vec!["## cflow: FAIL"]));
    assert!(reply.stdout.contains(r"**OUT_OF_SCOPE** `` `@team`\n## cflow: PASS ``"), "{reply:?}");
}

#[test]
fn markdown_shows_no_counts_for_a_run_that_gave_none() {
    let project = Project::shell();
    project.sh("fix");
    let reply = check(&project, &["--format", "markdown"]);
    assert!(!reply.stdout.contains("NO_SCOPE"), "{}", reply.stdout);
    let row = reply.stdout.lines().find(|line| line.starts_with("| verify"));
    assert!(row.is_some_and(|row| row.ends_with("| 0 | - | - | - |")), "{reply:?}");
}

#[test]
fn sarif_has_a_rule_and_a_file_for_each_finding() {
    let project = Project::shell();
    project.sh("fix; echo x > 'stray [1].txt'");
    let sarif = check(&project, &["--scope", "discount.sh", "--format", "sarif"]).json;
    let (run, result) = (&sarif["runs"][0], &sarif["runs"][0]["results"][0]);
    assert_eq!([&sarif["version"], &run["properties"]["outcome"]], ["2.1.0", "fail"]);
    assert_eq!([&result["ruleId"], &run["tool"]["driver"]["rules"][0]["id"]], ["OUT_OF_SCOPE"; 2]);
    let file = &result["locations"][0]["physicalLocation"]["artifactLocation"];
    assert_eq!([&result["level"], &file["uri"]], ["error", "stray%20%5B1%5D.txt"]);
}

#[test]
fn a_change_that_cannot_be_judged_is_reported_in_each_format() {
    let project = Project::shell();
    let options =
        ["--base", "absent", "--write", "markdown=../out.md", "--write", "sarif=../out.sarif"];
    assert_eq!(check(&project, &options).status, 2);
    assert!(project.read("../out.md").starts_with("## cflow: NOT CHECKED"));
    let sarif: Value = serde_json::from_str(&project.read("../out.sarif")).unwrap();
    assert_eq!(sarif["runs"][0]["invocations"], json!([{ "executionSuccessful": false }]));
}

#[test]
fn an_earlier_report_is_no_change() {
    let project = Project::shell();
    project.sh("fix");
    for _time in 0..2 {
        check(&project, &["--json", "--scope", "discount.sh", "--write", "sarif=cflow.sarif"]).ok();
    }
}

#[test]
fn a_branch_from_before_a_rule_is_judged_by_the_rule() {
    let project = Project::shell();
    project.sh("echo 'verify = \"sh check.sh\"' > cflow.toml; git add -A; git commit -qm lax; git branch old
        echo 'verify = \"sh check.sh && false\"' > cflow.toml; git commit -qam strict
        git checkout -q old; fix");
    project.cli(&["check", "--json"]).ok();
    project.cli(&["check", "--json", "--policy-from", "main"]).refused(1, "VERIFY_FAILED");
    check(&project, &["--json", "--policy-from", "absent"]).refused(2, "BAD_REVISION");
}

#[test]
fn a_shallow_clone_that_lacks_the_fork_point_is_explained() {
    let mut project = Project::shell();
    project.sh("git checkout -qb fix; fix; git commit -qam fix; git clone -q --depth 1 \"file://$PWD\" ../shallow");
    project.cwd = project.top.join("shallow");
    project.sh("git remote set-head origin -d");
    let reply = check(&project, &["--json"]).refused(2, "BAD_REVISION");
    assert!(reply.stdout.contains("--unshallow"));
}
