//! A document's text, and the writer by which every reader makes it.

use cflow_core::{Code, Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::over_limit;

/// The most text that one document, or all of one extraction, may give.
pub const MAX_TEXT_BYTES: usize = 16 << 20;
const MAX_CELLS: usize = 1_000_000;
const MAX_BLOCKS: usize = 500_000;

/// What was read of a document. Offsets count UTF-16 units.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Text {
    /// The text. A blank line parts blocks, a line break rows, and a tab cells.
    pub text: String,
    /// Its parts, in order.
    pub blocks: Vec<Block>,
    /// What was guessed, or could not be read.
    pub warnings: Vec<String>,
    /// Whether it was cut at `maxChars`.
    pub truncated: bool,
    /// How many characters it has uncut.
    pub original_chars: usize,
}

/// What a block is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[expect(missing_docs, reason = "each is named for what it is")]
pub enum BlockKind {
    #[default]
    Paragraph,
    Heading,
    Table,
    Header,
    Footer,
    Footnote,
    Endnote,
    Comment,
    Notes,
}

/// One part of a document.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Block {
    /// What it is.
    pub kind: BlockKind,
    /// Where it starts in the text.
    pub start: usize,
    /// Where it ends.
    pub end: usize,
    /// Its page in a PDF, from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub page: Option<usize>,
    /// Its slide, from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub slide: Option<usize>,
    /// Its sheet.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sheet: Option<String>,
    /// A table's cells that hold something, row by row.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rows: Vec<Vec<Cell>>,
}

/// One cell of a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Cell {
    /// Where it starts in the text.
    pub start: u32,
    /// Where it ends.
    pub end: u32,
    /// Its row, from 1.
    pub row: u32,
    /// Its column, from 1.
    pub column: u32,
    /// How many rows it covers, if several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub row_span: Option<u32>,
    /// How many columns it covers, if several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub col_span: Option<u32>,
}

/// A cell as a reader finds it. Rows and columns count from 0.
#[derive(Clone, Debug, Default)]
pub(crate) struct Found {
    pub(crate) text: String,
    pub(crate) row: u32,
    pub(crate) column: u32,
    /// Rows, then columns. 0 and 1 both mean one.
    pub(crate) span: [u32; 2],
}

pub(crate) struct Writer {
    text: Text,
    /// The page, slide or sheet that the next blocks are on.
    pub(crate) place: Block,
    units: usize,
    room: usize,
    cells: usize,
}

impl Writer {
    pub(crate) fn new(max_chars: Option<usize>) -> Self {
        Self {
            text: Text::default(),
            place: Block::default(),
            units: 0,
            room: max_chars.unwrap_or(usize::MAX),
            cells: 0,
        }
    }

    pub(crate) fn warn(&mut self, warning: impl Into<String>) {
        self.text.warnings.push(warning.into());
    }

    /// Adds `piece` as far as there is room, and returns where it stands.
    fn push(&mut self, piece: &str) -> Result<[usize; 2]> {
        let count = piece.chars().count();
        let kept = if count <= self.room {
            piece
        } else {
            &piece[..piece.char_indices().nth(self.room).map_or(0, |it| it.0)]
        };
        self.text.original_chars += count;
        self.text.truncated |= count > self.room;
        self.room = self.room.saturating_sub(count);
        self.text.text += kept;
        let start = self.units;
        self.units += kept.encode_utf16().count();
        if self.text.text.len() > MAX_TEXT_BYTES {
            return Err(Error::new(
                Code::OutputLimit,
                "document",
                "Its text is longer than 16 MiB.",
                "Set a limit of characters, or split it.",
            ));
        }
        Ok([start, self.units])
    }

    fn begin_block(&mut self) -> Result<usize> {
        self.push(if self.text.original_chars > 0 { "\n\n" } else { "" }).map(|[_, start]| start)
    }

    fn end_block(&mut self, kind: BlockKind, start: usize, rows: Vec<Vec<Cell>>) -> Result<()> {
        self.text.blocks.extend((start < self.units).then(|| Block {
            kind,
            start,
            end: self.units,
            rows,
            ..self.place.clone()
        }));
        if self.text.blocks.len() > MAX_BLOCKS {
            Err(over_limit("more than 500,000 blocks"))
        } else {
            Ok(())
        }
    }

    /// Adds a block, unless it is blank.
    pub(crate) fn block(&mut self, kind: BlockKind, text: &str) -> Result<()> {
        if text.trim().is_empty() {
            return Ok(());
        }
        let start = self.begin_block()?;
        self.push(text.trim_start_matches('\n').trim_end())?;
        self.end_block(kind, start, Vec::new())
    }

    /// Adds a table of `cells`, which come row by row. Blank ones and blank rows are left out.
    pub(crate) fn table(&mut self, cells: impl IntoIterator<Item = Result<Found>>) -> Result<()> {
        let (mut rows, mut start, mut last) = (Vec::<Vec<Cell>>::new(), None, None);
        for found in cells {
            let Found { text, row, column, span } = found?;
            if text.trim().is_empty() {
                continue;
            }
            let tabs = match last.replace((row, column)) {
                Some((above, left)) if above == row => column.saturating_sub(left).max(1),
                Some(_) => self.push("\n").map(|_| column)?,
                None => {
                    start = Some(self.begin_block()?);
                    column
                }
            };
            self.push(&"\t".repeat(tabs.min(1 << 14) as usize))?;
            let [from, to] =
                self.push(&text.trim().replace(['\t', '\n', '\r'], " "))?.map(|it| it as u32);
            let [row_span, col_span] = span.map(|it| (it > 1).then_some(it));
            let cell = Cell {
                start: from,
                end: to,
                row: row.saturating_add(1),
                column: column.saturating_add(1),
                row_span,
                col_span,
            };
            match rows.last_mut().filter(|cells| cells[0].row == cell.row) {
                _ if from == to => continue,
                Some(cells) => cells.push(cell),
                None => rows.push(vec![cell]),
            }
            self.cells += 1;
            if self.cells > MAX_CELLS {
                return Err(over_limit("more than a million cells"));
            }
        }
        start.map_or(Ok(()), |start| self.end_block(BlockKind::Table, start, rows))
    }

    pub(crate) fn finish(self) -> Result<Text> {
        if self.text.text.trim().is_empty() {
            let next =
                "See that it is not empty. A scan needs OCR, and formulas need stored values.";
            return Err(Error::new(
                Code::NoTextLayer,
                "document",
                "The file has no text that can be read.",
                next,
            ));
        }
        Ok(self.text)
    }
}
