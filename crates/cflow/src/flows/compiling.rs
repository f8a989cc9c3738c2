//! From a flow file to a sealed plan, with its subflows and its agents pinned.

use std::collections::BTreeMap;

use cflow_compiler::{
    Compiled, FlowCall, FlowFile, FlowPlan, FlowSource, MAX_NESTING, MAX_SUBFLOWS, Node, PlanNode,
};
use cflow_core::{Code, Error, Finding, Result};
use futures_util::future::BoxFuture;

use super::{Checked, Workspace};

/// A flow that compiles.
pub(super) struct Built {
    pub(super) checked: Checked,
    /// What keeps its agents from running here.
    pub(super) obstacles: Vec<Finding>,
    /// With every capability and flow that it calls, so that it needs nothing from this workspace.
    pub(super) source: FlowSource,
}

/// One compilation of a flow and of all the flows in it.
struct Compilation<'a> {
    workspace: &'a Workspace,
    agent: Option<&'a str>,
    /// The ids of the flows that are being compiled, the outermost first.
    open: Vec<String>,
    subflows: usize,
}

impl Workspace {
    /// Compiles `file`, or refuses it with every problem of it and of the flows that it runs.
    pub(super) async fn compile(&self, file: &FlowFile, agent: Option<&str>) -> Result<Built> {
        Compilation { workspace: self, agent, open: Vec::new(), subflows: 0 }.build(file).await
    }

    fn missing_files(&self, file: &FlowFile, compiled: &Compiled) -> Vec<Finding> {
        let mut missing = Vec::new();
        for step in &compiled.plan.nodes {
            let called = step.node.cf_ref.iter().filter_map(|it| compiled.programs.get(it));
            let listed = called.flat_map(|it| &it.draft.file_references);
            for path in listed.filter(|path| !self.root().join(path).exists()) {
                let (message, next) =
                    ("The file is not in the workspace.", "Add it, or take it off the list.");
                let finding = Finding::new(Code::IndexedFileMissing, path, message, next)
                    .with_variant("file-missing")
                    .with_field("path", path);
                missing.push(file.about_node(finding, step.index, "fileReferences"));
            }
        }
        file.locate(missing)
    }
}

