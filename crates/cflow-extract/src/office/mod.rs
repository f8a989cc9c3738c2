//! Word, PowerPoint and Excel files.

mod package;
mod prose;
mod sheets;

use std::collections::BTreeSet;

use cflow_core::Result;

use self::package::Package;
use crate::text::Writer;
use crate::{BlockKind, Format, mislabelled};

/// The parts that hang on a page, slide or sheet and hold text, by the type of their relationship.
const ATTACHED: [(&str, BlockKind); 9] = [
    ("diagramData", BlockKind::Paragraph),
    ("chart", BlockKind::Paragraph),
    ("drawing", BlockKind::Paragraph),
    ("footnotes", BlockKind::Footnote),
    ("endnotes", BlockKind::Endnote),
    ("header", BlockKind::Header),
    ("footer", BlockKind::Footer),
    ("notesSlide", BlockKind::Notes),
    ("comments", BlockKind::Comment),
];

pub(crate) fn read(bytes: &[u8], format: Format, writer: &mut Writer) -> Result<()> {
    let mut package = Package::open(bytes)?;
    let main = package.relations("")?.into_iter().find(|it| it.kind == "officeDocument");
    let main =
        main.ok_or_else(|| mislabelled("it is an archive that holds no Office document"))?.target;
    let (root, members) = package.members(&main)?;
    match (format, root.as_str()) {
        (Format::Docx, "document") => {
            prose::read(&package.text(&main)?, BlockKind::Paragraph, writer)?;
            read_attached(&mut package, &main, writer)
        }
        (Format::Pptx, "presentation") => {
            members.iter().zip(1..).try_for_each(|((_, slide), number)| {
                writer.place.slide = Some(number);
                prose::read(&package.text(slide)?, BlockKind::Paragraph, writer)?;
                read_attached(&mut package, slide, writer)
            })
        }
        (Format::Xlsx, "workbook") => sheets::read(bytes, &mut package, &members, writer),
        _ => Err(mislabelled(&format!("it is an Office {root:.20}"))),
    }
}

fn read_attached(package: &mut Package, part: &str, writer: &mut Writer) -> Result<()> {
    let (relations, mut seen) = (package.relations(part)?, BTreeSet::new());
    if relations.iter().any(|it| matches!(&*it.kind, "aFChunk" | "oleObject" | "package")) {
        writer.warn("A file that is embedded in the document was not read.");
    }
    if relations.iter().any(|it| matches!(&*it.kind, "chart" | "diagramData")) {
        writer.warn("A chart or a diagram was not read.");
    }
    for (name, kind) in ATTACHED {
        for relation in relations.iter().filter(|it| it.kind == name) {
            let source = package.text(&relation.target)?;
            // Each section has a header of its own, and most are the same.
            if seen.insert((name, prose::letters(&source)?)) {
                prose::read(&source, kind, writer)?;
            }
        }
    }
    Ok(())
}
