//! PUT: the few fields that may change, and seats that may be added. The rest must come back as read.

use std::collections::BTreeMap;

use countersign_checks::json::{Json, Node};
use serde::Deserialize;
use utoipa::ToSchema;

use super::seat_lists::{SeatList, SeatRequest, plan_for_seats};
use super::transition::CommandResult;
use super::{Document, EventType, PlanSource, Status, Transition};
use crate::fields;
use crate::limits::{METADATA_BYTES, SEATS};
use crate::method::Named;
use crate::names::Name;
use crate::parsed_plan::ParsedPlan;
use crate::payload::Payload;
use crate::refusal::Refusal;
use crate::seat::Seat;
use crate::time::Time;

/// The fields that a PUT can change. Any other field of the document may be sent too, unchanged.
#[derive(Debug, Clone, Default, Deserialize, ToSchema)]
pub struct EditRequest {
    verification_type: Option<Name>,
    workflow_level: Option<Name>,
    metadata: Option<Json>,
    updated_at: Option<Time>,
    /// The seats that are there, and new pending ones.
    #[schema(value_type = Option<Vec<SeatRequest>>)]
    single_subject_results: Option<Vec<Json>>,
    #[schema(value_type = Option<Vec<SeatRequest>>)]
    multi_agent_results: Option<Vec<Json>>,
}

const EDITABLE: [&str; 6] = [
    "verification_type",
    "workflow_level",
    "metadata",
    "updated_at",
    "single_subject_results",
    "multi_agent_results",
];

/// What a PUT really changes.
#[derive(Debug, Clone, Default)]
pub struct Edit {
    pub(super) verification_type: Option<Name>,
    pub(super) workflow_level: Option<Name>,
    pub(super) metadata: Option<Json>,
    pub(super) updated_at: Option<Time>,
    pub(super) seats: Vec<Named>,
}

fn fixed(field: &str) -> Refusal {
    Refusal::conflict(
        "fixed_field",
        format!(
            "{field}: cannot be changed; a PUT changes verification_type, workflow_level, metadata and \
             updated_at, and adds pending seats. For anything else, create a new verification"
        ),
    )
}

/// Whether `given` says what the document's `field` says. `null` says nothing, and a time has many forms.
fn agrees(field: &str, given: &Node, shown: Option<&Node>) -> bool {
    let time = |node: &Node| match node {
        Node::String(text) => text.parse::<Time>().ok(),
        Node::Number(seconds) => seconds.parse().ok(),
        _ => None,
    };
    match (field, given, shown) {
        ("input" | "work" | "criteria", _, Some(shown)) => given.same_value(shown),
        (_, Node::Null, _) => true,
        (_, _, None) => false,
        ("deadline" | "created_at" | "submission_time", _, Some(shown)) => {
            time(given).is_some_and(|given| Some(given) == time(shown))
        }
        (_, _, Some(shown)) => given.same_value(shown),
    }
}

impl Edit {
    /// How `body` differs from `current`, the whole document of a verification that runs `plan`.
    pub fn between(current: &Document, plan: &ParsedPlan, body: &Json) -> Result<Self, Refusal> {
        let request: EditRequest = fields::read("", body)?;
        let given: BTreeMap<String, Json> = fields::read("", body)?;
        let known = || EDITABLE.iter().chain(Document::FIELDS).copied();
        if let Some(stranger) = given
            .keys()
            .find(|field| !known().any(|name| name == *field))
        {
            return Err(fields::unknown(stranger, stranger, known()));
        }
        let shown = Json::of(current);
        let shown = shown.tree();
        let differs = |field: &str| {
            given
                .get(field)
                .is_some_and(|it| !agrees(field, &it.tree(), shown.get(field)))
        };
        if differs("version") {
            let detail = format!(
                "version: it is now {}; read it again, or leave version out",
                current.version
            );
            return Err(Refusal::conflict("stale_version", detail));
        }
        if let Some(field) = given
            .keys()
            .find(|field| !EDITABLE.contains(&field.as_str()) && differs(field))
        {
            return Err(fixed(field));
        }
        Refusal::unless_within(
            "metadata",
            request.metadata.as_ref().map_or(0, Json::size),
            METADATA_BYTES,
        )?;
        let metadata = request.metadata.filter(|_| differs("metadata"));
        if let (Some(old), Some(new)) = (&current.metadata, &metadata) {
            super::metadata::check_change(plan, current.policy.is_some(), old, new)?;
        }
        let mut seats = added(SeatList::Single, request.single_subject_results, &shown)?;
        seats.extend(added(SeatList::Multi, request.multi_agent_results, &shown)?);
        Ok(Self {
            verification_type: request
                .verification_type
                .filter(|_| differs("verification_type")),
            workflow_level: request.workflow_level.filter(|_| differs("workflow_level")),
            metadata,
            updated_at: request
                .updated_at
                .filter(|given| Some(*given) != current.updated_at),
            seats,
        })
    }
}

