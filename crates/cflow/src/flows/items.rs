//! The inputs of a batch, from JSON Lines, a JSON array or CSV.

use std::path::Path;

use cflow_compiler::MAX_FILE_BYTES;
use cflow_core::{Code, Error, Result, parse_json};
use serde_json::{Map, Value};

use super::files::{bad_input, read_text};

const MAX_ITEMS: usize = 10_000;
const ONE_TO_A_LINE: &str = "Put one JSON value on each line.";
const LAST_ROW: &str = "\0end";

type Items = Vec<(u32, Value)>;

/// Reads a JSON Lines file: each value with the number of its line. Blank lines are skipped.
pub fn read_lines(path: impl AsRef<Path>) -> Result<Vec<(u32, Value)>> {
    let name = path.as_ref().display().to_string();
    within_limit(&name, lines(&name, &text_of(path.as_ref())?)?)
}

/// Reads the items of a file, each with the number of its line or its place in the array.
///
/// A `.csv` or `.tsv` file gives an object of strings for each row, named by its first row. A file
/// that is one JSON array gives its items, which may be none, unless it is named `.jsonl` or
/// `.ndjson`. Any other is [JSON Lines](read_lines).
pub fn read_items(path: impl AsRef<Path>) -> Result<Vec<(u32, Value)>> {
    let (path, name) = (path.as_ref(), path.as_ref().display().to_string());
    let text = text_of(path)?;
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let items = match extension.as_str() {
        "csv" => rows(&name, &text, delimiter_of(&text))?,
        "tsv" => rows(&name, &text, b'\t')?,
        "jsonl" | "ndjson" => lines(&name, &text)?,
        _ => match parse_json::<Vec<Value>>(&text) {
            Ok(items) if items.is_empty() => return Ok(Vec::new()),
            Ok(items) => (1..).zip(items).collect(),
            Err(error) if opens_an_array(&text) => {
                return Err(bad_input(&name, error, "Correct the array."));
            }
            Err(_) => lines(&name, &text)?,
        },
    };
    within_limit(&name, items)
}

fn text_of(path: &Path) -> Result<String> {
    read_text(path, MAX_FILE_BYTES).map_err(|reason| {
        let message = format!("It cannot be read: {reason}.");
        Error::new(Code::BadFlowInput, path.display(), message, "Give a file, saved as UTF-8.")
    })
}

fn within_limit(name: &str, items: Items) -> Result<Items> {
    match items.len() {
        0 => Err(Error::new(Code::BadFlowInput, name, "The file has no items.", "Add some.")),
        1..=MAX_ITEMS => Ok(items),
        _ => {
            let message = format!("It has more than {MAX_ITEMS} items.");
            Err(Error::new(Code::TooLarge, name, message, "Split it."))
        }
    }
}

fn lines(name: &str, text: &str) -> Result<Items> {
    let (mut values, mut faults) = (Vec::new(), Vec::new());
    let filled = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
    for (number, line) in filled.take(MAX_ITEMS + 1) {
        match parse_json(line) {
            Ok(value) => values.push((number, value)),
            Err(error) => {
                let refusal = bad_input(format!("{name}:{number}"), error, ONE_TO_A_LINE);
                faults.push(refusal.worst().clone());
            }
        }
    }
    Error::unless_clear(faults).map(|_| values)
}

/// Whether the first line starts an array, and is no value by itself.
fn opens_an_array(text: &str) -> bool {
    let first = text.trim_start().lines().next().unwrap_or_default();
    first.starts_with('[') && serde_json::from_str::<Value>(first).is_err()
}

/// Spreadsheets save with a semicolon where the decimal mark is a comma.
fn delimiter_of(text: &str) -> u8 {
    let first = text.trim_start().lines().next().unwrap_or_default();
    let unquoted = String::from_iter(first.split('"').step_by(2));
    let count = |mark: &u8| unquoted.bytes().filter(|byte| byte == mark).count();
    [b';', b'\t', b','].into_iter().max_by_key(count).unwrap_or(b',')
}

