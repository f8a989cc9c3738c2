//! Gives the scratch tree a repository of its own with the project's commits, branches and tags,
//! for tests and build scripts that ask git. It borrows the live objects and only reads them.

use std::path::Path;

use cflow_core::Result;

use crate::disk::{self, IoContext, write_atomically};
use crate::git::Git;

pub(super) fn mirror(live: &Path, scratch: &Path) -> Result<()> {
    let folder = scratch.join(".git");
    disk::remove(&folder).at(&folder)?;
    let Some(source) = Git::at(live) else { return Ok(()) };
    let format = source.answer(&["rev-parse", "--show-object-format"])?;
    let git = Git::init(scratch, format.as_deref().unwrap_or("sha1"))?;
    let write = |name: &str, bytes: &[u8]| write_atomically(&folder.join(name), bytes);
    write("objects/info/alternates", source.path_of("objects")?.as_os_str().as_encoded_bytes())?;
    if let Ok(shallow) = std::fs::read(source.path_of("shallow")?) {
        write("shallow", &shallow)?;
    }

    let refs = source.read(&[
        "for-each-ref",
        "--format=%(objectname) %(refname)",
        "refs/heads",
        "refs/remotes",
        "refs/tags",
    ])?;
    write("packed-refs", &refs)?;
    let commit = source.commit("HEAD")?;
    let branch =
        source.answer(&["symbolic-ref", "--quiet", "HEAD"])?.map(|branch| format!("ref: {branch}"));
    if let Some(head) = branch.or_else(|| commit.clone()) {
        write("HEAD", format!("{head}\n").as_bytes())?;
    }
    if commit.is_some() {
        git.read(&["read-tree", "HEAD"])?;
    }
    Ok(())
}
