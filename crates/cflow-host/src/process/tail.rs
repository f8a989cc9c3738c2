//! What a process prints, within a fixed size however much that is, and readable while it runs.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bstr::ByteSlice;

/// The end of a stream, and perhaps its start. Clones share it.
#[derive(Clone, Debug)]
pub struct Tail(Arc<Mutex<Kept>>);

#[derive(Clone, Debug, Default)]
struct Kept {
    start: Vec<u8>,
    start_limit: usize,
    end: VecDeque<u8>,
    end_limit: usize,
    /// How many bytes lay between the two.
    dropped: usize,
}

impl Default for Tail {
    fn default() -> Self {
        Self::keeping(0, 8 << 10)
    }
}

impl Tail {
    /// For a check, whose first lines may say why it failed.
    pub(super) fn with_start() -> Self {
        Self::keeping(8 << 10, 24 << 10)
    }

    /// For output that is [taken](Self::take_lines) as it comes.
    pub fn to_follow() -> Self {
        Self::keeping(0, 1 << 20)
    }

    fn keeping(start_limit: usize, end_limit: usize) -> Self {
        Self(Arc::new(Mutex::new(Kept { start_limit, end_limit, ..Kept::default() })))
    }

    pub(super) fn push(&self, bytes: &[u8]) {
        let mut kept = self.kept();
        let (start, end) = bytes.split_at(bytes.len().min(kept.start_limit - kept.start.len()));
        kept.start.extend_from_slice(start);
        kept.end.extend(end);
        let excess = kept.end.len().saturating_sub(kept.end_limit);
        kept.end.drain(..excess);
        kept.dropped += excess;
    }

    /// The text of a stream that has ended.
    pub(super) fn text(&self) -> String {
        printed_text(&self.bytes())
    }

    /// Finishes the last line of a stream that has ended.
    pub fn end_line(&self) {
        let is_open = self.kept().end.back().is_some_and(|byte| !b"\r\n".contains(byte));
        if is_open {
            self.push(b"\n");
        }
    }

    /// Takes out the lines that are finished. Part of a line may hold half a secret, which redaction
    /// would miss.
    pub fn take_lines(&self) -> String {
        let mut kept = self.kept();
        let Some(last) = kept.end.iter().rposition(|byte| b"\r\n".contains(byte)) else {
            return String::new();
        };
        let lines = Vec::from_iter(kept.end.drain(..=last));
        match std::mem::take(&mut kept.dropped) {
            0 => printed_text(&lines),
            dropped => {
                let cut = lines.find_byteset(b"\r\n").unwrap_or(last);
                format!("[{} bytes left out]{}", dropped + cut, printed_text(&lines[cut..]))
            }
        }
    }

    fn bytes(&self) -> Vec<u8> {
        let Kept { mut start, end, dropped, .. } = self.kept().clone();
        let end = Vec::from(end);
        if dropped == 0 {
            return [start, end].concat();
        }
        // Cutting at a space leaves no half of a character, nor of a secret that redaction would miss.
        let resume = end.find_byte(b'\n').or_else(|| end.find_byte(b' ')).unwrap_or(end.len());
        if !start.is_empty() {
            let cut = start.rfind_byteset(b" \n").unwrap_or(0);
            let left_out = start.len() - cut + dropped + resume;
            start.truncate(cut);
            start.extend(format!("\n[{left_out} bytes left out]").bytes());
        }
        [&start, &end[resume..]].concat()
    }

    fn kept(&self) -> MutexGuard<'_, Kept> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// What a process printed, as text without colour codes.
pub fn printed_text(bytes: &[u8]) -> String {
    anstream::adapter::strip_str(&cflow_core::decode(bytes)).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neither_a_cut_first_line_nor_an_unfinished_last_one_is_shown() {
        let tail = Tail::default();
        tail.push(&[b'x'; 20_000]);
        tail.push(b"\none\ntw");
        assert_eq!(tail.text(), "\none\ntw");
        assert_eq!(tail.take_lines(), "[20000 bytes left out]\none\n");
        tail.push(b"o\n");
        assert_eq!([tail.take_lines(), tail.take_lines()], ["two\n", ""]);
    }

    #[test]
    fn a_long_stream_keeps_its_start_and_its_end() {
        let tail = Tail::with_start();
        tail.push(format!("first\n{}last\n", "middle\n".repeat(100_000)).as_bytes());
        let text = tail.text();
        assert!(text.starts_with("first\n") && text.ends_with("middle\nlast\n"));
        assert!(text.contains("bytes left out]\n") && text.len() < 33_000);
    }

    #[test]
    fn colour_codes_go_and_bytes_that_are_no_text_do_no_harm() {
        assert_eq!(printed_text(b"\x1b[31m\xE5\xA4\xB1\x1b[0m\n\xB2 ok\n"), "失\n\u{FFFD} ok\n");
    }
}
