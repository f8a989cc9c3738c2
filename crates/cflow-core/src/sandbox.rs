//! What a flow or a policy asks of the processes that run a project's code.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Confines processes. They can write in their work tree, in a temporary folder and in the caches
/// of package managers.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Sandbox {
    /// `false` leaves them only a loopback of their own. `agent` or `setup` lets just that reach
    /// the network. Default: `true`.
    pub network: Network,
    /// More files and folders that they may write. `~` or `$NAME` may start one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub write: Vec<String>,
}

/// Who may reach the network.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected `true`, `false`, `agent` or `setup`")]
#[non_exhaustive]
pub enum Network {
    /// Everything, or nothing.
    All(bool),
    /// Just this.
    Only(NetworkUser),
}

impl Default for Network {
    fn default() -> Self {
        Self::All(true)
    }
}

/// Something that needs the network where tests do not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum NetworkUser {
    /// An agent, and all that it starts.
    Agent,
    /// The command that installs dependencies.
    Setup,
}

/// All that is asked of one process: by its step, by the steps around that, and by the policy.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Confinement {
    sandboxes: Vec<Sandbox>,
    /// The outermost first.
    wraps: Vec<String>,
    /// It is an agent, or runs an agent's code, on a machine that confines agents unasked.
    is_implied: bool,
}

impl Confinement {
    /// What one step or one policy asks.
    pub fn new(sandbox: Option<&Sandbox>, wrap: Option<&String>) -> Self {
        let (sandboxes, wraps) = (Vec::from_iter(sandbox.cloned()), Vec::from_iter(wrap.cloned()));
        Self { sandboxes, wraps, is_implied: false }
    }

    /// Both this and `inner`.
    #[must_use]
    pub fn and(mut self, inner: &Self) -> Self {
        self.sandboxes.extend(inner.sandboxes.iter().cloned());
        for wrap in &inner.wraps {
            if !self.wraps.contains(wrap) {
                self.wraps.push(wrap.clone());
            }
        }
        self.implied_if(inner.is_implied)
    }

    /// With `condition`, writes are confined even if nobody asked, unless a wrap sees to that.
    #[must_use]
    pub fn implied_if(self, condition: bool) -> Self {
        Self { is_implied: self.is_implied || condition, ..self }
    }

    /// Whether a flow or a policy asked for anything. Then nothing may run without it.
    pub fn is_asked(&self) -> bool {
        !self.sandboxes.is_empty() || !self.wraps.is_empty()
    }

    /// Whether cflow's own sandbox applies.
    pub fn has_sandbox(&self) -> bool {
        !self.sandboxes.is_empty() || (self.is_implied && self.wraps.is_empty())
    }

    /// The prefixes of its command.
    pub fn wraps(&self) -> &[String] {
        &self.wraps
    }

    /// The places that were named as writable.
    pub fn writable(&self) -> impl Iterator<Item = &str> {
        self.sandboxes.iter().flat_map(|it| &it.write).map(String::as_str)
    }

    /// Whether any sandbox keeps `user` off the network. `None` is any other command.
    pub fn is_offline(&self, user: Option<NetworkUser>) -> bool {
        self.sandboxes.iter().any(|sandbox| match sandbox.network {
            Network::All(is_on) => !is_on,
            Network::Only(allowed) => user != Some(allowed),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sandbox(network: &str) -> Confinement {
        let sandbox = serde_json::from_str(&format!(r#"{{"network": {network}}}"#)).unwrap();
        Confinement::new(Some(&sandbox), None)
    }

    #[test]
    fn of_two_sandboxes_the_stricter_decides_about_the_network() {
        let users = [None, Some(NetworkUser::Agent), Some(NetworkUser::Setup)];
        for (outer, inner, offline) in [
            ("true", "true", [false, false, false]),
            ("false", "true", [true, true, true]),
            ("true", r#""agent""#, [true, false, true]),
            (r#""setup""#, "true", [true, true, false]),
            (r#""setup""#, r#""agent""#, [true, true, true]),
        ] {
            let both = sandbox(outer).and(&sandbox(inner));
            assert_eq!(users.map(|user| both.is_offline(user)), offline, "{outer} {inner}");
        }
    }

    #[test]
    fn a_wrap_replaces_only_a_sandbox_that_nobody_asked_for() {
        let wrap = Confinement::new(None, Some(&"bwrap".into()));
        let agent = Confinement::default().implied_if(true);
        assert!(agent.has_sandbox() && !agent.is_asked());
        assert!(!agent.and(&wrap).has_sandbox());
        assert!(sandbox("true").and(&wrap).has_sandbox());
        assert_eq!(wrap.clone().and(&wrap).wraps(), ["bwrap"]);
    }
}
