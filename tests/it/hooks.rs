//! `hook HOST`, called as Claude Code calls it. Each host's dialect is tested in `cflow-gate`.

use serde_json::{Value, json};

use crate::harness::{Project, REQUEST, Reply, merged};

pub(crate) const DONE: &str = "Done. The tests pass.";

impl Project {
    /// Calls Claude Code's hook in the conversation `s`, unless `fields` name another.
    pub(crate) fn hook(&self, event: &str, fields: Value) -> Reply {
        let payload = json!({ "hook_event_name": event, "session_id": "s", "cwd": self.cwd });
        self.cli_with_input(&["hook", "claude-code"], merged(payload, fields).to_string())
    }

    pub(crate) fn types(&self, prompt: &str) -> Reply {
        self.hook("UserPromptSubmit", json!({ "prompt": prompt }))
    }

    pub(crate) fn edits(&self, path: &str) -> Reply {
        self.hook(
            "PreToolUse",
            json!({ "tool_name": "Write", "tool_input": { "file_path": path } }),
        )
    }

    pub(crate) fn stops(&self, message: &str) -> Reply {
        self.hook("Stop", json!({ "last_assistant_message": message }))
    }

    /// The shell sample, with a task that quotes a prompt.
    pub(crate) fn prompted() -> Self {
        let project = Self::shell();
        project.types(REQUEST).is_silent();
        project.start(json!({}))
    }
}

impl Reply {
    #[track_caller]
    pub(crate) fn is_silent(&self) {
        assert_eq!((self.status, &*self.stdout, &*self.stderr), (0, "", ""));
    }

    #[track_caller]
    fn holds(&self, pointer: &str, text: &str) {
        let found = self.json.pointer(pointer).and_then(Value::as_str);
        assert!(self.status == 0 && found.is_some_and(|it| it.contains(text)), "{self:?}");
    }

    #[track_caller]
    pub(crate) fn denies(&self, text: &str) {
        self.holds("/hookSpecificOutput/permissionDecision", "deny");
        self.holds("/hookSpecificOutput/permissionDecisionReason", text);
    }

    #[track_caller]
    pub(crate) fn sends_back(&self, text: &str) {
        self.holds("/decision", "block");
        self.holds("/reason", text);
    }

    #[track_caller]
    pub(crate) fn tells_the_user(&self, text: &str) {
        self.holds("/systemMessage", text);
        assert!(self.json["decision"].is_null(), "{self:?}");
    }
}

#[test]
fn with_no_task_open_hooks_stay_out_of_the_way() {
    let project = Project::shell();
    project.types(REQUEST).is_silent();
    project.edits("anything.sh").is_silent();
    project.sh("echo '# no fix' >> discount.sh");
    project.stops(DONE).is_silent();
    assert_eq!(project.sh("git status --porcelain"), " M discount.sh\n");
}

#[test]
fn once_the_prompt_hook_listens_only_its_words_can_be_quoted() {
    let mut project = Project::shell();
    project.types("Make the discount a percentage").is_silent();
    project.types("[cflow] Fix the price calculation").is_silent();
    project.tool("add_user_msg", json!({ "text": REQUEST })).ok();
    project.env.insert("CARLOS_USER_MSGS", json!([REQUEST]).to_string());
    project.submit(json!({})).refused(1, "QUOTE_NOT_FOUND");
    project.submit(json!({ "quote": "the discount a percentage", "sessionId": "other" })).ok();

    project.env.insert("CFLOW_HOOKS", "off".into());
    project.submit(json!({})).ok();
}

