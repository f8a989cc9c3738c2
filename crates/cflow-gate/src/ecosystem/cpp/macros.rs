//! Hides from the parser the common macros that it cannot read. Every byte keeps its place, so the
//! tree that results is one of the real text.

use bstr::ByteSlice;

/// Macros that begin a test. With one plain word in their brackets, each reads as a function.
pub(super) const TESTS: [&str; 12] = [
    "SCENARIO",
    "TEMPLATE_TEST_CASE",
    "TEST",
    "TEST_CASE",
    "TEST_CASE_FIXTURE",
    "TEST_CASE_METHOD",
    "TEST_CASE_TEMPLATE",
    "TEST_F",
    "TEST_P",
    "TYPED_TEST",
    "TYPED_TEST_P",
    "BOOST_AUTO_TEST_CASE",
];
/// Macros that begin a part of a test, and read as an `if`.
const SECTIONS: [&str; 9] = [
    "AND_GIVEN",
    "AND_THEN",
    "AND_WHEN",
    "DYNAMIC_SECTION",
    "GIVEN",
    "SECTION",
    "SUBCASE",
    "THEN",
    "WHEN",
];

pub(super) fn masked(source: &[u8]) -> Vec<u8> {
    let mut masked = source.to_vec();
    let mut start = 0;
    for line in source.lines_with_terminator() {
        let indent = line.len() - line.trim_ascii_start().len();
        let at = start + indent;
        let (rest, out) = (&source[at..], &mut masked[at..]);
        let name_end = rest
            .iter()
            .position(|it| !it.is_ascii_uppercase() && !it.is_ascii_digit() && *it != b'_');
        let name = rest[..name_end.unwrap_or(0)].to_str().unwrap_or_default();
        let is_macro = name.len() > 2 && rest[0].is_ascii_uppercase();
        let open = name.len() + usize::from(rest[name.len()..].starts_with(b" ("));
        match closing_bracket(&rest[open..]).filter(|_| is_macro).map(|close| open + close) {
            Some(close) if TESTS.contains(&name) => make_one_word(&mut out[open + 1..close]),
            Some(close) if SECTIONS.contains(&name) => {
                make_one_word(&mut out[..close]);
                out[..3].copy_from_slice(b"if(");
            }
            // As in `EXPORT(int) total(void)`.
            Some(close) if indent == 0 && begins_a_declarator(&rest[close + 1..]) => {
                make_one_word(&mut out[..=close]);
            }
            _ if rest.starts_with(b"#if") => hide_linkage_guard(rest, out),
            _ => {}
        }
        start += line.len();
    }
    masked
}

/// Where the bracket closes with which `text` begins, if that is within a few lines.
fn closing_bracket(text: &[u8]) -> Option<usize> {
    let (mut depth, mut is_quoted) = (0, false);
    for (at, byte) in text.iter().enumerate().take(1000).take_while(|_| text[0] == b'(') {
        match byte {
            b'"' if text[at - 1] != b'\\' => is_quoted = !is_quoted,
            b'(' if !is_quoted => depth += 1,
            b')' if !is_quoted && depth == 1 => return Some(at),
            b')' if !is_quoted => depth -= 1,
            _ => {}
        }
    }
    None
}

fn begins_a_declarator(text: &[u8]) -> bool {
    matches!(text, [b' ', first, ..] if first.is_ascii_alphabetic() || *first == b'_')
}

/// Line ends stay, so that each line keeps its number. A comma joins what follows one.
fn make_one_word(text: &mut [u8]) {
    for line in text.split_mut(|byte| *byte == b'\n').enumerate() {
        match line {
            (1.., [first, rest @ ..]) if !rest.is_empty() => {
                *first = b',';
                rest.fill(b'x');
            }
            (_, whole) => whole.fill(b'x'),
        }
    }
}

/// `#ifdef __cplusplus` around one half of `extern "C" { … }` becomes a comment.
fn hide_linkage_guard(text: &[u8], out: &mut [u8]) {
    let Some(end) = text[..text.len().min(100)].find("#endif") else { return };
    let Some((head, inside)) = text[..end].split_once_str("\n") else { return };
    let inside = inside.trim_ascii();
    let is_half =
        inside.starts_with(b"}") || (inside.starts_with(b"extern \"C\"") && inside.ends_with(b"{"));
    if head.contains_str("__cplusplus") && is_half {
        let guard = &mut out[..end + "#endif".len()];
        make_one_word(guard);
        let last = guard.len() - 2;
        guard[..2].copy_from_slice(b"/*");
        guard[last..].copy_from_slice(b"*/");
    }
}
