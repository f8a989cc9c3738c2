//! Prepares the probes, which are built into the crate: it lists the scripts under `probes/`, and
//! compiles the program under `stand-in/`.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=probes");
    println!("cargo::rerun-if-changed=stand-in");
    let output = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(output.join("probes.rs"), table_of_scripts()?)?;
    compile_stand_in(&output.join("stand-in.bin"))
}

fn table_of_scripts() -> Result<String, Box<dyn Error>> {
    let root = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?).join("probes");
    let mut files = Vec::new();
    list(&root, &mut files)?;
    files.sort();
    let mut table = String::new();
    for file in files {
        let name = file.strip_prefix(&root)?.display().to_string().replace('\\', "/");
        writeln!(table, "({name:?}, include_str!({:?})),", file.display().to_string())?;
    }
    Ok(format!("&[{table}]"))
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

/// Stable Cargo cannot make a crate depend on a binary, so this calls the compiler as Cargo would.
fn compile_stand_in(program: &Path) -> Result<(), Box<dyn Error>> {
    let mut rustc = Command::new(env::var("RUSTC")?);
    rustc.args([
        "stand-in/main.rs",
        "--crate-name=stand_in",
        "--edition=2024",
        "--cap-lints=allow",
    ]);
    rustc.args(["-Copt-level=s", "-Cpanic=abort", "-Cstrip=symbols"]);
    rustc.args(["--target", &env::var("TARGET")?]).arg("-o").arg(program);
    if let Ok(linker) = env::var("RUSTC_LINKER") {
        rustc.arg(format!("-Clinker={linker}"));
    }
    // It runs in users' projects, where it must leave no profile and need no shared `std`.
    let flags = env::var("CARGO_ENCODED_RUSTFLAGS")?;
    if !["instrument-coverage", "prefer-dynamic", "sanitizer"].iter().any(|it| flags.contains(it)) {
        rustc.args(flags.split('\x1f').filter(|flag| !flag.is_empty()));
    }
    if !rustc.status()?.success() {
        return Err("the stand-in could not be compiled".into());
    }
    Ok(())
}
