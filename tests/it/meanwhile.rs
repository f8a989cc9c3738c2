//! What someone else does to the work tree while its tests run.

use crate::harness::{Project, Reply, wait_until};

const CHECK: [&str; 8] =
    ["check", "--json", "--verify", "sh paused.sh", "--scope", "discount.sh", "--scope", "rate"];

/// Runs the check. Its first live run pauses before and after the test, and so does its first run
/// in the scratch tree, if the file named for that moment is armed.
const PAUSED: &str = r#"
pause() {
  rm "$OUTSIDE/$1.armed" 2>/dev/null || return 0
  touch "$OUTSIDE/$1"; until [ -e "$OUTSIDE/$1.done" ]; do sleep 0.05; done
}
if [ -n "$CFLOW_LIVE_ROOT" ]; then pause scratch; sh check.sh && grep -q 10 rate; exit; fi
pause before; sh check.sh && grep -q 10 rate; status=$?; pause after; exit $status
"#;

fn fixed() -> Project {
    let project = Project::shell();
    project.write("paused.sh", PAUSED);
    project.sh("echo 10 > rate; git add -A; git commit -qm paused; fix");
    project
}

/// Checks `project`, and runs each script at its moment.
fn check_during(project: &Project, scripts: &[(&str, &str)]) -> Reply {
    for (moment, _) in scripts {
        project.write(&format!("../outside/{moment}.armed"), "");
    }
    let check = project.cli_command(&CHECK).spawn().unwrap();
    for (moment, script) in scripts {
        wait_until(|| project.top.join("outside").join(moment).exists());
        project.sh(&format!("{script}; touch $OUTSIDE/{moment}.done"));
    }
    check.wait_with_output().unwrap().into()
}

#[test]
fn a_file_that_someone_else_makes_is_a_change_whatever_its_name() {
    for name in ["deploy.yaml", "notes.log", "data.json"] {
        let project = fixed();
        let during = check_during(&project, &[("before", &format!("echo x > {name}"))]);
        assert_eq!(during.subjects("OUT_OF_SCOPE"), [name]);
        assert_eq!(project.cli(&CHECK).subjects("OUT_OF_SCOPE"), [name]);
    }
}

#[test]
fn what_the_tests_write_is_named_and_not_judged_even_after_a_prune() {
    let project = fixed();
    project.sh(r#"sed -i '1i mktemp dump.XXXXXX.bin; echo 1 > made.py; touch rate' paused.sh; git commit -qm writes paused.sh"#);
    assert_eq!(project.cli(&CHECK).subjects("TEST_OUTPUT").len(), 1);
    project.json("prune --older-than 0s").ok();
    let again = project.cli(&CHECK).ok();
    assert_eq!(again["changes"].as_array().unwrap().len(), 1);
    let note = again["findings"].as_array().unwrap().iter().find(|it| it["code"] == "TEST_OUTPUT");
    assert!(note.unwrap()["message"].as_str().unwrap().contains("made.py"));
}

#[test]
fn a_stash_around_the_tests_gives_no_pass_now_or_later() {
    let project = fixed();
    project.sh("echo 99 > rate");
    let stash = [("before", "git stash -q -- rate"), ("after", "git stash pop -q")];
    assert_ne!(check_during(&project, &stash).status, 0);
    assert_ne!(project.cli(&CHECK).status, 0);
}

#[test]
fn a_file_that_is_saved_again_as_it_was_blocks_nothing() {
    let project = fixed();
    check_during(&project, &[("before", "echo 10 > rate")]).ok();
}

#[test]
fn an_edit_during_the_scratch_runs_leaves_the_check_without_a_pass() {
    let project = fixed();
    let reply = check_during(&project, &[("scratch", "echo 'exit 1' > discount.sh")]);
    assert_eq!(reply.refused(4, "TREE_UNSETTLED").subjects("TREE_UNSETTLED"), ["discount.sh"]);
}
