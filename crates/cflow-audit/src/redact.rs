//! Masks secrets in text, and leaves the rest of the text as it is.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use cflow_core::Finding;
use regex::bytes::{Regex, RegexBuilder};
use serde_json::{Map, Value};

use crate::Key;

/// What stands where a secret stood.
const MASK: &str = "[redacted]";

/// The ends of names whose values are secrets. `MAX_TOKENS` and `test_token.py` are not.
const SECRET_NAME: &str = "(?:password|passwd|passphrase|pwd|secret|token|credentials?\
    |(?:api|access|secret|private|audit|auth|signing)[_-]?key)";
const NAME_CUES: &[&str] = &["pass", "pwd", "secret", "token", "credential", "key"];

/// Values that tests and examples use in place of a secret.
const STAND_INS: [&str; 14] = [
    "changeme",
    "dummy",
    "example",
    "fake",
    "false",
    "none",
    "null",
    "password",
    "placeholder",
    "secret",
    "test",
    "testing",
    "token",
    "true",
];

/// How sure a pattern is that what it caught is a secret.
#[derive(Clone, Copy)]
enum Catch {
    Always,
    /// Ordinary names have this shape too, but seldom a digit.
    WithDigit,
    /// The value of a secret's name, unless it is a variable, a path or a stand-in.
    Literal,
}

/// A pattern, compiled only once a text could match it: a hook's process has no time for the rest.
struct Pattern {
    /// Whatever it matches holds one of these, in lower case.
    cues: &'static [&'static str],
    source: String,
    compiled: OnceLock<Regex>,
}

/// In each pattern, the group that matched is the secret.
static PATTERNS: LazyLock<[(Pattern, Catch); 9]> = LazyLock::new(|| {
    let value = r#"(?:"([^"\n]+)"|'([^'\n]+)'|([^\s"'=:,;&|<>(){}\[\]][^\s"',;&|<>(){}]*))"#;
    let key_block =
        r"(?s)(-----BEGIN [A-Z ]*PRIVATE KEY.*?(?:-----END [A-Z ]*PRIVATE KEY[A-Z ]*-----|\z))";
    let known_token = r"\b((?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|[sr]k_(?:live|test)_|sk-(?:ant|proj)-|AIza)[\w-]{8,}|(?:AKIA|ASIA)[0-9A-Z]{16}|sk-[A-Za-z0-9]{20,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)";
    let known_starts = &[
        "ghp_",
        "gho_",
        "ghu_",
        "ghs_",
        "ghr_",
        "github_pat_",
        "glpat-",
        "xox",
        "k_live_",
        "k_test_",
        "sk-",
        "aiza",
        "akia",
        "asia",
        "eyj",
    ];
    let likely_token = r"\b(sk[-_][\w-]{16,}|(?:npm|hf)_[A-Za-z0-9]{30,})";
    let scheme = r"(?i)\b(?:bearer|basic) +([\w.~+/-]{12,}=*)";
    let header = r#"(?i)authorization["']?[:=] *["']?[a-z]+ +([^\s"']+)"#;
    let assignment = format!(r#"(?i){SECRET_NAME}["']?[ \t]*[:=][ \t]*{value}"#);
    let flag = format!(r"(?i)--[\w-]*{SECRET_NAME}[ \t]+{value}");
    let chinese = r"(?u:密码|密钥|口令|令牌)(?u:[:：=是为]) *([!-~]+)";
    [
        (Pattern::new(&["-----begin"], key_block), Catch::Always),
        (Pattern::new(known_starts, known_token), Catch::Always),
        (Pattern::new(&["sk-", "sk_", "npm_", "hf_"], likely_token), Catch::WithDigit),
        (Pattern::new(&["bearer", "basic"], scheme), Catch::WithDigit),
        (Pattern::new(&["authorization"], header), Catch::Literal),
        (Pattern::new(&["://"], r"://[^\s/:@]*:([^\s/@]+)@"), Catch::Literal),
        (Pattern::new(NAME_CUES, &assignment), Catch::Literal),
        (Pattern::new(NAME_CUES, &flag), Catch::Literal),
        (Pattern::new(&["密码", "密钥", "口令", "令牌"], chinese), Catch::Literal),
    ]
});

static SECRET_FIELD: LazyLock<Pattern> =
    LazyLock::new(|| Pattern::new(NAME_CUES, &format!(r"(?i)^[\w.-]*{SECRET_NAME}$")));

impl Pattern {
    fn new(cues: &'static [&'static str], source: &str) -> Self {
        Self { cues, source: source.to_owned(), compiled: OnceLock::new() }
    }

    /// The regex, unless the text whose lower case is `lowered` cannot match it.
    fn for_text(&self, lowered: &str) -> Option<&Regex> {
        self.cues.iter().any(|cue| lowered.contains(cue)).then(|| self.regex())
    }

    fn regex(&self) -> &Regex {
        let compile = || RegexBuilder::new(&self.source).unicode(false).build();
        self.compiled.get_or_init(|| compile().expect("the built-in patterns are valid"))
    }
}

impl Catch {
    fn takes(self, caught: &str) -> bool {
        match self {
            Self::Always => true,
            Self::WithDigit => caught.contains(|c: char| c.is_ascii_digit()),
            Self::Literal => {
                caught.len() >= 5
                    && !caught.starts_with(['$', '%', '/', '~', '-', '`'])
                    && caught != MASK
                    && !STAND_INS.iter().any(|word| caught.eq_ignore_ascii_case(word))
            }
        }
    }
}

