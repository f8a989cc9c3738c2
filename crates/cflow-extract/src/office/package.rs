//! The zip archive that an Office file is, read within limits whatever sizes it claims.

use std::io::{Cursor, Read, Write};

use cflow_core::Result;
use zip::ZipArchive;

use crate::xml::{Piece, attribute, attributes, walk};
use crate::{damaged, encrypted, mislabelled, over_limit};

const MAX_ENTRIES: usize = 10_000;
const MAX_INFLATED_BYTES: u64 = 256 << 20;
const TOO_LARGE: &str = "more than 256 MiB once it is unpacked";
/// Both encrypted files and those of Office 97 to 2003 start so.
const COMPOUND_FILE: &[u8] = b"\xD0\xCF\x11\xE0";

pub(super) struct Package<'a> {
    archive: ZipArchive<Cursor<&'a [u8]>>,
    /// How many more bytes may be inflated.
    room: u64,
}

/// A link from one part to another.
pub(super) struct Relation {
    id: String,
    /// The last word of its type.
    pub(super) kind: String,
    pub(super) target: String,
}

impl<'a> Package<'a> {
    pub(super) fn open(bytes: &'a [u8]) -> Result<Self> {
        if bytes.starts_with(COMPOUND_FILE) {
            let stream: Vec<_> =
                "EncryptedPackage".encode_utf16().flat_map(u16::to_le_bytes).collect();
            let is_encrypted = bytes.windows(stream.len()).any(|it| it == stream);
            return Err(if is_encrypted {
                encrypted()
            } else {
                mislabelled("it is in the format of Office 97 to 2003")
            });
        } else if !bytes.starts_with(b"PK") {
            return Err(mislabelled("it is no Office file"));
        }
        let archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
        if archive.len() > MAX_ENTRIES {
            return Err(over_limit("more than 10,000 parts"));
        } else if archive.decompressed_size().is_some_and(|size| size > MAX_INFLATED_BYTES.into()) {
            return Err(over_limit(TOO_LARGE));
        }
        Ok(Self { archive, room: MAX_INFLATED_BYTES })
    }

    fn find(&mut self, name: &str) -> Option<usize> {
        let archive = &self.archive;
        let is_named = |index: &usize| {
            archive.name_for_index(*index).is_some_and(|it| {
                it.is_ok_and(|it| it.replace('\\', "/").eq_ignore_ascii_case(name))
            })
        };
        archive.index_for_name(name).or_else(|| (0..archive.len()).find(is_named))
    }

    fn inflate(&mut self, index: usize, into: &mut impl Write) -> Result<()> {
        let mut part = self.archive.by_index(index).map_err(damaged)?.take(self.room + 1);
        let size = std::io::copy(&mut part, into).map_err(damaged)?;
        self.room = self.room.checked_sub(size).ok_or_else(|| over_limit(TOO_LARGE))?;
        Ok(())
    }

    /// Sees that every part is whole and within the limit, for a reader that would not.
    pub(super) fn check_all(&mut self) -> Result<()> {
        (0..self.archive.len()).try_for_each(|index| self.inflate(index, &mut std::io::sink()))
    }

    pub(super) fn text(&mut self, name: &str) -> Result<String> {
        let (index, mut bytes) = (
            self.find(name).ok_or_else(|| damaged(format!("its part `{name}` is missing")))?,
            Vec::new(),
        );
        self.inflate(index, &mut bytes)?;
        Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
    }

    /// The links from `part` to others in the package. Those that lead outside it are left out.
    pub(super) fn relations(&mut self, part: &str) -> Result<Vec<Relation>> {
        let (folder, file) = part.rsplit_once('/').unwrap_or(("", part));
        let (list, mut relations) = (resolve(folder, &format!("_rels/{file}.rels")), Vec::new());
        let source = if self.find(&list).is_some() { self.text(&list)? } else { String::new() };
        walk(&source, &[], |piece| {
            if let Piece::Start("Relationship", tag) = piece
                && attribute(tag, "TargetMode").is_none_or(|mode| mode != "External")
            {
                let [id, kind, target] =
                    ["Id", "Type", "Target"].map(|name| attribute(tag, name).unwrap_or_default());
                relations.push(Relation {
                    id,
                    kind: kind.rsplit('/').next().unwrap_or_default().into(),
                    target: resolve(folder, &target),
                });
            }
            Ok(())
        })?;
        Ok(relations)
    }

    /// The name of the main part's root, and its slides or sheets as they are shown: name, then part.
    pub(super) fn members(&mut self, main: &str) -> Result<(String, Vec<(String, String)>)> {
        let (relations, mut root, mut members) = (self.relations(main)?, None, Vec::new());
        walk(&self.text(main)?, &["body", "extLst"], |piece| {
            if let Piece::Start(name, tag) = piece {
                root.get_or_insert_with(|| name.to_owned());
                let id = attributes(tag)
                    .find(|(key, _)| key.ends_with(":id"))
                    .filter(|_| matches!(name, "sldId" | "sheet"));
                let relation = id.and_then(|(_, id)| relations.iter().find(|it| it.id == id));
                members.extend(
                    relation
                        .map(|it| (attribute(tag, "name").unwrap_or_default(), it.target.clone())),
                );
            }
            Ok(())
        })?;
        Ok((root.unwrap_or_default(), members))
    }
}

fn resolve(folder: &str, target: &str) -> String {
    let mut parts: Vec<_> =
        folder.split('/').filter(|part| !part.is_empty() && !target.starts_with('/')).collect();
    for part in target.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}
