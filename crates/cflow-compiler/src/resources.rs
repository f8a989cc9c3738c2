//! What a flow needs from its surroundings, and the profiles that say where that is.

use std::collections::{BTreeMap, BTreeSet};

use cflow_core::{Code, Error, Finding, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::problems::{At, Problems};

/// How much a flow needs of a resource.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Access {
    /// To read it.
    #[default]
    Read,
    /// To change it.
    Write,
    /// To manage it.
    Admin,
}

/// Something that a flow needs, such as a database or a repository.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ResourceRequirement {
    /// Its name in the flow.
    pub id: String,
    /// What kind of thing it is, in any word.
    pub r#type: String,
    /// How much the flow needs of it.
    pub access: Access,
    /// Whether a run is refused without it. Default: true.
    #[serde(default = "yes")]
    pub required: bool,
    /// What it is for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
}

fn yes() -> bool {
    true
}

/// Says which resource meets a requirement.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Binding {
    /// The requirement.
    pub requirement_id: String,
    /// The resource's name or address. It is stored, so it should hold no secret.
    pub resource_id: String,
    /// What kind of thing it is.
    pub r#type: String,
}

/// A set of bindings, such as those for staging.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ResourceProfile {
    /// Its id.
    pub id: String,
    /// Its name for people.
    pub name: String,
    /// A label, such as `staging`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub environment: Option<String>,
    /// The bindings.
    pub bindings: Vec<Binding>,
}

impl ResourceProfile {
    /// The bindings for a run of a flow that has `requirements`, or every way they do not fit.
    pub fn bind(&self, requirements: &[ResourceRequirement]) -> Result<Vec<Binding>> {
        let wanted: BTreeMap<_, _> = requirements.iter().map(|it| (&it.id, it)).collect();
        let (mut bound, mut findings) = (BTreeSet::new(), Vec::new());
        for Binding { requirement_id: id, r#type, .. } in &self.bindings {
            let (code, message) = match wanted.get(id) {
                None => (
                    Code::ResourceBindingUnknownRequirement,
                    "The flow has no such requirement.".into(),
                ),
                Some(_) if !bound.insert(id) => {
                    (Code::ResourceBindingDuplicate, "It is bound twice.".into())
                }
                Some(wanted) if wanted.r#type != *r#type => (
                    Code::ResourceTypeMismatch,
                    format!("It must be a `{}`, not a `{type}`.", wanted.r#type),
                ),
                Some(_) => continue,
            };
            let next = format!("Correct the resource profile `{}`.", self.id);
            findings.push(Finding::new(code, id, message, next));
        }
        for missing in requirements.iter().filter(|it| it.required && !bound.contains(&it.id)) {
            findings.push(Finding::new(
                Code::ResourceBindingRequired,
                &missing.id,
                format!("The flow needs a `{}`, and none is bound.", missing.r#type),
                "Save a profile with `cflow-cli flow resources add`, and name it with `--resources`.",
            ));
        }
        Error::unless_clear(findings).map(|_| self.bindings.clone())
    }
}

pub(crate) fn check(requirements: &[ResourceRequirement], at: &At, problems: &mut Problems) {
    let mut seen = BTreeSet::new();
    for (index, ResourceRequirement { id, r#type, .. }) in requirements.iter().enumerate() {
        let at = at.key(index);
        if id.trim().is_empty() {
            let code = Code::ResourceRequirementIdRequired;
            problems.add(code, &at.key("id"), "The resource has no id.", "Give it one.");
        } else if !seen.insert(id) {
            let message = format!("Another resource is called `{id}`.");
            problems.add(Code::DuplicateResourceRequirement, &at.key("id"), message, "Rename one.");
        }
        if r#type.trim().is_empty() {
            let (message, next) = ("The resource has no type.", "Give one, such as `database`.");
            problems.add(Code::ResourceTypeRequired, &at.key("type"), message, next);
        }
    }
}
