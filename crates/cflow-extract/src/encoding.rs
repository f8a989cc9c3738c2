//! Text files as people save them: in any of the usual encodings, with any line ending.

use cflow_core::{Code, Error, Result};
use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::text::Writer;
use crate::{Format, mislabelled};

const SNIFFED_BYTES: usize = 4096;
const GUESSED_FROM_BYTES: usize = 1 << 20;
const BINARY_STARTS: [&[u8]; 6] =
    [b"%PDF-", b"PK\x03\x04", b"\xD0\xCF\x11\xE0", b"\x89PNG", b"\xFF\xD8\xFF", b"{\\rtf"];

/// A byte order mark comes first, then the `named` encoding, then what the bytes show.
pub(crate) fn decode(
    bytes: &[u8],
    format: Format,
    named: Option<&str>,
    writer: &mut Writer,
) -> Result<String> {
    if BINARY_STARTS.iter().any(|start| bytes.starts_with(start)) {
        return Err(mislabelled("it is a PDF, an Office or RTF file, an archive or a picture"));
    }
    let named = named.map(|label| {
        Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| invalid(label))
    });
    let (encoding, bytes) = match (Encoding::for_bom(bytes), named.transpose()?) {
        (Some((encoding, mark)), _) => (encoding, &bytes[mark..]),
        (None, Some(encoding)) => (encoding, bytes),
        (None, None) => (detect(bytes, format, writer), bytes),
    };
    let text = encoding
        .decode_without_bom_handling_and_without_replacement(bytes)
        .ok_or_else(|| invalid(encoding.name()))?;
    // DOS ends a file with Ctrl-Z.
    let text = text.trim_end_matches(['\u{1A}', '\0']);
    let controls =
        text.chars().filter(|c| c.is_control() && !c.is_whitespace() && *c != '\u{1B}').count();
    if text.contains('\0') || controls * 50 > text.len() {
        return Err(mislabelled("it is binary data, or text whose encoding must be named"));
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

fn detect(bytes: &[u8], format: Format, writer: &mut Writer) -> &'static Encoding {
    let start = &bytes[..bytes.len().min(SNIFFED_BYTES)];
    let (sound, broken) = bytes.utf8_chunks().fold((0, 0), |(sound, broken), chunk| {
        (
            sound + chunk.valid().chars().filter(|c| !c.is_ascii()).count(),
            broken + usize::from(!chunk.invalid().is_empty()),
        )
    });
    if let Some(utf16) = unmarked_utf16(start) {
        return utf16;
    } else if broken * 8 <= sound {
        // UTF-8 with a damaged byte is refused, since in any other encoding all of it is garbage.
        return UTF_8;
    } else if let Some(declared) =
        declared(start).filter(|_| matches!(format, Format::Html | Format::Xml))
    {
        return declared;
    }
    let encoding = guess(&bytes[..bytes.len().min(GUESSED_FROM_BYTES)]);
    writer.warn(format!(
        "The file is not UTF-8, and was read as {}. If that looks wrong, name its encoding.",
        encoding.name()
    ));
    encoding
}

/// Latin UTF-16 is half zeros. Other scripts show by their blanks and their ranges of letters. A
/// stray zero in other text shows neither.
fn unmarked_utf16(start: &[u8]) -> Option<&'static Encoding> {
    let zeros = |offset| start.iter().skip(offset).step_by(2).filter(|byte| **byte == 0).count();
    let (even, odd) = (zeros(0), zeros(1));
    if even.max(odd) * 3 > start.len() && even.max(odd) > 4 * even.min(odd) {
        return Some(if odd > even { UTF_16LE } else { UTF_16BE });
    }
    let is_stray = |c: char| c.is_control() && !c.is_whitespace() && c != '\0';
    if str::from_utf8(start).is_ok_and(|text| !text.contains(is_stray))
        && (even + odd) * 6 < start.len()
    {
        return None;
    }
    let blanks = |read: fn([u8; 2]) -> u16| {
        let units = || start.as_chunks().0.iter().map(|pair| read(*pair));
        let is_usual = |unit: &u16| matches!(unit, 0x09..=0x0D | 0x20..=0x7E | 0xA0..=0xEFF | 0x1E00..=0x30FF | 0x4E00..=0x9FFF | 0xAC00..=0xDFFF | 0xFE00..=0xFFEF);
        let is_text = units().filter(is_usual).count() * 20 >= units().count() * 19;
        units().filter(|unit| is_text && matches!(unit, 0x0A | 0x0D | 0x20)).count()
    };
    match (blanks(u16::from_le_bytes), blanks(u16::from_be_bytes)) {
        (0, 0) => None,
        (little, big) => Some(if little >= big { UTF_16LE } else { UTF_16BE }),
    }
}

/// The legacy encoding that a page or an XML file names. Programs that save it anew leave "UTF-8".
fn declared(start: &[u8]) -> Option<&'static Encoding> {
    let start = String::from_utf8_lossy(start).to_ascii_lowercase();
    let (_, rest) = start.split_once("charset=").or_else(|| start.split_once("encoding="))?;
    let label =
        rest.trim_start_matches(['"', '\'']).split(['"', '\'', ' ', '>', ';', '/']).next()?;
    Encoding::for_label_no_replacement(label.as_bytes())
        .filter(|it| ![UTF_8, UTF_16LE, UTF_16BE].contains(it))
}

/// A few words are too little for the detector alone. Accents stand singly among plain letters,
/// and Chinese and Japanese come in runs.
fn guess(bytes: &[u8]) -> &'static Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, bytes.len() < GUESSED_FROM_BYTES);
    let (first, chinese) = (
        detector.guess(None, Utf8Detection::Deny),
        detector.guess(Some(b"cn"), Utf8Detection::Deny),
    );
    let high = bytes.iter().filter(|byte| !byte.is_ascii()).count();
    let runs = bytes.split(u8::is_ascii).filter(|run| !run.is_empty()).count();
    match first.is_single_byte() {
        true if high < 200 && high >= 2 * runs && !chinese.is_single_byte() => chinese,
        true if high < 20 && high < 2 * runs => WINDOWS_1252,
        _ => first,
    }
}

fn invalid(encoding: &str) -> Error {
    let next = "Name its encoding, such as `gb18030`, or save it as UTF-8.";
    Error::new(
        Code::InvalidEncoding,
        "document",
        format!("The file cannot be read as {encoding}."),
        next,
    )
}
