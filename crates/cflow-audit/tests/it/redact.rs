use cflow_audit::{Key, Redactor};
use serde_json::json;

#[test]
fn only_the_secret_is_masked() {
    let github = format!("ghp_{}", "a1".repeat(18));
    let aws = format!("AKIA{}", "Q7".repeat(8));
    let openai = format!("sk-{}", "x9".repeat(12));
    let block = "-----BEGIN RSA PRIVATE KEY-----\nabc\n-----END RSA PRIVATE KEY-----";
    for (before, secret, after) in [
        ("push with ", github.as_str(), " now"),
        ("用", aws.as_str(), "登录"),
        ("OPENAI_API_KEY=", openai.as_str(), " pytest"),
        ("key:\n", block, "\ndone"),
        ("curl -H 'Authorization: Bearer ", "abcdefgh", "' x"),
        ("postgres://app:", "hunter22", "@db/shop"),
        ("DB_PASSWORD=", "hunter22", " make test"),
        (r#"{"client_secret": ""#, "two words", r#""}"#),
        ("login --password ", "hunter22", " --verbose"),
        ("密码是", "hunter22", "，请登录"),
    ] {
        let redactor = Redactor::default();
        let text = format!("{before}{secret}{after}");
        assert!(redactor.finds_secret(&text), "{text}");
        let masked = redactor.text(&text).into_owned();
        assert_eq!(masked, format!("{before}[redacted]{after}"));
        assert!(!redactor.finds_secret(&masked), "masking twice changes nothing: {masked}");
    }
}

#[test]
fn what_only_looks_like_a_secret_is_left_alone() {
    for text in [
        "pytest tests/test_task_queue.py::test_token_expiry",
        "pytest tests/sk_learn_adapter_checks.py",
        "cargo test token::parse_header",
        "API_TOKEN=$CI_TOKEN make test",
        "SECRET_KEY=test MAX_TOKENS=500000 TOKENIZERS_PARALLELISM=false pytest",
        "assert token == expected_value",
        "Fix basic authentication-header parsing",
        "http://localhost:8080/a@b",
    ] {
        assert_eq!(Redactor::default().text(text), text);
    }
}

#[test]
fn json_is_masked_at_every_depth_and_the_audit_key_is_known() {
    let key = Key::new("correct horse battery").unwrap();
    let mut value =
        json!({"a": ["token=abc123xyz", {"apiKey": "x"}], "b": "correct horse battery!"});
    Redactor::new(Some(&key)).json(&mut value);
    assert_eq!(
        value,
        json!({"a": ["token=[redacted]", {"apiKey": "[redacted]"}], "b": "[redacted]!"})
    );
}
