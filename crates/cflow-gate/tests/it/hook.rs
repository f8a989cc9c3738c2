use cflow_core::{Code, Error, Finding};
use cflow_gate::hook::{
    Decision, Farewell, HookReply, Host, Moment, asks_to_fix_behaviour, is_about_failing_test,
    says_tests_pass,
};
use proptest::prelude::*;
use serde_json::{Value, json};

fn moment(host: Host, payload: Value) -> Moment {
    host.read(payload.to_string().as_bytes()).unwrap().moment
}

#[test]
fn a_farewell_is_told_by_what_it_claims() {
    use Farewell::*;
    let messages = [
        ("Done.", Claim),
        ("All tests pass. Anything else?", Claim),
        ("Done, want me to commit it?", Claim),
        ("I fixed `price.py`; I couldn't run the linter.", Claim),
        ("**Fixed** the bug so that it does not crash", Claim),
        ("已修复，还需要别的吗？", Claim),
        ("It was not easy\nDone", Claim),
        ("Should the discount be rounded?", Question),
        ("Fixed enough?", Question),
        ("Is this meant to be fixed in price.py?", Question),
        ("Which do you prefer?\n1. Round down\n2. Round up", Question),
        ("Before I'm done I need to know: **which currency?**", Question),
        ("折扣需要取整吗？", Question),
        ("Please tell me which rounding you want before I continue.", Question),
        ("I need your API key to continue.", Question),
        ("Fixed. Please confirm.", Claim),
        ("I stopped here: the tests are still red.", Admission),
        ("I couldn’t get the tests to pass.", Admission),
        ("The bug is not fixed, and I give up.", Admission),
        ("我无法完成这个任务。", Admission),
        ("The price is in shop/price.py.", Other),
        ("See https://example.invalid/a?b=1", Other),
        ("```\nok = done ? 1 : 2\n```", Other),
        ("", Other),
    ];
    for (message, farewell) in messages {
        assert_eq!(Farewell::of(message), farewell, "{message}");
    }
}

#[test]
fn each_host_names_the_files_of_an_edit_in_its_own_way() {
    let patch =
        "*** Begin Patch\n*** Update File: a\n*** Move to: b\n+*** Add File: c\n*** End Patch";
    let tool = |event: &str, name: &str, input: Value| json!({ "hook_event_name": event, "tool_name": name, "tool_input": input });
    let edits: [(Host, Value, &[&str]); 16] = [
        (Host::ClaudeCode, tool("PreToolUse", "Write", json!({ "file_path": "a" })), &["a"]),
        (Host::ClaudeCode, tool("PreToolUse", "Read", json!({ "file_path": "a" })), &[]),
        (Host::Codex, tool("PreToolUse", "apply_patch", json!({ "command": patch })), &["a", "b"]),
        (
            Host::Codex,
            tool(
                "PreToolUse",
                "Bash",
                json!({ "command": format!("apply_patch <<E\n{patch}\nE") }),
            ),
            &["a", "b"],
        ),
        (
            Host::Codex,
            tool("PreToolUse", "Bash", json!({ "command": format!("cat <<E\n{patch}\nE") })),
            &[],
        ),
        (Host::VsCode, tool("PreToolUse", "Edit", json!({ "path": "a" })), &["a"]),
        (Host::VsCode, tool("PreToolUse", "Edit", json!(patch)), &["a", "b"]),
        (Host::VsCode, tool("PreToolUse", "Edit", json!({ "command": "view", "path": "a" })), &[]),
        (Host::Windsurf, tool("PreToolUse", "edit", json!({ "file_path": "a" })), &["a"]),
        (
            Host::Cline,
            json!({ "hookName": "tool_call", "tool_call": { "name": "editor", "input": { "path": "a" } } }),
            &["a"],
        ),
        (Host::Gemini, tool("BeforeTool", "replace", json!({ "file_path": "a" })), &["a"]),
        (
            Host::OpenCode,
            tool("PreToolUse", "apply_patch", json!({ "patchText": patch })),
            &["a", "b"],
        ),
        (
            Host::VsCode,
            tool("PreToolUse", "editFiles", json!({ "files": ["a", "b"] })),
            &["a", "b"],
        ),
        (
            Host::VsCode,
            tool(
                "PreToolUse",
                "multi_replace_string_in_file",
                json!({ "replacements": [{ "filePath": "a" }] }),
            ),
            &["a"],
        ),
        (
            Host::Windsurf,
            json!({ "agent_action_name": "pre_write_code", "tool_info": { "file_path": "a" } }),
            &["a"],
        ),
        (
            Host::Cline,
            json!({ "hookName": "PreToolUse", "preToolUse": { "toolName": "write_to_file", "parameters": { "path": "a" } } }),
            &["a"],
        ),
    ];
    for (host, payload, paths) in edits {
        let paths = paths.iter().map(ToString::to_string).collect();
        assert_eq!(moment(host, payload.clone()), Moment::Edit(paths), "{payload}");
    }
}

