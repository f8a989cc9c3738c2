//! XML: a walk that expands no entity, and the text of a plain XML file.

use cflow_core::Result;
use quick_xml::Reader;
use quick_xml::escape::{resolve_predefined_entity, unescape};
use quick_xml::events::{BytesStart, Event};

use crate::text::Writer;
use crate::{BlockKind, damaged, over_limit};

const MAX_DEPTH: usize = 1000;

/// One step of a walk. Names are without their prefix.
pub(crate) enum Piece<'a> {
    Start(&'a str, &'a BytesStart<'a>),
    Text(&'a str),
    End(&'a str),
}

/// Visits `source`, leaving out the elements named in `skipped` with all that they hold.
pub(crate) fn walk(
    source: &str,
    skipped: &[&str],
    mut visit: impl FnMut(Piece) -> Result<()>,
) -> Result<()> {
    let (mut reader, mut depth) = (Reader::from_str(source), 0_usize);
    reader.config_mut().expand_empty_elements = true;
    loop {
        match reader.read_event().map_err(damaged)? {
            Event::Start(tag) if skipped.contains(&tag.local_name().as_ref()) => {
                reader.read_to_end(tag.name()).map_err(damaged)?;
            }
            Event::Start(_) if depth == MAX_DEPTH => {
                return Err(over_limit("elements nested more than 1000 deep"));
            }
            Event::Start(tag) => {
                depth += 1;
                visit(Piece::Start(tag.local_name().as_ref(), &tag))?;
            }
            Event::End(tag) => {
                depth = depth.saturating_sub(1);
                visit(Piece::End(tag.local_name().as_ref()))?;
            }
            Event::Text(text) => visit(Piece::Text(&text.xml10_content()))?,
            Event::CData(text) => visit(Piece::Text(&text.xml10_content()))?,
            Event::GeneralRef(entity) => match entity.resolve_char_ref().map_err(damaged)? {
                Some(letter) => visit(Piece::Text(letter.encode_utf8(&mut [0; 4])))?,
                None => {
                    let text = resolve_predefined_entity(&entity.xml10_content());
                    visit(Piece::Text(text.ok_or_else(|| {
                        over_limit("entities of its own, which are never expanded")
                    })?))?;
                }
            },
            Event::Eof if depth > 0 => return Err(damaged("an element is never closed")),
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
}

/// Each attribute's full name and its value.
pub(crate) fn attributes<'a>(tag: &'a BytesStart) -> impl Iterator<Item = (String, String)> + 'a {
    tag.attributes().flatten().map(|it| {
        (
            it.key.as_ref().to_owned(),
            unescape(&it.value).map_or_else(|_| it.value.to_string(), Into::into),
        )
    })
}

/// The attribute `name`, whatever its prefix.
pub(crate) fn attribute(tag: &BytesStart, name: &str) -> Option<String> {
    attributes(tag).find(|(key, _)| key.rsplit(':').next() == Some(name)).map(|(_, value)| value)
}

/// A line for each attribute and each piece of text, after the name that says what it is.
pub(crate) fn read(source: &str, writer: &mut Writer) -> Result<()> {
    let (mut open, mut pending, mut lines) = (Vec::<String>::new(), String::new(), String::new());
    walk(source, &[], |piece| {
        if let Piece::Text(text) = piece {
            pending += text;
            return Ok(());
        }
        let text = std::mem::take(&mut pending);
        if let Some(name) = open.last().filter(|_| !text.trim().is_empty()) {
            lines +=
                &format!("{name:.100}: {}\n", Vec::from_iter(text.split_whitespace()).join(" "));
        }
        let Piece::Start(name, tag) = piece else {
            open.pop();
            return if open.len() <= 1 {
                writer.block(BlockKind::Paragraph, &std::mem::take(&mut lines))
            } else {
                Ok(())
            };
        };
        let own = attributes(tag)
            .filter(|(key, _)| !key.starts_with("xmlns") && !key.starts_with("xsi:"));
        lines.extend(own.map(|(key, value)| format!("{name:.100} {key}: {value}\n")));
        open.push(name.into());
        Ok(())
    })
}
