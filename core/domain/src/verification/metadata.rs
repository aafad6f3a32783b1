//! `metadata` is the author's to change, apart from what the check has rested on.

use countersign_checks::json::{Json, Node};

use super::{Contents, DamagedPlan};
use crate::parsed_plan::ParsedPlan;
use crate::refusal::Refusal;

fn is_same(left: Option<&Node>, right: Option<&Node>) -> bool {
    match (left, right) {
        (Some(left), Some(right)) => left.same_value(right),
        (left, right) => left.is_none() && right.is_none(),
    }
}

/// Whether a rule of `plan` could tell `checked` from `other`.
fn rules_see_a_change(plan: &ParsedPlan, checked: &Node, other: &Node) -> bool {
    plan.metadata_read().any(|field| match field {
        Some(field) => !is_same(checked.get(field), other.get(field)),
        None => !checked.same_value(other),
    })
}

/// Refuses to replace `current` with `new` if that would misstate what was checked.
pub(super) fn check_change(
    plan: &ParsedPlan,
    is_policy: bool,
    current: &Json,
    new: &Json,
) -> Result<(), Refusal> {
    let (current, new) = (current.tree(), new.tree());
    let asks_verifiers = plan
        .stages
        .iter()
        .any(|it| it.method_name.spec().asks_verifiers);
    let only_adds = match &current {
        Node::Object(fields) => fields
            .iter()
            .all(|(field, value)| is_same(Some(value), new.get(field))),
        _ => false,
    };
    let why = if rules_see_a_change(plan, &current, &new) {
        "a rule of the plan reads it"
    } else if is_policy && asks_verifiers && !only_adds {
        "a policy's verifiers are shown it"
    } else {
        return Ok(());
    };
    let detail = format!(
        "metadata: {why}, so that must stay as it is; add other fields, or create a new verification"
    );
    Err(Refusal::conflict("fixed_field", detail))
}

impl Contents {
    /// The latest `metadata`. Format 1 let a PUT change what a rule had read, and then it is the submitted.
    pub(super) fn shown_metadata(&self) -> Result<&Json, DamagedPlan> {
        let submitted = &self.submitted_metadata;
        let Some(edited) = &self.edited_metadata else {
            return Ok(submitted);
        };
        let plan = self.plan.parse()?;
        if rules_see_a_change(&plan, &submitted.tree(), &edited.tree()) {
            return Ok(submitted);
        }
        Ok(edited)
    }
}