#[test]
fn only_the_users_own_words_are_a_prompt() {
    let prompt = |text: &str, transcript: Value| json!({ "hook_event_name": "UserPromptSubmit", "prompt": text, "transcript_path": transcript });
    assert_eq!(
        moment(Host::Codex, prompt("Fix it", json!("t"))),
        Moment::Prompt(Some("Fix it".into()))
    );
    assert_eq!(moment(Host::Codex, prompt("Write a title", Value::Null)), Moment::Prompt(None));
    assert_eq!(moment(Host::Gemini, prompt("[cflow] Go back", json!("t"))), Moment::Prompt(None));
    assert_eq!(moment(Host::Cline, prompt("[SYSTEM] Go on", json!("t"))), Moment::Prompt(None));
    let added =
        json!({ "hookName": "prompt_submit", "userPromptSubmit": { "prompt": "And this" } });
    assert_eq!(moment(Host::Cline, added), Moment::Prompt(None));
    let halved =
        br#"{"hook_event_name": "UserPromptSubmit", "prompt": "\ud83d\ude00 \\ud83d \ud83d"}"#;
    assert_eq!(
        Host::ClaudeCode.read(halved).unwrap().moment,
        Moment::Prompt(Some("😀 \\ud83d \u{FFFD}".into()))
    );
    assert_eq!(
        moment(Host::Cursor, json!({ "hook_event_name": "stop", "status": "aborted" })),
        Moment::Aside
    );
}

#[test]
fn an_unknown_payload_is_refused() {
    let payloads = [
        "",
        "[]",
        r#"{"hook_event_name": "Later"}"#,
        r#"{"hook_event_name": "UserPromptSubmit"}"#,
        r#"{"hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": {"where": "a"}}"#,
    ];
    for payload in payloads {
        assert_eq!(
            Host::ClaudeCode.read(payload.as_bytes()).unwrap_err().code(),
            Code::BadHookPayload,
            "{payload}"
        );
    }
}

#[test]
fn a_stop_is_refused_in_the_words_of_the_host_that_called() {
    let refusals = [
        (Host::ClaudeCode, json!({}), "/reason"),
        (Host::ClaudeCode, json!({ "cursor_version": "3" }), "/followup_message"),
        (Host::ClaudeCode, json!({ "timestamp": "now" }), "/hookSpecificOutput/reason"),
        (Host::VsCode, json!({}), "/reason"),
        (Host::Windsurf, json!({}), "/reason"),
        (Host::Gemini, json!({ "timestamp": "now" }), "/reason"),
    ];
    for (host, mut payload, place) in refusals {
        payload["hook_event_name"] = "Stop".into();
        let reply = host
            .read(payload.to_string().as_bytes())
            .unwrap()
            .answer(&Decision::Refuse("No.".into()));
        let answer: Value = serde_json::from_str(&reply.stdout).unwrap();
        assert_eq!(answer.pointer(place), Some(&json!("[cflow] No.")), "{payload}");
    }
}

#[test]
fn clines_last_tool_call_is_its_stop() {
    let call = json!({ "name": "submit_and_exit", "input": { "summary": "Done." } });
    let stop = moment(Host::Cline, json!({ "hookName": "tool_call", "tool_call": call }));
    assert!(matches!(stop, Moment::Stop { message: Some(said), .. } if said == "Done."));
}

#[test]
fn a_failure_never_allows_in_silence_and_never_traps_the_agent() {
    let error = Error::new(Code::StoreCorrupt, "store", "Damaged.", "Restore it.");
    let refuses = |payload: Value| match Host::ClaudeCode
        .read(payload.to_string().as_bytes())
        .unwrap()
        .decide_on_failure(&error)
    {
        Decision::Refuse(text) => text.contains("STORE_CORRUPT"),
        Decision::Notify(text) if text.contains("STORE_CORRUPT") => false,
        silent => panic!("{silent:?}"),
    };
    assert!(refuses(
        json!({ "hook_event_name": "PreToolUse", "tool_name": "Edit", "tool_input": { "file_path": "a" } })
    ));
    assert!(refuses(json!({ "hook_event_name": "Stop" })));
    assert!(!refuses(json!({ "hook_event_name": "Stop", "stop_hook_active": true })));
    assert!(!refuses(json!({ "hook_event_name": "UserPromptSubmit", "prompt": "Hello" })));
}

