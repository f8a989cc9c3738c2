//! CSV, with whichever separator the spreadsheet that saved it uses.

use cflow_core::Result;
use csv::{Reader, ReaderBuilder};

use crate::damaged;
use crate::text::{Found, Writer};

/// Of two that fit alike, the later is chosen: where commas are decimal, they are not the separator.
const SEPARATORS: [u8; 4] = *b"|,;\t";
const ROWS_SNIFFED: usize = 50;

pub(crate) fn read(source: &str, writer: &mut Writer) -> Result<()> {
    // Excel reads and writes a first line such as `sep=;`.
    let (separator, source) = match source.as_bytes() {
        [b's', b'e', b'p', b'=', separator, b'\n', ..] => (*separator, &source[6..]),
        _ => (
            SEPARATORS
                .into_iter()
                .max_by_key(|it| fit(source, *it))
                .filter(|it| fit(source, *it).0 > 0)
                .unwrap_or(b','),
            source,
        ),
    };
    if source.bytes().filter(|byte| *byte == b'"').count() % 2 == 1 {
        writer.warn("A quote is never closed, so some rows may have run together.");
    }
    let cells =
        reader(source, separator).into_records().zip(0..).flat_map(|(record, row)| match record {
            Ok(record) => record
                .iter()
                .zip(0..)
                .map(|(text, column)| Ok(Found { text: text.into(), row, column, span: [1, 1] }))
                .collect(),
            Err(error) => vec![Err(damaged(error))],
        });
    writer.table(cells)
}

fn reader(source: &str, separator: u8) -> Reader<&[u8]> {
    ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(source.as_bytes())
}

/// How many of the first rows `separator` cuts into the same number of cells, and whether it leaves
/// no quote inside one.
fn fit(source: &str, separator: u8) -> (usize, bool) {
    let rows: Vec<_> =
        reader(source, separator).into_records().take(ROWS_SNIFFED).flatten().collect();
    let alike = rows
        .iter()
        .filter(|row| row.len() > 1)
        .map(|row| rows.iter().filter(|it| it.len() == row.len()).count());
    let agreeing = alike.max().filter(|count| count * 2 >= rows.len()).unwrap_or(0);
    (agreeing, !rows.iter().flatten().any(|cell| cell.contains('"')))
}
