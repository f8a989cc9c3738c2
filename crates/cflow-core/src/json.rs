//! Reading and printing the JSON values that pass through a flow.
//!
//! A `Value` would round an integer beyond 64 bits, so inside cflow one is `{"$integer": "DIGITS"}`.
//! serde_json's `arbitrary_precision` would do, but it changes how every crate of a program reads
//! numbers, and breaks some.

use std::borrow::Cow;
use std::fmt;

use serde::de::DeserializeOwned;
use serde::{Serialize, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;

const LARGE_INTEGER: &str = "$integer";

/// Reads `text` and loses no digit of an integer.
pub fn parse_json<T: DeserializeOwned>(text: &str) -> serde_json::Result<T> {
    // First as it is, so that a fault is placed rightly, and the scan below sees only JSON.
    serde_json::from_str::<serde::de::IgnoredAny>(text)?;
    let (mut quoted, mut copied) = (String::new(), 0);
    let (mut is_in_string, mut at) = (false, 0);
    while let Some(&byte) = text.as_bytes().get(at) {
        let mut length = 1;
        match byte {
            b'"' => is_in_string = !is_in_string,
            b'\\' => length = 2,
            b'-' | b'0'..=b'9' if !is_in_string => {
                length =
                    text[at..].bytes().take_while(|it| b"+-.eE0123456789".contains(it)).count();
                let number = &text[at..at + length];
                if is_oversized_integer(number) {
                    quoted += &format!(r#"{}{{"{LARGE_INTEGER}":"{number}"}}"#, &text[copied..at]);
                    copied = at + length;
                }
            }
            _ => {}
        }
        at += length;
    }
    serde_json::from_str(&(quoted + &text[copied..]))
}

fn is_oversized_integer(number: &str) -> bool {
    let digits = number.strip_prefix('-').unwrap_or(number);
    digits.starts_with(|first| ('1'..='9').contains(&first))
        && digits.bytes().all(|byte| byte.is_ascii_digit())
        && number.parse::<i64>().is_err()
        && number.parse::<u64>().is_err()
}

/// The digits of `value`, if it stands for an integer beyond 64 bits.
pub fn large_integer(value: &Value) -> Option<&str> {
    let only = value.as_object().filter(|fields| fields.len() == 1)?;
    only.get(LARGE_INTEGER)?.as_str().filter(|digits| is_oversized_integer(digits))
}

/// Prints a value as JSON, with `{:#}` indented, and each large integer as the number that it was.
pub struct Exact<'a>(pub &'a Value);

impl Serialize for Exact<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        if let Some(digits) = large_integer(self.0) {
            return RawValue::from_string(digits.into())
                .map_err(serde::ser::Error::custom)?
                .serialize(out);
        }
        match self.0 {
            Value::Array(items) => out.collect_seq(items.iter().map(Exact)),
            Value::Object(fields) => {
                out.collect_map(fields.iter().map(|(key, it)| (key, Exact(it))))
            }
            plain => plain.serialize(out),
        }
    }
}

impl fmt::Display for Exact<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let to_text =
            if f.alternate() { serde_json::to_string_pretty } else { serde_json::to_string };
        f.write_str(&to_text(self).map_err(|_| fmt::Error)?)
    }
}

/// `value` with the nearest float for each large integer, so that a schema sees a number there.
pub fn rounded(value: &Value) -> Cow<'_, Value> {
    if !has_large_integer(value) {
        return Cow::Borrowed(value);
    }
    let mut copy = value.clone();
    round(&mut copy);
    Cow::Owned(copy)
}

fn has_large_integer(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_large_integer),
        Value::Object(fields) => {
            large_integer(value).is_some() || fields.values().any(has_large_integer)
        }
        _ => false,
    }
}

fn round(value: &mut Value) {
    if let Some(digits) = large_integer(value) {
        *value =
            digits.parse::<f64>().map_or(Value::Null, |it| it.clamp(f64::MIN, f64::MAX).into());
    }
    match value {
        Value::Array(items) => items.iter_mut().for_each(round),
        Value::Object(fields) => fields.values_mut().for_each(round),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_integer_of_any_size_is_printed_as_it_was_read() {
        let huge = "9".repeat(400);
        for text in [
            "18446744073709551615",
            "[18446744073709551616,1.5]",
            r#"{"é":-9223372036854775809}"#,
            r#"["\" 18446744073709551616 \\","18446744073709551616"]"#,
            r#"[{"$integer":"7"},{"$integer":"018446744073709551616"}]"#,
            &huge,
        ] {
            assert_eq!(Exact(&parse_json(text).unwrap()).to_string(), text);
        }
        let large = parse_json(&format!("[18446744073709551616, {huge}]")).unwrap();
        assert_eq!(*rounded(&large), serde_json::json!([2_f64.powi(64), f64::MAX]));
    }
}