#[test]
fn a_trigger_in_a_prompt_switches_the_gate_on_and_tells_the_agent() {
    let mut project = Project::shell();
    project.env.insert("CARLOS_FLOW_TRIGGER", "off".into());
    project.types("走门禁：修复折扣计算").is_silent();
    project.env.clear();
    let reply = project.types("走门禁：修复折扣计算");
    reply.holds("/hookSpecificOutput/additionalContext", r#"`sessionId: "s"`"#);
    project.call("claim").refused(1, "ACTIVATION_PENDING");
}

#[test]
fn a_write_outside_the_scope_is_denied_however_its_path_is_spelled() {
    let project = Project::shell();
    project.sh("mkdir lib; ln -s ../check.sh lib/link; ln -s lib alias; echo build > .gitignore");
    let project = project.start(json!({ "scope": ["discount.sh", "lib"] }));
    let full = project.cwd.join("check.sh");
    for path in ["check.sh", "lib/../check.sh", "lib/link", "alias/link", full.to_str().unwrap()] {
        project.edits(path).denies("OUT_OF_SCOPE check.sh");
    }
    project.edits("new/folder/file.sh").denies("new/folder/file.sh");
    project.sh("ln -s ../unborn.sh lib/dangling; ln -s loop lib/loop");
    project.edits("lib/dangling").denies("OUT_OF_SCOPE unborn.sh");
    project.edits("lib/loop").is_silent();
    for path in ["discount.sh", "lib/new/deep.sh", "alias/a.sh", "build/out", "../outside/note"] {
        project.edits(path).is_silent();
    }
    let edit = json!({ "session_id": "another", "tool_name": "Edit", "tool_input": { "file_path": "check.sh" } });
    project.hook("PreToolUse", edit).denies("OUT_OF_SCOPE");
    assert!(project.cli(&["audit", "show", "--json"]).stdout.contains("write_denied"));

    project.sh("echo '# strayed' >> check.sh");
    project.edits("check.sh").is_silent();
    project.person("cancel");
    project.edits("new/folder/file.sh").is_silent();
}

#[test]
fn a_wider_card_opens_no_path_until_a_person_approves_it() {
    let project = Project::prompted();
    project.submit(json!({ "scope": ["discount.sh", "check.sh"] }));
    project.edits("check.sh").denies("cflow-cli approve");
    project.person("approve");
    project.edits("check.sh").is_silent();
}

#[test]
fn a_false_done_is_sent_back_with_the_findings_and_a_true_one_passes() {
    let project = Project::prompted();
    project.sh("echo '# no fix' >> discount.sh");
    project.stops(DONE).sends_back("FAILS_EITHER_WAY");
    project.sh("fix");
    project.stops(DONE).tells_the_user("PASS");
    assert_eq!(project.call("status").ok()["completed_ok"], true);
    project.stops(DONE).is_silent();
}

#[test]
fn an_agent_is_sent_back_three_times_in_a_turn_and_then_the_user_is_told() {
    let project = Project::prompted();
    for _turn in 0..2 {
        project.sh("echo '# strayed' >> check.sh; echo '# no fix' >> discount.sh");
        for round in 1..=3 {
            project.stops(DONE).sends_back(&format!("{round} of 3"));
        }
        project.stops(DONE).tells_the_user("not proved");
        project.types("Try again").is_silent();
    }
    assert_eq!(project.call("status").ok()["completed_ok"], false);
}

#[test]
fn a_question_or_a_give_up_goes_through_and_the_user_is_told_that_nothing_is_proved() {
    let project = Project::prompted();
    project.sh("echo '# no fix' >> discount.sh");
    project.stops("Should the price be rounded down?").tells_the_user("not proved");
    project.stops("I could not find the cause.").tells_the_user("not proved");
    project.stops("Fixed it. Anything else?").sends_back("FAILS_EITHER_WAY");
    project.tool("finish", json!({ "giveUp": true, "reason": "The formula is unknown" }));
    project.stops("Finished for now.").tells_the_user("The formula is unknown");
}

#[test]
fn a_hold_is_shown_to_the_agent_once_and_then_goes_to_the_user() {
    let project = Project::shell();
    project.types(REQUEST).is_silent();
    let project = project.start(json!({ "scope": ["discount.sh", "check.sh"] }));
    project.sh("fix; echo '# edited' >> check.sh");
    project.stops(DONE).sends_back("the gate holds it");
    project.stops(DONE).tells_the_user("HOLD: the work waits for you. `cflow-cli approve`");
}

#[test]
fn another_conversations_task_does_not_hold_this_one_up() {
    let project = Project::prompted();
    let of_other = |event, field: &str, text: &str| {
        project.hook(event, json!({ "session_id": "other", field: text }))
    };
    of_other("UserPromptSubmit", "prompt", "Explain the layout").is_silent();
    of_other("Stop", "last_assistant_message", "There are two scripts.").is_silent();
}

#[test]
fn a_gate_that_fails_allows_nothing_in_silence() {
    let project = Project::prompted();
    std::fs::write(project.home().join("gate.sqlite"), "not a database").unwrap();
    project.edits("discount.sh").denies("cflow-cli doctor");
    project.stops(DONE).sends_back("unproved");
    let again = json!({ "last_assistant_message": DONE, "stop_hook_active": true });
    project.hook("Stop", again).tells_the_user("checked nothing");
    project.types(REQUEST).tells_the_user("checked nothing");
}

#[test]
fn a_payload_that_cannot_be_read_is_refused_with_the_reason() {
    let project = Project::shell();
    let oversized = format!("\"{}\"", "x".repeat(64 << 20));
    for (payload, reason) in [
        ("", "is not JSON"),
        ("{}", "names no event"),
        (r#"{"hook_event_name": "Teatime"}"#, "`Teatime`"),
        (r#"{"hook_event_name": "PreToolUse", "tool_name": "Write"}"#, "names no file"),
        (&oversized, "64 MiB"),
    ] {
        let reply = project.cli_with_input(&["hook", "claude-code"], payload);
        assert!(reply.status == 2 && reply.stderr.contains(reason), "{reason}: {reply:?}");
    }
}

#[test]
fn hooks_do_not_fire_inside_an_agent_that_a_flow_started() {
    let mut project = Project::prompted();
    project.env.insert("CFLOW_AGENT", "coder".into());
    project.edits("check.sh").is_silent();
    project.stops(DONE).is_silent();
}

#[test]
fn a_host_that_borrows_claude_codes_hooks_is_answered_once_and_in_its_own_words() {
    let project = Project::prompted();
    let edit = json!({ "cursor_version": "2", "tool_name": "Write", "tool_input": { "path": "check.sh" } });
    project.hook("preToolUse", edit.clone()).holds("/permission", "deny");
    project.cli(&["init", "--json", "--target", "cursor"]).ok();
    project.hook("preToolUse", edit).holds("/permission", "allow");
}

#[test]
fn a_quote_may_come_from_what_the_user_typed_into_opencode() {
    let mut project = Project::shell();
    let database = project.top.join("opencode.db");
    project.env.insert("OPENCODE_DB_PATH", database.display().to_string());
    let quoting = |quote: &str| project.submit(json!({ "quote": quote, "userMessages": null }));
    assert!(!quoting(REQUEST).refused(1, "QUOTE_NOT_FOUND").subjects("MESSAGES_UNREAD").is_empty());

    let mut script = format!(
        "CREATE TABLE session (id, parent_id, directory); CREATE TABLE message (id, session_id, time_created, data);
         CREATE TABLE part (message_id, data);
         INSERT INTO session VALUES ('here', NULL, '{0}'), ('sub', 'here', '{0}'), ('away', NULL, '{0}-2');",
        project.cwd.display()
    );
    let said = [
        ("here", "user", false, "typed by the user"),
        ("here", "assistant", false, "said by the model"),
        ("here", "user", true, "added by a plugin"),
        ("sub", "user", false, "told to a subagent"),
        ("away", "user", false, "typed in another project"),
    ];
    for (id, (session, role, synthetic, text)) in said.iter().enumerate() {
        let (message, part) = (
            json!({ "role": role }),
            json!({ "type": "text", "text": text, "synthetic": synthetic }),
        );
        script += &format!(
            "INSERT INTO message VALUES ({id}, '{session}', {id}, '{message}'); INSERT INTO part VALUES ({id}, '{part}');"
        );
    }
    project.sql_in(&database, &script);
    for (.., text) in &said[1..] {
        quoting(text).refused(1, "QUOTE_NOT_FOUND");
    }
    quoting(said[0].3).ok();
}

#[test]
fn carlos_flows_variables_block_a_dangerous_command_and_carry_a_trigger() {
    let mut project = Project::shell();
    project.sh("fix");
    project.env.insert("CARLOS_FLOW_BLOCK_DANGEROUS", "1".into());
    let check = |verify| project.cli(&["check", "--json", "--verify", verify]);
    check("git reset --hard; sh check.sh").refused(1, "DANGEROUS_COMMAND");
    check("sh check.sh").ok();

    project
        .env
        .insert("CARLOS_TRIGGER_MESSAGE", "启动门禁流程，审计并验证这次修改，必须走门禁".into());
    project.call("claim").refused(1, "ACTIVATION_PENDING");
}
