//! `metadata` is the author's to change, apart from what the check has rested on.

use countersign_checks::json::{Json, Node};

use super::Verification;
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
    let asks_verifiers = plan.stages.iter().any(|it| it.name.spec().asks_verifiers);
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

impl Verification {
    /// The latest `metadata`, or the first if a stored record has it changed where a rule read it.
    pub(super) fn shown_metadata(&self) -> Option<&Json> {
        let latest = self.metadata.as_ref()?.json()?;
        let first = self.first_metadata.as_ref().and_then(|first| first.json());
        let differs = |first: &&Json| {
            self.read_plan()
                .is_some_and(|plan| rules_see_a_change(&plan, &first.tree(), &latest.tree()))
        };
        Some(first.filter(differs).unwrap_or(latest))
    }
}
