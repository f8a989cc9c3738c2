//! The anchor: a card must quote something that the user really said.

use cflow_core::{Code, Finding};

use super::Surroundings;

/// Six letters, or four Chinese characters.
const MIN_WEIGHT: usize = 12;
/// A whole message may be a little shorter, since there is no more of it to quote.
const MIN_WEIGHT_OF_WHOLE: usize = 9;

pub(super) fn check(quote: &str, around: &Surroundings) -> Option<Finding> {
    let Surroundings { messages, redactor, .. } = around;
    // Stored messages are redacted, so both sides are compared that way.
    let fold = |text: &str| redactor.text(text).split_whitespace().collect::<Vec<_>>().join(" ");
    let quote = fold(quote);
    let messages: Vec<_> = messages.iter().map(|message| fold(message)).collect();
    let needed = if messages.contains(&quote) { MIN_WEIGHT_OF_WHOLE } else { MIN_WEIGHT };
    if weight(&quote) < needed {
        return Some(Finding::new(
            Code::QuoteTooShort,
            "quote",
            "A few characters would match almost any message.",
            "Quote the sentence in which the user asks for this work.",
        ));
    }
    if messages.iter().any(|message| message.contains(&quote)) {
        return None;
    }
    let (message, next) = if around.is_from_hook {
        (
            "It is in none of the prompts that the host's hook recorded here, and only those count.",
            "Copy the user's words exactly, from one prompt.",
        )
    } else if messages.is_empty() {
        ("No message of the user is known.", "Record their request with `flow_add_user_msg`.")
    } else {
        ("It is in none of the user's messages.", "Copy their words exactly, from one message.")
    };
    Some(Finding::new(Code::QuoteNotFound, "quote", message, next))
}

fn weight(text: &str) -> usize {
    let letters = text.chars().filter(|c| c.is_alphanumeric());
    letters.map(|c| if c >= '\u{2E80}' { 3 } else { 2 }).sum()
}
