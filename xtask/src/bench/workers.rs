//! Steps on workers, against Temporal's development server and a git remote on this machine's disk.

use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use anyhow::{Result, bail};
use serde_json::json;

use super::Project;
use super::figures::{Figure, Sample, Target, in_turns};
use super::project::COMPLETED;
use crate::shell::{built, read, works};

const STEPS: u32 = 20;
const WORKERS: usize = 8;
const WAITING_STEPS: usize = 16;
const WAIT_SECONDS: u32 = 10;

/// A process that is killed with its handle.
struct Running(Child);

impl Running {
    fn start(command: &mut Command) -> Result<Self> {
        Ok(Self(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub(super) fn run(project: &Project) -> Result<()> {
    project.fill(200)?;
    project.sh("git add -A; git commit -qm base; git clone -q --bare . ../shop.git")?;
    project.sh("git remote add origin ../shop.git")?;
    let (_server, address) = start_server(project)?;
    let mut workers = vec![start_worker(project, &address, 0, "one")?];
    for number in 1..=WORKERS {
        workers.push(start_worker(project, &address, number, "many")?);
    }
    let run = |file: &str, queue: &str| {
        let arguments = format!("flow run ../{file} --json --temporal {address} --queue {queue}");
        project.measure(&arguments, COMPLETED)
    };

    project.chain("../chain.json", STEPS as usize, &json!({ "run": "true" }))?;
    let bare = || -> Result<Sample> {
        let mut bare = project.command(built("release", "examples/bare")?);
        let seconds = read(bare.args([&address, &STEPS.to_string()]))?;
        Ok(Duration::from_secs_f64(seconds.trim().parse()?).into())
    };
    let [ours, bare] = in_turns([&|| run("chain.json", "one"), &bare])?;
    let figure = Figure("a command step on a worker", (ours.time / STEPS).into());
    figure.time_against("a bare activity", (bare.time / STEPS).into(), Target::None);

    let steps = json!([
        { "id": "list", "value": vec![0; WAITING_STEPS] },
        { "id": "wait", "each": "list", "run": format!("sleep {WAIT_SECONDS}") },
    ]);
    let flow = json!({ "limits": { "maxConcurrency": WAITING_STEPS }, "steps": steps });
    project.write("../waits.json", &flow.to_string())?;
    // Nearly all of both times is sleep, so one round of each is enough.
    let (many, one) = (run("waits.json", "many")?, run("waits.json", "one")?);
    let work = format!("{WAITING_STEPS} steps that wait {WAIT_SECONDS} s, on {WORKERS} workers");
    Figure(&work, many).speed_against("one worker", one, Target::AtLeast(7.0));
    Ok(())
}

fn start_server(project: &Project) -> Result<(Running, String)> {
    let temporal = crate::tools::temporal()?;
    let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port().to_string();
    let mut server = project.command(&temporal);
    server.args(["server", "start-dev", "--headless", "--db-filename", "../temporal.db"]);
    let server = Running::start(server.args(["--port", &port]))?;
    let address = format!("127.0.0.1:{port}");
    for _ in 0..300 {
        if works(project.command(&temporal).args(["activity", "count", "--address", &address])) {
            return Ok((server, address));
        }
        sleep(Duration::from_millis(100));
    }
    bail!("the Temporal server did not start")
}

fn start_worker(project: &Project, address: &str, number: usize, queue: &str) -> Result<Running> {
    let (clone, home) = (format!("../clone-{number}"), project.home.join(number.to_string()));
    project.sh(&format!("git clone -q ../shop.git {clone}"))?;
    let mut worker = project.command(built("release", "cflow-cli")?);
    worker.args(["worker", "--temporal", address, "--queue", queue, "--repo", &clone]);
    Running::start(worker.env("CFLOW_HOME", home))
}
