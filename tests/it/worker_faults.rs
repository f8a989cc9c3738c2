//! Workers, drivers and servers that die, and links that are cut.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::fleet::{Fleet, Running};
use crate::harness::{Project, Reply, wait_until};

/// Records its start and its process, edits a file, and waits for the file `go`.
const WAITER: &str = "echo $$ > $OUTSIDE/pid; echo edited > made.txt; echo x >> $OUTSIDE/starts
    until [ -e $OUTSIDE/go ]; do sleep 0.05; done; echo 7";
/// Short enough to wait out, and long enough for a heartbeat on a busy machine.
const PATIENCE: [&str; 2] = ["--patience", "10s"];

impl Fleet {
    /// Starts the flow, and returns once a worker is inside its step, with that worker's index.
    fn start_waiter(&self, more: &[&str]) -> (Running, usize) {
        for worker in &self.workers {
            worker.project.sh("rm -f $OUTSIDE/go $OUTSIDE/starts");
        }
        let driver = Running(self.run_command(more).spawn().unwrap());
        wait_until(|| !self.lines("starts").is_empty());
        (driver, self.workers.iter().position(|it| !it.lines("starts").is_empty()).unwrap())
    }

    fn restart_server_with_no_memory(&mut self) {
        self.hub.process = None;
        self.hub.project.sh("rm temporal.db*");
        self.start_server();
        self.await_server();
    }

    fn let_go(&self) {
        self.workers.iter().for_each(|worker| drop(worker.project.sh("touch $OUTSIDE/go")));
    }

    fn on_last_run(&self, command: &str) -> Reply {
        let driver = &self.driver.project;
        driver.json(&command.replace("RUN", &driver.last_run()))
    }
}

fn reply_of(mut driver: Running) -> Reply {
    let read = |pipe: &mut dyn std::io::Read| std::io::read_to_string(pipe).unwrap().into_bytes();
    let (stdout, stderr) =
        (read(driver.0.stdout.as_mut().unwrap()), read(driver.0.stderr.as_mut().unwrap()));
    std::process::Output { status: driver.0.wait().unwrap(), stdout, stderr }.into()
}

fn waiter(workers: usize) -> Fleet {
    Fleet::serving(Project::with_steps(json!([{ "id": "work", "run": WAITER }])), workers, |_| {})
}

#[test]
fn a_new_driver_collects_what_finished_meanwhile_even_if_the_server_has_forgotten_it() {
    let mut fleet = waiter(1);
    let (driver, _) = fleet.start_waiter(&[]);
    wait_until(|| fleet.on_last_run("runs show RUN").json["workers"]["work"] == "w0");
    drop(driver);
    fleet.let_go();
    wait_until(|| fleet.workers[0].log().contains(": done"));
    fleet.restart_server_with_no_memory();
    assert_eq!(fleet.on_last_run("runs resume RUN").result(), 7);
    assert_eq!(
        (fleet.lines("starts").len(), fleet.driver.project.read("made.txt")),
        (1, "edited\n".into())
    );
    assert!(fleet.orders().is_empty());
}

#[test]
fn a_step_goes_on_when_the_server_has_forgotten_it_and_a_run_keeps_its_namespace() {
    let mut fleet = Fleet::new(Project::with_steps(json!([{ "id": "work", "run": WAITER }])), 1);
    for machine in [&mut fleet.driver, &mut fleet.workers[0]] {
        machine.project.env.insert("TEMPORAL_NAMESPACE", "team".into());
    }
    fleet.start_worker(0, &[]);
    drop(fleet.start_waiter(&[]));
    fleet.restart_server_with_no_memory();
    fleet.driver.project.env.remove("TEMPORAL_NAMESPACE");
    let resume = ["runs", "resume", &fleet.driver.project.last_run(), "--json"];
    let driver = Running(fleet.driver.project.cli_command(&resume).spawn().unwrap());
    // The second question comes only if the first had a yes.
    let answered = ["activity", "list", "--namespace", "team"];
    wait_until(|| fleet.temporal(&answered).to_string().matches("STATUS_COMPLETED").count() > 1);
    assert!(fleet.workers[0].project.is_alive("pid"));
    fleet.let_go();
    assert_eq!(reply_of(driver).result(), 7);
    assert_eq!(fleet.lines("starts").len(), 1);
}

