//! Paragraphs and tables. Word and the drawings of all three programs use the same names for them.

use cflow_core::Result;
use quick_xml::events::BytesStart;

use crate::BlockKind;
use crate::text::{Found, Writer};
use crate::xml::{Piece, attribute, walk};

/// Deleted and moved-away text, the second copy of a text box, tab stops, readings of kanji, and
/// earlier formatting.
const SKIPPED: [&str; 10] = [
    "del",
    "moveFrom",
    "Fallback",
    "tabs",
    "tabLst",
    "rt",
    "rPh",
    "pPrChange",
    "tcPrChange",
    "trPrChange",
];

#[derive(Default)]
struct Reader {
    /// The open paragraphs, each with whether it is a heading. A text box opens one inside another.
    paragraphs: Vec<(String, bool)>,
    is_in_text: bool,
    is_in_title: bool,
    /// The run is a superscript whose text has not begun.
    is_raised: bool,
    is_in_slide_number: bool,
    /// How deep it is in tables. An inner one is text in its outer one's cell.
    tables: usize,
    cells: Vec<Found>,
    /// The place of the next cell.
    next: (u32, u32),
}

/// Reads a part, whose paragraphs are of `kind`.
pub(super) fn read(source: &str, kind: BlockKind, writer: &mut Writer) -> Result<()> {
    let mut reader = Reader::default();
    walk(source, &SKIPPED, |piece| {
        match piece {
            Piece::Start(name, tag) => reader.start(name, tag),
            Piece::Text(text) if reader.is_in_text && !reader.is_in_slide_number => {
                if std::mem::take(&mut reader.is_raised)
                    && !text.starts_with(char::is_alphabetic)
                    && !text.trim().is_empty()
                {
                    reader.add("^");
                }
                reader.add(text)
            }
            Piece::Text(_) => {}
            Piece::End(name) => return reader.end(name, kind, writer),
        }
        Ok(())
    })
}

/// A part's text without its markup, to tell whether two say the same.
pub(super) fn letters(source: &str) -> Result<String> {
    let mut letters = String::new();
    walk(source, &SKIPPED, |piece| {
        if let Piece::Text(text) = piece {
            letters += text;
        }
        Ok(())
    })
    .map(|()| letters)
}

/// A letter of the Symbol font. Any other shows that something stood there.
fn symbol(font: &str, code: &str) -> char {
    const KEYS: &str = "abcdefghiklmnopqrstuwxyzDFGLPQSW£³±´°·";
    const SHOWN: &str = "αβχδεφγηικλμνοπθρστυωξψζΔΦΓΛΠΘΣΩ≤≥±×°•";
    let key = u16::from_str_radix(code, 16).ok().map(|it| char::from(it.to_le_bytes()[0]));
    let found = KEYS.chars().zip(SHOWN.chars()).find(|it| font == "symbol" && Some(it.0) == key);
    found.map_or(char::REPLACEMENT_CHARACTER, |it| it.1)
}

impl Reader {
    fn add(&mut self, text: &str) {
        self.paragraphs.last_mut().into_iter().for_each(|(paragraph, _)| *paragraph += text);
    }

    fn start(&mut self, name: &str, tag: &BytesStart) {
        let value = |name| attribute(tag, name).unwrap_or_default().to_lowercase();
        match name {
            "p" => self.paragraphs.push((String::new(), self.is_in_title)),
            // A comment on a sheet or an older slide.
            "text" if self.paragraphs.is_empty() && !tag.name().as_ref().starts_with("w:") => {
                self.paragraphs.push((String::new(), false));
                self.is_in_text = true;
            }
            "t" => self.is_in_text = true,
            "tab" | "ptab" => self.add("\t"),
            "br" | "cr" => self.add("\n"),
            "noBreakHyphen" => self.add("-"),
            // Without these marks, a half would read as 12 and a million as 106.
            "vertAlign" => self.is_raised = value("val") == "superscript",
            "rPr" if value("baseline").parse::<i32>().is_ok_and(|it| it > 0) => {
                self.is_raised = true
            }
            "r" => self.is_raised = false,
            "num" if tag.name().as_ref().starts_with("m:") => self.add("("),
            "den" => self.add(")/("),
            "sup" => self.add("^"),
            "sym" => self.add(symbol(&value("font"), &value("char")).encode_utf8(&mut [0; 4])),
            "fld" => self.is_in_slide_number = value("type") == "slidenum",
            "ph" => {
                self.is_in_title = value("type").ends_with("title") && value("type") != "subtitle"
            }
            "pStyle" | "outlineLvl" => {
                let is_heading = (name == "outlineLvl" && value("val") != "9")
                    || value("val").starts_with("heading")
                    || value("val") == "title";
                self.paragraphs
                    .last_mut()
                    .into_iter()
                    .for_each(|paragraph| paragraph.1 |= is_heading);
            }
            "tbl" => self.tables += 1,
            _ if self.tables == 1 => self.start_in_table(name, tag),
            _ => {}
        }
    }

    fn start_in_table(&mut self, name: &str, tag: &BytesStart) {
        let number = |name| {
            attribute(tag, name).and_then(|it| it.parse::<u32>().ok()).unwrap_or(1).clamp(1, 1000)
        };
        let (row, column) = self.next;
        match (name, self.cells.split_last_mut()) {
            // A slide has a cell for each place that a span covers; Word leaves out those to the right.
            ("tc", _) => {
                self.cells.push(Found {
                    text: String::new(),
                    row,
                    column,
                    span: [number("rowSpan"), number("gridSpan")],
                });
                self.next.1 = column.saturating_add(1);
            }
            ("gridBefore", _) => self.next.1 = number("val"),
            ("gridSpan", Some((cell, _))) => {
                (cell.span[1], self.next.1) =
                    (number("val"), cell.column.saturating_add(number("val")))
            }
            ("vMerge", Some((cell, earlier)))
                if attribute(tag, "val").is_none_or(|it| it == "continue") =>
            {
                cell.span[0] = 0;
                let first =
                    earlier.iter_mut().rfind(|it| it.column == cell.column && it.span[0] > 0);
                first.into_iter().for_each(|first| first.span[0] += 1);
            }
            _ => {}
        }
    }

    fn end(&mut self, name: &str, kind: BlockKind, writer: &mut Writer) -> Result<()> {
        match name {
            "t" => self.is_in_text = false,
            "den" => self.add(")"),
            "fld" => self.is_in_slide_number = false,
            "sp" => self.is_in_title = false,
            "tr" if self.tables == 1 => self.next = (self.next.0 + 1, 0),
            "tbl" if self.tables > 1 => self.tables -= 1,
            "tbl" => {
                (self.tables, self.next) = Default::default();
                return writer.table(self.cells.drain(..).map(Ok));
            }
            "p" | "text" if name == "p" || self.paragraphs.len() == 1 => {
                self.is_in_text = false;
                let (text, is_heading) = self.paragraphs.pop().unwrap_or_default();
                match self.cells.last_mut() {
                    Some(cell) if !text.is_empty() => cell.text.extend([&text, " "]),
                    Some(_) => {}
                    None => {
                        return writer.block(
                            if is_heading && kind == BlockKind::Paragraph {
                                BlockKind::Heading
                            } else {
                                kind
                            },
                            &text,
                        );
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }
}
