//! The gate's scope check, proof and memory.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::{Project, compare, mebibytes, median, time};
use crate::shell::{built, read};

const FILES: usize = 100_000;
const CHANGED: usize = 100;
const ROUNDS: usize = 9;
/// Tests of one second each, all in one file, which is the hardest shape to narrow.
const SUITE_SECONDS: usize = 60;

pub(super) fn scope(project: &Project) -> Result<()> {
    let path = |n: usize| format!("src/{:02}/{:02}/{n}.txt", n % 50, n / 50 % 50);
    (0..FILES).try_for_each(|n| project.write(&path(n), &format!("file {n}\n").repeat(50)))?;
    let add = time(|| project.sh("git add -A"))?;
    project.sh("git commit -qm base")?;
    compare("first snapshot", time(|| project.start("true"))?, "git add -A", add);

    (0..CHANGED).try_for_each(|n| project.write(&path(n * 997), "changed\n"))?;
    let (mut ours, mut gits) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        gits.push(time(|| read(project.command("git").args(["status", "--porcelain", "-uall"])))?);
        ours.push(time(|| project.tool("flow_check_scope", &json!({})))?);
    }
    let [ours, git] = [ours, gits].map(median);
    compare("warm scope check", ours, "git status -uall", git);
    Ok(())
}

pub(super) fn memory(project: &Project) -> Result<()> {
    project.write("src/flood.sh", "yes | head -c 1000000000")?;
    project.start("sh src/flood.sh")?;
    let mut server = project
        .command(built("release", "cflow-mcp")?)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    let (mut input, output) =
        server.stdin.take().zip(server.stdout.take()).context("the server has no pipes")?;
    let mut replies = BufReader::new(output).lines();
    let mut ask = |method: &str, params: Value| -> Result<String> {
        writeln!(
            input,
            "{}",
            json!({ "jsonrpc": "2.0", "id": method, "method": method, "params": params })
        )?;
        Ok(replies.next().context("the server ended")??)
    };
    let mebibytes = |field: &str| mebibytes(server.id(), field);
    ask(
        "initialize",
        json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": { "name": "bench", "version": "1" } }),
    )?;
    ask("tools/list", json!({}))?;
    println!("cflow-mcp, idle after tools/list: {:.1} MiB", mebibytes("VmRSS:")?);
    let reply = ask("tools/call", json!({ "name": "flow_run_verify" }))?;
    ensure!(reply.contains("bytes left out"), "the flood did not run: {reply}");
    println!("cflow-mcp, peak while a command prints 1 GB: {:.1} MiB", mebibytes("VmHWM:")?);
    println!("cflow-mcp, idle after that: {:.1} MiB", mebibytes("VmRSS:")?);
    drop(input);
    Ok(server.wait().map(drop)?)
}

pub(super) fn proof(project: &Project) -> Result<()> {
    let test = |name: &str, check: &str| {
        format!("\n\ndef test_{name}():\n    time.sleep(1)\n    assert {check}\n")
    };
    let suite = (1..SUITE_SECONDS).map(|n| test(&n.to_string(), "shop.total() == 1"));
    let suite = format!("import time\n\nimport shop\n{}", String::from_iter(suite));
    let code = |tax: u32| format!("def total():\n    return 1\n\n\ndef tax():\n    return {tax}\n");
    let with_tax_test = suite.clone() + &test("tax", "shop.tax() == 20");
    let verify = format!(
        "'{}' -m pytest -q",
        std::path::absolute("target/tools/venv/bin/python")?.display()
    );
    let check = || project.cli(&["check", "--json", "--verify", &verify]);

    project.write(".gitignore", "__pycache__\n")?;
    project.write("shop.py", &code(2))?;
    project.write("test_shop.py", &suite)?;
    project.sh("git add -A; git commit -qm base")?;
    project.write("shop.py", &code(20))?;
    project.write("test_shop.py", &with_tax_test)?;
    let once = time(|| project.sh(&verify))?;
    compare("proof of a change with its own test", time(check)?, "one run of the suite", once);
    compare("asking again", time(check)?, "one run of the suite", once);

    project.sh("git commit -qm red test_shop.py")?;
    project.write("shop.py", &(code(20) + "# Another tree, so that no run is reused.\n"))?;
    compare("proof of a fix for a red test", time(check)?, "one run of the suite", once);
    Ok(())
}

impl Project {
    fn tool(&self, name: &str, arguments: &Value) -> Result<String> {
        self.cli(&[name, &arguments.to_string()])
    }

    fn start(&self, verify: &str) -> Result<String> {
        let request = "Measure the gate";
        let card = json!({ "goal": request, "quote": request, "userMessages": [request], "scope": ["src"], "verify": { "cmd": verify } });
        self.tool("flow_start", &card)
    }
}
