//! `direct`: the plan names the verifiers, and nobody replaces them.

use serde::{Deserialize, Serialize};

use super::{MethodSpec, Staffing};
use crate::names::SubjectId;
use crate::plan::StagePlan;
use crate::time::Time;

pub(super) const DIRECT: MethodSpec = MethodSpec {
    needs: &["subjects"],
    takes: &[
        "decide",
        "await_all",
        "timeout_seconds",
        "criteria",
        "seats",
        "required",
        "distinct_families",
    ],
    seats: |stage| stage.subjects.as_ref().map_or(0, Vec::len),
    asks_verifiers: true,
    verifiers_must_qualify: false,
    picks_verifiers: false,
    needs_full_panel: false,
    picks_by_track_record: false,
    has_voters: false,
    votes_on_work: false,
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Direct {
    pub named: Vec<Named>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Named {
    pub subject: SubjectId,
    /// Must pass by itself, and shows in `single_subject_results`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub single: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deadline: Option<Time>,
}

impl Direct {
    pub fn of(plan: &StagePlan) -> Self {
        let subjects = plan.subjects.as_deref().unwrap_or_default();
        let required = plan.required.as_deref().unwrap_or_default();
        let named = |subject: &SubjectId| Named {
            subject: subject.clone(),
            single: subjects.len() == 1 || required.contains(subject),
            deadline: None,
        };
        Self {
            named: subjects.iter().map(named).collect(),
        }
    }
}

impl Staffing for Direct {
    fn erase(&mut self) {}

    fn named(&self) -> &[Named] {
        &self.named
    }
}
