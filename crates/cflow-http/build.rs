//! Builds the web app in `OUT_DIR`, and lists its files for the server to embed.
//!
//! Without Node the server is built without the app, and says so. `CFLOW_WEB=required` makes that
//! an error, and `CFLOW_WEB=skip` asks for it.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

/// What a checkout holds beside the app's source.
const NOT_SOURCE: [&str; 2] = ["dist", "node_modules"];

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-env-changed=CFLOW_WEB");
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?);
    let wish = env::var("CFLOW_WEB").unwrap_or_default();
    let built = if wish == "skip" {
        Err(io::Error::other("CFLOW_WEB was `skip`"))
    } else {
        build(&out.join("web"))
    };
    let (mut files, mut reason) = (String::new(), String::new());
    match built {
        Ok(dist) => list(&dist, "", &mut files)?,
        Err(error) if wish == "required" => return Err(error),
        Err(error) => reason = error.to_string(),
    }
    if !reason.is_empty() && wish != "skip" {
        println!("cargo::warning=The workbench's web app is left out: {reason}");
    }
    fs::write(
        out.join("app.rs"),
        format!(
            "const FILES: &[(&str, &[u8])] = &[{files}];\nconst WHY_MISSING: &str = {reason:?};\n"
        ),
    )
}

fn build(folder: &Path) -> io::Result<PathBuf> {
    let lock = fs::read("web/package-lock.json")?;
    let receipt = folder.join("node_modules/.installed-from");
    fs::create_dir_all(folder)?;
    for entry in entries(folder)? {
        if entry.is_dir() { fs::remove_dir_all(entry)? } else { fs::remove_file(entry)? }
    }
    for entry in entries(Path::new("web"))? {
        println!("cargo::rerun-if-changed={}", entry.display());
        copy(&entry, &folder.join(entry.file_name().unwrap_or_default()))?;
    }
    if fs::read(&receipt).ok().as_ref() != Some(&lock) {
        npm(folder, &["ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"])?;
        fs::write(receipt, lock)?;
    }
    npm(folder, &["run", "build"]).map(|()| folder.join("dist"))
}

fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let paths =
        fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    Ok(paths
        .into_iter()
        .filter(|path| !NOT_SOURCE.iter().any(|name| path.ends_with(name)))
        .collect())
}

fn copy(from: &Path, to: &Path) -> io::Result<()> {
    if !from.is_dir() {
        return fs::copy(from, to).map(drop);
    }
    fs::create_dir_all(to)?;
    fs::read_dir(from)?
        .try_for_each(|entry| entry.and_then(|it| copy(&it.path(), &to.join(it.file_name()))))
}

fn npm(folder: &Path, arguments: &[&str]) -> io::Result<()> {
    let output = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" })
        .args(arguments)
        .current_dir(folder)
        .output();
    let output =
        output.map_err(|error| io::Error::other(format!("npm could not be started ({error})")))?;
    if output.status.success() {
        return Ok(());
    }
    eprintln!(
        "{}{}",
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr)
    );
    Err(io::Error::other(format!("`npm {}` failed", arguments.join(" "))))
}

fn list(folder: &Path, prefix: &str, files: &mut String) -> io::Result<()> {
    for entry in entries(folder)? {
        let name = format!("{prefix}/{}", entry.file_name().unwrap_or_default().display());
        if entry.is_dir() {
            list(&entry, &name, files)?;
        } else {
            let _ = write!(files, "({name:?}, include_bytes!({entry:?})),");
        }
    }
    Ok(())
}