/// The seats that `given` has beyond those of the document's list, all of which it must keep.
fn added(kind: SeatList, given: Option<Vec<Json>>, document: &Node) -> Result<Vec<Named>, Refusal> {
    let list = kind.field();
    let (Some(given), Some(Node::Array(shown))) = (given, document.get(list)) else {
        return Ok(Vec::new());
    };
    if given.len() > SEATS {
        return Err(Refusal::invalid_plan(format!(
            "{list}: a verification has at most {SEATS} seats"
        )));
    }
    let mut unmatched: Vec<&Node> = shown.iter().collect();
    let mut added = Vec::new();
    for (index, entry) in given.iter().enumerate() {
        let place = format!("{list}[{index}]");
        let tree = entry.tree();
        let target = tree.get("target_subject_id");
        let held = unmatched.iter().position(|seat| {
            target
                .zip(seat.get("target_subject_id"))
                .is_some_and(|(one, other)| one.same_value(other))
        });
        if let (Some(held), Node::Object(members)) = (held, &tree) {
            let seat = unmatched.remove(held);
            if let Some((field, _)) = members
                .iter()
                .find(|(field, it)| !agrees(field, it, seat.get(field)))
            {
                return Err(fixed(&format!("{place}.{field:.64}")));
            }
        } else {
            let named = fields::read::<SeatRequest>(&place, entry)?.named(kind);
            added.push(
                named.map_err(|fault| {
                    Refusal::conflict("fixed_field", format!("{place}: {fault}"))
                })?,
            );
        }
    }
    if !unmatched.is_empty() {
        let detail = format!(
            "{list}: a seat cannot be removed; send the seats that are there with the new ones"
        );
        return Err(Refusal::conflict("fixed_field", detail));
    }
    Ok(added)
}

impl Transition {
    pub(super) fn edit(&mut self, edit: Edit) -> CommandResult {
        let changes = [
            edit.verification_type.is_some(),
            edit.workflow_level.is_some(),
            edit.metadata.is_some(),
            edit.updated_at.is_some(),
            edit.seats.iter().any(|seat| seat.required),
            edit.seats.iter().any(|seat| !seat.required),
        ];
        let changed: Vec<String> = EDITABLE
            .iter()
            .zip(changes)
            .filter(|(_, changed)| *changed)
            .map(|(it, _)| it.to_string())
            .collect();
        if changed.is_empty() {
            return Ok(None);
        }
        self.count_edit()?;
        self.data.fields = Some(changed);
        if !edit.seats.is_empty() {
            self.add_seats(edit.seats)?;
        }
        self.state.updated_at = edit.updated_at.or(Some(self.now));
        let labels = &mut self.state.labels;
        labels.verification_type = edit.verification_type.or(labels.verification_type.take());
        labels.workflow_level = edit.workflow_level.or(labels.workflow_level.take());
        labels.metadata = edit
            .metadata
            .map(Payload::Inline)
            .or(labels.metadata.take());
        Ok(Some(EventType::Updated))
    }

    /// The default plan follows the seats: it becomes one `direct` stage of all who hold one.
    fn add_seats(&mut self, new: Vec<Named>) -> Result<(), Refusal> {
        let state = &mut self.state;
        let obstacle = match state.source {
            PlanSource::Request | PlanSource::Policy(_) => Some("its plan names the verifiers"),
            _ if state.status != Status::Pending => Some("it has its verdict"),
            _ if state.seats.iter().any(Seat::has_answered) => Some("an answer is in"),
            _ if state.seats.len() + new.len() > SEATS => Some("it has no room for so many"),
            _ => None,
        };
        if let Some(obstacle) = obstacle {
            let detail =
                format!("seats cannot be added, since {obstacle}; create a new verification");
            return Err(Refusal::conflict("fixed_field", detail));
        }
        // Each seat stays in the list that shows it now.
        for index in 0..state.seats.len() {
            state.seats[index].required = state.list_of(&state.seats[index]) == SeatList::Single;
        }
        let held = state.seats.iter().filter(|seat| !seat.replaced);
        let held = held.map(|seat| Named {
            subject: seat.subject.clone(),
            required: seat.required,
            deadline: None,
        });
        let (plan, mut stage) =
            plan_for_seats(held.chain(new.iter().cloned()).collect(), &state.author)?;
        stage.opened_at = Some(self.now);
        state.plan = Some(Payload::Inline(plan.json));
        state.stages = vec![stage];
        for named in new {
            self.fill_seat(named.seat(0, None));
        }
        Ok(())
    }
}
