//! Cards, and input that is not one.

use serde_json::json;

use crate::harness::{Project, REQUEST, Reply};

#[test]
fn each_tier_needs_its_own_fields() {
    let project = Project::new("python");
    let bare = |scope: &[&str]| {
        project.submit(json!({ "scope": scope, "acceptance": null, "files": null, "verify": null }))
    };
    assert_eq!(bare(&[]).ok()["tier"], "read_only");
    assert_eq!(bare(&["shop/new.py"]).ok()["tier"], "single_file");
    let wide = bare(&["shop", "tests"]).refused(1, "CARD_INCOMPLETE");
    assert_eq!(
        (wide.json["tier"].as_str(), wide.subjects("CARD_INCOMPLETE")),
        (Some("cross_module"), vec!["acceptance", "files"])
    );
    assert!(
        wide.json["findings"][0].is_string() && wide.json["reason"].is_string(),
        "the shapes of Carlos Flow"
    );

    let warned = project.submit(json!({ "unknowns": ["rounding"] })).ok();
    assert!(warned["findings"][0].as_str().unwrap().starts_with("WARN:"));
    assert_eq!(warned["card"]["env"]["git_head"], project.sh("git rev-parse HEAD").trim());
}

#[test]
fn a_sensitive_path_needs_confirmation_however_it_is_named() {
    let project = Project::new("python");
    project.sh("mkdir -p db/migrations conf; touch db/migrations/1.sql conf/.env billing/id_rsa; echo .env >> .gitignore");
    project.write("cflow.toml", "sensitive = [\"notes.md\"]");
    for entry in ["db", "db/**/*.sql", "conf", "billing", "deploy/new.yml", "Makefile", "notes.md"]
    {
        let refused =
            project.submit(json!({ "scope": [entry] })).refused(1, "CONFIRMATION_REQUIRED");
        assert_eq!(refused.json["tier"], "sensitive", "{entry}");
        project.submit(json!({ "scope": [entry], "confirmed": true })).ok();
    }
}

#[test]
fn a_sensitive_file_that_appears_later_is_held() {
    let project = Project::new("python").start(json!({}));
    project.write("shop/server.pem", "");
    assert_eq!(
        project.call("check_scope").refused(3, "SENSITIVE_PATH").subjects("SENSITIVE_PATH"),
        ["shop/server.pem"]
    );
}

#[test]
fn a_card_must_quote_the_user() {
    let mut project = Project::shell();
    project.submit(json!({ "userMessages": null })).refused(1, "QUOTE_NOT_FOUND");
    project.submit(json!({ "quote": "fix the price" })).refused(1, "QUOTE_NOT_FOUND");
    project.submit(json!({ "quote": "Fix" })).refused(1, "QUOTE_TOO_SHORT");

    let recorded = project.tool("add_user_msg", json!({ "text": "请 \n 修复分页错误😀" })).ok();
    assert_eq!(recorded["text_len"], 12);
    project.submit(json!({ "userMessages": null, "quote": "请 修复分页" })).ok();
    project.env.insert("CARLOS_USER_MSGS", json!([REQUEST]).to_string());
    project.submit(json!({ "userMessages": null })).ok();
}

#[test]
fn filler_is_refused() {
    let project = Project::shell();
    for filler in ["TODO", "tbd.", "...", "待定", "<the goal>"] {
        project.submit(json!({ "goal": filler })).refused(1, "CARD_FILLER");
    }
    project.submit(json!({ "acceptance": [""] })).refused(1, "CARD_FILLER");
    project.submit(json!({ "goal": "Remove the TODO in Vec<T>" })).ok();
    assert_eq!(project.call("status").ok()["card"]["goal"], "Remove the TODO in Vec<T>");
}

#[test]
fn card_text_overrides_the_arguments_and_is_not_altered() {
    let project = Project::shell();
    let text = "FLOW_CARD: {\"goal\": \"old\"} then FLOW_CARD: {goal: “Fix Vec<T> {”, 'verify': {cmd: 'sh check.sh <in >out'}, ticket: 7,}";
    let card = &project.submit(json!({ "cardText": text })).ok()["card"];
    assert_eq!(
        [&card["goal"], &card["verify"]["cmd"], &card["ticket"]],
        [&json!("Fix Vec<T> {"), &json!("sh check.sh <in >out"), &json!(7)]
    );
    project.submit(json!({ "cardText": "FLOW_CARD: {" })).refused(2, "BAD_CARD_TEXT");
    project
        .submit(json!({ "cardText": format!("FLOW_CARD: {{a: {}", "[".repeat(100_000)) }))
        .refused(2, "BAD_CARD_TEXT");
    project.submit(json!({ "cardText": "FLOW_CARD: {scope: [123]}" })).refused(2, "BAD_ARGUMENT");
}

