//! Finds the JUnit XML or TRX that a run wrote: where its check says, or else anywhere in the tree.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::path::Path;
use std::time::SystemTime;

use bstr::ByteSlice;
use cflow_core::{Pattern, RepoPath, Result};
use cflow_gate::report::Report;

use crate::disk::{self, IoContext, Stamp};
use crate::snapshot::is_named_like_install;

/// Git's own folder, and the many files that a compiler keeps between builds.
const NOT_SEARCHED: [&[u8]; 2] = [b".git", b"incremental"];

/// One search for the reports of one run.
pub(super) struct Search<'a> {
    pub(super) root: &'a Path,
    /// cflow's home, which may lie in the tree.
    pub(super) home: &'a Path,
    pub(super) declared: Option<Pattern>,
    /// A file that claims a later time is from before the clock stepped back.
    pub(super) during: RangeInclusive<SystemTime>,
    /// Whether the run exited with zero.
    pub(super) has_succeeded: bool,
    /// The files that earlier commands on this tree wrote. The clock may be too coarse to tell.
    pub(super) taken: &'a mut HashMap<RepoPath, Stamp>,
}

impl Search<'_> {
    pub(super) fn add_reports(mut self, report: &mut Report) -> Result<()> {
        let start = self.declared.as_ref().map_or(RepoPath::ROOT, Pattern::stem);
        if disk::locate(self.root, &start).is_file() {
            return self.add_file(&start, report);
        }
        let mut pending = vec![start];
        while let Some(folder) = pending.pop() {
            for entry in disk::locate(self.root, &folder).read_dir().into_iter().flatten().flatten()
            {
                let Ok(kind) = entry.file_type() else { continue };
                let name = entry.file_name().into_encoded_bytes();
                if kind.is_file() && (name.ends_with(b".xml") || name.ends_with(b".trx")) {
                    self.add_file(&folder.child(&name), report)?;
                } else if kind.is_dir()
                    && !NOT_SEARCHED.contains(&&name[..])
                    && !is_named_like_install(&name)
                    && entry.path() != self.home
                {
                    pending.push(folder.child(&name));
                }
            }
        }
        Ok(())
    }

    fn add_file(&mut self, path: &RepoPath, report: &mut Report) -> Result<()> {
        let place = disk::locate(self.root, path);
        let metadata = place.metadata().at(&place)?;
        let stamp = disk::stamp(&metadata);
        if self.declared.as_ref().is_none_or(|pattern| pattern.matches(path))
            && self.during.contains(&metadata.modified().at(&place)?)
            && metadata.len() <= super::MAX_REPORT_BYTES
            && self.taken.insert(path.clone(), stamp) != Some(stamp)
        {
            let bytes = std::fs::read(&place).at(&place)?;
            let text = declared_encoding(&bytes).decode(&bytes).0;
            if path.extension() == "trx" {
                report.add_trx(&text);
            } else if is_report(&text) {
                report.add_found_junit(&text, self.has_succeeded);
            }
        }
        Ok(())
    }
}

/// Whether `text` begins as JUnit XML does.
pub(crate) fn is_report(text: &str) -> bool {
    text[..text.floor_char_boundary(2048)].contains("<testsuite")
}

fn declared_encoding(xml: &[u8]) -> &'static encoding_rs::Encoding {
    let declaration = xml.split_once_str("?>").map(|(declaration, _)| declaration);
    let label = declaration.and_then(|it| {
        it.split_once_str("encoding=")?.1.split(|byte| b"\"'".contains(byte)).nth(1)
    });
    label
        .and_then(encoding_rs::Encoding::for_label)
        .map_or(encoding_rs::UTF_8, encoding_rs::Encoding::output_encoding)
}
