//! Pins each step to one version of its agent's profile, and finds that version again.

use std::collections::BTreeMap;

use cflow_acp::{Backend, Discovered, Manifest, Origin, Profile};
use cflow_compiler::{Compiled, FlowFile, FlowPlan, PlanNode, ProfilePin, Program};
use cflow_core::{Code, Digest, Error, Finding, Result};
use cflow_engine::{Run, Workers};
use cflow_store::{Document, Shelf};

use super::Workspace;
use super::step::{AnyExecutor, Performer};
use crate::agents::unknown_agent;

/// Who does the work of each pinned agent, by its id.
pub(super) type Cast = BTreeMap<String, Performer>;

struct Pinner<'a> {
    workspace: &'a Workspace,
    /// Looked for only if a step names an agent that is not code in this process.
    found: Option<Discovered>,
    pins: BTreeMap<Option<String>, (Option<ProfilePin>, Option<Finding>)>,
}

impl Workspace {
    /// Pins every agent of `compiled`, and returns what keeps any of them from running here.
    /// `preferred` serves the steps that name none.
    pub(super) async fn pin(
        &self,
        file: &FlowFile,
        compiled: &mut Compiled,
        preferred: Option<&str>,
    ) -> Result<Vec<Finding>> {
        let (mut pinner, mut obstacles) =
            (Pinner { workspace: self, found: None, pins: BTreeMap::new() }, Vec::new());
        for PlanNode { index, node, executor_profile, reviewer_profile, tester_profile, .. } in
            &mut compiled.plan.nodes
        {
            let called = node.cf_ref.as_ref().and_then(|it| compiled.programs.get(it));
            let has_task = called.is_some_and(|it| matches!(it.program, Program::Task { .. }));
            // A branch that can decide without an agent must not get one by the luck of the machine.
            let decides_alone =
                node.cond.is_some() && node.default_case.is_some() && node.executor.is_none();
            if has_task || (node.case_conditions.is_some() && !decides_alone) {
                let usual = called.and_then(|it| it.draft.default_executor.as_deref());
                let (pin, obstacle) =
                    pinner.pin(node.executor.as_deref().or(preferred).or(usual)).await?;
                // A branch with `cond` needs an agent only for what that leaves open.
                if obstacle.is_none() || node.cond.is_none() || node.executor.is_some() {
                    node.executor = pin.as_ref().map(|pin| pin.id.clone()).or(node.executor.take());
                    *executor_profile = pin;
                    obstacles.extend(obstacle.map(|it| file.about_node(it, *index, "executor")));
                }
            }
            let Some(gate) = &node.gate else { continue };
            for (second, profile, key) in [
                (&gate.review, reviewer_profile, "gate/review/agent"),
                (&gate.tester, tester_profile, "gate/tester/agent"),
            ] {
                let Some(second) = second else { continue };
                let named = Some(&*second.agent).filter(|agent| *agent != "default");
                let (pin, obstacle) = pinner.pin(named.or(preferred)).await?;
                *profile = pin;
                obstacles.extend(obstacle.map(|it| file.about_node(it, *index, key)));
            }
        }
        Ok(file.locate(obstacles))
    }

    /// Who will do the steps that `run` has still to do. It is refused if one of them cannot.
    /// With `workers`, agents need not be installed here.
    pub(super) async fn cast(&self, run: &Run, workers: Option<&Workers>) -> Result<Cast> {
        if let Some(workers) = workers {
            self.queues(workers)?;
        }
        let runs_here = workers.is_none();
        let plan = run.graph().plan();
        let (mut own, mut nested) = (BTreeMap::new(), Vec::new());
        for node in plan.nodes.iter().filter(|it| run.output(it.index.into()).is_none()) {
            own.extend(pins_of(node).map(|pin| (&pin.id, pin)));
            for (_, subflow) in plan.subflow(node).map(FlowPlan::with_subflows).unwrap_or_default()
            {
                for pin in subflow.nodes.iter().flat_map(pins_of) {
                    if !nested.contains(&pin) {
                        nested.push(pin);
                    }
                }
            }
        }
        // Each subflow finds its own again, which may be other versions of the same agents.
        for pin in nested {
            self.performer(pin, runs_here).await?;
        }
        let mut cast = Cast::new();
        for (id, pin) in own {
            cast.insert(id.clone(), self.performer(pin, runs_here).await?);
        }
        Ok(cast)
    }