/// Finds well-known token shapes, credentials that are named as such, and the audit key.
#[derive(Clone, Debug, Default)]
pub struct Redactor {
    key: Option<Key>,
}

impl Redactor {
    /// A redactor that also knows the audit key by its text.
    pub fn new(key: Option<&Key>) -> Self {
        Self { key: key.cloned() }
    }

    /// Whether `text` holds a secret.
    pub fn finds_secret(&self, text: &str) -> bool {
        !self.secrets(text).is_empty()
    }

    /// Whether a line of a project's file holds a secret that may well be real. Source is full of
    /// names such as `token`, so what they are given must look random. With `only_known_tokens`, it
    /// must also have a provider's shape.
    pub fn finds_live_secret(&self, line: &str, only_known_tokens: bool) -> bool {
        self.caught(line).into_iter().any(|(at, catch)| {
            let secret = &line[at];
            let is_made_up = ["example", "dummy", "fake", "xxxx", "1234", "abcd", "_test_", "your"]
                .iter()
                .any(|word| secret.to_ascii_lowercase().contains(word));
            let is_word = secret.chars().all(|c| c.is_ascii_alphanumeric() || "-_+/=".contains(c));
            let digits = secret.chars().filter(char::is_ascii_digit).count();
            let is_random = is_word && secret.len() >= 16 && (3..secret.len()).contains(&digits);
            match catch {
                _ if is_made_up => false,
                // Tests of TLS and of logins have keys and signed tokens of their own.
                Catch::Always if secret.starts_with("-----") => {
                    !only_known_tokens && (line.trim() == secret.trim() || secret.len() > 100)
                }
                Catch::Always if secret.starts_with("eyJ") => !only_known_tokens,
                Catch::Always => secret.len() >= 20 && digits > 0,
                _ => is_random && !only_known_tokens,
            }
        })
    }

    /// `text`, with each secret replaced by `[redacted]`.
    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut secrets = self.secrets(text);
        if secrets.is_empty() {
            return Cow::Borrowed(text);
        }
        secrets.sort_by_key(|secret| secret.start);
        let mut masked = String::new();
        let mut done = 0;
        for secret in secrets {
            if secret.start >= done {
                masked.push_str(&text[done..secret.start]);
                masked.push_str(MASK);
            }
            done = done.max(secret.end);
        }
        Cow::Owned(masked + &text[done..])
    }

    /// Masks every string in `value`, and the whole of a string whose field names it a secret.
    pub fn json(&self, value: &mut Value) {
        match value {
            Value::String(text) => {
                if let Cow::Owned(masked) = self.text(text) {
                    *text = masked;
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.json(item)),
            Value::Object(fields) => {
                let redact = |(name, mut field): (String, Value)| {
                    let secret_name = SECRET_FIELD.for_text(&name.to_ascii_lowercase());
                    if field.is_string()
                        && secret_name.is_some_and(|it| it.is_match(name.as_bytes()))
                    {
                        field = MASK.into();
                    }
                    self.json(&mut field);
                    (self.text(&name).into_owned(), field)
                };
                *fields = std::mem::take(fields).into_iter().map(redact).collect();
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }

    /// Masks the message of `finding`, and the fields that repeat it.
    pub fn finding(&self, finding: &mut Finding) {
        finding.message = self.text(&finding.message).into_owned();
        self.fields(finding.fields.as_deref_mut());
    }

    /// Masks the values of a finding's or an error's fields. Their names are cflow's own.
    pub fn fields(&self, fields: Option<&mut Map<String, Value>>) {
        for value in fields.into_iter().flat_map(Map::values_mut) {
            self.json(value);
        }
    }

    fn secrets(&self, text: &str) -> Vec<Range<usize>> {
        self.caught(text).into_iter().map(|(at, _)| at).collect()
    }

    fn caught(&self, text: &str) -> Vec<(Range<usize>, Catch)> {
        let mut found = Vec::new();
        if let Some(key) = &self.key {
            found.extend(
                text.match_indices(key.secret())
                    .map(|(at, key)| (at..at + key.len(), Catch::Always)),
            );
        }
        let lowered = text.to_ascii_lowercase();
        for (pattern, catch) in PATTERNS.iter() {
            let Some(pattern) = pattern.for_text(&lowered) else { continue };
            let caught = pattern
                .captures_iter(text.as_bytes())
                .filter_map(|groups| Some(groups.iter().skip(1).flatten().next()?.range()));
            let taken = caught.filter(|at| text.get(at.clone()).is_some_and(|it| catch.takes(it)));
            found.extend(taken.map(|at| (at, *catch)));
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::string::bytes_regex;
    use proptest::test_runner::TestRunner;

    use super::*;

    /// A missing cue would let a secret through, so texts are drawn from the patterns themselves.
    #[test]
    fn whatever_a_pattern_matches_holds_one_of_its_cues() {
        for pattern in PATTERNS.iter().map(|(pattern, _)| pattern).chain([&*SECRET_FIELD]) {
            let source =
                pattern.source.replace(r"\b", "").replace(r"|\z", "").replace(r"^[\w", r"[\w");
            let texts = bytes_regex(&format!("(?-u){}", source.trim_end_matches('$'))).unwrap();
            let has_cue = |text: Vec<u8>| {
                prop_assert!(
                    pattern
                        .for_text(&String::from_utf8_lossy(&text).to_ascii_lowercase())
                        .is_some()
                );
                Ok(())
            };
            TestRunner::deterministic().run(&texts, has_cue).unwrap();
        }
    }
}
