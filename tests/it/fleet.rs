//! A driver, workers, a Temporal server and a git server, each in namespaces of its own. They share
//! no file of a project, and reach one another only over links that a test can cut.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::Value;

use crate::harness::{Project, Reply, binary, wait_until};

pub(crate) const SERVER: &str = "10.7.0.1:7233";
const REMOTE: &str = "git://10.7.0.1/shop.git";

/// A process that is killed with its handle.
pub(crate) struct Running(pub(crate) Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub(crate) struct Machine {
    /// The program that it is there for.
    pub(crate) process: Option<Running>,
    /// Keeps its namespaces.
    holder: Running,
    pub(crate) project: Project,
}

pub(crate) struct Fleet {
    pub(crate) workers: Vec<Machine>,
    pub(crate) driver: Machine,
    git: Option<Running>,
    /// It has the Temporal server, the git server, and the switch between all machines.
    pub(crate) hub: Machine,
}

impl Machine {
    /// Moves `project` to a new network, from which the folders `hidden` cannot be seen.
    fn new(mut project: Project, mut unshare: Command, hidden: &[&Project]) -> Self {
        let mut script = String::from("set -e; ip link set lo up; ");
        for other in hidden {
            script += &format!("mount -t tmpfs none {}; ", other.top.display());
        }
        unshare.args(["--net", "--mount", "sh", "-c", &(script + "echo up; exec cat")]);
        let mut holder =
            Running(unshare.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());
        let mut said = String::new();
        BufReader::new(holder.0.stdout.take().unwrap()).read_line(&mut said).unwrap();
        assert_eq!(said, "up\n", "the namespaces could not be made");
        let way = format!(
            "nsenter -U -n -m --preserve-credentials -t {} setpriv --pdeathsig KILL env -C",
            holder.0.id()
        );
        project.way_there = way.split(' ').map(Into::into).collect();
        project.way_there.push(project.cwd.display().to_string());
        project.env.insert("HOME", project.top.display().to_string());
        Self { process: None, holder, project }
    }

    /// Starts `command`, which adds what it prints to the machine's log.
    pub(crate) fn start(&self, mut command: Command) -> Running {
        let log =
            File::options().create(true).append(true).open(self.project.top.join("log")).unwrap();
        Running(command.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap())
    }

    pub(crate) fn log(&self) -> String {
        fs::read_to_string(self.project.top.join("log")).unwrap_or_default()
    }

    /// The lines that steps have written to `$OUTSIDE/FILE` here.
    pub(crate) fn lines(&self, file: &str) -> Vec<String> {
        let text = fs::read_to_string(self.project.top.join("outside").join(file));
        text.unwrap_or_default().lines().map(Into::into).collect()
    }
}

impl Fleet {
    /// `workers` machines with a clone of `project`, which becomes the driver's. No worker runs yet.
    pub(crate) fn new(project: Project, workers: usize) -> Self {
        let empty = || Project::without_git("empty", ".");
        let mut unshare = Command::new("unshare");
        unshare.args(["--user", "--map-root-user"]);
        let hub = Machine::new(empty(), unshare, &[]);
        hub.project.sh("ip link add switch address 02:00:00:00:00:01 type bridge
            ip address add 10.7.0.1/24 dev switch
            ip link set switch up; git init -q --bare -b main shop.git");
        let mut git = hub
            .project
            .command(hub.project.sh("git --exec-path").trim().to_owned() + "/git-daemon");
        git.args(["--export-all", "--enable=receive-pack", "--listen=10.7.0.1", "--base-path=."]);
        let git = Some(hub.start(git));

        let clones = Vec::from_iter((0..workers).map(|_| empty()));
        let hidden = Vec::from_iter(clones.iter().chain([&hub.project]));
        let driver = Machine::new(project, hub.project.command("unshare"), &hidden);
        let mut fleet = Self { workers: Vec::new(), driver, git, hub };
        fleet.start_server();
        fleet.plug_in(&fleet.driver, 2);
        fleet.driver.project.sh(&format!(
            "git remote add origin {REMOTE}; for _ in $(seq 600); do git push -q origin main && exit; sleep 0.1; done; false"
        ));
        for (index, clone) in clones.into_iter().enumerate() {
            let hidden = [&fleet.driver.project, &fleet.hub.project];
            let worker = Machine::new(clone, fleet.hub.project.command("unshare"), &hidden);
            fleet.plug_in(&worker, 10 + index);
            worker.project.sh(&format!("find . -mindepth 1 -delete; git clone -q {REMOTE} ."));
            fleet.workers.push(worker);
        }
        fleet.await_server();
        fleet
    }

    /// The same, with each worker serving the usual queue once `prepare` has seen to its machine.
    pub(crate) fn serving(project: Project, workers: usize, prepare: impl Fn(&Project)) -> Self {
        let mut fleet = Self::new(project, workers);
        for index in 0..workers {
            prepare(&fleet.workers[index].project);
            fleet.start_worker(index, &[]);
        }
        fleet
    }

    fn plug_in(&self, machine: &Machine, number: usize) {
        let id = machine.holder.0.id();
        self.hub.project.sh(&format!(
            "ip link add link{id} type veth peer name wire netns {id}; ip link set link{id} master switch up"
        ));
        machine
            .project
            .sh(&format!("ip address add 10.7.0.{number}/24 dev wire; ip link set wire up"));
    }

    /// A cut link drops what is sent over it, and tells nobody.
    pub(crate) fn set_link(&self, machine: &Machine, is_whole: bool) {
        let change = if is_whole { "master switch" } else { "nomaster" };
        self.hub.project.sh(&format!("ip link set link{} {change}", machine.holder.0.id()));
    }

    pub(crate) fn start_server(&mut self) {
        let mut server = self.hub.project.command("temporal");
        server.args([
            "server",
            "start-dev",
            "--headless",
            "--ip",
            "0.0.0.0",
            "--db-filename",
            "temporal.db",
        ]);
        server.args(["--namespace", "team"]);
        self.hub.process = Some(self.hub.start(server));
    }

    pub(crate) fn await_server(&self) {
        let mut ask = self.hub.project.command("temporal");
        ask.args(["activity", "count"]);
        wait_until(|| ask.output().unwrap().status.success());
    }

    pub(crate) fn stop_git(&mut self) {
        self.git = None;
    }

    /// Starts the worker `wINDEX`, and waits until it has connected.
    pub(crate) fn start_worker(&mut self, index: usize, more: &[&str]) {
        let machine = &mut self.workers[index];
        let starts = |machine: &Machine| machine.log().matches("serves the queue").count();
        let (before, mut worker) = (starts(machine), machine.project.command(binary("cflow-cli")));
        worker.args(["worker", "--temporal", SERVER, "--name", &format!("w{index}")]).args(more);
        let mut process = machine.start(worker);
        wait_until(|| {
            assert!(process.0.try_wait().unwrap().is_none(), "{}", machine.log());
            starts(machine) > before
        });
        machine.process = Some(process);
    }

    /// The command that runs the driver's flow on the workers.
    pub(crate) fn run_command(&self, more: &[&str]) -> Command {
        let run = ["flow", "run", "../flow.yaml", "--json", "--temporal", SERVER];
        self.driver.project.cli_command(&[&run, more].concat())
    }

    pub(crate) fn run(&self, more: &[&str]) -> Reply {
        self.run_command(more).output().unwrap().into()
    }

    /// The lines of `$OUTSIDE/FILE` on all workers.
    pub(crate) fn lines(&self, file: &str) -> Vec<String> {
        self.workers.iter().flat_map(|worker| worker.lines(file)).collect()
    }

    /// The refs of orders that are on the remote.
    pub(crate) fn orders(&self) -> Vec<String> {
        let refs =
            self.hub.project.sh("git -C shop.git for-each-ref --format='%(refname)' refs/cflow");
        refs.lines().map(Into::into).collect()
    }

    /// What Temporal's own command line answers, as JSON.
    pub(crate) fn temporal(&self, arguments: &[&str]) -> Value {
        let mut command = self.hub.project.command("temporal");
        let reply =
            Reply::from(command.args(arguments).args(["--output", "json"]).output().unwrap());
        assert_eq!(reply.status, 0, "{}", reply.stderr);
        reply.json
    }
}

impl Drop for Fleet {
    fn drop(&mut self) {
        if std::thread::panicking() {
            for (index, worker) in self.workers.iter().enumerate() {
                eprintln!("w{index}:\n{}", worker.log());
            }
        }
    }
}
