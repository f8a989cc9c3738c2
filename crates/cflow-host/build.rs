//! Lists the files under `probes/`, so that each is built into the crate.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=probes");
    let root = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?).join("probes");
    let mut files = Vec::new();
    list(&root, &mut files)?;
    files.sort();
    let mut table = String::new();
    for file in files {
        let name = file.strip_prefix(&root)?.display().to_string().replace('\\', "/");
        writeln!(table, "({name:?}, include_str!({:?})),", file.display().to_string())?;
    }
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join("probes.rs"), format!("&[{table}]"))?)
}

fn list(folder: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let is_litter = path
            .file_name()
            .is_some_and(|name| name == "__pycache__" || name.as_encoded_bytes().starts_with(b"."));
        match (is_litter, path.is_dir()) {
            (true, _) => {}
            (false, true) => list(&path, files)?,
            (false, false) => files.push(path),
        }
    }
    Ok(())
}
