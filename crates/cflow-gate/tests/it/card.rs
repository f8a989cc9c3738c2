//! A card's review, its terms, and the contract that is made of it.

use cflow_audit::Redactor;
use cflow_core::{Code, Digest, Finding, RepoPath};
use cflow_gate::card::{self, Card, Env, Review, Surroundings, Tier};
use cflow_gate::contract::{Role, contract};
use cflow_gate::json::arguments;
use cflow_gate::policy::Policy;
use serde_json::{Value, json};

use crate::files::path;

/// A whole card for the tree at `/shop`, with `overrides` laid over it.
pub(crate) fn card(overrides: Value) -> Card {
    let mut fields = json!({
        "goal": "Correct prices", "quote": "Fix the price", "scope": ["src"],
        "acceptance": ["It gives 180"], "verify": { "cmd": "pytest" },
    });
    let fields = fields.as_object_mut().unwrap();
    fields.extend(overrides.as_object().unwrap().clone());
    let env = Env::new(None, "/shop".into(), "/shop".into(), RepoPath::ROOT);
    Card::new(arguments(fields.clone()).unwrap(), env, Default::default())
}

pub(crate) fn codes(findings: &[Finding]) -> String {
    Vec::from_iter(findings.iter().map(|it| format!("{} {}", it.code, it.subject))).join(", ")
}

fn review(overrides: Value) -> Review {
    let around = Surroundings {
        messages: &["Fix the  price, please", "go on", "Stop.", "Mend a", "请修复折扣"]
            .map(String::from),
        is_from_hook: false,
        existing: &["src/a.py", "conf/site.pem"].map(path),
        policy: &Policy::default(),
        redactor: &Redactor::default(),
    };
    card::review(&card(overrides), &around)
}

#[test]
fn the_tier_follows_from_the_scope_and_sets_what_is_needed() {
    let two = json!(["src", "tests"]);
    let place = json!([{ "path": "src/a.py", "line": 1 }]);
    for (overrides, tier, found) in [
        (json!({ "scope": [], "acceptance": [] }), Tier::ReadOnly, ""),
        (json!({ "acceptance": [], "files": [{}], "unknowns": ["a"] }), Tier::SingleFile, ""),
        (json!({ "scope": two, "files": place }), Tier::CrossModule, ""),
        (json!({ "scope": two }), Tier::CrossModule, "CARD_INCOMPLETE files"),
        (
            json!({ "scope": two, "files": [{ "line": 1 }] }),
            Tier::CrossModule,
            "CARD_INCOMPLETE files",
        ),
        (
            json!({ "scope": two, "files": [{ "path": "a" }] }),
            Tier::CrossModule,
            "CARD_INCOMPLETE files",
        ),
        (
            json!({ "scope": two, "files": place, "acceptance": [] }),
            Tier::CrossModule,
            "CARD_INCOMPLETE acceptance",
        ),
        (
            json!({ "scope": two, "files": place, "unknowns": ["a"] }),
            Tier::CrossModule,
            "UNKNOWNS_OPEN assumptions",
        ),
        (
            json!({ "scope": two, "files": place, "unknowns": ["a"], "assumptions": ["b"] }),
            Tier::CrossModule,
            "",
        ),
        (json!({ "scope": ["conf"] }), Tier::Sensitive, "CONFIRMATION_REQUIRED conf/site.pem"),
        (json!({ "scope": [".env"], "confirmed": true }), Tier::Sensitive, ""),
    ] {
        let review = review(overrides.clone());
        assert_eq!((review.tier, &*codes(&review.findings)), (tier, found), "{overrides}");
    }
}

#[test]
fn a_card_that_says_nothing_quotes_nobody_or_holds_a_secret_is_refused() {
    for (overrides, found) in [
        (json!({ "goal": " ", "quote": "" }), "CARD_INCOMPLETE goal, CARD_INCOMPLETE quote"),
        (json!({ "goal": "TODO." }), "CARD_FILLER goal"),
        (json!({ "goal": "<the goal>" }), "CARD_FILLER goal"),
        (json!({ "goal": "<a> and <b>", "scope": ["TODO"] }), ""),
        (json!({ "acceptance": ["Fine", "?!"] }), "CARD_FILLER acceptance"),
        (json!({ "scope": ["<file>"] }), "CARD_FILLER scope"),
        (json!({ "scope": ["..."] }), "CARD_FILLER scope"),
        (json!({ "scope": ["."], "confirmed": true }), "BAD_SCOPE ."),
        (json!({ "scope": [" "] }), "BAD_SCOPE scope"),
        (json!({ "quote": "Fix the prize" }), "QUOTE_NOT_FOUND quote"),
        (json!({ "quote": "please" }), ""),
        (json!({ "quote": "price" }), "QUOTE_TOO_SHORT quote"),
        (json!({ "quote": "go on" }), "QUOTE_TOO_SHORT quote"),
        (json!({ "quote": "Stop." }), "QUOTE_TOO_SHORT quote"),
        (json!({ "quote": "Mend a" }), ""),
        (json!({ "quote": "修复折扣" }), ""),
        (json!({ "quote": "复折扣" }), "QUOTE_TOO_SHORT quote"),
        (json!({ "verify": { "cmd": "TOKEN=abc123xyz pytest" } }), "SECRET_IN_COMMAND verify.cmd"),
    ] {
        assert_eq!(codes(&review(overrides.clone()).findings), found, "{overrides}");
    }
}

#[test]
fn a_path_is_sensitive_by_its_name_its_ending_or_a_folder() {
    for (text, is_sensitive) in [
        ("a/Dockerfile", true),
        (".env.staging", true),
        ("a/site.pem", true),
        ("a/Secrets/b.txt", true),
        ("src/environment.py", false),
    ] {
        assert_eq!(card::is_sensitive(&path(text)), is_sensitive, "{text}");
    }
}

