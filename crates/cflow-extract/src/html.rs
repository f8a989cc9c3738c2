//! The text that a page shows.

use cflow_core::Result;
use html5gum::{DefaultEmitter, StartTag, Token, Tokenizer};

use crate::BlockKind;
use crate::text::{Found, Writer};

const UNSHOWN: [&str; 7] =
    ["script", "style", "template", "noscript", "iframe", "noembed", "noframes"];
const BLOCKS: [&str; 26] = [
    "address",
    "article",
    "aside",
    "blockquote",
    "body",
    "caption",
    "dd",
    "details",
    "div",
    "dl",
    "dt",
    "figcaption",
    "figure",
    "footer",
    "form",
    "header",
    "hr",
    "li",
    "main",
    "nav",
    "ol",
    "option",
    "p",
    "pre",
    "section",
    "ul",
];

#[derive(Default)]
struct Page {
    paragraph: String,
    kind: BlockKind,
    is_preformatted: bool,
    /// The element whose content is not shown, and how deep the page is in such elements.
    unshown: Option<(String, usize)>,
    /// How deep it is in tables. An inner one is text in its outer one's cell.
    tables: usize,
    cells: Vec<Found>,
    is_in_cell: bool,
    /// The place of the next cell.
    next: (u32, u32),
    /// For each column, the first row that no cell from above covers.
    covered: Vec<u32>,
}

pub(crate) fn read(source: &str, writer: &mut Writer) -> Result<()> {
    let (mut emitter, mut page) = (DefaultEmitter::default(), Page::default());
    emitter.naively_switch_states(true);
    for Ok(token) in Tokenizer::new_with_emitter(source, emitter) {
        match token {
            Token::StartTag(tag) => {
                page.tag(&String::from_utf8_lossy(&tag.name), Some(&tag), writer)?
            }
            Token::EndTag(tag) => page.tag(&String::from_utf8_lossy(&tag.name), None, writer)?,
            Token::String(text) if page.unshown.is_none() => {
                page.text(&String::from_utf8_lossy(&text))
            }
            _ => {}
        }
    }
    page.end_paragraph(writer)?;
    writer.table(page.cells.into_iter().map(Ok))
}

impl Page {
    fn target(&mut self) -> &mut String {
        self.cells
            .last_mut()
            .filter(|_| self.is_in_cell)
            .map_or(&mut self.paragraph, |cell| &mut cell.text)
    }

    fn text(&mut self, text: &str) {
        let (is_preformatted, target) = (self.is_preformatted, self.target());
        for c in text.chars() {
            if is_preformatted || !c.is_ascii_whitespace() {
                target.push(c);
            } else if !target.is_empty() && !target.ends_with([' ', '\n']) {
                target.push(' ');
            }
        }
    }

    fn end_paragraph(&mut self, writer: &mut Writer) -> Result<()> {
        writer.block(std::mem::take(&mut self.kind), &std::mem::take(&mut self.paragraph))
    }

    /// `start` is `None` for an end tag.
    fn tag(&mut self, name: &str, start: Option<&StartTag<()>>, writer: &mut Writer) -> Result<()> {
        let is_heading = matches!(name, "title" | "h1" | "h2" | "h3" | "h4" | "h5" | "h6");
        match (name, start, &mut self.unshown) {
            (_, _, Some((unshown, depth))) => {
                if name == unshown {
                    *depth = if start.is_some() { *depth + 1 } else { *depth - 1 };
                }
                self.unshown.take_if(|(_, depth)| *depth == 0);
            }
            (_, Some(_), _) if UNSHOWN.contains(&name) => self.unshown = Some((name.into(), 1)),
            ("br", ..) => self.target().push('\n'),
            ("table", Some(_), _) => self.tables += 1,
            ("table", None, _) if self.tables > 1 => self.tables -= 1,
            ("table", None, _) => {
                self.end_paragraph(writer)?;
                writer.table(std::mem::take(self).cells.into_iter().map(Ok))?;
            }
            ("tr", Some(_), _) if self.tables == 1 && self.next.1 > 0 => {
                (self.next, self.is_in_cell) = ((self.next.0 + 1, 0), false)
            }
            ("td" | "th", Some(tag), _) if self.tables == 1 => self.begin_cell(tag),
            _ if !is_heading && !BLOCKS.contains(&name) && !matches!(name, "td" | "th") => {}
            _ if self.is_in_cell => self.text(" "),
            _ => {
                self.end_paragraph(writer)?;
                self.is_preformatted = name == "pre" && start.is_some();
                self.kind = if is_heading && start.is_some() {
                    BlockKind::Heading
                } else {
                    BlockKind::Paragraph
                };
            }
        }
        Ok(())
    }

    fn begin_cell(&mut self, tag: &StartTag<()>) {
        let number = |name: &str| {
            str::from_utf8(tag.attributes.get(name.as_bytes())?).ok()?.trim().parse::<u32>().ok()
        };
        let (span, (row, mut column)) = (
            ["rowspan", "colspan"].map(|name| number(name).unwrap_or(1).clamp(1, 1000)),
            self.next,
        );
        while self.covered.get(column as usize).is_some_and(|free| *free > row) {
            column += 1;
        }
        let end = column.saturating_add(span[1]);
        if span[0] > 1 && end < 1 << 14 {
            self.covered.resize(self.covered.len().max(end as usize), 0);
            self.covered[column as usize..end as usize].fill(row + span[0]);
        }
        self.cells.push(Found { text: String::new(), row, column, span });
        (self.next, self.is_in_cell) = ((row, end), true);
    }
}