    /// This machine's own agents of the names that `step` has, whatever it has pinned.
    pub(super) async fn own_cast(&self, step: &PlanNode) -> Result<Cast> {
        let mut cast = Cast::new();
        for ProfilePin { id, .. } in pins_of(step) {
            let profile =
                self.discover().await?.profiles.remove(id).ok_or_else(|| unknown_agent(id))?;
            self.shared.machine.program(&profile)?;
            cast.insert(id.clone(), Performer::agent(self, profile));
        }
        Ok(cast)
    }

    async fn performer(&self, pin: &ProfilePin, runs_here: bool) -> Result<Performer> {
        let Some(hash) = pin.profile_hash else {
            let next = "Run it from the program that registers that executor.";
            let missing = || {
                Error::new(
                    Code::RuntimeNotFound,
                    &pin.id,
                    "The plan needs an executor that this program lacks.",
                    next,
                )
            };
            return self.executors.get(&pin.id).map(AnyExecutor::performer).ok_or_else(missing);
        };
        let stored =
            self.store().document(Shelf::Profiles, &pin.id, Some(pin.profile_version)).await?;
        let stored =
            stored.filter(|it| Digest::of(it.body.as_bytes()) == hash).ok_or_else(|| {
                let message = "The stored profile is not the one that the plan pinned.";
                Error::new(
                    Code::PlanHashMismatch,
                    &pin.id,
                    message,
                    "Publish the flow again. Nothing was run.",
                )
            })?;
        let profile: Profile = self.store().parse(&stored)?;
        if runs_here {
            self.shared.machine.program(&profile)?;
        }
        Ok(Performer::agent(self, profile))
    }
}

fn pins_of(node: &PlanNode) -> impl Iterator<Item = &ProfilePin> {
    node.executor_profile.iter().chain(&node.reviewer_profile).chain(&node.tester_profile)
}

impl Pinner<'_> {
    /// The pin of the agent `named`, or of the default one, and why it cannot run if it cannot.
    async fn pin(&mut self, named: Option<&str>) -> Result<(Option<ProfilePin>, Option<Finding>)> {
        let key = named.map(str::to_owned);
        if !self.pins.contains_key(&key) {
            let found = self.find(key.clone()).await?;
            self.pins.insert(key.clone(), found);
        }
        Ok(self.pins[&key].clone())
    }

    async fn find(
        &mut self,
        named: Option<String>,
    ) -> Result<(Option<ProfilePin>, Option<Finding>)> {
        let workspace = self.workspace;
        let own = |id: &String| {
            workspace.executors.contains_key(id).then(|| ProfilePin {
                id: id.clone(),
                profile_version: 1,
                profile_hash: None,
            })
        };
        if let Some(pin) = named.as_ref().and_then(own) {
            return Ok((Some(pin), None));
        }
        let found = match &mut self.found {
            Some(found) => found,
            empty => empty.insert(workspace.discover().await?),
        };
        let Some(id) = named.or(workspace.default_agent(found).await?) else {
            let next = "Name one in the step or with `--agent`; `cflow-cli agents list` says how to install one.";
            return Ok((
                None,
                Some(
                    Finding::new(
                        Code::RuntimeNotFound,
                        "agent",
                        "The step names no agent, and none is installed.",
                        next,
                    )
                    .with_variant("no-agent"),
                ),
            ));
        };
        let mut profile = found.profiles.get(&id).cloned();
        if profile.is_none() && workspace.has_agents_elsewhere {
            // A worker goes by the name alone.
            profile = Manifest::plain(&id, Backend::Acp, &id)
                .map(|it| Profile::new(it, Origin::User, None));
        }
        match (own(&id), &profile) {
            (Some(pin), _) => Ok((Some(pin), None)),
            (None, None) => Ok((None, Some(unknown_agent(&id).worst().clone()))),
            (None, Some(profile)) => {
                let document = Document::new(&id, 0, profile, cflow_host::now());
                let profile_version = workspace.store().put(Shelf::Profiles, &document).await?;
                let pin = ProfilePin {
                    id,
                    profile_version,
                    profile_hash: Some(Digest::of(document.body.as_bytes())),
                };
                let obstacle = workspace.shared.machine.program(profile).err();
                let obstacle = obstacle.filter(|_| !workspace.has_agents_elsewhere);
                Ok((Some(pin), obstacle.map(|it| it.worst().clone())))
            }
        }
    }
}