fn rows(name: &str, text: &str, delimiter: u8) -> Result<Items> {
    let refuse = |line: u64, message: String, next: &str| {
        Error::new(Code::BadFlowInput, format!("{name}:{line}"), message, next)
    };
    // The reader takes an open quote to run to the end, so one more row shows whether there is one.
    let text = format!("{text}\n{LAST_ROW}");
    let mut reader = csv::ReaderBuilder::new();
    let reader = reader.delimiter(delimiter).has_headers(false).flexible(true);
    let (mut columns, mut items) = (Vec::<String>::new(), Vec::new());
    for row in reader.from_reader(text.as_bytes()).records() {
        let row =
            row.map_err(|error| refuse(1, format!("It is not CSV: {error}."), "Correct it."))?;
        let line = row.position().map_or(1, csv::Position::line);
        if row == [LAST_ROW][..] {
            break;
        } else if row.iter().any(|cell| cell.ends_with(LAST_ROW)) {
            return Err(refuse(line, "A quote is never closed.".into(), "Close it, or double it."));
        } else if row.iter().all(|cell| cell.trim().is_empty()) || items.len() > MAX_ITEMS {
            continue;
        } else if columns.is_empty() {
            columns = row.iter().map(|cell| cell.trim().into()).collect();
            let is_repeated =
                |at: &usize| !columns[*at].is_empty() && columns[..*at].contains(&columns[*at]);
            if let Some(at) = (0..columns.len()).find(is_repeated) {
                let message = format!("Two columns are called `{}`.", columns[at]);
                return Err(refuse(line, message, "Rename one."));
            }
            continue;
        }
        let mut fields = Map::new();
        for place in 0..row.len().max(columns.len()) {
            let cell = row.get(place).unwrap_or_default();
            match columns.get(place).filter(|column| !column.is_empty()) {
                Some(column) => _ = fields.insert(column.clone(), cell.into()),
                None if cell.trim().is_empty() => {}
                None => {
                    let message = format!("Cell {} is in no named column.", place + 1);
                    let next = "Name it in the first row, or quote the cell before it.";
                    return Err(refuse(line, message, next));
                }
            }
        }
        items.push((line.try_into().unwrap_or(u32::MAX), fields.into()));
    }
    Ok(items)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_format_gives_its_items_or_the_line_of_its_fault() {
        let folder = tempfile::tempdir().unwrap();
        let row = json!({ "id": "7", "text": "a, b" });
        for (name, text, expected) in [
            ("gh", r#"[{"n":1},{"n":2}]"#, Ok(json!([[1, { "n": 1 }], [2, { "n": 2 }]]))),
            ("none.json", "[]\n", Ok(json!([]))),
            ("one.jsonl", "[1, 2]\n", Ok(json!([[1, [1, 2]]]))),
            ("lines.txt", "[1]\n\n[2]", Ok(json!([[1, [1]], [3, [2]]]))),
            ("cut.json", "[\n  1,\n", Err("line 3")),
            ("a.csv", "\u{FEFF}id,text\r\n7,\"a, b\"\r\n,\r\n", Ok(json!([[2, row]]))),
            ("b.CSV", "id; text;\n7;a, b;\n", Ok(json!([[2, row]]))),
            ("c.tsv", "id\ttext\n7\ta, b", Ok(json!([[2, row]]))),
            ("d.csv", "id,text\n7,a, b\n", Err("d.csv:2")),
            ("open.csv", "a,b\n\"1,2\n3,4\n", Err("open.csv:2")),
            ("g.tsv", "a\tb, c\n1\t2", Ok(json!([[2, { "a": "1", "b, c": "2" }]]))),
            ("comma.json", "[1,]", Err("Correct the array")),
            ("e.csv", "id,id\n1,2\n", Err("Two columns")),
            ("f.csv", "id\n", Err("no items")),
        ] {
            std::fs::write(folder.path().join(name), text).unwrap();
            match (read_items(folder.path().join(name)), expected) {
                (Ok(items), Ok(expected)) => assert_eq!(json!(items), expected, "{name}"),
                (Err(error), Err(part)) => assert!(error.to_string().contains(part), "{error}"),
                (found, _) => panic!("{name}: {found:?}"),
            }
        }
    }
}
