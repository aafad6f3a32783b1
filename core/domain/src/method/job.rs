//! `job`: qualified verifiers claim the seats, and a claim that is dropped frees its seat.

use serde::{Deserialize, Serialize};

use super::{MethodSpec, Staffing};
use crate::plan::StagePlan;
use crate::seat::Seat;
use crate::time::Seconds;

pub(super) const JOB: MethodSpec = MethodSpec {
    needs: &[],
    takes: &[
        "decide",
        "await_all",
        "timeout_seconds",
        "criteria",
        "seats",
        "filter",
        "distinct_families",
        "lease_seconds",
    ],
    seats: |stage| stage.seats.unwrap_or(1),
    asks_verifiers: true,
    verifiers_must_qualify: true,
    picks_verifiers: false,
    needs_full_panel: false,
    picks_by_track_record: false,
    has_voters: false,
    votes_on_work: false,
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub lease_seconds: Seconds,
}

impl Job {
    pub fn of(plan: &StagePlan) -> Self {
        Self {
            lease_seconds: plan.lease_seconds.unwrap_or(Seconds::whole(900)),
        }
    }
}

impl Staffing for Job {
    fn erase(&mut self) {}

    fn replaces(&self, seat: &Seat) -> bool {
        seat.answer().is_none()
    }
}
