//! Finds the JUnit XML that a run wrote, wherever in the tree its runner puts it.

use std::ops::RangeInclusive;
use std::path::Path;
use std::time::SystemTime;

use bstr::ByteSlice;
use cflow_core::Result;
use cflow_gate::report::Report;

use crate::disk::IoContext;

const NOT_SEARCHED: [&str; 5] = [".git", ".venv", "incremental", "node_modules", "venv"];

/// Adds each JUnit file under `folder` that was written `during` the run. One that claims a later
/// time is from before the clock stepped back.
pub(super) fn add_reports(
    report: &mut Report,
    folder: &Path,
    home: &Path,
    during: &RangeInclusive<SystemTime>,
) -> Result<()> {
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let (path, Ok(kind)) = (entry.path(), entry.file_type()) else { continue };
        if kind.is_dir() && path != home && !NOT_SEARCHED.iter().any(|name| path.ends_with(name)) {
            add_reports(report, &path, home, during)?;
        } else if kind.is_file() && path.extension().is_some_and(|it| it == "xml") {
            let metadata = entry.metadata().at(&path)?;
            if during.contains(&metadata.modified().at(&path)?)
                && metadata.len() <= super::MAX_REPORT_BYTES
            {
                let bytes = std::fs::read(&path).at(&path)?;
                let text = declared_encoding(&bytes).decode(&bytes).0;
                if text[..text.floor_char_boundary(2048)].contains("<testsuite") {
                    report.add_junit(&text);
                }
            }
        }
    }
    Ok(())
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