#[test]
fn a_cancel_ends_the_workers_processes_and_a_pause_leaves_them() {
    let fleet = waiter(1);
    let (driver, worker) = (&fleet.driver.project, &fleet.workers[0].project);
    for has_driver in [true, false] {
        let running = Some(fleet.start_waiter(&[]).0).filter(|_| has_driver);
        let cancelled = fleet.on_last_run("runs cancel RUN");
        assert_eq!(cancelled.json["status"], "cancelled", "{cancelled:?}");
        wait_until(|| !worker.is_alive("pid"));
        assert!(!driver.cwd.join("made.txt").exists() && fleet.orders().is_empty());
        assert_eq!(cancelled.subjects("EDITS_SET_ASIDE"), ["work"], "{cancelled:?}");
        drop(running);
    }
    assert_eq!(driver.sh("cat ../home/aside/*/files/made.txt"), "edited\nedited\n");

    driver.write("../items.jsonl", "{}\n");
    let (batch, _) = fleet.start_waiter(&["--each", "../items.jsonl"]);
    driver.sh(&format!("kill -INT {}", batch.0.id()));
    assert_eq!(reply_of(batch).json["rows"][0]["status"], "running");
    assert!(worker.is_alive("pid"));
    fleet.let_go();
    assert_eq!(fleet.on_last_run("runs resume RUN").result(), 7);
    assert_eq!(fleet.lines("starts").len(), 1);
}

#[test]
fn a_lost_workers_step_waits_for_a_person_and_its_late_result_changes_nothing() {
    let fleet = waiter(2);
    let (driver, index) = fleet.start_waiter(&PATIENCE);
    let (lost, project) = (&fleet.workers[index], &fleet.driver.project);
    fleet.set_link(lost, false);
    fleet.let_go();
    let run = reply_of(driver).refused(3, "NEEDS_RECONCILIATION");
    assert_eq!(run.subjects("WORKER_LOST"), ["work"]);
    let before = fleet.on_last_run("runs show RUN --events").json;

    fleet.set_link(lost, true);
    wait_until(|| lost.log().contains("no longer wanted"));
    assert_eq!(lost.project.sh("cat ../home/aside/*/files/made.txt"), "edited\n");
    fleet.on_last_run("runs resume RUN").refused(3, "NEEDS_RECONCILIATION");
    assert_eq!(fleet.on_last_run("runs show RUN --events").json, before);
    assert!(!project.cwd.join("made.txt").exists() && fleet.orders().is_empty());
    assert_eq!(fleet.lines("starts").len(), 1);

    assert_eq!(fleet.on_last_run("runs resolve RUN --retry").result(), 7);
    assert_eq!(fleet.lines("starts").len(), 2);
}

#[test]
fn a_step_without_effects_or_confined_to_its_copy_is_tried_on_another_worker() {
    // In its sandbox it can tell of its start only by being there.
    let stuck = "test -e $OUTSIDE/go || sleep 987; echo 7";
    let confined = json!({ "run": format!("echo edited > made.txt; {stuck}"), "effects": ["file-write"], "sandbox": {} });
    let mut fleet = Fleet::new(Project::shell(), 2);
    fleet.workers[1].project.sh("touch $OUTSIDE/go");
    for (round, mut step) in
        [json!({ "run": stuck, "effects": [] }), confined].into_iter().enumerate()
    {
        step["id"] = "work".into();
        fleet.driver.project.flow(json!({ "steps": [step] }));
        fleet.workers[1].process = None;
        fleet.start_worker(0, &[]);
        let driver = Running(fleet.run_command(&PATIENCE).spawn().unwrap());
        wait_until(|| fleet.workers[0].log().matches("begun").count() > round);
        fleet.start_worker(1, &[]);
        fleet.workers[0].process = None;
        let run = reply_of(driver);
        assert_eq!(
            (run.subjects("WORKER_LOST"), &run.json["workers"]["work"]),
            (vec!["work"], &json!("w1")),
            "{run:?}"
        );
        assert_eq!(run.result(), 7);
    }
    assert_eq!(fleet.driver.project.read("made.txt"), "edited\n");
}

/// Batches of runs with an effect and a step without, driven through whatever happens.
struct Storm {
    fleet: Fleet,
    seed: u64,
    batch: usize,
    /// The rows of the batches that have ended.
    rows: Vec<Value>,
    /// The batch that the next driver is to reconcile.
    to_reconcile: Option<String>,
}

const ROWS: usize = 12;
const WORKERS: usize = 3;

