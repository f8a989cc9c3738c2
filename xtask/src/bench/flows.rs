//! Flows, agent steps and the workbench's server.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::absolute;
use std::process::{Child, Stdio};
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::Project;
use super::figures::{Figure, Target, in_turns, mebibytes};
use super::project::COMPLETED;
use crate::shell::built;

const STEPS: usize = 1_000;
const SUBFLOWS: usize = 100;
const AGENT_STEPS: u32 = 200;
const CLIENTS: usize = 100;
const IDLE: Duration = Duration::from_secs(10);

pub(super) fn growth(project: &Project) -> Result<()> {
    for size in [STEPS, STEPS * 10] {
        project.chain(&format!("{size}.json"), size, &json!({ "value": 1 }))?;
    }
    project.growth(
        "steps of a chain, compiling included",
        STEPS,
        |size| format!("flow run {size}.json --json"),
        COMPLETED,
    )
}

pub(super) fn subflows(project: &Project) -> Result<()> {
    project.chain("inner.json", 1, &json!({ "value": 1 }))?;
    for size in [SUBFLOWS, SUBFLOWS * 10] {
        let rounds = json!([{ "id": "loop", "flow": "inner.json", "repeat": { "max": size } }]);
        let children = json!([
            { "id": "list", "value": vec![0; size] },
            { "id": "items", "flow": "inner.json", "each": "list" },
        ]);
        for (name, steps) in [("rounds", rounds), ("children", children)] {
            project
                .write(&format!("{name}-{size}.json"), &json!({ "steps": steps }).to_string())?;
        }
    }
    for name in ["rounds", "children"] {
        let command = |size| format!("flow run {name}-{size}.json --json");
        project.growth(name, SUBFLOWS, command, COMPLETED)?;
    }
    Ok(())
}

pub(super) fn agents(project: &Project) -> Result<()> {
    crate::tools::install()?;
    // An agent that answers at once, so that what is left of a step's time is ours.
    let answers = r#"say() { read -r line; id=${line#*\"id\":}; printf '%s{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$2" "${id%%[,\}]*}" "$1"; }
        say '{"protocolVersion":1}'; say '{"sessionId":"s"}'
        say '{"stopReason":"end_turn"}' '{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"s","update":{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"{\"summary\":\"done\"}"}}}}
        '; read -r line"#;
    project.agent("instant", "sh", &json!(["-c", answers]))?;
    project.chain(
        "many.json",
        AGENT_STEPS as usize,
        &json!({ "agent": "instant", "does": "Answer." }),
    )?;
    let ours = project.measure("flow run many.json --json", COMPLETED)?.time / AGENT_STEPS;

    project.write("model.json", r#"{"turns": [{"say": "{\"summary\": \"done\"}"}]}"#)?;
    for agent in ["claude-code", "codex"] {
        project.chain("real.json", 1, &json!({ "agent": agent, "does": "Answer." }))?;
        let step = || {
            let mut rig = project.command("node");
            rig.arg(absolute("tests/drivers/with_agent.mjs")?).arg(agent);
            rig.arg(absolute("target/tools/agents/node_modules/.bin")?).arg("model.json");
            rig.arg(project.home.with_file_name("agents")).args(["--", "python3"]);
            project.measure_in(rig, "flow run real.json --json", COMPLETED)
        };
        let ([theirs], peer) =
            (in_turns([&step])?, format!("a step of {agent} with an instant model"));
        Figure("our share of an agent step", ours.into()).time_against(&peer, theirs, Target::None);
    }

    for newlines in [true, false] {
        let flood = json!({ "flood": { "bytes": 1_000_000_000, "newlines": newlines } });
        project.write("script.json", &json!({ "turns": [{ "do": [flood] }] }).to_string())?;
        project.agent(
            "flood",
            "python3",
            &json!([absolute("tests/drivers/acp_agent.py")?, "script.json"]),
        )?;
        project.chain("flood.json", 1, &json!({ "agent": "flood", "does": "Answer." }))?;
        let ours = project.measure("flow run flood.json --json", "OUTPUT_LIMIT_EXCEEDED")?;
        Figure(&format!("an agent that streams 1 GB (in lines: {newlines})"), ours).peak();
    }
    Ok(())
}

pub(super) fn server(project: &Project) -> Result<()> {
    let mut server = project.command(built("release", "cflow-cli")?);
    server.args(["serve", "--json"]).envs([("PORT", "0"), ("CFLOW_NO_OPEN", "1")]);
    let mut server = server.stdout(Stdio::piped()).spawn()?;
    let outcome = watch(project, &mut server);
    server.kill()?;
    server.wait()?;
    outcome
}

fn watch(project: &Project, server: &mut Child) -> Result<()> {
    let mut line = String::new();
    BufReader::new(server.stdout.as_mut().context("no pipe")?).read_line(&mut line)?;
    let started: Value = serde_json::from_str(&line)?;
    let address = started["url"].as_str().and_then(|it| it.split('/').nth(2)).context("no URL")?;
    let token = started["token"].as_str().context("no token")?;

    let before = processor_ticks(server.id())?;
    thread::sleep(IDLE);
    println!(
        "server, idle for {IDLE:?}: {} ms of CPU",
        (processor_ticks(server.id())? - before) * 10
    );

    project.chain("long.json", 2_500, &json!({ "value": 1 }))?;
    let mut run = project.command(built("release", "cflow-cli")?);
    let run = run.args(["flow", "run", "long.json", "--json"]).output()?;
    let run: Value = serde_json::from_slice(&run.stdout)?;
    let (id, events) = run["runId"].as_str().zip(run["eventCount"].as_u64()).context("no run")?;
    let client = || -> Result<()> {
        let (mut stream, mut text) = (TcpStream::connect(address)?, String::new());
        write!(
            stream,
            "GET /api/runs/{id}/events?token={token} HTTP/1.0\r\nHost: {address}\r\n\r\n"
        )?;
        stream.read_to_string(&mut text)?;
        let ids = text.lines().filter_map(|it| it.strip_prefix("id: ")?.parse::<u64>().ok());
        ensure!(ids.eq(1..=events), "a client missed events");
        Ok(())
    };
    thread::scope(|scope| {
        let clients = Vec::from_iter((0..CLIENTS).map(|_| scope.spawn(client)));
        clients.into_iter().try_for_each(|it| it.join().ok().context("a client panicked")?)
    })?;
    let peak = mebibytes(server.id(), "VmHWM:")?;
    println!("server, peak while {CLIENTS} clients read {events} events each: {peak:.1} MiB");
    Ok(())
}

/// User and system time, in hundredths of a second.
fn processor_ticks(process: u32) -> Result<u64> {
    let stat = fs::read_to_string(format!("/proc/{process}/stat"))?;
    stat.split(' ').skip(13).take(2).map(|it| Ok(it.parse::<u64>()?)).sum()
}

impl Project {
    fn agent(&self, id: &str, program: &str, arguments: &Value) -> Result<()> {
        let manifest = json!({ "schemaVersion": 1, "id": id, "name": id, "backend": "acp", "command": program, "args": arguments });
        self.write(&format!("../home/cflow/agents.d/{id}.json"), &manifest.to_string())
    }
}
