//! The start and the end of a stream, however long it is, as text.

use std::collections::VecDeque;
use std::io::Read;
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::Duration;

use bstr::ByteSlice;
use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};

const HEAD_BYTES: usize = 8 << 10;
const TAIL_BYTES: usize = 24 << 10;
/// A process that left the group may hold the pipe open for ever.
const DRAIN_WAIT: Duration = Duration::from_millis(500);

#[derive(Default)]
struct Kept {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    dropped: u64,
}

pub(super) struct Capture {
    kept: Arc<Mutex<Kept>>,
    drained: mpsc::Receiver<()>,
}

impl Capture {
    pub(super) fn start(stream: Option<impl Read + Send + 'static>) -> Self {
        let kept = Arc::new(Mutex::new(Kept::default()));
        let (done, drained) = mpsc::channel();
        if let Some(mut stream) = stream {
            let mut sink = Sink(Arc::clone(&kept));
            std::thread::spawn(move || {
                let _ = std::io::copy(
                    &mut std::io::BufReader::with_capacity(64 << 10, &mut stream),
                    &mut sink,
                );
                done.send(())
            });
        }
        Self { kept, drained }
    }

    pub(super) fn finish(self) -> String {
        let _ = self.drained.recv_timeout(DRAIN_WAIT);
        let Kept { mut head, tail, dropped } =
            std::mem::take(&mut *self.kept.lock().unwrap_or_else(PoisonError::into_inner));
        let tail = Vec::from(tail);
        if dropped == 0 {
            return decode(&[head, tail].concat());
        }
        // Cutting at a space leaves no half of a character, nor of a secret that redaction would miss.
        let end = head.rfind_byteset(b" \n").unwrap_or(0);
        let start = tail.find_byte(b'\n').or_else(|| tail.find_byte(b' ')).unwrap_or(tail.len());
        let dropped = dropped + (head.len() - end + start) as u64;
        head.truncate(end);
        decode(
            &[&head, format!("\n[{dropped} bytes left out]").as_bytes(), &tail[start..]].concat(),
        )
    }
}

struct Sink(Arc<Mutex<Kept>>);

impl std::io::Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let (head, tail) = bytes.split_at(bytes.len().min(HEAD_BYTES - kept.head.len()));
        kept.head.extend_from_slice(head);
        kept.tail.extend(tail);
        let excess = kept.tail.len().saturating_sub(TAIL_BYTES);
        kept.tail.drain(..excess);
        kept.dropped += excess as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// Text without colour codes. A runner prints UTF-8 while its tests may not, so each line that is
/// not UTF-8 is read in the encoding that those lines together suggest.
#[cfg_attr(not(feature = "steps"), expect(unreachable_pub))]
pub fn decode(bytes: &[u8]) -> String {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    for line in bytes.lines_with_terminator().filter(|line| !line.is_utf8()) {
        detector.feed(line, false);
    }
    // A line or two is too little to tell GBK from the others without this hint.
    let encoding = detector.guess(Some(b"cn"), Utf8Detection::Deny);
    let decode = |line| {
        <[u8]>::to_str(line)
            .map_or_else(|_| encoding.decode_without_bom_handling(line).0, Into::into)
    };
    anstream::adapter::strip_str(&bytes.lines_with_terminator().map(decode).collect::<String>())
        .to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gbk_lines_and_colour_codes_read_as_text() {
        assert_eq!(
            decode(b"\x1b[31m\xE5\xA4\xB1\x1b[0m\n\xB2\xE2\xCA\xD4\xCA\xA7\xB0\xDC\n"),
            "失\n测试失败\n"
        );
    }

    #[test]
    fn a_long_stream_keeps_its_start_and_its_end() {
        let stream = format!("first\n{}last\n", "middle\n".repeat(100_000));
        let text = Capture::start(Some(std::io::Cursor::new(stream))).finish();
        assert!(
            text.starts_with("first\n")
                && text.ends_with("middle\nlast\n")
                && text.contains("bytes left out")
        );
        assert!(text.len() < HEAD_BYTES + TAIL_BYTES + 100);
    }
}