#[test]
fn the_last_readable_card_in_a_text_is_taken_as_it_is_written() {
    let nested = |depth| {
        format!("FLOW_CARD: {{goal: 'deep', a: {}{}}}", "[".repeat(depth), "]".repeat(depth))
    };
    for (text, goal) in [
        (r#"FLOW_CARD: {"goal": "a"} FLOW_CARD: {goal: 'b', c: [{}, []],} }"#, Some("b")),
        (r#"FLOW_CARD: {"goal": "a"} FLOW_CARD: {"goal""#, Some("a")),
        (r#"FLOW_CARD: {"goal": "\"}' “x”"}"#, Some("\"}' “x”")),
        ("FLOW_CARD: {“goal”: ‘a’}", Some("a")),
        (r#"{"goal": "a"} FLOW_CARD: none"#, None),
        (&nested(31), Some("deep")),
        (&nested(32), None),
    ] {
        let read = card::parse_text(text).ok().map(|mut fields| fields["goal"].take());
        assert_eq!(read, goal.map(Value::from), "{text}");
    }
}

#[test]
fn null_is_absence_except_in_a_list_and_unknown_keys_never_replace_a_cards_own() {
    let read = |fields: Value| arguments::<card::Draft>(fields.as_object().unwrap().clone());
    assert_eq!(read(json!({ "files": [{ "path": null }] })).unwrap().files[0].path, "");
    let refusal = read(json!({ "scope": ["a", null] })).unwrap_err();
    assert_eq!(codes(refusal.findings()), "BAD_ARGUMENT scope[1]");

    let Card { draft, env, .. } = card(json!({}));
    let extra = json!({ "env": 1, "ticket": 7 }).as_object().unwrap().clone();
    assert_eq!(Value::from(Card::new(draft, env, extra).extra), json!({ "ticket": 7 }));
}

#[test]
fn terms_that_ask_for_less_are_held() {
    let agreed = card(json!({})).terms();
    for (overrides, way) in [
        (
            json!({ "goal": "Other", "scope": ["src/a.py"], "acceptance": ["More", "It gives 180"] }),
            None,
        ),
        (json!({ "scope": ["src", "docs"] }), Some("the scope adds `docs`")),
        (json!({ "acceptance": [] }), Some("the criterion \"It gives 180\" is gone")),
        (json!({ "verify": { "cmd": " " } }), Some("is now `the default`")),
        (json!({ "kind": "refactor" }), Some("the kind was `change` and is now `refactor`")),
        (json!({ "kind": "chore", "acceptance": [] }), Some("is now `chore`")),
    ] {
        let hold = card(overrides.clone()).terms().loosened_from(&agreed, Digest::of(b"")).unwrap();
        let is_right =
            |it: Finding| it.code == Code::CardLoosened && it.message.contains(way.unwrap());
        assert_eq!(hold.map(is_right), way.map(|_| true), "{overrides}");
    }
}

#[test]
fn a_contract_has_four_lines_whatever_the_card_holds() {
    for (overrides, role, expected) in [
        (
            json!({ "goal": "A\nb" }),
            Role::Executor,
            "objective: A b | accepted when: It gives 180\n",
        ),
        (json!({ "acceptance": [] }), Role::Executor, "objective: Correct prices\n"),
        (json!({}), Role::Executor, "verify with `pytest`. Some test must fail without"),
        (json!({ "kind": "docs" }), Role::Executor, "Change only docs."),
        (json!({ "kind": "tests" }), Role::Executor, "Change only tests"),
        (json!({ "kind": "refactor" }), Role::Executor, "Keep behaviour as it is"),
        (
            json!({ "scope": [] }),
            Role::Executor,
            "no PASS to ask for.\ntask boundaries: you may change only: nothing",
        ),
        (json!({}), Role::Auditor, "edit nothing. The executor could change only: src"),
    ] {
        let text = contract(&card(overrides).draft, role, Some(" "));
        assert!(text.contains(expected) && text.lines().count() == 4, "{text}");
    }
    assert!(contract(&card(json!({})).draft, Role::Auditor, Some("Hi")).ends_with("src\n\nHi"));
    assert_eq!([Role::Executor, Role::Auditor].map(|it| it.to_string()), ["executor", "auditor"]);
}

#[test]
fn a_change_may_end_as_a_kind_without_behaviour_and_the_ruling_says_so() {
    let agreed = card(json!({})).terms();
    for kind in ["chore", "docs", "tests"] {
        let note = card(json!({ "kind": kind })).terms().loosened_from(&agreed, Digest::of(b""));
        assert_eq!(
            note.unwrap().map(|it| (it.code, it.blocks())),
            Some((Code::KindChanged, false))
        );
    }
}

#[test]
fn only_docs_and_tests_join_a_scope_without_a_person() {
    let agreed = card(json!({})).terms().scope().unwrap();
    let harmless = ["CHANGELOG.md", "docs", "docs/**", "tests", "**/*.md", "lib/**/*.test.ts"];
    let others = ["billing.py", "lib", "**/*", "cflow.toml", ".github", "pytest.ini", "tests/.env"];
    for entry in harmless.iter().chain(&others) {
        let terms = card(json!({ "scope": ["src/a.py", entry] })).terms();
        let [addition] = &terms.entries_beyond(&agreed).unwrap()[..] else { panic!("{entry}") };
        assert_eq!(
            addition.is_harmless(&Policy::default(), &[]),
            harmless.contains(entry),
            "{entry}"
        );
    }
}