#[test]
fn the_template_is_no_card_until_it_is_filled_in() {
    let project = Project::shell();
    let template = project.call("protocol").ok()["protocol"]["CARD_TEMPLATE"].clone();
    project.submit(json!({ "cardText": template })).refused(1, "CARD_FILLER");
}

#[test]
fn a_scope_cannot_leave_its_folder() {
    let project = Project::shell();
    for entry in ["../outside", "a/../../b", "/etc", "C:\\x", "..\\x", "~/x", ".", " ", "a["] {
        project.submit(json!({ "scope": [entry] })).refused(1, "BAD_SCOPE");
    }
    project.sh("ln -s ../outside out; ln -s ../missing dangling");
    for entry in ["out", "out/new.txt", "out/*.txt", "dangling"] {
        project.submit(json!({ "scope": [entry] })).refused(1, "LINK_LEAVES_TREE");
    }
    assert_eq!(project.call("status").ok()["has_card"], false);
}

#[test]
fn wrong_types_are_refused_not_coerced() {
    let project = Project::shell();
    for (tool, arguments, subject) in [
        ("submit_requirement", json!({ "scope": [123] }), "scope[0]"),
        ("submit_requirement", json!({ "acceptance": [null, "x"] }), "acceptance[0]"),
        ("start", json!({ "scope": "src" }), "scope"),
        ("start", json!({ "confirmed": "true" }), "confirmed"),
        ("claim", json!({ "role": "boss" }), "role"),
        ("verdict", json!({}), "arguments"),
        ("bypass", json!({ "on": 1 }), "on"),
        ("status", json!({ "sessionId": 7 }), "sessionId"),
        ("add_user_msg", json!({ "text": "" }), "text"),
        ("audit", json!({ "date": "yesterday" }), "date"),
        ("finish", json!({ "reason": "too hard" }), "reason"),
    ] {
        assert_eq!(
            project.tool(tool, arguments).refused(2, "BAD_ARGUMENT").json["subject"],
            subject
        );
    }
    project.tool("add_user_msg", json!({ "text": "x".repeat(2 << 20) })).refused(2, "TOO_LARGE");
    project.submit(json!({ "cwd": "no/such/folder" })).refused(2, "BAD_FOLDER");
}

#[test]
fn every_refusal_is_one_json_object() {
    let project = Project::shell();
    project.cli(&["flow_status", "{oops"]).refused(2, "BAD_JSON");
    project.cli(&["flow_status", "[]"]).refused(2, "BAD_JSON");
    project.cli(&["flow_nothing", "{}"]).refused(2, "UNKNOWN_TOOL");
    project.cli(&["check", "--json", "--nothing"]).refused(2, "BAD_USAGE");
    for tool in ["claim", "dispatch", "run_verify", "falsify", "check_scope", "finish"] {
        project.call(tool).refused(1, "NO_CARD");
    }
}

#[test]
fn a_missing_or_broken_git_is_never_a_clean_tree() {
    let project = Project::shell().start(json!({}));
    for arguments in [&["flow_check_scope", r#"{"sessionId":"s"}"#][..], &["check", "--json"]] {
        let reply = project.cli_command(arguments).env("PATH", "/nowhere").output().unwrap();
        Reply::from(reply).refused(2, "GIT_MISSING");
    }
    project.sh(r#"printf '#!/bin/sh\ncase "$*" in *diff-tree*) printf ":100644";; *) exec %s "$@";; esac\n' "$(command -v git)" > ../outside/git; chmod +x ../outside/git"#);
    let cut_short =
        project.cli_command(&["check", "--json"]).env("PATH", project.top.join("outside")).output();
    Reply::from(cut_short.unwrap()).refused(2, "GIT_FAILED");
    project.sh("echo garbage > .git/HEAD");
    project.call("check_scope").refused(2, "GIT_FAILED");
}

#[test]
fn session_ids_that_differ_share_nothing() {
    let project = Project::shell();
    let long = "x".repeat(200);
    let ids = [
        "a/b",
        "a_b",
        "A_B",
        "..",
        "会话",
        "token=abcdefgh",
        "token=hgfedcba",
        &long,
        &format!("{long}y"),
    ];
    for id in ids {
        assert_eq!(
            project.tool("status", json!({ "sessionId": id })).ok()["has_card"],
            false,
            "{id}"
        );
        project.submit(json!({ "sessionId": id })).ok();
    }
}
