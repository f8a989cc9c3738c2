//! A workbook's sheets. Cells are streamed, since a sheet may claim a range of billions.

use std::collections::BTreeMap;
use std::io::Cursor;

use calamine::{DataRef, ExcelDateTime, Reader, Xlsx, XlsxError};
use cflow_core::Result;

use super::package::Package;
use crate::text::{Found, Writer};
use crate::{BlockKind, damaged};

pub(super) fn read(
    bytes: &[u8],
    package: &mut Package,
    sheets: &[(String, String)],
    writer: &mut Writer,
) -> Result<()> {
    package.check_all()?;
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(damaged)?;
    for (name, part) in sheets {
        writer.place.sheet = Some(name.clone());
        let merged = workbook.merge_cells_by_sheet_name(name).unwrap_or_default().into_iter();
        let span = |from: u32, to: u32| to.saturating_sub(from).saturating_add(1);
        let spans: BTreeMap<_, _> = merged
            .map(|it| (it.start, [span(it.start.0, it.end.0), span(it.start.1, it.end.1)]))
            .collect();
        let mut unworked = 0;
        match workbook.worksheet_cells_reader(name) {
            Err(XlsxError::NotAWorksheet(_)) => {}
            reader => {
                let mut reader = reader.map_err(damaged)?;
                let cells = std::iter::from_fn(|| {
                    reader.next_cell_with_formula_metadata().map_err(damaged).transpose()
                })
                .map(|cell| {
                    cell.map(|cell| {
                        let (row, column) = cell.pos;
                        unworked +=
                            usize::from(cell.formula.is_some() && cell.value == DataRef::Empty);
                        Found {
                            text: show(&cell.value),
                            row,
                            column,
                            span: spans.get(&(row, column)).copied().unwrap_or_default(),
                        }
                    })
                });
                let mut cells = cells
                    .filter(|cell| !cell.as_ref().is_ok_and(|it| it.text.trim().is_empty()))
                    .peekable();
                writer.block(BlockKind::Heading, cells.peek().map_or("", |_| name))?;
                writer.table(cells)?;
            }
        }
        if unworked > 0 {
            writer.warn(format!("{unworked} formula(s) on {name} have no stored value. Open the file in a spreadsheet program, and save it."));
        }
        super::read_attached(package, part, writer)?;
    }
    Ok(())
}

/// A formula's cell holds the value that it last had.
fn show(value: &DataRef) -> String {
    match value {
        DataRef::Int(number) => number.to_string(),
        // A spreadsheet shows fifteen digits, which hides the error of 0.1 + 0.2.
        DataRef::Float(number) if number.fract() != 0.0 => {
            format!("{number:.14e}").parse().unwrap_or(*number).to_string()
        }
        DataRef::Float(number) if number.abs() >= 1e21 => format!("{number:e}"),
        DataRef::Float(number) => number.to_string(),
        DataRef::SharedString(text) => text.replace("\r\n", "\n"),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            text.replace("\r\n", "\n")
        }
        DataRef::Bool(holds) => if *holds { "TRUE" } else { "FALSE" }.into(),
        DataRef::DateTime(moment) => date(moment),
        DataRef::Error(error) => error.to_string(),
        DataRef::Empty => String::new(),
    }
}

fn date(moment: &ExcelDateTime) -> String {
    /// The day after 9999-12-31.
    const END: f64 = 2_958_466.0;
    let (days, seconds) = (moment.as_f64(), (moment.as_f64() * 86_400.0).round() as u64);
    if !(0.0..END).contains(&days) {
        return days.to_string();
    } else if moment.is_duration() || days < 1.0 {
        return format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    }
    match moment.to_ymd_hms_milli() {
        (year, month, day, 0, 0, 0, _) => format!("{year}-{month:02}-{day:02}"),
        (year, month, day, hour, minute, second, _) => {
            format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
        }
    }
}
