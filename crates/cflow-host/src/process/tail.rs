//! The last lines of what a process prints, readable while it runs.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::output::decode;

const KEPT_BYTES: usize = 8 << 10;

/// The end of a stream. Clones share it.
#[derive(Clone, Debug, Default)]
pub struct Tail(Arc<Mutex<VecDeque<u8>>>);

impl Tail {
    pub(super) fn push(&self, bytes: &[u8]) {
        let mut kept = self.kept();
        kept.extend(&bytes[bytes.len().saturating_sub(KEPT_BYTES)..]);
        let excess = kept.len().saturating_sub(KEPT_BYTES);
        kept.drain(..excess);
    }

    /// The text of a stream that has ended.
    pub(super) fn text(&self) -> String {
        decode(&self.after_the_cut()).trim().to_owned()
    }

    /// The lines that are finished. Part of a line may hold half a secret, which redaction would miss.
    pub fn whole_lines(&self) -> String {
        let bytes = self.after_the_cut();
        let end = bytes.iter().rposition(|byte| b"\r\n".contains(byte)).unwrap_or(0);
        decode(&bytes[..end]).trim().to_owned()
    }

    /// What is kept, without a first line that has lost its start.
    fn after_the_cut(&self) -> Vec<u8> {
        let mut bytes = Vec::from(self.kept().clone());
        if bytes.len() == KEPT_BYTES {
            let start = bytes.iter().position(|byte| *byte == b'\n').unwrap_or(0);
            bytes.drain(..start);
        }
        bytes
    }

    fn kept(&self) -> MutexGuard<'_, VecDeque<u8>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neither_a_cut_first_line_nor_an_unfinished_last_one_is_shown() {
        let tail = Tail::default();
        tail.push(&[b'x'; 2 * KEPT_BYTES]);
        tail.push(b"\none\ntw");
        assert_eq!((&*tail.whole_lines(), &*tail.text()), ("one", "one\ntw"));
    }
}
