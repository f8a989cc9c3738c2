//! Reading a stored plan, in this format or an older one.
//!
//! A stored plan is never rewritten: ledgers and published versions name it by its hash. So the
//! hashes are checked on the JSON as it was stored, and it is upgraded in memory each time.

use cflow_core::{Code, Digest, Error, Result};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::plan::PLAN_VERSION;

/// A format of plans.
pub(crate) struct Format {
    version: &'static str,
    /// Turns a plan of the format before this one into this one.
    upgrade: fn(&mut Map<String, Value>),
}

/// Every released format, oldest first. A new one is added at the end, with a frozen fixture.
pub(crate) const FORMATS: &[Format] = &[Format { version: PLAN_VERSION, upgrade: |_| {} }];

pub(crate) fn load<Plan: DeserializeOwned>(
    json: &[u8],
    expected: Digest,
    formats: &[Format],
) -> Result<Plan> {
    let refuse = |reason: &str| {
        Error::new(
            Code::PlanHashMismatch,
            expected,
            format!("The stored plan is not the one that was compiled: {reason}."),
            "Restore `.cflow` from a backup, or publish the flow again. Nothing was run.",
        )
    };
    let mut plan: Map<String, Value> =
        serde_json::from_slice(json).map_err(|_| refuse("it cannot be read"))?;
    let version = plan.get("version").and_then(Value::as_str);
    let version = version.ok_or_else(|| refuse("it cannot be read"))?;
    let Some(stored_as) = formats.iter().position(|format| format.version == version) else {
        let message = format!("The plan has format {version}, which this cflow cannot run.");
        return Err(Error::new(Code::StoreNewer, expected, message, "Upgrade cflow."));
    };
    if !has_hash(&plan, expected) {
        return Err(refuse("its hash differs"));
    } else if !has_its_programs(&plan) {
        return Err(refuse("a program differs from its pinned hash"));
    }
    for format in &formats[stored_as + 1..] {
        (format.upgrade)(&mut plan);
        plan.insert("version".into(), format.version.into());
    }
    serde_json::from_value(plan.into()).map_err(|_| refuse("it cannot be read"))
}

/// `planHash` covers every other field.
fn has_hash(plan: &Map<String, Value>, expected: Digest) -> bool {
    let covered: std::collections::BTreeMap<_, _> =
        plan.iter().filter(|(name, _)| *name != "planHash").collect();
    plan.get("planHash").is_some_and(|stated| *stated == *expected.to_string())
        && Digest::of_canonical(&covered) == expected
}

fn has_its_programs(plan: &Map<String, Value>) -> bool {
    let (Some(Value::Object(programs)), Some(Value::Array(nodes))) =
        (plan.get("programs"), plan.get("nodes"))
    else {
        return false;
    };
    let mut called = nodes.iter().filter_map(|node| node["programHash"].as_str());
    programs.iter().all(|(hash, program)| Digest::of_canonical(program).to_string() == *hash)
        && called.all(|hash| programs.contains_key(hash))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::FlowPlan;

    /// As cflow 0.1 published it.
    const FROZEN: &[u8] = include_bytes!("../tests/plan-0.7.json");

    fn frozen() -> (Value, Digest) {
        let plan: Value = serde_json::from_slice(FROZEN).unwrap();
        let hash = plan["planHash"].as_str().unwrap().parse().unwrap();
        (plan, hash)
    }

    #[test]
    fn a_plan_of_format_0_7_loads_whole() {
        let (stored, hash) = frozen();
        assert_eq!(serde_json::json!(FlowPlan::load(FROZEN, hash).unwrap()), stored);
    }

    #[test]
    fn later_formats_upgrade_it_in_order_and_it_keeps_its_hashes() {
        let formats = [
            Format { version: "0.7", upgrade: |_| panic!("it has this format already") },
            Format {
                version: "0.8",
                upgrade: |plan| {
                    let nodes = plan.remove("nodes").unwrap();
                    plan.insert("steps".into(), nodes);
                },
            },
            Format { version: "0.9", upgrade: |plan| plan["steps"][0]["tries"] = 1.into() },
        ];
        let (stored, hash) = frozen();
        let plan: Value = load(FROZEN, hash, &formats).unwrap();
        assert_eq!((&plan["version"], &plan["steps"][0]["tries"]), (&"0.9".into(), &1.into()));
        for hash in ["planHash", "contentHash"] {
            assert_eq!(plan[hash], stored[hash]);
        }

        let mut edited = stored;
        edited["objective"] = "Something else".into();
        let refusal = load::<Value>(edited.to_string().as_bytes(), hash, &formats).unwrap_err();
        assert_eq!(refusal.code(), Code::PlanHashMismatch);
    }

    #[test]
    fn a_newer_format_is_named_whatever_its_shape() {
        let refusal = FlowPlan::load(br#"{"version": "3", "graph": 1}"#, frozen().1).unwrap_err();
        assert_eq!(refusal.code(), Code::StoreNewer);
        assert!(refusal.to_string().contains("format 3"));
    }
}
