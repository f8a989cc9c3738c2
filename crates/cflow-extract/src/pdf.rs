//! The text layer of a PDF, page by page.

use cflow_core::Result;
use encoding_rs::{GB18030, WINDOWS_1252};
use pdf_oxide::PdfDocument;

use crate::overprint::without_overprints;
use crate::text::Writer;
use crate::{BlockKind, damaged, encrypted, mislabelled, over_limit};

const MAX_PAGES: usize = 20_000;
/// How far from each end of the file its marks may stand.
const MARGIN: usize = 4096;

pub(crate) fn read(bytes: &[u8], writer: &mut Writer) -> Result<()> {
    let has = |stretch: &[u8], mark: &[u8]| stretch.windows(mark.len()).any(|it| it == mark);
    let end = bytes.iter().rposition(|byte| *byte != 0).unwrap_or(0);
    if !has(&bytes[..bytes.len().min(MARGIN)], b"%PDF-") {
        return Err(mislabelled("it is no PDF"));
    } else if !has(&bytes[end.saturating_sub(MARGIN)..], b"%%EOF") {
        // The reader would rebuild what it can, and say nothing of the rest.
        return Err(damaged("it has no end mark"));
    }
    let document = PdfDocument::from_bytes(bytes.to_vec()).map_err(damaged)?;
    if !document.is_authenticated() {
        return Err(encrypted());
    }
    let pages = document.page_count().map_err(damaged)?;
    if pages > MAX_PAGES {
        return Err(over_limit("more than 20,000 pages"));
    }
    let (mut unread, mut mended) = (Vec::new(), Vec::new());
    for index in 0..pages {
        let mut text = document.extract_text(index).unwrap_or_default();
        if let Some(chinese) = as_mislabelled_gbk(&text) {
            text = chinese;
            mended.push(index + 1);
        }
        if is_garbage(&text) {
            unread.push(index + 1);
            continue;
        }
        writer.place.page = Some(index + 1);
        without_overprints(&document, index, text)
            .split("\n\n")
            .try_for_each(|it| writer.block(BlockKind::Paragraph, it))?;
    }
    let list =
        |pages: &[usize]| Vec::from_iter(pages.iter().take(50).map(usize::to_string)).join(", ");
    if !unread.is_empty() {
        writer.warn(format!(
            "{} of {pages} pages are blank, scanned or unreadable: {}.",
            unread.len(),
            list(&unread)
        ));
    }
    if !mended.is_empty() {
        writer.warn(format!("Fonts hold Chinese under a Western label, so text may be missing or wrong on pages {}.", list(&mended)));
    }
    Ok(())
}

/// Whether more than one in `part` of the characters that show are such.
fn is_full_of(text: &str, part: usize, is_such: impl Fn(char) -> bool) -> bool {
    let shown = || text.chars().filter(|c| !c.is_whitespace());
    shown().filter(|c| is_such(*c)).count() * part > shown().count()
}

fn is_latin_extra(c: char) -> bool {
    ('\u{A1}'..='\u{FF}').contains(&c)
}

/// A font without a map gives control codes, private letters or runs of accents.
fn is_garbage(text: &str) -> bool {
    let is_unmapped =
        |c: char| c.is_control() || c == '\u{FFFD}' || ('\u{E000}'..='\u{F8FF}').contains(&c);
    text.trim().is_empty()
        || is_full_of(text, 3, is_unmapped)
        || is_full_of(text, 2, is_latin_extra)
}

/// Old Chinese programs wrote GBK bytes in fonts that they labelled WinAnsi.
fn as_mislabelled_gbk(text: &str) -> Option<String> {
    let mend = |line: &str| match WINDOWS_1252.encode(&line.replace(' ', "")) {
        (bytes, _, false) if is_full_of(line, 3, is_latin_extra) => {
            GB18030.decode(&bytes).0.into_owned()
        }
        _ => line.into(),
    };
    is_full_of(text, 2, is_latin_extra).then(|| Vec::from_iter(text.lines().map(mend)).join("\n"))
}
