//! Office files: each block and cell lies in the text, and a cut text is the start of the whole.
//!
//! A mutation of an archive would only break its checksums. So the input is the parts as text, each
//! after a line `--- NAME`, and they are packed here.

use std::io::{Cursor, Write};

use cflow_extract::{Format, Options, Text, extract};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::{assert_explained, pick};

pub(crate) fn run(input: &str) {
    let mut parts = input.split("\n--- ");
    let format = parts.next().and_then(Format::of);
    let Some(format @ (Format::Docx | Format::Xlsx | Format::Pptx)) = format else { return };
    let Some(archive) = pack(parts) else { return };
    let whole = match extract(&archive, format, &Options::default()) {
        Ok(text) => text,
        Err(error) => return assert_explained(error.findings()),
    };
    assert_consistent(&whole);
    assert_eq!((whole.truncated, whole.original_chars), (false, whole.text.chars().count()));

    let (mut options, limit) = (Options::default(), pick(input.as_bytes(), whole.original_chars));
    options.max_chars = Some(limit);
    if let Ok(cut) = extract(&archive, format, &options) {
        assert_consistent(&cut);
        assert_eq!(cut.text, whole.text.chars().take(limit).collect::<String>());
        assert_eq!((cut.truncated, cut.original_chars), (true, whole.original_chars));
    }
}

fn pack<'a>(parts: impl Iterator<Item = &'a str>) -> Option<Vec<u8>> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    for (name, content) in parts.filter_map(|part| part.split_once('\n')) {
        archive.start_file(name, stored).ok()?;
        archive.write_all(content.as_bytes()).ok()?;
    }
    Some(archive.finish().ok()?.into_inner())
}

fn assert_consistent(text: &Text) {
    assert!(!text.text.trim().is_empty(), "empty text is no result");
    let units: Vec<u16> = text.text.encode_utf16().collect();
    let slice = |start: usize, end: usize| {
        let piece = units.get(start..end).and_then(|units| String::from_utf16(units).ok());
        piece.filter(|piece| !piece.is_empty()).expect("a place names whole characters of the text")
    };
    let mut reached = 0;
    for block in &text.blocks {
        slice(block.start, block.end);
        assert!(reached <= block.start, "blocks overlap");
        reached = block.start;
        for cell in block.rows.iter().flatten() {
            let (start, end) = (cell.start as usize, cell.end as usize);
            assert!(reached <= start && end <= block.end, "a cell is out of its place");
            assert!(!slice(start, end).contains(['\t', '\n']), "a cell holds a separator");
            reached = end;
        }
        reached = block.end;
    }
}
