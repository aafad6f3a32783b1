//! `direct`: the plan names the verifiers, and nobody replaces them.

use serde::{Deserialize, Serialize};

use super::fields::{StageFields, need, take};
use super::{
    AgentList, Asking, Method, MethodSpec, ParsedMethod, Qualifying, Settings, Staffing, Start,
};
use crate::limits::{SEATS, VOTERS};
use crate::names::SubjectId;
use crate::seat::Seat;
use crate::time::Time;

pub(super) const DIRECT: MethodSpec = MethodSpec {
    parse,
    asks_verifiers: true,
    verifiers_must_qualify: false,
    picks_verifiers: false,
    needs_full_panel: false,
    picks_by_track_record: false,
    has_voters: false,
    votes_on_work: false,
};

fn parse(fields: &mut StageFields) -> Result<ParsedMethod, String> {
    let subjects = need!(fields.subjects);
    let asking = Asking::take_with_decision_rule(fields);
    let required = take!(fields.required);
    let distinct_families = take!(fields.distinct_families);
    // It may be false, which frees a jury from the rule.
    if distinct_families == Some(true) {
        let fault = "distinct_families: method \"direct\" seats whom it names; use \"ranked\"";
        return Err(fault.into());
    }
    Ok(ParsedMethod {
        seats: subjects.len(),
        asking,
        qualifying: Qualifying {
            distinct_families,
            ..Qualifying::default()
        },
        settings: Box::new(DirectSettings { subjects, required }),
    })
}

#[derive(Debug)]
struct DirectSettings {
    subjects: Vec<SubjectId>,
    required: Option<Vec<SubjectId>>,
}

impl DirectSettings {
    fn required(&self) -> &[SubjectId] {
        self.required.as_deref().unwrap_or_default()
    }
}

impl Settings for DirectSettings {
    fn start(&self, _: Start) -> Method {
        let named = |subject: &SubjectId| Named {
            subject: subject.clone(),
            required: self.required().contains(subject),
            deadline: None,
        };
        Method::direct(self.subjects.iter().map(named).collect())
    }

    fn check(&self) -> Result<(), String> {
        let is_stranger = |subject: &&SubjectId| !self.subjects.contains(subject);
        match self.required().iter().find(is_stranger) {
            Some(stranger) => Err(format!(
                "required: \"{stranger}\" is not among subjects; add it there"
            )),
            None => Ok(()),
        }
    }

    fn agent_lists(&self) -> Vec<AgentList<'_>> {
        let list = |field, agents, longest| AgentList {
            field,
            agents,
            longest,
            are_asked: true,
        };
        let mut lists = vec![list("subjects", self.subjects.as_slice(), VOTERS)];
        lists.extend(
            self.required
                .as_deref()
                .map(|agents| list("required", agents, SEATS)),
        );
        lists
    }

    fn required_seats(&self) -> usize {
        self.required().len()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Direct {
    pub named: Vec<Named>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Named {
    pub subject: SubjectId,
    /// It must pass, whatever the others say.
    #[serde(rename = "single", default, skip_serializing_if = "std::ops::Not::not")]
    pub required: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deadline: Option<Time>,
}

impl Named {
    /// Its seat in the stage at `position`, which closes at `timeout` unless it has its own deadline.
    pub fn seat(self, position: usize, timeout: Option<Time>) -> Seat {
        Seat {
            required: self.required,
            ..Seat::new(self.subject, position, self.deadline.or(timeout))
        }
    }
}

impl Staffing for Direct {
    fn erase(&mut self) {}

    fn named(&self) -> &[Named] {
        &self.named
    }
}
