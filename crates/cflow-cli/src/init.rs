//! `init`: sets the gate up in agents' hosts, or takes it out, and shows what that changed.

use std::path::Path;

use cflow::hosts::{FileEdit, Machine, Plan};
use cflow::{Code, Error, Finding, Host, Result};
use serde_json::json;

use crate::args::InitArgs;
use crate::render::{self, BOLD, DIM, Plain, add_line};
use crate::{Output, io_error, person};

const MAX_LINES_SHOWN: usize = 60;
const ABOUT_TRIGGER: &str = "trigger-config.json lists words that ask for the gate in a chat, as in \
                             Carlos Flow. Most projects need none.\n";

pub(crate) fn machine(folder: &Path) -> Result<Machine> {
    let program =
        std::env::current_exe().map_err(|error| io_error("cflow-cli".as_ref(), &error))?;
    Machine::new(folder, &program)
}

/// An old copy still works, so a failure here is not worth stopping a command for.
pub(crate) fn renew_kept_program() {
    if let Ok(program) = std::env::current_exe()
        && let Err(error) = cflow::hosts::renew_kept_program(&program)
    {
        tracing::info!("the hooks' copy of cflow-cli was not renewed: {error}");
    }
}

pub(crate) async fn run(args: &InitArgs, json: bool) -> Result<Output> {
    let machine = machine(".".as_ref())?;
    let hosts = choose(args, &machine)?;
    let mut plan = match args.remove {
        true if hosts.is_empty() => machine.plan_removal_here(),
        true => machine.plan_removal(&hosts),
        false => machine.plan_setup(&hosts),
    };
    let mut starters = Vec::new();
    if args.remove {
        plan.files.extend(machine.plan_policy_removal(&plan).await);
    } else {
        add_policy(&mut plan, &machine, &hosts).await;
        starters = machine.plan_starters();
        starters.retain(|starter| plan.files.iter().all(|it| it.path() != starter.path()));
    }
    let may_ask = !json && !args.dry_run && !plan.files.is_empty() && person::channel().is_person();
    let question = format!("Also write a starting {}?", names(&starters));
    if args.starters
        || (may_ask && !starters.is_empty() && person::confirm(ABOUT_TRIGGER, &question).is_ok())
    {
        plan.files.append(&mut starters);
    }
    if args.dry_run {
        plan.findings.retain(|finding| finding.blocks() || args.remove);
    } else {
        if !args.remove {
            machine.keep_program()?;
        }
        plan.apply()?;
    }

    let mut text = describe(&plan, args.dry_run);
    if plan.files.is_empty() && plan.findings.is_empty() {
        let hosts: Vec<_> = hosts.iter().map(|host| host.name()).collect();
        let state = if args.remove { "is not set up in" } else { "is already set up in" };
        add_line!(
            text,
            "Nothing to change: cflow {state} {}.",
            if hosts.is_empty() { "this project".into() } else { hosts.join(", ") }
        );
    }
    if args.remove && !plan.files.is_empty() {
        let takes_policy = plan.files.iter().any(|it| it.path().ends_with("cflow.toml"));
        let policy = if takes_policy { "" } else { "Any cflow.toml stays. " };
        add_line!(
            text,
            "\n{DIM}{policy}The runs in .cflow stay, as do the records in ~/.cflow or CFLOW_HOME. \
             If `check` holds this change, approve it.{DIM:#}"
        );
    }
    if starters.iter().any(|it| it.path().ends_with("cflow.toml")) && !may_ask {
        add_line!(
            text,
            "\n{DIM}Add `--starters` to also write {}, from a template.{DIM:#}",
            names(&starters)
        );
    }
    let offered: Vec<_> = starters.iter().map(|file| file.path().to_string_lossy()).collect();
    let reply = json!({ "hosts": hosts, "dryRun": args.dry_run, "files": plan.files, "findings": plan.findings, "offered": offered });
    Ok(Output::new(&reply, &plan.findings, text))
}

/// Has every turn checked, if one of `hosts` is going to call the hooks.
async fn add_policy(plan: &mut Plan, machine: &Machine, hosts: &[Host]) {
    let is_refused =
        |host: &Host| machine.plan_setup(&[*host]).findings.iter().any(Finding::blocks);
    if !machine.has_project() || !hosts.iter().any(|host| host.has_hooks() && !is_refused(host)) {
        return;
    }
    match machine.plan_policy().await {
        Ok(policy) => {
            plan.files.extend(policy.files);
            plan.findings.extend(policy.findings);
        }
        Err(refusal) => plan.findings.extend_from_slice(refusal.findings()),
    }
}

fn choose(args: &InitArgs, machine: &Machine) -> Result<Vec<Host>> {
    let named = std::env::var("CARLOS_INIT_TARGET").ok().filter(|name| !name.is_empty());
    let mut hosts = match named {
        _ if !args.target.is_empty() => args.target.clone(),
        Some(name) => vec![name.parse()?],
        None if args.remove => Vec::new(),
        None => machine.hosts(),
    };
    hosts.sort();
    hosts.dedup();
    if hosts.is_empty() && !args.remove {
        let names: Vec<_> = Host::ALL.iter().map(|host| host.name()).collect();
        let next = format!("Name one with `--target`: {}.", names.join(", "));
        return Err(Error::new(
            Code::NoHost,
            "target",
            "Neither this project nor your home shows signs of an agent's host.",
            next,
        ));
    }
    Ok(hosts)
}

fn describe(plan: &Plan, is_dry_run: bool) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    let mut text = String::new();
    for file in &plan.files {
        let path = file.path().strip_prefix(&here).unwrap_or(file.path()).to_string_lossy();
        let tense = if is_dry_run { "would be " } else { "" };
        add_line!(text, "{BOLD}{}{BOLD:#} {tense}{}", Plain(&path), file.change());
        let diff = file.diff();
        let lines: Vec<_> = diff.lines().filter(|line| !line.starts_with("@@")).collect();
        if lines.len() > MAX_LINES_SHOWN {
            add_line!(text, "  {DIM}{} lines; `--json` shows them{DIM:#}", lines.len());
        } else {
            text += &render::diff(&lines.join("\n"));
        }
    }
    text + &render::findings(&plan.findings)
}

fn names(files: &[FileEdit]) -> String {
    let names = files.iter().filter_map(|file| file.path().file_name());
    names.map(|name| name.to_string_lossy()).collect::<Vec<_>>().join(" and ")
}
