//! Literal values, and how likely one is to be an example that somebody made up.

use tree_sitter::Node;

use crate::source::{Literal, Outline, text};

/// In lower case, words of which people make examples.
const PLACEHOLDERS: [&str; 12] = [
    "abc", "alice", "bob", "example", "foo", "hello", "jane", "john", "lorem", "qwerty", "world",
    "xyz",
];

const WELL_KNOWN: [&str; 3] = ["0.0.0.0", "127.0.0.1", "255.255.255.255"];

/// A literal, in a form that is the same however it was written. A number has no sign.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Value {
    Boolean,
    Number(String),
    Text(String),
}

/// How little a program would have to say of a value, least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Oddity {
    /// An edge such as 0, a name such as `json`, or a status such as 404.
    Meaningful,
    /// It may be either.
    Plain,
    /// It is an example.
    Odd,
}

impl Value {
    pub(super) fn of(token: Node, outline: &Outline) -> Option<Self> {
        let literal = outline.language.literal(token)?;
        let text = text(token, outline.source());
        Some(match literal {
            Literal::Boolean => Self::Boolean,
            Literal::Text => Self::Text(text),
            _ => Self::number(&text).unwrap_or(Self::Number(text)),
        })
    }

    pub(super) fn number(text: &str) -> Option<Self> {
        // As in `1_000u32`.
        let digits = text.split(['f', 'i', 'u', 'F', 'L', 'U']).next()?.replace('_', "");
        let number: f64 = digits.parse().ok().filter(|it: &f64| it.is_finite())?;
        Some(Self::Number(number.abs().to_string()))
    }

    pub(super) fn is_number(&self) -> bool {
        matches!(self, Self::Number(_))
    }

    /// Whether it is a word, such as the name of a month or of a signal.
    pub(super) fn is_name(&self) -> bool {
        matches!(self, Self::Text(text) if text.starts_with(char::is_alphabetic))
    }

    /// Whether it may be the status of an HTTP response.
    pub(super) fn is_status(&self) -> bool {
        let Self::Number(text) = self else { return false };
        text.parse::<u32>().is_ok_and(|it| (100..600).contains(&it) && it % 100 < 32)
    }

    pub(super) fn oddity(&self) -> Oddity {
        match self {
            Self::Boolean => Oddity::Meaningful,
            Self::Number(text) => match text.parse::<u32>() {
                Ok(0..=2) => Oddity::Meaningful,
                Ok(3..=4) => Oddity::Plain,
                _ => Oddity::Odd,
            },
            Self::Text(text) => oddity_of_text(text),
        }
    }
}

fn oddity_of_text(text: &str) -> Oddity {
    let lower = text.to_lowercase();
    let letters: Vec<_> = lower.chars().collect();
    let is_name = text.chars().all(|c| c.is_alphanumeric() || "-_./:+*".contains(c));
    let stutters =
        letters.windows(3).any(|it| it[0].is_alphanumeric() && it[0] == it[1] && it[1] == it[2]);
    let is_unspeakable = is_name
        && lower.split(|c: char| !c.is_alphabetic() || "aeiouy".contains(c)).any(|it| it.len() > 5);
    let has_placeholder = lower
        .split(|c: char| !c.is_alphabetic())
        .any(|word| word.starts_with("abc") || PLACEHOLDERS.contains(&word));
    // As in `1h30m`, `2023-02-30` and `a=1&b=2`.
    let is_data = letters.len() > 4
        && (letters[0].is_ascii_digit() || !is_name)
        && !text.contains(' ')
        && text.chars().filter(|c| c.is_alphanumeric()).count() > 2;
    if letters.len() <= 2 || WELL_KNOWN.contains(&text) {
        Oddity::Meaningful
    } else if has_placeholder
        || is_data
        || (letters.len() > 3 && stutters)
        || is_unspeakable
        || text.split_whitespace().count() > 3
    {
        Oddity::Odd
    } else if is_name && text.contains(char::is_alphabetic) {
        Oddity::Meaningful
    } else {
        Oddity::Plain
    }
}