impl Storm {
    fn below(&mut self, bound: usize) -> usize {
        self.seed = self.seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.seed >> 33) as usize % bound
    }

    /// Starts a driver unless one is at work. What was interrupted is given up, and never retried.
    fn drive(&mut self) {
        let machine = &mut self.fleet.driver;
        if machine.process.as_mut().is_some_and(|it| it.0.try_wait().unwrap().is_none()) {
            return;
        }
        let answer = machine.project.top.join("answer.json");
        if machine.process.take().is_some() {
            let batch: Value = serde_json::from_slice(&std::fs::read(&answer).unwrap()).unwrap();
            let rows = batch["rows"].as_array().cloned().unwrap_or_default();
            let has_ended = |row: &Value| row["status"] == "completed" || row["status"] == "failed";
            self.to_reconcile = batch["batchId"].as_str().map(Into::into);
            if rows.len() == ROWS && rows.iter().all(has_ended) {
                (self.batch, self.to_reconcile) = (self.batch + 1, None);
                self.rows.extend(rows);
                return;
            }
        }
        let (project, key) = (&self.fleet.driver.project, self.batch.to_string());
        let mut command = match &self.to_reconcile {
            Some(batch) => project.cli_command(&["runs", "resolve", batch, "--abandon", "--json"]),
            None => self.fleet.run_command(&[
                "--each",
                "../items.jsonl",
                "-j",
                "4",
                "--patience",
                "4s",
                "--once",
                &key,
            ]),
        };
        command.stdout(std::fs::File::create(answer).unwrap()).stderr(std::process::Stdio::null());
        self.fleet.driver.process = Some(Running(command.spawn().unwrap()));
    }

    fn drive_for(&mut self, most_millis: usize) {
        let end = Instant::now() + Duration::from_millis(self.below(most_millis) as u64);
        while Instant::now() < end {
            self.drive();
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    /// Lets the fault of number `kind` happen, and ends it. Some outlast the run's patience.
    fn strike(&mut self, kind: usize) -> &'static str {
        let index = self.below(WORKERS);
        match kind % 5 {
            0 => {
                self.fleet.workers[index].process = None;
                self.fleet.start_worker(index, &[]);
                "worker killed"
            }
            1 => {
                self.fleet.driver.process = None;
                "driver killed"
            }
            2 => {
                self.fleet.hub.process = None;
                self.drive_for(3000);
                self.fleet.start_server();
                self.fleet.await_server();
                "server killed"
            }
            3 => {
                self.fleet.set_link(&self.fleet.workers[index], false);
                self.drive_for(6000);
                self.fleet.set_link(&self.fleet.workers[index], true);
                "worker's link cut"
            }
            _ => {
                self.fleet.set_link(&self.fleet.driver, false);
                self.drive_for(3000);
                self.fleet.set_link(&self.fleet.driver, true);
                "driver's link cut"
            }
        }
    }
}

fn weather(faults: usize) {
    let effect = "echo $CFLOW_RUN_ID >> $OUTSIDE/effects; sleep 0.5; echo $CFLOW_RUN_ID | tee $CFLOW_RUN_ID.txt";
    let project = Project::with_steps(json!([
        { "id": "effect", "run": effect },
        { "id": "pure", "run": "jq .upstream[0].output", "effects": [] },
    ]));
    project.write("../items.jsonl", "{}\n".repeat(ROWS));
    let fleet = Fleet::serving(project, WORKERS, |_| {});
    let mut storm = Storm { fleet, seed: 1, batch: 0, rows: Vec::new(), to_reconcile: None };
    let mut struck = BTreeMap::<_, usize>::new();
    for fault in 0..faults {
        // A fault that met no work would show nothing.
        let begun = storm.fleet.lines("effects").len();
        until(|| {
            storm.drive();
            storm.fleet.lines("effects").len() > begun
        });
        storm.drive_for(1000);
        *struck.entry(storm.strike(fault)).or_default() += 1;
    }
    let last = storm.batch;
    until(|| {
        storm.drive();
        storm.batch > last
    });

    let Storm { fleet, rows, .. } = &storm;
    let (effects, logs) =
        (fleet.lines("effects"), String::from_iter(fleet.workers.iter().map(|it| it.log())));
    let mut given_up = 0;
    for row in rows {
        let id = row["runId"].as_str().unwrap();
        let times = effects.iter().filter(|it| *it == id).count();
        if row["status"] == "completed" {
            assert_eq!((times, &row["value"]["value"]), (1, &json!(id)));
            assert_eq!(fleet.driver.project.read(&format!("{id}.txt")).trim(), id);
        } else {
            assert!(times <= 1, "the effect of {id} was repeated");
            assert_eq!(
                [&row["reason"]["code"], &row["reason"]["subject"]],
                ["STEP_ABANDONED", "effect"],
                "{row}"
            );
            assert!(
                !logs.contains(&format!("effect of {id}: done\n")),
                "the result of {id} was lost"
            );
            given_up += 1;
        }
    }
    let late = logs.matches("no longer wanted").count();
    let left = fleet.orders().len();
    println!(
        "{struck:?}\n{} runs; {given_up} needed a person; {late} late answers; {left} refs left",
        rows.len()
    );
    assert!(given_up < rows.len() / 2, "{given_up} of {} were given up", rows.len());
}

/// A link that comes back may take minutes to be noticed.
fn until(mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(300), "the work did not go on");
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn no_fault_repeats_an_effect_or_loses_a_result() {
    weather(10);
}

#[test]
#[ignore = "it takes about a quarter of an hour"]
fn two_hundred_faults_repeat_no_effect_and_lose_no_result() {
    weather(200);
}
