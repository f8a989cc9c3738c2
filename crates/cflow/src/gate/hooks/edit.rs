//! The edit hook: denies a write outside the scope of the open task. It scans no tree.

use std::path::{Component, Path, PathBuf};

use cflow_core::{Channel, Code, Finding, Result};
use cflow_gate::hook::Decision;
use cflow_host::{IoContext, Location, real_path};

use crate::Gate;
use crate::gate::person::FoundTask;
use crate::gate::records::{Listed, Remark};

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

impl Gate {
    pub(super) fn guard_writes(&self, folder: Option<&str>, paths: &[String]) -> Result<Decision> {
        let base = self.folder.clone().unwrap_or_default().join(folder.unwrap_or("."));
        let (mut strays, mut owner) = (Vec::new(), None);
        for path in paths {
            let place = resolve(&base.join(path))?;
            let Some(found) = self.task_over(&place)? else { continue };
            if let Some(stray) = self.stray(&found, &place)?
                && !self.is_set_aside(&found)?
            {
                strays.push(stray);
                owner = Some(found.stream);
            }
        }
        let Some(owner) = owner else { return Ok(Decision::Allow) };
        let mut ledger = self.write(Channel::Hook)?;
        ledger.remark(&owner, &Remark::WriteDenied(Listed::of(&strays)))?;
        ledger.commit()?;
        Ok(Decision::Refuse(Decision::explain("The write is denied.", &strays)))
    }

    /// The open task of the nearest work tree around `place`. It binds every conversation, since a
    /// stray change would block that task and the next, whoever made it.
    fn task_over(&self, place: &Path) -> Result<Option<FoundTask>> {
        let mut ledger = self.read()?;
        for root in place.ancestors().skip(1).filter_map(Path::to_str) {
            let Some(last) = ledger.last_dispatcher(root)? else { continue };
            for stream in [self.stream(), last] {
                let found = FoundTask::read(&mut ledger, stream, root)?;
                if found.as_ref().is_some_and(|found| found.task.is_open()) {
                    return Ok(found);
                }
            }
        }
        Ok(None)
    }

    fn stray(
        &self,
        FoundTask { session, task, .. }: &FoundTask,
        place: &Path,
    ) -> Result<Option<Finding>> {
        let root = Location { root: task.root.clone(), ..Location::default() };
        let Some(path) = root.resolve(place) else { return Ok(None) };
        // A card that widens the scope counts once a person has approved it.
        let terms = task.agreed_terms(&session.need_card()?.card)?;
        // A path that has strayed already may be written, or the agent could not put it back.
        if terms.scope()?.could_allow(&path)
            || !self.tree(&task.root)?.is_pristine(&task.baseline, &path)?
        {
            return Ok(None);
        }
        Ok(Some(Finding::new(
            Code::OutOfScope,
            path,
            format!("It is outside the scope of the open task: {:.300}.", terms.scope.join(", ")),
            "Leave it as it is. If the work needs it, submit a card with a wider scope: docs and \
             tests join it at once, and other code when the user runs `cflow-cli approve`. If \
             they have since asked for other work, call `flow_start` with their new words.",
        )))
    }
}

/// Where a write to `path` would land, with links followed as far as they lead.
fn resolve(path: &Path) -> Result<PathBuf> {
    let mut place = without_parents(&std::path::absolute(path).at(path)?);
    // A write through a link that leads nowhere makes the file that it names.
    for _ in 0..MAX_LINKS {
        let Some(target) = place.read_link().ok().filter(|_| !place.exists()) else { break };
        let folder = place.parent().and_then(real_path).unwrap_or_default();
        place = without_parents(&folder.join(target));
    }
    let beside_link = || Some(real_path(place.parent()?)?.join(place.file_name()?));
    Ok(real_path(&place).or_else(beside_link).unwrap_or(place))
}

fn without_parents(path: &Path) -> PathBuf {
    let mut place = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            place = real_path(&place).unwrap_or(place);
            place.pop();
        } else {
            place.push(part);
        }
    }
    place
}
