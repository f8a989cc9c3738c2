//! Some programs fake bold by printing the same letters several times, a hair apart.

use std::collections::BTreeSet;

use pdf_oxide::PdfDocument;
use pdf_oxide::layout::TextChar;

/// The longest stretch, in characters, whose repeat makes a line suspect.
const MAX_ECHO: usize = 40;
/// Distances, as parts of the font's size.
const SAME_SPOT: f32 = 0.1;
const SAME_ROW: f32 = 0.3;
const WORD_GAP: f32 = 0.2;

/// Replaces each line that stutters with the row that the page really shows.
pub(crate) fn without_overprints(document: &PdfDocument, page: usize, text: String) -> String {
    if !text.lines().any(stutters) {
        return text;
    }
    let rows = rows(document.extract_chars(page).unwrap_or_default());
    let rows = Vec::from_iter(rows.iter().map(|row| (row.as_str(), shown(row))));
    let mend = |line| {
        let letters = shown(line);
        if !stutters(line) || rows.iter().any(|(_, row)| row.contains(&letters)) {
            return line;
        }
        let alphabet = BTreeSet::from_iter(letters.chars());
        let mut fitting = rows.iter().filter(|(_, row)| {
            let mut rest = letters.chars();
            row.chars().all(|c| rest.any(|it| it == c))
                && BTreeSet::from_iter(row.chars()) == alphabet
        });
        match (fitting.next(), fitting.next()) {
            (Some((row, _)), None) => row,
            _ => line,
        }
    };
    Vec::from_iter(text.lines().map(mend)).join("\n")
}

fn shown(line: &str) -> String {
    line.split_whitespace().collect()
}

/// Whether three or more characters are followed at once by themselves.
fn stutters(line: &str) -> bool {
    let letters = Vec::from_iter(shown(line).chars());
    (3..=MAX_ECHO).any(|size| letters.windows(2 * size).any(|it| it[..size] == it[size..]))
}

/// The page's rows, with each letter once. `letters` come from the top down.
fn rows(mut letters: Vec<TextChar>) -> Vec<String> {
    letters.retain(|it| !it.char.is_whitespace());
    let rows = letters.chunk_by_mut(|a, b| (a.bbox.y - b.bbox.y).abs() < SAME_ROW * a.bbox.height);
    Vec::from_iter(rows.map(|row| {
        row.sort_by(|a, b| a.bbox.x.total_cmp(&b.bbox.x));
        let (mut text, mut last) = (String::new(), None::<&TextChar>);
        for letter in &*row {
            if let Some(last) = last {
                let (step, size) = (letter.bbox.x - last.bbox.x, last.bbox.height);
                if letter.char == last.char && step < SAME_SPOT * size {
                    continue;
                } else if step - last.bbox.width > WORD_GAP * size {
                    text.push(' ');
                }
            }
            text.push(letter.char);
            last = Some(letter);
        }
        text
    }))
}
