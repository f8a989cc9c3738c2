//! How each edit to behaviour can be tried by itself: its markers, and a tree without it.

use serde::{Deserialize, Serialize};

use super::Split;
use super::sorting::Versions;
use crate::change::{Age, Change, Content, Recipe};
use crate::edit::{Edit, EditRole};
use crate::source::{Item, ItemKind, line_of};

/// Each such tree holds a copy of a file.
const MAX_UNDONE: usize = 500;

/// One edit to behaviour, as the map tries it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EditPlan {
    pub(crate) edit: Edit,
    pub(crate) sort: EditSort,
    /// The number and the line of the marker of each step that it brings.
    pub(crate) markers: Vec<(usize, usize)>,
    /// The index of the tree in which it alone is undone.
    pub(crate) undone: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum EditSort {
    /// A definition or statement that was not there.
    Added,
    /// A definition with another body or value.
    Body,
    /// A function with another signature or decorator, which can act without being called.
    Signature,
    /// A type, a class or the like, which holds no code of its own.
    Declaration,
    /// A definition that is gone, and that its own file did not use.
    Removed,
    /// One that its own file used.
    RemovedHelper,
    /// A file as a whole, or an entry of a manifest.
    Other,
}

impl EditPlan {
    /// Whether a test that reaches none of its markers can know of it only from the source's text.
    pub(crate) fn acts_only_when_reached(&self) -> bool {
        matches!(self.sort, EditSort::Added | EditSort::Body) && !self.markers.is_empty()
    }
}

impl Split {
    /// Plans the edits of a source file, each with its item unless that is gone.
    pub(super) fn plan_source(
        &mut self,
        change: &Change,
        versions: &Versions,
        edits: &[(Edit, Option<&Item>)],
    ) {
        let Versions { old, new } = versions;
        let first = self.marker_count;
        let mut steps = Vec::new();
        for (edit, item) in edits.iter().filter(|(edit, _)| edit.role == EditRole::Behaviour) {
            let sort = sort_of(edit, *item, versions);
            let mut plan = EditPlan { edit: edit.clone(), sort, markers: Vec::new(), undone: None };
            if let (Some(item), Some(entry)) = (item, change.new) {
                for step in new.changed_steps(item, old) {
                    plan.markers.push((first + steps.len(), line_of(step)));
                    steps.push(step);
                }
                if self.trees.undone.len() < MAX_UNDONE
                    && let Some(text) = new.undone(item, old)
                {
                    plan.undone = Some(self.add_undone(change, Content::Written(entry.form, text)));
                }
            }
            self.plans.push(plan);
        }
        self.marker_count += steps.len();
        if let (Some(text), Some(entry)) = (new.traced(&steps, first), change.new) {
            self.trees.traced.edits.push((change.path.clone(), Content::Written(entry.form, text)));
        }
    }

    /// Completes the plans of a file whose edits begin at the indexes `first_edit` and `first_plan`.
    pub(super) fn plan_the_rest(&mut self, change: &Change, first_edit: usize, first_plan: usize) {
        if self.plans.len() == first_plan {
            for edit in self.edits[first_edit..].iter().filter(|it| it.role == EditRole::Behaviour)
            {
                let (edit, sort) = (edit.clone(), EditSort::Other);
                self.plans.push(EditPlan { edit, sort, markers: Vec::new(), undone: None });
            }
        }
        // A file's one edit is undone by its old version, which the control has.
        if let [only] = &self.plans[first_plan..]
            && only.edit.line.is_none()
            && self.trees.undone.len() < MAX_UNDONE
        {
            let index = self.add_undone(change, self.trees.control.content_at(change));
            self.plans[first_plan].undone = Some(index);
        }
    }

    fn add_undone(&mut self, change: &Change, content: Content) -> usize {
        self.trees
            .undone
            .push(Recipe { from: Age::New, edits: vec![(change.path.clone(), content)] });
        self.trees.undone.len() - 1
    }
}

fn sort_of(edit: &Edit, item: Option<&Item>, Versions { old, .. }: &Versions) -> EditSort {
    let Some(item) = item else {
        let Some(name) = &edit.name else { return EditSort::Other };
        let name = old.items.iter().find(|it| it.name.ends_with(name)).and_then(Item::short_name);
        let used = old.words_in(|other| other.short_name() != name && !other.test_only);
        let is_helper = name.is_some_and(|name| used.contains(name.as_bytes()));
        return if is_helper { EditSort::RemovedHelper } else { EditSort::Removed };
    };
    match old.find(&item.key) {
        _ if matches!(item.kind, ItemKind::Container | ItemKind::Declaration) => {
            EditSort::Declaration
        }
        None => EditSort::Added,
        Some(was) if was.signature == item.signature => EditSort::Body,
        Some(_) => EditSort::Signature,
    }
}