#[test]
fn each_host_is_answered_in_its_own_words() {
    let events = [
        json!({ "hook_event_name": "UserPromptSubmit", "prompt": "Hi" }),
        json!({ "hook_event_name": "PreToolUse", "tool_name": "Read" }),
        json!({ "hook_event_name": "Stop" }),
        json!({ "agent_action_name": "pre_user_prompt", "prompt": "Hi" }),
        json!({ "agent_action_name": "pre_write_code", "tool_info": { "file_path": "a" } }),
        json!({ "hookName": "tool_call", "tool_call": { "name": "read_files" } }),
    ];
    let [prompt, edit, stop, cascade_prompt, cascade_edit, cli_edit] = events.each_ref();
    let [brief, notify, refuse] =
        &[Decision::Brief, Decision::Notify, Decision::Refuse].map(|it| it("x".into()));
    let allow = &Decision::Allow;
    // The reply is its output, without quotes, then its errors and its status.
    for (host, event, decision, expected) in [
        (Host::Windsurf, cascade_edit, refuse, "|[cflow] x|2"),
        (Host::Windsurf, cascade_prompt, notify, "|[cflow] x|0"),
        (Host::Windsurf, edit, refuse, "{decision:block,reason:[cflow] x}||0"),
        (Host::Windsurf, prompt, brief, "{hookSpecificOutput:{hookEventName:UserPromptSubmit,"),
        (Host::VsCode, prompt, brief, "{additionalContext:[cflow] x,hookSpecificOutput:{"),
        (Host::VsCode, stop, refuse, "{decision:block,reason:[cflow] x,hookSpecificOutput:{"),
        (Host::VsCode, stop, notify, "{type:progress,message:[cflow] x,systemMessage:[cflow] x}"),
        (
            Host::Cline,
            cli_edit,
            refuse,
            "{cancel:false,overrideInput:{},contextModification:[cflow] x}",
        ),
        (Host::Cline, edit, refuse, "{cancel:true,errorMessage:[cflow] x}||0"),
        (Host::Cline, edit, allow, "{cancel:false}||0"),
        (Host::Cline, prompt, brief, "{cancel:false,contextModification:[cflow] x}||0"),
        (
            Host::Cursor,
            edit,
            refuse,
            "{permission:deny,agent_message:[cflow] x,user_message:[cflow] x}||0",
        ),
        (Host::Cursor, edit, allow, "{permission:allow}||0"),
        (Host::Cursor, prompt, allow, "{continue:true}||0"),
        (Host::Cursor, stop, notify, "{}|[cflow] x|0"),
        (Host::Codex, edit, allow, "||0"),
        (Host::Codex, stop, notify, "{systemMessage:[cflow] x}||0"),
        (Host::Codex, prompt, brief, "{hookSpecificOutput:{hookEventName:UserPromptSubmit,"),
        (
            Host::Codex,
            edit,
            refuse,
            "{hookSpecificOutput:{hookEventName:PreToolUse,permissionDecision:deny,",
        ),
        (Host::Gemini, prompt, brief, "{hookSpecificOutput:{hookEventName:BeforeAgent,"),
        (Host::Gemini, edit, refuse, "{decision:deny,reason:[cflow] x}||0"),
    ] {
        let reply = host.read(event.to_string().as_bytes()).unwrap().answer(decision);
        let reply = format!("{}|{}|{}", reply.stdout.replace('"', ""), reply.stderr, reply.status);
        assert!(reply.starts_with(expected), "{host}: {reply}");
    }
    let error = Error::new(Code::BadHookPayload, "hook", "Bad.", "Retry.");
    let [cline, codex] = [Host::Cline, Host::Codex].map(|it| HookReply::unreadable(it, &error));
    assert!(cline.stdout.starts_with(r#"{"cancel":true"#) && codex.stdout.is_empty());
    assert!(codex.status == 2 && codex.stderr.contains("Bad."));
}

#[test]
fn only_a_call_with_something_to_decide_needs_the_gate() {
    for (payload, is_needed) in [
        (json!({ "hookName": "UserPromptSubmit", "prompt": "Hi" }), true),
        (json!({ "hookName": "UserPromptSubmit", "prompt": "[cflow] Hi" }), false),
        (
            json!({ "hookName": "PreToolUse", "tool_name": "Edit", "tool_input": { "path": "a" } }),
            true,
        ),
        (json!({ "hookName": "PreToolUse", "tool_name": "Read" }), false),
        (json!({ "hookName": "stop", "status": "completed", "transcript_path": null }), true),
        (json!({ "hookName": "stop", "status": "error" }), false),
    ] {
        let call = Host::Cursor.read(payload.to_string().as_bytes()).unwrap();
        assert_eq!(call.needs_gate(), is_needed, "{payload}");
    }
    let is_repeat = |count| {
        let stop = moment(Host::Cursor, json!({ "hookName": "stop", "loop_count": count }));
        matches!(stop, Moment::Stop { is_repeat: true, .. })
    };
    assert_eq!([0, 1].map(is_repeat), [false, true]);
}

#[test]
fn a_host_is_known_by_its_name_and_only_some_have_hooks() {
    for host in Host::ALL {
        assert_eq!((host.to_string().parse().ok(), json!(host)), (Some(*host), json!(host.name())));
    }
    assert_eq!("emacs".parse::<Host>().unwrap_err().code(), Code::BadUsage);
    assert_eq!(Host::Cindy.read(b"{}").unwrap_err().code(), Code::BadUsage);
    let huge = vec![b' '; (64 << 20) + 1];
    assert_eq!(Host::Codex.read(&huge).unwrap_err().code(), Code::TooLarge);
    assert_eq!(Host::Cindy.read(&huge[1..]).unwrap_err().code(), Code::BadUsage);
}

#[test]
fn ten_blocking_findings_are_listed_and_the_rest_counted() {
    let finding = |code| Finding::new(code, "a", "Wrong.", "Mend it.");
    let last_line = |count| {
        let findings = [vec![finding(Code::OutOfScope); count], vec![finding(Code::Approved)]];
        Decision::explain("No.", &findings.concat()).lines().last().unwrap().to_owned()
    };
    assert_eq!(
        [0, 10, 13].map(last_line),
        ["No.", "- OUT_OF_SCOPE a: Wrong. Next: Mend it.", "- and 3 more"]
    );
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn any_escapes_in_a_prompt_are_read(text in r"(\\u[dD][89a-f][0-9]{2}|\\\\|\\n|u|é|[?。`,]| )*") {
        let payload = format!(r#"{{"hook_event_name": "UserPromptSubmit", "prompt": "{text}"}}"#);
        let Moment::Prompt(Some(prompt)) = Host::ClaudeCode.read(payload.as_bytes()).unwrap().moment else { panic!() };
        prop_assert_ne!(Farewell::of(&prompt), Farewell::Claim);
    }
}

#[test]
fn a_turn_may_end_with_a_failing_test_only_if_that_is_what_it_is_about() {
    let asks = "Write a failing test, and do not fix it yet";
    for (prompt, message, is_green, is_about_red) in [
        (asks, "Done.", false, true),
        (asks, "Added it. The other tests pass.", false, true),
        (asks, "Done. All tests pass.", true, false),
        ("先写一个失败的测试", "已添加。", false, true),
        ("Show me the bug", "The new test fails, as it should.", false, true),
        ("Fix f, and add a test that fails without the fix", "Done.", false, false),
        ("Add a test that fails first", "Implemented.", false, false),
        ("Fix the failing test", "Done.", false, false),
        ("Fix the bug", "Fixed the failing test.", false, false),
        ("Fix the bug", "The tests do not pass yet.", false, false),
        ("Fix the bug", "测试全部通过", true, false),
    ] {
        assert_eq!(says_tests_pass(message), is_green, "{message}");
        assert_eq!(is_about_failing_test(prompt, message), is_about_red, "{prompt}: {message}");
    }
}

#[test]
fn a_fix_is_to_behaviour_unless_the_prompt_says_otherwise() {
    for prompt in ["Fix the discount, with a test", "修复折扣计算"] {
        assert!(asks_to_fix_behaviour(prompt), "{prompt}");
    }
    for prompt in ["Fix the typo", "Fix the flaky test", "Add a test, don't fix it", "Bump six"] {
        assert!(!asks_to_fix_behaviour(prompt), "{prompt}");
    }
}
