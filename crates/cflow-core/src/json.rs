//! Reading the JSON values that pass through a flow.

use serde::de::DeserializeOwned;

/// Reads `text` and loses no digit: an integer beyond 64 bits, which would be rounded, becomes a string.
pub fn parse_json<T: DeserializeOwned>(text: &str) -> serde_json::Result<T> {
    // First as it is, so that a fault is placed rightly, and the scan below sees only JSON.
    let value = serde_json::from_str(text)?;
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
                    quoted += &format!("{}\"{number}\"", &text[copied..at]);
                    copied = at + length;
                }
            }
            _ => {}
        }
        at += length;
    }
    if copied == 0 { Ok(value) } else { serde_json::from_str(&(quoted + &text[copied..])) }
}

fn is_oversized_integer(number: &str) -> bool {
    !number.contains(['.', 'e', 'E'])
        && number.parse::<i64>().is_err()
        && number.parse::<u64>().is_err()
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    #[test]
    fn no_digit_of_an_integer_is_lost() {
        for (text, expected) in [
            ("18446744073709551615", "18446744073709551615"),
            ("[18446744073709551616,1.5]", r#"["18446744073709551616",1.5]"#),
            (r#"{"é":-9223372036854775809}"#, r#"{"é":"-9223372036854775809"}"#),
            (r#"["\" 18446744073709551616 \\",true]"#, r#"["\" 18446744073709551616 \\",true]"#),
            ("0.100000000000000000000000", "0.1"),
        ] {
            assert_eq!(parse_json::<Value>(text).unwrap().to_string(), expected);
        }
    }
}