impl Compilation<'_> {
    fn build<'a>(&'a mut self, file: &'a FlowFile) -> BoxFuture<'a, Result<Built>> {
        Box::pin(async move {
            let workspace = self.workspace;
            let compiled = file.compile(&workspace.catalogue(file.source()).await?);
            let faults = compiled.as_ref().map_or_else(|it| it.findings().to_vec(), |_| Vec::new());
            let subflows = self.subflows_of(file, faults).await?;
            let mut compiled = compiled?;

            let mut draft = file.source().flow_draft.clone();
            (draft.workspace_root, draft.subflows) = (None, BTreeMap::new());
            let (mut plans, mut obstacles) = (BTreeMap::new(), Vec::new());
            for (name, subflow) in subflows {
                plans.insert(name.clone(), subflow.checked.plan);
                draft.subflows.insert(name, subflow.source);
                obstacles.extend(subflow.obstacles);
                compiled.warnings.extend(subflow.checked.warnings);
            }
            compiled.plan.link(plans);
            Error::unless_clear(clashing_confinements(file, &compiled.plan))?;
            obstacles.extend(workspace.pin(file, &mut compiled, self.agent).await?);
            let missing = workspace.missing_files(file, &compiled);
            let Compiled { mut plan, programs, mut warnings, .. } = compiled;
            warnings.extend(missing);
            plan.seal(workspace.store().id(), FlowPlan::UNPUBLISHED);

            let own = programs.iter().filter(|(reference, _)| !reference.is_builtin());
            let source = FlowSource::new(draft, own.map(|(_, it)| it.draft.clone()).collect());
            let checked = Checked { plan, programs: programs.into_values().collect(), warnings };
            Ok(Built { checked, obstacles, source })
        })
    }

    /// The flows that `file` runs, by name. Their problems are refused together with its `faults`.
    async fn subflows_of(
        &mut self,
        file: &FlowFile,
        mut faults: Vec<Finding>,
    ) -> Result<BTreeMap<String, Built>> {
        let mut subflows = BTreeMap::new();
        self.open.push(file.source().flow_draft.flow_id.clone());
        for (index, call) in file.flow_calls() {
            match self.subflow(file, index, &call).await {
                Ok(subflow) => _ = subflows.insert(call.flow, subflow),
                Err(error) => {
                    // Two steps may lead to one faulty file.
                    let mut found = error.findings().to_vec();
                    found.retain(|finding| !faults.contains(finding));
                    faults.extend(found);
                }
            }
        }
        self.open.pop();
        Error::unless_clear(faults).map(|_| subflows)
    }

    /// The flow that the node at `index` of `file` runs.
    async fn subflow(&mut self, file: &FlowFile, index: usize, call: &FlowCall) -> Result<Built> {
        let at_step = |finding: Finding| file.refuse_call(index, finding);
        self.subflows += 1;
        if self.open.len() >= MAX_NESTING || self.subflows > MAX_SUBFLOWS {
            return Err(at_step(FlowCall::too_many(&call.flow)));
        }
        let built = match file.subflow(&call.flow) {
            Some(nested) => self.build(&nested?).await?,
            None => self.published(call).await.map_err(|error| at_step(error.worst().clone()))?,
        };
        let declared = &file.source().flow_draft.resources;
        for needed in built.checked.plan.resources.iter().filter(|it| it.required) {
            if !declared.iter().any(|it| it.id == needed.id && it.r#type == needed.r#type) {
                let message =
                    format!("`{}` needs the {} `{}`.", call.flow, needed.r#type, needed.id);
                let next = "List it among this flow's `resources` too.";
                return Err(at_step(
                    Finding::new(Code::ResourceBindingRequired, "", message, next)
                        .with_variant("resource-undeclared")
                        .with_field("flow", &call.flow)
                        .with_field("resource", &needed.id),
                ));
            }
        }
        Ok(built)
    }

    /// A published flow keeps the plan, and so the agents, that it was published with.
    async fn published(&mut self, call: &FlowCall) -> Result<Built> {
        if call.is_file() {
            let message = format!("`{}` is a file, and did not come with this flow.", call.flow);
            let next = "Publish that flow, and give its name.";
            return Err(Error::new(Code::BadFlowFile, &call.flow, message, next)
                .with_variant("flow-file-not-brought")
                .with_field("path", &call.flow));
        }
        let plan = self.workspace.plan(&call.flow).await.map_err(|error| match error.code() {
            Code::NotFound => {
                let message = format!("No flow `{}` is published here.", call.flow);
                let next = "Publish it first, or give the path of its file, as in `./fix.yaml`.";
                let finding = Finding::new(Code::NotFound, &call.flow, message, next);
                Error::from(finding.with_variant("flow-unpublished").with_field("flow", &call.flow))
            }
            _ => error,
        })?;
        let all = plan.with_subflows();
        self.subflows += all.len() - 1;
        for (depth, inner) in all {
            if self.open.contains(&inner.flow_id) {
                return Err(FlowCall::recursion(&self.open, &call.flow).into());
            } else if self.open.len() + depth > MAX_NESTING || self.subflows > MAX_SUBFLOWS {
                return Err(FlowCall::too_many(&call.flow).into());
            }
        }
        let version = format!("{}@{}", plan.flow_id, plan.flow_version);
        let source = self.workspace.export(&version).await?;
        let checked = Checked { plan, programs: Vec::new(), warnings: Vec::new() };
        Ok(Built { checked, obstacles: Vec::new(), source })
    }
}

/// The steps whose `sandbox` would hold a `wrap` of the flow that they run, or the other way round.
fn clashing_confinements(file: &FlowFile, plan: &FlowPlan) -> Vec<Finding> {
    let mut clashes = Vec::new();
    for step in &plan.nodes {
        let Node { id, sandbox, wrap, .. } = &step.node;
        let clashes_with = |inner: &PlanNode| {
            (sandbox.is_some() && inner.node.wrap.is_some())
                || (wrap.is_some() && inner.node.sandbox.is_some())
        };
        let flows = plan.subflow(step).map(FlowPlan::with_subflows).unwrap_or_default();
        if let Some(inner) =
            flows.iter().flat_map(|(_, flow)| &flow.nodes).find(|it| clashes_with(it))
        {
            let message =
                format!("A `wrap` and a `sandbox` would both apply to `{}`.", inner.node.id);
            let finding = Finding::new(Code::BadValue, id, message, "Keep one of them.")
                .with_variant("wrap-and-sandbox");
            let key = if wrap.is_some() { "wrap" } else { "sandbox" };
            clashes.push(file.about_node(finding, step.index, key));
        }
    }
    file.locate(clashes)
}
