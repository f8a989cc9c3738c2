//! Numbers and lists, as they stand in an English message.

use std::fmt;

use serde::Serialize;

const MAX_NAMED: usize = 10;

/// `1 path`, or `2 paths`.
#[doc(hidden)]
pub fn counted(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The first few of some things, and how many more there are: for a message, and for its field.
#[doc(hidden)]
#[derive(Clone, Debug, Serialize)]
pub struct Few {
    first: Vec<String>,
    more: usize,
}

impl Few {
    /// Names at most ten of `items`.
    pub fn of(items: impl IntoIterator<Item: ToString>) -> Self {
        let mut items = items.into_iter();
        let first = items.by_ref().take(MAX_NAMED).map(|item| item.to_string()).collect();
        Self { first, more: items.count() }
    }
}

impl fmt::Display for Few {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.first.join(", "))?;
        if self.more > 0 {
            write!(f, " and {} more", self.more)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_long_list_is_cut_alike_in_the_message_and_in_the_field() {
        assert_eq!(Few::of(1..=2).to_string(), "1, 2");
        assert!(Few::of(1..=12).to_string().ends_with("9, 10 and 2 more"));
        let field = json!(Few::of(1..=12));
        assert_eq!((&field["first"][9], &field["more"]), (&json!("10"), &json!(2)));
    }
}
