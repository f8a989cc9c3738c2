//! The program that stands in for `cargo`, `go`, `ctest` and others while checks run. It has the
//! real one run every test, and reports the results as events.
//!
//! It is one program under many names. `build.rs` compiles it for cflow to carry, because a program
//! that embeds cflow has a `main` of its own and could not be started in these roles. For that
//! reason it uses the standard library alone.

mod cargo;
mod ctest;
mod deno;
mod events;
mod go;
mod go_binary;
mod junit;
mod libtest;
mod log;
mod next;
mod records;
mod relay;
mod run;
mod rustdoc;

use std::path::Path;
use std::{env, io, process};

use self::next::Call;
use self::run::Run;

fn main() {
    let mut words = env::args_os();
    let path = words.next().unwrap_or_default();
    let name = Path::new(&path).file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let call = Call { name, arguments: words.collect() };
    let status = serve(&call).unwrap_or_else(|error| {
        eprintln!("{}: {error}", call.name);
        if error.kind() == io::ErrorKind::NotFound { 127 } else { 126 }
    });
    process::exit(status);
}

/// Returns the status to exit with.
fn serve(call: &Call) -> io::Result<i32> {
    let run = Run::from_environment().filter(|_| !call.was_sent_back());
    let (Some(run), Some(arguments)) = (run, call.arguments_as_text()) else {
        return next::become_this(call.unchanged()?);
    };
    match call.name.as_str() {
        "bun" => junit::run_bun(call, &run, arguments),
        "cargo" => cargo::run(call, &run, &arguments),
        "ctest" => ctest::run(call, &run, arguments),
        "deno" => deno::run(call, &run, arguments),
        "go" => go::run(call, &run, &arguments),
        go::RUNNER => go_binary::run(call, &run, &arguments),
        libtest::RUNNER => libtest::run(call, &run, &arguments),
        rustdoc::NAME => rustdoc::run(call, &run, arguments),
        _ => relay::run(call, &run, &arguments),
    }
}

#[cfg(test)]
fn words(line: &str) -> Vec<String> {
    line.split_whitespace().map(String::from).collect()
}
