//! A Markdown page, taken apart into what the checks look at.

use std::path::Path;

use anyhow::Result;
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use crate::sources;

pub(crate) struct Page {
    /// From the root of the repository.
    pub(crate) path: String,
    pub(crate) text: String,
    /// In order, each with its line.
    pub(crate) parts: Vec<(usize, Part)>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Part {
    Heading {
        level: usize,
        text: String,
    },
    Paragraph,
    Item,
    Row,
    /// The target of a link or an image.
    Link(String),
    Code(String),
    Block {
        language: String,
        text: String,
    },
}

impl Page {
    /// Every page of the repository.
    pub(crate) fn all() -> Result<Vec<Self>> {
        let files = sources::under(Path::new("."))?;
        let pages = files.iter().filter(|file| file.extension().is_some_and(|it| it == "md"));
        pages.map(|path| Ok(Self::new(&path.to_string_lossy(), &sources::read(path)?))).collect()
    }

    pub(crate) fn new(path: &str, text: &str) -> Self {
        let mut parts = Vec::new();
        // The heading or block whose text is being read.
        let mut open: Option<usize> = None;
        for (event, range) in Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter() {
            if let (Event::Text(more) | Event::Code(more), Some(index)) = (&event, open)
                && let (_, Part::Heading { text, .. } | Part::Block { text, .. }) =
                    &mut parts[index]
            {
                text.push_str(more);
            }
            match event {
                Event::Start(Tag::Heading { .. } | Tag::CodeBlock(_)) => open = Some(parts.len()),
                Event::End(TagEnd::Heading(_) | TagEnd::CodeBlock) => open = None,
                _ => {}
            }
            let line = text[..range.start].matches('\n').count() + 1;
            parts.extend(Part::started_by(event).map(|part| (line, part)));
        }
        Self { path: path.into(), text: text.into(), parts }
    }

    pub(crate) fn headings(&self) -> impl Iterator<Item = (usize, &str)> {
        self.parts.iter().filter_map(|(_, part)| match part {
            Part::Heading { level, text } => Some((*level, text.as_str())),
            _ => None,
        })
    }

    /// Each line of its blocks of shell commands.
    pub(crate) fn shell_lines(&self) -> impl Iterator<Item = &str> {
        let blocks = self.parts.iter().filter_map(|(_, part)| match part {
            Part::Block { language, text } if language == "sh" => Some(text),
            _ => None,
        });
        blocks.flat_map(|text| text.lines())
    }
}

impl Part {
    fn started_by(event: Event) -> Option<Self> {
        let text = String::new();
        Some(match event {
            Event::Start(Tag::Heading { level, .. }) => Self::Heading { level: level as _, text },
            Event::Start(Tag::Paragraph) => Self::Paragraph,
            Event::Start(Tag::Item) => Self::Item,
            Event::Start(Tag::TableRow) => Self::Row,
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                Self::Link(dest_url.into_string())
            }
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) => {
                Self::Block { language: language.into_string(), text }
            }
            Event::Start(Tag::CodeBlock(_)) => Self::Block { language: String::new(), text },
            Event::Code(code) => Self::Code(code.into_string()),
            _ => return None,
        })
    }
}
